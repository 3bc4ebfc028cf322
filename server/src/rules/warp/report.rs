//! What the warp warnings share: the GPUs that they name, their related places, and their fixes.

use super::operations::{Operation, OperationKind};
use super::{rewrite, size};
use crate::compat::WarpStrategy;
use crate::rules::{Constant, Context, Finding, Fix, Related};
use crate::syntax::Run;
use crate::text::Span;

/// How many steps of a constant's way are shown.
const MOST_STEPS_SHOWN: usize = 4;

/// Each warning carries a copy of the file's port, unless that has more edits than this.
const MOST_SHARED_EDITS: usize = 200;

impl<'a> Context<'a> {
    /// Whether the project may run on a GPU with 64 lanes.
    pub(in crate::rules) fn has_64_lanes(&self) -> bool {
        self.gpus.is_empty() || self.gpus.iter().any(|gpu| gpu.lanes() != Some(32))
    }

    /// Whether the warnings about 64 lanes have anything to look at.
    pub(super) fn may_meet_64_lanes(&self) -> bool {
        self.has_64_lanes() && !self.warp_code().operations.is_empty()
    }

    /// The project's GPUs with this many lanes, for a message.
    pub(super) fn gpus_with(&self, lanes: u32) -> String {
        let gpus = self.gpus.iter().filter(|gpu| gpu.lanes().unwrap_or(64) == lanes);
        let names: Vec<&str> = gpus.map(|gpu| gpu.processor()).collect();
        if names.is_empty() { "AMD's CDNA and GCN GPUs".to_owned() } else { names.join(", ") }
    }

    /// A warning about code that counts on 32 lanes, where `cause` spans 64.
    ///
    /// If the project keeps 32-lane warps, the port mends it. Else the `native` advice applies.
    pub(super) fn width_warning(
        &self,
        span: Span,
        problem: &str,
        cause: Operation<'a>,
        native: (&str, Option<Fix>),
    ) -> Finding {
        let (advice, fix) = native;
        let (advice, fix) = if let Some(port) = self.mending_port(cause) {
            ("Port with 32-lane warps to keep this correct", Some(port))
        } else {
            (advice, fix)
        };
        let name = cause.name;
        let role = match cause.kind {
            OperationKind::Size | OperationKind::Property | OperationKind::Attribute => {
                "is 64 there"
            }
            OperationKind::Barrier => "takes a mask of 64 lanes there",
            _ => "spans 64 lanes there",
        };
        let is_elsewhere = !self.is_here(name) || !span.covers(name.span());
        let related = self.related(name.source(), name.span(), format!("`{}` {role}", name.text()));
        Finding::warning(span, format!("{problem}. {advice}"))
            .with_related(related.filter(|_| is_elsewhere))
            .with_fix(fix)
    }

    /// The definitions that a constant came through.
    pub(super) fn origin_of(&self, constant: &Constant<'a>) -> Vec<Related> {
        let steps = constant.chain.iter().take(MOST_STEPS_SHOWN);
        steps.filter_map(|&step| self.note(step, "The value comes from here")).collect()
    }

    pub(super) fn note(&self, place: Run<'a>, message: &str) -> Option<Related> {
        self.related(place.first()?.source(), place.span(), message)
    }

    fn mending_port(&self, cause: Operation<'a>) -> Option<Fix> {
        let own =
            rewrite::port(self, cause, WarpStrategy::Lanes32).filter(|_| self.keeps_32_lanes())?;
        let whole = self.port_of_file();
        Some(match whole.edits.len() {
            ..=MOST_SHARED_EDITS => whole.clone(),
            _ if self.is_here(cause.name) => own,
            _ => Fix::safe(&whole.title, []),
        })
    }

    /// All of the file at once, since half of it would mix both widths. It has no edits where the
    /// operations are all in headers, whose own ports then mend the finding.
    fn port_of_file(&self) -> &Fix {
        self.warp_code().port_of_file.get_or_init(|| {
            let mut whole = Fix::safe("Keep warps of 32 lanes in this file", []);
            let ported = self.warp_operations().filter(|&operation| {
                operation.our_name.starts_with("cuhip_") || size::is_size(operation)
            });
            for fix in ported.filter_map(|found| rewrite::port(self, found, WarpStrategy::Lanes32))
            {
                whole.edits.extend(fix.edits);
                for need in fix.needs {
                    if !whole.needs.contains(&need) {
                        whole.needs.push(need);
                    }
                }
            }
            whole
        })
    }
}

/// Code on one line, for a message.
pub(super) fn quoted(code: Run) -> String {
    let words: Vec<&str> = code.text().split_whitespace().filter(|word| *word != "\\").collect();
    format!("`{}`", words.join(" "))
}
