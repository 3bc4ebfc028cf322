//! The hover on a kernel's name: figures for each target first, then the start of each listing.

use std::sync::Arc;

use serde_json::json;

use super::figures::Age;
use super::{Context, figures, trouble};
use crate::listing::{self, Kernel, RenderOptions};
use crate::lsp::kernels::{
    LaunchSite, NameParts, Selector, given_shape, have_same_arguments, shape_of_launches,
    short_names,
};
use crate::lsp::scheduler::{Compiled, Results, Standing, TargetResult};
use crate::lsp::{assembly, commands, remedies};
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
    age: Age,
}

/// The kernels of one target, with those that are stale replaced by one that was compiled alone.
fn code_of<'a>(
    result: &'a TargetResult,
    (compiled, is_stale): (&'a Arc<Compiled>, bool),
    selector: &Selector,
) -> Vec<Code<'a>> {
    let newest = |kernel: &'a Kernel| {
        let alone = result.alone.as_ref().and_then(|compiled| {
            let kernel = compiled.listing.kernels.iter().find(|it| it.symbol == kernel.symbol)?;
            Some(Code { kernel, compiled, age: Age::Alone })
        });
        alone.unwrap_or(Code {
            kernel,
            compiled,
            age: if is_stale { Age::Stale } else { Age::Current },
        })
    };
    selector.find(compiled).into_iter().map(newest).collect()
}

pub(super) fn describe(
    markdown: &mut Markdown,
    context: &Context,
    selector: &Selector,
    launches: &[LaunchSite],
) {
    let results = context.results;
    (context.on_kernel)(selector);
    let with_figures =
        results.selected().filter_map(|it| Some(code_of(it, it.figures()?, selector)));
    let found = instantiations(with_figures);
    let kind = if matches!(selector, Selector::Lambda(_)) { "lambda in kernel" } else { "kernel" };
    markdown.paragraph(match (&found[..], selector) {
        ([only], _) => format!("**{kind}** {}", code(&shorten(only.name, LONGEST_NAME))),
        ([], Selector::Lambda(_)) => "**device lambda**".to_owned(),
        (all, Selector::Lambda(_)) => format!("**lambda** in {}", count(all.len(), "kernel")),
        ([], _) => format!("**kernel** {}", code(&shorten(selector.label(), LONGEST_NAME))),
        (all, _) => {
            format!("**kernel** {}, {}", code(selector.label()), count(all.len(), "instantiation"))
        }
    });
    if !figures::explain_absence(markdown, results) {
        if !found.is_empty() {
            markdown.fence("text", &table(&found, launches, results));
        }
        let mut all = found.iter().flat_map(|instantiation| &instantiation.code);
        if all.any(|code| given_shape(code.kernel, code.compiled).is_some()) {
            markdown.paragraph("The occupancy is that of the launch that you gave.");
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
    let with_code = instantiations(results.selected().filter_map(|result| {
        Some(code_of(
            result,
            (result.last.as_ref()?, result.standing != Standing::Current),
            selector,
        ))
    }));
    let names =
        Vec::from_iter(with_code.iter().map(|it| NameParts::of(it.name).without_parameters));
    let Some((first, name)) = with_code.iter().zip(short_names(&names)).next() else { return };
    for Code { kernel, age, compiled } in &first.code {
        let (target, isa) = (&kernel.target, kernel.target.isa());
        let which = code(&shorten(&name, LONGEST_NAME));
        let which = if with_code.len() > 1 { format!(" of {which}") } else { String::new() };
        // The inner loop has taken the place of the mix among the figures.
        let analysed = compiled.analysed(kernel);
        let mix = analysed.inner_loop().map(|_| format!(": mix {}", analysed.mix(analysed.all())));
        markdown.paragraph(format!(
            "**{target}** {isa}{which}{}{}",
            age.mark(),
            mix.unwrap_or_default()
        ));
        let options = RenderOptions { limit: Some(INSTRUCTIONS_SHOWN), ..RenderOptions::default() };
        markdown.fence(assembly::language(isa), &listing::render(&[kernel], &options).text);
    }
}

fn instantiations<'a>(targets: impl Iterator<Item = Vec<Code<'a>>>) -> Vec<Instantiation<'a>> {
    let mut all: Vec<Instantiation> = Vec::new();
    for codes in targets {
        let kernels = Vec::from_iter(codes.iter().map(|code| code.kernel));
        for code in codes {
            let kernel = code.kernel;
            // The vendors' types have other names, so one kernel may have two names.
            let is_same = |other: &&mut Instantiation| {
                let first = other.code[0].kernel;
                let has_twin = kernels.iter().any(|sibling| sibling.name == other.name);
                let is_like = kernels.len() == 1 && have_same_arguments(first, kernel)
                    || first.name_without_parameters() == kernel.name_without_parameters();
                other.code.iter().all(|code| code.kernel.target != kernel.target)
                    && (other.name == kernel.name || !has_twin && is_like)
            };
            match all.iter_mut().find(is_same) {
                Some(known) => known.code.push(code),
                None => all.push(Instantiation { name: &kernel.name, code: vec![code] }),
            }
        }
    }
    all
}

