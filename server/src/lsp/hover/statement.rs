//! The hover on a statement of device code: just its instructions, on each target.

use super::Context;
use crate::listing::Instruction;
use crate::lsp::assembly;
use crate::lsp::kernels::lines_in_earlier_text;
use crate::lsp::scheduler::{Standing, TargetResult};
use crate::markdown::{Markdown, code};
use crate::text::Span;
use crate::wording::{count, shorten};

/// This hover shows beside clangd's on every name in a kernel, so it is kept short.
const INSTRUCTIONS_SHOWN: usize = 16;

/// Gives `None`, and writes nothing, if no target has code for the statement.
pub(super) fn describe(markdown: &mut Markdown, context: &Context, statement: Span) -> Option<()> {
    let parts: Vec<_> =
        context.results.selected().filter_map(|result| part(context, result, statement)).collect();
    parts.iter().find(|part| part.code.is_some())?;
    for Part { heading, language, code } in parts {
        markdown.paragraph(heading);
        code.iter().for_each(|code| markdown.fence(language, code));
    }
    Some(())
}

struct Part {
    heading: String,
    language: &'static str,
    code: Option<String>,
}

fn part(context: &Context, result: &TargetResult, statement: Span) -> Option<Part> {
    let compiled = result.last.as_ref()?;
    let lines = lines_in_earlier_text(&context.snapshot.source, statement, &compiled.source)?;
    let mut users = compiled.listing.all().filter_map(|kernel| {
        let instructions: Vec<&Instruction> =
            kernel.instructions_at(&compiled.path, lines.clone()).collect();
        (!instructions.is_empty()).then_some((kernel, instructions))
    });
    let stale = if result.standing == Standing::Current { "" } else { " (stale)" };
    let (target, isa) = (&result.target, result.target.isa());
    let language = assembly::language(isa);
    let Some((kernel, instructions)) = users.next() else {
        let heading = format!("**{target}**{stale}: no instructions of its own");
        return Some(Part { heading, language, code: None });
    };

    let mut heading = format!("**{target}**{stale}: {}", count(instructions.len(), "instruction"));
    let others = users.count();
    if others > 0 {
        let name = code(&shorten(kernel.name_without_parameters(), 80));
        heading += &format!(" in {name}, and more in {}", count(others, "other kernel"));
    }
    let shown = instructions.iter().take(INSTRUCTIONS_SHOWN);
    let mut lines: Vec<_> =
        shown.map(|instruction| kernel.readable(&instruction.text).into_owned()).collect();
    if instructions.len() > lines.len() {
        lines.push(format!("{} … and {} more", isa.comment(), instructions.len() - lines.len()));
    }
    Some(Part { heading, language, code: Some(lines.join("\n")) })
}
