//! `cuhip flags`: says what each compiler gets for a file, where that came from, and what was dropped.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use super::Outcome;
use super::selection::shown;
use crate::project::{self, Config, Project};
use crate::syntax::FileKind;
use crate::toolchain::Flags;
use crate::unit::Vendor;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A source file or a header
    file: PathBuf,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let path = &project::absolute(&arguments.file);
    project::read(path).with_context(|| format!("cannot read {}", arguments.file.display()))?;
    let root = Project::root_of(path);
    let project = Project::new(root.clone(), Config::load(&root)?, Default::default());
    let mut output = std::io::stdout().lock();
    let includer = project
        .includers(path)
        .into_iter()
        .next()
        .filter(|_| FileKind::of(path).is_none_or(FileKind::is_header));
    if let Some(includer) = &includer {
        writeln!(output, "It is compiled as part of {}.\n", shown(includer).display())?;
    }
    let path = includer.as_ref().unwrap_or(path);
    let mut section = |title: String, flags: &Flags| {
        writeln!(output, "{title}")?;
        for vendor in [Vendor::Nvidia, Vendor::Amd] {
            writeln!(
                output,
                "  {}: {}",
                vendor.compiler_name(),
                joined(&arguments_of(flags, vendor))
            )?;
        }
        match flags.ignored() {
            [] => writeln!(output),
            dropped => writeln!(output, "  dropped: {}\n", dropped.join(" ")),
        }
    };
    for (origin, flags) in project.flags_by_origin(path) {
        flags.problems().iter().for_each(|problem| eprintln!("warning: {problem}"));
        section(format!("From {}:", shown(&origin).display()), &flags)?;
    }
    section("In all:".to_owned(), &project.flags(path))?;
    Ok(Outcome::Done)
}

fn arguments_of(flags: &Flags, vendor: Vendor) -> Vec<String> {
    let folders = flags.folders(vendor).into_iter();
    let folders =
        folders.map(|(search, folder)| format!("{}{}", search.flag(), shown(&folder).display()));
    let forced =
        flags.forced_includes().iter().map(|it| format!("-include{}", shown(it).display()));
    flags
        .for_driver(vendor)
        .into_iter()
        .chain(flags.macro_arguments(vendor))
        .chain(folders)
        .chain(forced)
        .collect()
}

fn joined(arguments: &[String]) -> String {
    let quoted = |argument: &String| match argument.contains([' ', '"', '\'', '$', '(']) {
        true => shlex::try_quote(argument).unwrap_or_default().into_owned(),
        false => argument.clone(),
    };
    if arguments.is_empty() {
        "none".to_owned()
    } else {
        Vec::from_iter(arguments.iter().map(quoted)).join(" ")
    }
}
