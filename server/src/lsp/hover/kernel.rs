//! The hover on a kernel's name: figures for each target first, then the start of each listing.

use serde_json::json;

use super::{Context, figures};
use crate::listing::{self, Kernel, RenderOptions};
use crate::lsp::kernels::{LaunchSite, Selector, have_same_arguments, shape_of_launches};
use crate::lsp::scheduler::{Compiled, Standing, TargetResult};
use crate::lsp::{assembly, commands};
use crate::markdown::{Markdown, code, command_link};
use crate::wording::{aligned, count, shorten};

/// More would push other servers' hovers out of view, and take long to draw.
const INSTRUCTIONS_SHOWN: usize = 24;
const INSTANTIATIONS_SHOWN: usize = 12;
const LONGEST_NAME: usize = 160;
const LONGEST_ERROR: usize = 300;

/// One instantiation's code on each target that has it.
struct Instantiation<'a> {
    name: &'a str,
    code: Vec<Code<'a>>,
}

struct Code<'a> {
    kernel: &'a Kernel,
    compiled: &'a Compiled,
    is_stale: bool,
}

pub(super) fn describe(
    markdown: &mut Markdown,
    context: &Context,
    selector: &Selector,
    launches: &[LaunchSite],
) {
    let results = context.results;
    let found = instantiations(results.selected().filter_map(TargetResult::figures), selector);
    markdown.paragraph(match &found[..] {
        [only] => format!("**kernel** {}", code(&shorten(only.name, LONGEST_NAME))),
        [] => format!("**kernel** {}", code(&shorten(selector.label(), LONGEST_NAME))),
        all => {
            format!("**kernel** {}, {}", code(selector.label()), count(all.len(), "instantiation"))
        }
    });
    if !figures::explain_absence(markdown, results) {
        if !found.is_empty() {
            markdown.fence("text", &table(&found, launches));
        }
        figures::explain_standings(markdown, results);
    }
    let is_template = selector
        .definition(&context.snapshot.source)
        .is_some_and(|kernel| kernel.template_parameters.is_some());
    explain_gaps(markdown, context, selector, is_template);
    if context.has_links {
        markdown.paragraph(links(context, !found.is_empty(), is_template));
    }

    // While new resources are out and their instructions are not, the old instructions are shown.
    let with_code = results
        .selected()
        .filter_map(|result| Some((result.last.as_ref()?, result.standing != Standing::Current)));
    let with_code = instantiations(with_code, selector);
    let Some(first) = with_code.first() else { return };
    for Code { kernel, is_stale, .. } in &first.code {
        let (target, isa) = (&kernel.target, kernel.target.isa());
        let which = code(&shorten(kernel.name_without_parameters(), LONGEST_NAME));
        let which = if with_code.len() > 1 { format!(" of {which}") } else { String::new() };
        markdown.paragraph(format!(
            "**{target}** {isa}{which}{}",
            if *is_stale { " (stale)" } else { "" }
        ));
        let options = RenderOptions { limit: Some(INSTRUCTIONS_SHOWN), ..RenderOptions::default() };
        markdown.fence(assembly::language(isa), &listing::render(&[kernel], &options).text);
    }
}

fn instantiations<'a>(
    listings: impl Iterator<Item = (&'a std::sync::Arc<Compiled>, bool)>,
    selector: &Selector,
) -> Vec<Instantiation<'a>> {
    let mut all: Vec<Instantiation> = Vec::new();
    for (compiled, is_stale) in listings {
        let kernels = selector.find(compiled);
        for &kernel in &kernels {
            // The vendors' types have other names, so one kernel may have two names.
            let is_same = |other: &&mut Instantiation| {
                let first = other.code[0].kernel;
                let has_twin = kernels.iter().any(|sibling| sibling.name == other.name);
                let is_like = kernels.len() == 1 && have_same_arguments(first, kernel)
                    || first.name_without_parameters() == kernel.name_without_parameters();
                other.code.iter().all(|code| code.kernel.target != kernel.target)
                    && (other.name == kernel.name || !has_twin && is_like)
            };
            let code = Code { kernel, compiled, is_stale };
            match all.iter_mut().find(is_same) {
                Some(known) => known.code.push(code),
                None => all.push(Instantiation { name: &kernel.name, code: vec![code] }),
            }
        }
    }
    all
}

