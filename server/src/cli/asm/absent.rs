//! Says why a function of a source file has no code of its own.

use std::path::Path;

use super::Found;
use crate::cli::selection::shown;
use crate::syntax::Source;

/// Prints the notes. Gives the name of a function that was asked for and is inlined.
pub(super) fn explain<'a>(
    path: &Path,
    source: &Source,
    found: &[Found],
    wanted: &'a [String],
) -> Option<&'a String> {
    note_idle_templates(source, found, wanted);
    if wanted.is_empty() && found.is_empty() {
        eprintln!("note: {} compiles to no kernel", shown(path).display());
    }
    let mut inlined = None;
    for name in wanted.iter().filter(|name| !found.iter().any(|it| it.kernel.is_named(name))) {
        if note_inlined_calls(path, source, found, name) {
            inlined = Some(name);
        }
    }
    inlined
}

fn note_idle_templates(source: &Source, found: &[Found], wanted: &[String]) {
    // Most files need no tree for this.
    if !source.text().contains("template") {
        return;
    }
    for template in source.kernels().iter().filter(|it| it.template_parameters.is_some()) {
        let name = &template.name;
        let is_wanted = wanted.is_empty() || wanted.contains(name);
        let has_code = found.iter().any(|it| it.kernel.base_name() == name);
        if template.body.is_some() && is_wanted && !has_code {
            eprintln!(
                "note: nothing instantiates {name}; give its template arguments with --kernel \
                 '{name}<…>'"
            );
        }
    }
}

/// Tells whether there were any.
fn note_inlined_calls(path: &Path, source: &Source, found: &[Found], name: &str) -> bool {
    let line = |offset| source.lines().line_of(offset) as u32 + 1;
    let mut is_inlined = false;
    for function in source.functions_named(name) {
        let lines = line(function.span.start)..=line(function.span.end);
        for Found { kernel, .. } in found {
            for (call, count) in kernel.inlined_calls(path, lines.clone()) {
                let place = format!("{}:{}", shown(&call.file).display(), call.line);
                let size = format!("{count} instructions for {}", kernel.target);
                eprintln!("note: {name} is inlined in {} at {place}, as {size}", kernel.name);
                is_inlined = true;
            }
        }
    }
    is_inlined
}
