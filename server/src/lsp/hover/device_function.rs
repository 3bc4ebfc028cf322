//! The hover on a device function's name: where it was inlined, or its own figures if it was not.

use super::{Context, figures};
use crate::lsp::documents::file_name;
use crate::lsp::kernels::lines_of;
use crate::lsp::scheduler::{Compiled, Standing};
use crate::markdown::{Markdown, code};
use crate::syntax::{Function, Source};
use crate::wording::{aligned, count, shorten};

const CALLS_SHOWN: usize = 6;

pub(super) fn describe(
    markdown: &mut Markdown,
    context: &Context,
    function: &Function,
) -> Option<()> {
    if function.body.is_none() || context.results.off.is_some() {
        return None;
    }
    markdown.paragraph(format!("**device function** {}", code(&function.qualified_name)));
    if figures::explain_absence(markdown, context.results) {
        return Some(());
    }
    let mut rows = Vec::new();
    for result in context.results.selected() {
        let Some(compiled) = &result.last else { continue };
        let Some(then) = same_function(&context.snapshot.source, function, &compiled.source) else {
            continue;
        };
        let stale = if result.standing == Standing::Current { "" } else { " (stale)" };
        let mut target = format!("{}{stale}", result.target);
        let lines = whereabouts(compiled, &then).into_iter();
        rows.extend(lines.map(|line| vec![std::mem::take(&mut target), line]));
    }
    if !rows.is_empty() {
        markdown.fence("text", &aligned(&rows));
    }
    figures::explain_standings(markdown, context.results);
    Some(())
}

fn whereabouts(compiled: &Compiled, function: &Function) -> Vec<String> {
    let lines = lines_of(&compiled.source, function.span);
    let mut found = Vec::new();
    for caller in compiled.listing.all() {
        let name = shorten(caller.name_without_parameters(), 60);
        let calls = caller.inlined_calls(&compiled.path, lines.clone());
        for (place, size) in &calls {
            let (file, size) = (file_name(&place.file), count(*size, "instruction"));
            found.push(format!("inlined into {name} at {file}:{}, {size}", place.line));
        }
        // NVIDIA puts a callee that is not inlined inside each kernel that calls it.
        let own = caller.instructions_at(&compiled.path, lines.clone()).count();
        if calls.is_empty() && own > 0 {
            let is_apart = caller.base_name() == function.name;
            let place = if is_apart {
                "a function of its own".to_owned()
            } else {
                format!("called by {name}")
            };
            found.push(format!("not inlined: {place}, {}", count(own, "instruction")));
        }
    }
    if found.is_empty() {
        found.push("no code: no kernel here uses it, or it was optimised away".to_owned());
    } else if found.len() > CALLS_SHOWN + 1 {
        let more = found.drain(CALLS_SHOWN..).count();
        found.push(format!("… and {more} more"));
    }
    found
}

/// The function as it was in the text that was compiled.
fn same_function(now: &Source, function: &Function, then: &Source) -> Option<Function> {
    let namesakes = |source: &Source| -> Vec<Function> {
        source.functions_named(&function.name).filter(|other| other.body.is_some()).collect()
    };
    if std::ptr::eq(now, then) {
        return Some(function.clone());
    }
    let ordinal = namesakes(now).iter().position(|other| other.span == function.span)?;
    namesakes(then).into_iter().nth(ordinal)
}
