//! Where two rules report one fault, the finding that says more hides the other.
//!
//! No rule reads another's findings. This pass, which runs after them all, is the only code that does.

use crate::rules::names::{cuda_name, implicit_include};
use crate::rules::unsupported::{advisory_call, refused_call, unneeded_helper};
use crate::rules::unsupported::{unsupported_feature, unsupported_name};
use crate::rules::warp::{WIDTH_WARNINGS, mask, shuffle_width, steps};
use crate::rules::{Context, Finding, Rule, Severity, to_cuda};
use crate::text::Span;

struct Overlap {
    hidden: Rule,
    /// Which findings of other rules can hide one of that rule.
    by: fn(&Finding) -> bool,
    place: Place,
}

/// Where the other finding must be.
enum Place {
    SameSpan,
    SameStart,
    Around,
    /// Inside the span that this gives for the finding. With none, nothing hides it.
    Inside(fn(&Context, &Finding) -> Option<Span>),
}

const OVERLAPS: &[Overlap] = &[
    Overlap {
        hidden: shuffle_width::RULE,
        by: |other| other.rule == steps::RULE.name,
        place: Place::Inside(shuffle_width::body_of_relative_shuffle),
    },
    Overlap {
        hidden: mask::RULE,
        by: |other| {
            other.severity > Severity::Hint
                && WIDTH_WARNINGS.iter().any(|rule| rule.name == other.rule)
        },
        place: Place::Inside(mask::body_of_full_mask),
    },
    // A missing include is reported at the file's first name, and says nothing of that name.
    Overlap {
        hidden: unsupported_name::RULE,
        by: |other| other.rule != implicit_include::RULE.name && says_how_to_port(other),
        place: Place::SameSpan,
    },
    Overlap {
        hidden: unsupported_name::RULE,
        by: |other| other.rule == advisory_call::RULE.name,
        place: Place::Around,
    },
    Overlap {
        hidden: unsupported_name::RULE,
        by: |other| other.rule == unneeded_helper::RULE.name && !other.blocks,
        place: Place::Inside(unneeded_helper::definition_around),
    },
    Overlap {
        hidden: cuda_name::RULE,
        by: |other| other.rule == refused_call::RULE.name && !other.fixes.is_empty(),
        place: Place::SameSpan,
    },
    Overlap { hidden: to_cuda::HIP_ONLY, by: |_| true, place: Place::SameStart },
];

/// A warning of how a name behaves, or of where it is called, must not hide that HIP lacks it.
fn says_how_to_port(finding: &Finding) -> bool {
    !finding.fixes.is_empty() || finding.blocks && finding.rule != unsupported_feature::RULE.name
}

pub(super) fn remove_hidden(context: &Context, findings: &mut Vec<Finding>) {
    for overlap in OVERLAPS {
        let can_be_hidden = |finding: &Finding| finding.rule == overlap.hidden.name;
        if !findings.iter().any(can_be_hidden) {
            continue;
        }
        let others = findings.iter().filter(|other| !can_be_hidden(other) && (overlap.by)(other));
        let mut others: Vec<Span> = others.map(|other| other.span).collect();
        others.sort();
        let first_from = |offset| others.partition_point(|other| other.start < offset);
        let is_hidden = |finding: &Finding| {
            let span = finding.span;
            match overlap.place {
                Place::SameSpan => others.binary_search(&span).is_ok(),
                Place::SameStart => {
                    others.get(first_from(span.start)).is_some_and(|next| next.start == span.start)
                }
                Place::Around => others[..first_from(span.start + 1)]
                    .last()
                    .is_some_and(|last| last.covers(span)),
                Place::Inside(extent) => extent(context, finding).is_some_and(|extent| {
                    others.get(first_from(extent.start)).is_some_and(|&next| extent.covers(next))
                }),
            }
        };
        findings.retain(|finding| !can_be_hidden(finding) || !is_hidden(finding));
    }
}