fn table(found: &[Instantiation], launches: &[LaunchSite], results: &Results) -> String {
    let launch = |code: &Code| shape_of_launches(launches, code.kernel, code.compiled);
    let mut rows = Vec::new();
    let names = short_names(&Vec::from_iter(found.iter().map(|instantiation| instantiation.name)));
    for (instantiation, name) in found.iter().zip(names).take(INSTANTIATIONS_SHOWN) {
        if found.len() > 1 {
            rows.push(vec![shorten(&name, LONGEST_NAME)]);
        }
        let code = instantiation.code.iter();
        rows.extend(code.map(|code| {
            let peak = || trouble::peak(code.compiled.analysed(code.kernel), &code.compiled.path);
            let mut row = figures::row(code.kernel, launch(code), code.age);
            row.extend((found.len() > 1).then(peak).flatten());
            row
        }));
    }
    if let Some(more) = found.len().checked_sub(INSTANTIATIONS_SHOWN).filter(|&more| more > 0) {
        rows.push(vec![format!("… and {more} more")]);
    }
    let mut details = Vec::new();
    for code @ Code { kernel, compiled, .. } in
        found.iter().filter(|_| found.len() == 1).flat_map(|it| &it.code)
    {
        details.extend(figures::details(
            kernel,
            launch(code),
            trouble::lines(compiled.analysed(kernel), &compiled.path),
        ));
    }
    let all = || found.iter().flat_map(|instantiation| &instantiation.code);
    let hints =
        results.hints.iter().filter(|(symbol, _)| all().any(|code| code.kernel.symbol == *symbol));
    if let Some(first) = all().next() {
        details.extend(trouble::hint_rows(
            hints.map(|(_, hint)| hint).collect(),
            &first.compiled.path,
        ));
    }
    format!("{}\n{}", aligned(&rows), aligned(&details))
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
    for compiled in current {
        let name = compiled.listing.target.name();
        let is_own =
            |(instance, _): &&(String, _)| instance.split('<').next() == Some(selector.label());
        if let Some((instance, error)) = compiled.refused.iter().find(is_own) {
            let (instance, error) = (code(instance), code(&shorten(error, LONGEST_ERROR)));
            markdown.paragraph(format!("**{name}**: {instance} does not compile: {error}"));
            continue;
        } else if !selector.find(compiled).is_empty() {
            continue;
        }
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
        Selector::Lambda(_) => "no kernel in this file contains this lambda's code.",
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
        links.push(link("Peak", commands::GO_TO_PEAK, None));
        links.push(link("Pressure", commands::SHOW_PRESSURE, None));
        links.push(link("Sweep", commands::SWEEP, None));
        links.push(link("Compare", commands::COMPARE, None));
        links.push(link("Launch", commands::SET_LAUNCH, None));
    }
    let remedies = remedies::of_plugin(results).into_iter().chain(remedies::of_server(results));
    let remedies = remedies.filter(|(_, command)| *command != commands::SELECT_TARGETS);
    links.extend(remedies.map(|(title, command)| link(title, command, None)));
    if is_template {
        links.push(link("Template arguments", commands::INSTANTIATE, None));
    }
    links.push(link("Targets", commands::SELECT_TARGETS, None));
    links.join(" · ")
}
