//! The hover on a statement of device code: what it does on each target, and then its instructions.

use super::Context;
use super::trouble::line_of;
use crate::listing::{Analysed, Target};
use crate::lsp::assembly;
use crate::lsp::kernels::lines_in_earlier_text;
use crate::lsp::scheduler::{Compiled, Standing, TargetResult};
use crate::markdown::{Markdown, code, escape};
use crate::text::Span;
use crate::wording::{aligned, count, shorten};

/// This hover shows beside clangd's on every name in a kernel, so it is kept short.
const INSTRUCTIONS_SHOWN: usize = 16;
const ORIGINS_SHOWN: usize = 4;
const LONGEST_CODE: usize = 60;

/// Gives `None`, and writes nothing, if no target has code for the statement.
pub(super) fn describe(markdown: &mut Markdown, context: &Context, statement: Span) -> Option<()> {
    let parts: Vec<_> =
        context.results.selected().filter_map(|result| part(context, result, statement)).collect();
    parts.iter().find(|part| part.code.is_some())?;
    // Every target's figures must be in sight before any one's instructions.
    for Part { heading, origins, .. } in &parts {
        markdown.paragraph(heading);
        origins.iter().for_each(|origins| markdown.fence("text", origins));
    }
    for Part { target, code, .. } in &parts {
        let Some(code) = code else { continue };
        if parts.len() > 1 {
            markdown.paragraph(format!("**{target}** {}", target.isa()));
        }
        markdown.fence(assembly::language(target.isa()), code);
    }
    Some(())
}

struct Part {
    heading: String,
    origins: Option<String>,
    target: Target,
    code: Option<String>,
}

fn part(context: &Context, result: &TargetResult, statement: Span) -> Option<Part> {
    let compiled = result.last.as_ref()?;
    let lines = lines_in_earlier_text(&context.snapshot.source, statement, &compiled.source)?;
    let mut users = compiled
        .listing
        .all()
        .filter(|it| it.instructions_at(&compiled.path, lines.clone()).next().is_some());
    let stale = if result.standing == Standing::Current { "" } else { " (stale)" };
    let target = result.target.clone();
    let Some(analysed) = users.next().map(|kernel| compiled.analysed(kernel)) else {
        let heading = format!("**{target}**{stale}: no instructions of its own");
        return Some(Part { heading, origins: None, target, code: None });
    };

    let indexes = analysed.indexes_at(&compiled.path, &lines);
    let mut heading = format!("**{target}**{stale}: {}", count(indexes.len(), "instruction"));
    let others = users.count();
    if others > 0 {
        let name = code(&shorten(analysed.kernel.name_without_parameters(), 80));
        heading += &format!(" in {name}, and more in {}", count(others, "other kernel"));
    }
    let pressure = analysed.analysis.pressure.as_ref();
    let unit = format!("live {}", target.isa().register_unit());
    let is_peak = pressure.is_some_and(|pressure| indexes.contains(&pressure.peak));
    let live = pressure
        .and_then(|it| it.most_at(indexes.iter().copied()))
        .map(|it| count(it as usize, &unit));
    let facts =
        [
            analysed.describe_accesses(&indexes),
            spills(analysed, &indexes),
            live.map(|live| {
                if is_peak { format!("**the peak** of {live}") } else { format!("up to {live}") }
            }),
        ];
    heading.extend(facts.into_iter().flatten().map(|fact| format!(" · {fact}")));
    let origins = is_peak.then(|| origins(analysed, compiled)).flatten();
    Some(Part { heading, origins, target, code: Some(instructions(analysed, indexes)) })
}

fn spills(code: Analysed, indexes: &[usize]) -> Option<String> {
    let spills = Vec::from_iter(indexes.iter().filter(|&&index| code.analysis.is_spill(index)));
    let deepest = spills.iter().map(|&&index| code.analysis.depth_at(index)).max()?;
    let depth = if deepest == 0 { String::new() } else { format!(", up to loop depth {deepest}") };
    Some(escape(&format!("{}{depth}", count(spills.len(), "spill"))))
}

/// The lines that made the values which are live at the peak.
fn origins(code: Analysed, compiled: &Compiled) -> Option<String> {
    let (origins, sources) = (&code.analysis.pressure.as_ref()?.origins, compiled.sources());
    let rows = origins.iter().take(ORIGINS_SHOWN).map(|(place, registers)| match place {
        Some(place) => {
            let text = sources.line(place).unwrap_or_default().replace(char::is_control, " ");
            vec![
                format!("{registers:>3} from {}", line_of(place, &compiled.path)),
                shorten(text.trim(), LONGEST_CODE),
            ]
        }
        None => vec![format!("{registers:>3} from no line")],
    });
    let rest: u32 = origins.iter().skip(ORIGINS_SHOWN).map(|(_, registers)| registers).sum();
    let rest = (rest > 0).then(|| vec![format!("{rest:>3} from other lines")]);
    Some(aligned(&Vec::from_iter(rows.chain(rest))))
}

/// The statement's own work comes first, and its addresses, moves and spills behind that.
fn instructions(code: Analysed, mut indexes: Vec<usize>) -> String {
    let (kernel, comment) = (code.kernel, code.kernel.target.isa().comment());
    indexes.sort_by_cached_key(|&index| !code.is_work(index));
    let shown = indexes.iter().take(INSTRUCTIONS_SHOWN);
    let mut lines = Vec::from_iter(
        shown.map(|&index| kernel.readable(&kernel.instructions[index].text).into_owned()),
    );
    let (work, more) =
        (indexes.partition_point(|&index| code.is_work(index)), indexes.len() - lines.len());
    if (1..lines.len()).contains(&work) {
        lines.insert(work, format!("{comment} integer arithmetic, moves and the rest:"));
    }
    lines.extend((more > 0).then(|| format!("{comment} … and {more} more")));
    lines.join("\n")
}