fn table(found: &[Instantiation], launches: &[LaunchSite]) -> String {
    let launch = |code: &Code| shape_of_launches(launches, code.kernel, code.compiled);
    let mut rows = Vec::new();
    for instantiation in found.iter().take(INSTANTIATIONS_SHOWN) {
        if found.len() > 1 {
            rows.push(vec![shorten(instantiation.name, LONGEST_NAME)]);
        }
        let code = instantiation.code.iter();
        rows.extend(code.map(|code| figures::row(code.kernel, launch(code), code.is_stale)));
    }
    if let Some(more) = found.len().checked_sub(INSTANTIATIONS_SHOWN).filter(|&more| more > 0) {
        rows.push(vec![format!("… and {more} more")]);
    }
    let [only] = found else { return aligned(&rows) };
    let details = only.code.iter().flat_map(|code| figures::details(code.kernel, launch(code)));
    format!("{}\n\n{}", aligned(&rows), aligned(&details.collect::<Vec<_>>()))
}

/// Says why a compile that succeeded has no code for the kernel.
fn explain_gaps(
    markdown: &mut Markdown,
    context: &Context,
    selector: &Selector,
    is_template: bool,
) {
    let current = context.results.selected().filter_map(TargetResult::current);
    let mut names = Vec::new();
    for compiled in current.filter(|it| selector.find(it).is_empty()) {
        let name = compiled.listing.target.name();
        match &compiled.includer_error {
            // The note on what was left out has said why.
            None if compiled.omissions.is_some() => {}
            Some(error) => markdown.paragraph(format!(
                "**{name}**: this header gives no code for it alone, and the file that includes it \
                 failed to compile: {}",
                code(&shorten(error, LONGEST_ERROR))
            )),
            None => names.push(name),
        }
    }
    let cause = match selector {
        _ if names.is_empty() => return,
        _ if is_template => {
            "nothing instantiates this template, so it has no code. \
             Give it arguments with the code action on its name."
        }
        Selector::Definition { .. } => {
            "the compiler made no code for it: an `#if` leaves it out, or it is local and unused."
        }
        _ => "no kernel of this name is compiled with this file. Open the file that defines it.",
    };
    markdown.paragraph(format!("**{}**: {cause}", names.join(", ")));
}

fn links(context: &Context, has_code: bool, is_template: bool) -> String {
    let (snapshot, results) = (context.snapshot, context.results);
    let position = snapshot.positions().position(context.offset);
    let link = |label: &str, command, target: Option<&str>| {
        command_link(
            label,
            command,
            &json!({"uri": snapshot.uri, "position": position, "target": target}),
        )
    };
    let mut links = Vec::new();
    if has_code {
        let usable = results.selected().filter(|result| result.figures().is_some());
        for target in usable.map(|result| result.target.name()) {
            links.push(link(&format!("Open {target}"), commands::SHOW_ASSEMBLY, Some(target)));
        }
        links.push(link("Compare", commands::COMPARE, None));
    }
    let is_waiting = results.selected().all(|result| result.standing != Standing::Compiling)
        && results.selected().any(|result| result.standing != Standing::Current);
    if results.off.is_none() && !results.starting && (is_waiting || results.targets.is_empty()) {
        links.push(link("Compile", commands::COMPILE, None));
    }
    if is_template {
        links.push(link("Template arguments", commands::INSTANTIATE, None));
    }
    links.push(link("Targets", commands::SELECT_TARGETS, None));
    links.join(" · ")
}
