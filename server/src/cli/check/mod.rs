//! `cuhip check`: what will break on AMD GPUs, for people and for CI.

mod baseline;
mod compile;
mod github;
mod json;
mod report;
mod sarif;
mod summary;
mod text;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use baseline::Baseline;
use compile::Compiles;
use report::{CheckedFile, Report};

use super::Outcome;
use super::selection::{PortingFor, for_each_file};
use crate::project::{Project, Selection, absolute};
use crate::rules::{Finding, Severity};
use crate::syntax::Source;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files or folders
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show each hint [default for json and sarif]
    #[arg(long, overrides_with = "no_hints")]
    hints: bool,
    /// Show only warnings and errors [default for text and github]
    #[arg(long, overrides_with = "hints")]
    no_hints: bool,
    /// Also compile each file's port, and add hipcc's errors and the kernels that are empty or spill
    #[arg(long)]
    compile: bool,
    /// Report only the findings that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write today's findings to the baseline, and report none
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    #[command(flatten)]
    porting_for: PortingFor,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// Source excerpts, for people
    #[default]
    Text,
    /// An array of findings
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations of GitHub Actions
    Github,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let baseline = arguments.baseline.as_deref();
    let baseline =
        baseline.map(|path| Baseline::read(path, arguments.update_baseline)).transpose()?;
    let compiles = arguments.compile.then(Compiles::new).transpose()?;
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for (project, selection) in arguments.porting_for.select(&arguments.paths)? {
        let project = Arc::new(project);
        let compiled = match &compiles {
            Some(compiles) => compiles.findings(&project, &selection, &mut failures)?,
            None => Vec::new(),
        };
        files.extend(check_files(&project, &selection, compiled)?);
    }
    let mut report = Report { folder: std::env::current_dir()?, files };
    let checked = Vec::from_iter(arguments.paths.iter().map(|path| absolute(path)));
    let of_baseline = match baseline {
        None => String::new(),
        Some(baseline) if !arguments.update_baseline => baseline.subtract(&mut report, &checked),
        // A compile that gave no verdict would leave its findings out of the list.
        Some(_) if !failures.is_empty() => anyhow::bail!(failures.join("\nerror: ")),
        Some(baseline) => {
            let said = baseline.update(&report, &checked)?;
            report.files.iter_mut().for_each(|file| file.findings.clear());
            said
        }
    };
    let is_clean = report.findings().all(|(_, finding)| finding.severity == Severity::Hint);
    match print(report, &of_baseline, &arguments) {
        // A reader that leaves early, such as `head`, must not turn a failure into a pass.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ if !failures.is_empty() => anyhow::bail!(failures.join("\nerror: ")),
        _ => Ok(if is_clean { Outcome::Done } else { Outcome::FoundProblems }),
    }
}

/// The rules' findings with those of the compiles, which may lie in headers that were not named.
fn check_files(
    project: &Project,
    selection: &Selection,
    compiled: Vec<(PathBuf, Finding)>,
) -> anyhow::Result<Vec<CheckedFile>> {
    let mut by_file: BTreeMap<PathBuf, Vec<Finding>> = BTreeMap::new();
    for (path, finding) in compiled {
        let known = by_file.entry(path).or_default();
        let is_new = !known.iter().any(|said| crate::compiled::is_repeated(said, &finding));
        known.extend(is_new.then_some(finding));
    }
    let mut files = for_each_file(project, selection, |path, source| {
        let mut findings = project.findings(path, source);
        findings.extend(by_file.get(path).into_iter().flatten().cloned());
        findings.sort_by_key(|finding| finding.span);
        checked(project, path, source, findings)
    })?;
    for (path, findings) in by_file.into_iter().filter(|(path, _)| !selection.files.contains(path))
    {
        files
            .extend(project.source(&path).map(|source| checked(project, &path, &source, findings)));
    }
    Ok(files)
}

fn checked(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    findings: Vec<Finding>,
) -> CheckedFile {
    let places = findings.iter().flat_map(|finding| &finding.related);
    let mut others: Vec<&PathBuf> = places.map(|at| &at.path).filter(|at| *at != path).collect();
    others.sort();
    others.dedup();
    let related = others.into_iter().filter_map(|at| Some((at.clone(), project.source(at)?)));
    let related = related.collect();
    // A large tree has many files with nothing to show, whose tokens and trees can go.
    let source = if findings.is_empty() { Arc::default() } else { source.clone() };
    CheckedFile { path: path.to_owned(), source, findings, related }
}

fn print(mut report: Report, of_baseline: &str, arguments: &Arguments) -> io::Result<()> {
    let is_for_programs = matches!(arguments.format, Format::Json | Format::Sarif);
    let shows_hints = arguments.hints || is_for_programs && !arguments.no_hints;
    let summary =
        summary::summary(&report, shows_hints, arguments.baseline.is_some()) + of_baseline;
    for file in &mut report.files {
        file.findings.retain(|finding| shows_hints || finding.severity > Severity::Hint);
    }
    let mut output = BufWriter::new(io::stdout().lock());
    match arguments.format {
        Format::Text => text::write(&report, wants_colour(), &mut output)?,
        Format::Json => json::write(&report, &mut output)?,
        Format::Sarif => sarif::write(&report, &mut output)?,
        Format::Github => github::write(&report, &mut output)?,
    }
    match arguments.format {
        Format::Text => output.write_all(summary.as_bytes())?,
        Format::Github => eprint!("{summary}"),
        Format::Json | Format::Sarif => {}
    }
    output.flush()
}

fn wants_colour() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || io::stdout().is_terminal())
}
