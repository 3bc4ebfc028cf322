//! Seeded properties of parsing and porting, on the cases' files under random edits.

#[path = "../fuzz/src/source.rs"]
mod checks;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use cuhip::api::{HipTarget, HipVersion};
use cuhip::project::{Config, Project};
use cuhip::syntax::Source;
use cuhip::text::{self, Span};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::test_file;

static FILES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let cases = std::fs::read_dir(test_file("cases")).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<String> =
        cases.filter_map(|case| std::fs::read_to_string(case.join("main.cu")).ok()).collect();
    files.sort();
    files
});

const TYPED: &[&str] = &[
    "",
    " ",
    "\n",
    "\r\n",
    "\\\n",
    "{",
    "}",
    "(",
    ")",
    "[",
    ";",
    ",",
    "\"",
    "'",
    "/*",
    "*/",
    "//",
    "<<<",
    ">>>",
    "<",
    ">",
    "::",
    "#",
    "##",
    "é",
    "🙂",
    "R\"(",
    "32",
    "warpSize",
    "cudaFree",
    "hipFree(p);",
    "int cudaSuccess = 1;",
    "\n#if __CUDA_ARCH__ >= 700\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#define cudaMalloc(a) ",
    "\n#include <cuda.h>\n",
    "__global__ void added(int n) {",
    "template <class T>",
    "namespace n {",
    "struct cudaStream_t {",
    "k<<<1, 2>>>(x);",
    "hipLaunchKernelGGL(k, 1, 2, 0, 0, x);",
    "__shfl_sync(0xffffffff, v, 0)",
    "case cudaErrorNvlinkUncorrectable:",
];

type Change = (Index, usize, &'static str);

fn changes() -> impl Strategy<Value = Vec<Change>> {
    prop::collection::vec((any::<Index>(), prop_oneof![Just(0), 0..40usize], select(TYPED)), 1..12)
}

fn changed(text: &str, (at, deleted, typed): &Change) -> String {
    let start = text.floor_char_boundary(at.index(text.len() + 1));
    let end = text.floor_char_boundary(start + deleted);
    text::apply(text, &[text::Edit::replace(Span::new(start, end), *typed)])
}

fn project() -> Project {
    Project::new(
        "/no/such/project".into(),
        Config::default(),
        HipTarget::new(HipVersion::new(5, 7)),
    )
}

const PATH: &str = "/no/such/project/a.cu";

/// The text with a comment of its own behind every token, where one can stand.
fn commented(text: &str, as_lines: bool) -> String {
    let source = Source::new(text.to_owned());
    let comments = source.tokens().iter().enumerate().map(|(number, token)| {
        let comment = match as_lines && !token.in_directive() {
            true => format!(" // {number}.\n"),
            false => format!(" /* {number} */"),
        };
        text::Edit::insert(token.span().end, comment)
    });
    text::apply(text, &Vec::from_iter(comments))
}

#[test]
fn a_port_keeps_a_comment_wherever_it_stands() {
    let examples = cuhip::rules::RULES.iter().flat_map(|rule| rule.page.split("```cpp").skip(1));
    let examples = examples.filter_map(|rest| rest.split("```").next());
    for text in FILES.iter().map(String::as_str).chain(examples) {
        for mut text in [false, true].map(|as_lines| commented(text, as_lines)) {
            // The length chooses the kind of port.
            for _ in 0..5 {
                checks::port(text.as_bytes());
                text.push('\n');
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_edits_give_the_findings_of_a_fresh_parse(file in any::<Index>(), changes in changes()) {
        let (project, path) = (project(), Path::new(PATH));
        let mut source = Arc::new(Source::new(file.get(&FILES).clone()));
        source.functions();
        for change in &changes {
            source = Arc::new(source.edited(changed(source.text(), change)));
            let fresh = Arc::new(Source::new(source.text().to_owned()));
            prop_assert_eq!(project.findings(path, &source), project.findings(path, &fresh));
            prop_assert_eq!(source.functions(), fresh.functions());
            prop_assert_eq!(source.kernels(), fresh.kernels());
        }
    }

    #[test]
    fn any_text_passes_the_checks_of_the_fuzz_targets(file in any::<Index>(), changes in changes()) {
        let text = changes.iter().fold(file.get(&FILES).clone(), |text, change| changed(&text, change));
        for check in [checks::lex, checks::mask, checks::port] {
            check(text.as_bytes());
        }
    }

    #[test]
    fn any_bytes_are_written_back_as_they_were_read(bytes in prop::collection::vec(1..=255u8, 0..64)) {
        checks::lex(&bytes);
    }
}
