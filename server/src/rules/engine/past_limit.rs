//! The one finding of a file that is too large or too deep to be checked.

use std::fmt::Display;

use crate::api;
use crate::rules::{Context, Finding, Rule, Severity};
use crate::syntax::Excess;
use crate::text::Span;
use crate::unit::Vendor;

pub(crate) const RULE: Rule = Rule {
    name: "past-limit",
    summary: "A file that is too large or too deeply nested to be checked or ported",
    page: "\
The file is past one of cuhip's limits for size, nesting or findings, which the message names. It has
no other finding, and `cuhip port` refuses to run, since a port without it would only be a part of
one. Such a file is nearly always generated. Port its generator, and leave the file out:

```toml
exclude = [\"generated/tables.cu\"]
```

This rule cannot be switched off or silenced. As a warning, it says that a port has made only some of
a file's fixes, because they lie one inside another. Port the file again.",
    check: |_, _| {},
};

const MOST_FINDINGS: usize = 250_000;

/// The refusal of a file that is not worth starting on.
pub(in crate::rules) fn before_the_rules(context: &Context, to: Vendor) -> Option<Finding> {
    let source = context.source;
    if let Some(excess) = source.excess() {
        let offset = if let Excess::Nesting(offset) = excess { offset } else { 0 };
        return Some(refusal(Span::at(offset), excess));
    }
    // Renames are nearly all findings, and to count them takes no memory.
    let is_renamed = |name: &&str| match to {
        Vendor::Amd => api::by_cuda(name).is_some(),
        Vendor::Nvidia => api::by_hip(name).is_some(),
    };
    let renames = || source.names().filter(is_renamed).flat_map(|name| source.occurrences(name));
    (source.tokens().len() > MOST_FINDINGS).then(|| for_count(renames().count()))?
}

pub(in crate::rules) fn for_count(findings: usize) -> Option<Finding> {
    let cause = format_args!("it has more than the limit of {MOST_FINDINGS} findings");
    (findings > MOST_FINDINGS).then(|| refusal(Span::at(0), cause))
}

fn refusal(span: Span, cause: impl Display) -> Finding {
    let message = format!(
        "this file is neither checked nor ported, as {cause}; split it, or name it under `exclude` \
         in cuhip.toml"
    );
    Finding { rule: RULE.name, blocks: true, ..Finding::new(Severity::Error, span, message) }
}

impl Finding {
    /// Whether it stands for all of its file's findings, which were not looked for.
    pub(crate) fn is_refusal(&self) -> bool {
        self.rule == RULE.name && self.blocks
    }

    /// What a port says when it has had its last round, and fixes still wait for one another.
    pub(crate) fn of_unfinished_port() -> Finding {
        let message =
            "fixes in this file overlap too deeply for one port to make them all; port it again";
        Finding { rule: RULE.name, ..Finding::warning(Span::at(0), message) }
    }
}
