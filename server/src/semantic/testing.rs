//! Asks a question about the first argument of `probe(…)` in a snippet.

use super::Semantics;
use crate::syntax::{Run, Source};
use crate::unit::Vendor;

const HEADER: &str = "#define BITS 5\nnamespace n { constexpr int kLanes = 1 << BITS; }
#define KB(count) ((count) * 1024)\ntypedef unsigned short word;";

/// The snippet sees a header with the above in it.
pub fn ask<T>(text: &str, question: impl for<'a> FnOnce(&Semantics<'a>, Run<'a>) -> T) -> T {
    let sources = [text, HEADER].map(|text| Source::new(text.to_owned()));
    let probe = sources[0].occurrences("probe").next().unwrap().call().unwrap();
    question(&over(&sources), probe.arguments[0])
}

pub fn over(sources: &[Source]) -> Semantics<'_> {
    Semantics::new(
        |name| sources.iter().filter(|source| source.mentions(name)).collect(),
        |token| token.source().is_guarded_from(Vendor::Amd, token.span().start),
    )
}
