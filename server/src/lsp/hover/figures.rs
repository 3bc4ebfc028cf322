//! The parts that hovers share: a kernel's figures, and what to say of a compile that is not done.

use crate::listing::{Bytes, Isa, Kernel};
use crate::lsp::kernels::Shape;
use crate::lsp::remedies::in_editor;
use crate::lsp::scheduler::{Results, Standing, TargetResult};
use crate::markdown::{Markdown, code, prose};
use crate::toolchain::CompileError;
use crate::wording::{count, shorten};

const MOST_ERRORS: usize = 3;
/// What a hover has room for behind a target's name.
const LONGEST_LINE: usize = 100;

/// Whether some code is that of the present text.
#[derive(Clone, Copy)]
pub(super) enum Age {
    Current,
    /// It is, but it was compiled without the file's other kernels.
    Alone,
    Stale,
}

impl Age {
    pub(super) fn mark(self) -> &'static str {
        match self {
            Age::Current => "",
            Age::Alone => " (alone)",
            Age::Stale => " (stale)",
        }
    }
}

/// One line's cells: the answer to "how does it do on this GPU?".
pub(super) fn row(kernel: &Kernel, shape: Shape, age: Age) -> Vec<String> {
    let Shape { launch, may_share_more } = shape;
    let dynamic = match launch.dynamic_shared_bytes {
        _ if may_share_more => " + unknown".to_owned(),
        0 => String::new(),
        bytes => format!(" + {}", Bytes(bytes)),
    };
    let resources = &kernel.resources;
    let is_ptx = kernel.target.isa() == Isa::Ptx;
    let instructions = kernel.instructions.len();
    let stack = resources.stack_bytes.filter(|&bytes| bytes > 0);
    let cells = [
        Some(format!("{}{}", kernel.target, age.mark())),
        resources.describe_registers().or_else(|| is_ptx.then(|| "PTX".to_owned())),
        resources.shared_bytes.map(|bytes| format!("{}{dynamic} shared", Bytes(bytes))),
        kernel.describe_spills(),
        kernel
            .occupancy(launch)
            .map(|occupancy| format!("{}{}% occupancy", shape.bound(kernel), occupancy.percent)),
        (instructions > 0).then(|| count(instructions, "instruction")),
        stack.map(|bytes| format!("{} stack", Bytes(bytes))),
    ];
    cells.map(Option::unwrap_or_default).into()
}

/// The rows that say what limits the occupancy, and then some `more` lines.
pub(super) fn details(kernel: &Kernel, shape: Shape, more: Vec<String>) -> Vec<Vec<String>> {
    let occupancy = kernel.occupancy(shape.launch).map(|it| it.describe_limit());
    let caveat =
        shape.may_share_more.then(|| Shape::CAVEAT.to_owned()).filter(|_| occupancy.is_some());
    let is_long = |text: &str| text.chars().count() > LONGEST_LINE;
    let occupancy =
        occupancy.iter().flat_map(|text| text.splitn(1 + usize::from(is_long(text)), "; "));
    let mut target = kernel.target.to_string();
    let lines =
        occupancy.map(str::to_owned).chain(caveat).chain(kernel.describe_callees()).chain(more);
    lines.map(|line| vec![std::mem::take(&mut target), line]).collect()
}

/// Says why there are no figures at all, if so.
pub(super) fn explain_absence(markdown: &mut Markdown, results: &Results) -> bool {
    let words = match results.off {
        Some(reason) => reason.to_owned(),
        None if results.starting => Standing::Compiling.describe(false),
        None if results.selected().next().is_none() => Standing::Waiting.describe(false),
        None => return false,
    };
    markdown.paragraph(prose(&words));
    true
}

/// Says what is up with each target that is not current, targets in the same state together.
pub(super) fn explain_standings(markdown: &mut Markdown, results: &Results) {
    for problem in &results.flag_problems {
        markdown.paragraph(format!("**flags**: {}", prose(&shorten(problem, 300))));
    }
    if !results.dropped_flags.is_empty() {
        let flags = code(&shorten(&results.dropped_flags.join(" "), 300));
        markdown.paragraph(format!(
            "**flags**: compiled without {flags}, so the build's code may differ"
        ));
    }
    explain_omissions(markdown, results);
    let mut groups: Vec<(Vec<&str>, &TargetResult)> = Vec::new();
    for result in results.selected().filter(|result| result.standing != Standing::Current) {
        let is_alike = |other: &TargetResult| {
            let has = |it: &TargetResult| (it.last.is_some(), it.alone.is_some());
            other.standing == result.standing && has(other) == has(result)
        };
        match groups.iter_mut().find(|(_, other)| is_alike(other)) {
            Some((names, _)) => names.push(result.target.name()),
            None => groups.push((vec![result.target.name()], result)),
        }
    }
    for (names, result) in groups {
        let names = names.join(", ");
        let Some(CompileError::Rejected(rejection)) = result.error() else {
            let words = match result.alone {
                Some(_) => format!("one kernel was {}", Standing::ALONE),
                None => shorten(&result.standing.describe(result.last.is_some()), 600),
            };
            markdown.paragraph(format!("**{names}**: {}", prose(&words)));
            continue;
        };
        let stale = if result.last.is_some() { "stale, " } else { "" };
        let mut lines = vec![format!("**{names}**: {stale}failed to compile")];
        let messages = rejection.messages.iter().take(MOST_ERRORS);
        lines.extend(messages.map(|message| code(&shorten(&message.to_string(), 300))));
        let more = rejection.messages.len().saturating_sub(MOST_ERRORS);
        lines.extend((more > 0).then(|| format!("and {more} more")));
        lines.extend(rejection.advice.as_deref().map(|advice| prose(&in_editor(advice))));
        markdown.paragraph(lines.join("  \n"));
    }
}

/// Targets that lack the same parts share a paragraph, with the first one's error.
fn explain_omissions(markdown: &mut Markdown, results: &Results) {
    let current = results.selected().filter_map(TargetResult::current);
    let all =
        Vec::from_iter(current.filter_map(|it| Some((&it.listing.target, it.omissions.as_ref()?))));
    for alike in all.chunk_by(|(_, one), (_, other)| one.parts == other.parts) {
        let names = Vec::from_iter(alike.iter().map(|(target, _)| target.name())).join(", ");
        let omissions = alike[0].1;
        let parts = omissions.describe(|part| code(&shorten(part, 80)));
        let error = code(&shorten(&omissions.failure.error.to_string(), 300));
        markdown.paragraph(format!("**{names}**: {parts}  \n{error}"));
    }
}
