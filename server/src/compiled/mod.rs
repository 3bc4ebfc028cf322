//! What the compilers add to the rules' findings: hipcc's errors for the ported code, and what
//! the two compilers read or make differently.
//!
//! The editor and `cuhip check --compile` both take them from here. Nothing here runs a compiler.

mod arithmetic;
mod branches;
mod errors;
mod hints;
mod kernels;
mod port;

use std::path::{Path, PathBuf};

pub(crate) use port::JudgedPort;

use crate::driver::{Comparison, Failure};
use crate::listing::{Hint, Listing, Target};
use crate::project::Project;
use crate::repair::Repairs;
use crate::rules::{Finding, Related};
use crate::syntax::Source;
use crate::text::Span;
use crate::unit::Vendor;

/// What the compilers made of one file, as the project has it now.
#[derive(Default)]
pub(crate) struct Outcomes<'a> {
    pub listings: Vec<&'a Listing>,
    pub failures: Vec<(&'a Target, &'a Failure)>,
    /// What the listings and the failures needed besides the rules' fixes.
    pub repairs: Vec<&'a Repairs>,
    pub comparison: Option<&'a Comparison>,
    /// Only those in the file itself become findings.
    pub hints: Vec<&'a Hint>,
    /// Whether it is a header that was compiled with no file around it.
    pub is_lone_header: bool,
}

/// The findings, each with its file: the one that was compiled, or a header of the project.
pub(crate) fn findings(
    project: &Project,
    path: &Path,
    outcomes: &Outcomes,
) -> Vec<(PathBuf, Finding)> {
    // Many headers do not compile alone. That is the port's fault only if nvcc takes this one.
    if outcomes.is_lone_header && outcomes.listings.is_empty() {
        return Vec::new();
    }
    let of_hipcc = outcomes.failures.iter().filter(|(target, _)| target.vendor() == Vendor::Amd);
    let mut all = errors::findings(project, of_hipcc.map(|(_, failure)| (path, *failure)));
    all.extend(outcomes.repairs.iter().flat_map(|repairs| errors::mendable(project, repairs)));
    all.extend(kernels::findings(project, &outcomes.listings));
    all.extend(outcomes.comparison.into_iter().flat_map(|it| differences(project, it)));
    let own = outcomes.hints.iter().copied().filter(|hint| *hint.place.file == *path);
    let hints = project.source(path).map(|source| hints::findings(&source, own));
    all.extend(hints.into_iter().flatten().map(|finding| (path.to_owned(), finding)));
    reported(project, all)
}

fn differences(project: &Project, comparison: &Comparison) -> Vec<(PathBuf, Finding)> {
    let mut all = branches::findings(project, comparison);
    all.extend(arithmetic::finding(project, comparison));
    all
}

/// Each once, and less those that the user has silenced.
fn reported(project: &Project, all: Vec<(PathBuf, Finding)>) -> Vec<(PathBuf, Finding)> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut reported: Vec<(PathBuf, Finding)> = Vec::new();
    for (path, finding) in all.into_iter().filter(|(path, _)| !project.is_excluded(path)) {
        let heard = project.source(&path).map(|source| project.reported(&source, vec![finding]));
        for finding in heard.into_iter().flatten() {
            if seen.insert((path.clone(), finding.rule, finding.span, finding.message.clone())) {
                reported.push((path.clone(), finding));
            }
        }
    }
    reported
}

/// Whether two findings of one file say the same. Their notes may differ by target and by includer.
pub(crate) fn is_repeated(one: &Finding, other: &Finding) -> bool {
    (one.rule, one.span, &one.message) == (other.rule, other.span, &other.message)
}

/// The findings as seen from one file: what lies in a header stands on the include that leads there,
/// one finding for each include.
pub(crate) fn findings_in(project: &Project, path: &Path, outcomes: &Outcomes) -> Vec<Finding> {
    let mut own: Vec<Finding> = Vec::new();
    for (other, finding) in findings(project, path, outcomes) {
        if other == path {
            own.push(finding);
        } else if let Some(span) = include_leading_to(project, path, &other)
            && !own.iter().any(|earlier| earlier.span == span)
        {
            let name = other.file_name().unwrap_or_default().display();
            let message = format!("in {name}: {}", finding.message);
            let origin = Related { path: other, span: finding.span, message: finding.message };
            let related = [origin].into_iter().chain(finding.related).collect();
            // Its fixes are edits of the header.
            own.push(Finding { span, message, related, fixes: Vec::new(), ..finding });
        }
    }
    own
}

fn include_leading_to(project: &Project, path: &Path, header: &Path) -> Option<Span> {
    let file = project.file(path)?;
    let leads_there = |included: &PathBuf| {
        let reaches =
            |file: std::sync::Arc<_>| project.headers(&file).iter().any(|it| it.path == header);
        included == header || project.file(included).is_some_and(reaches)
    };
    let mut includes = file.source.includes().iter().zip(&file.included);
    let (include, _) = includes.find(|(_, included)| included.as_ref().is_some_and(leads_there))?;
    Some(include.path_span)
}

/// The code on a line, which counts from 1.
fn code_on(source: &Source, line: u32) -> Span {
    let line = source.lines().span((line as usize).saturating_sub(1));
    let tokens = source.tokens_in(line);
    if tokens.is_empty() { Span::at(line.start) } else { tokens.span() }
}
