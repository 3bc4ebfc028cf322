//! Applies the rules' fixes: to a buffer, to a translation unit in memory, or to a tree of files.

mod build_files;
mod change;
mod combine;
pub mod diff;
mod form;
mod header;
mod includes;
pub mod launch;
mod memory;
mod rename;
pub mod single_source;
mod tree;
pub mod write;

use std::path::Path;
use std::sync::Arc;

pub use change::FileChange;
pub(crate) use combine::edits_between;
pub use header::HeaderChange;
pub(crate) use header::HeaderNeeds;
pub use memory::unit;
pub(crate) use memory::{InMemory, Purpose};
pub(crate) use rename::relinks;
pub use tree::{FilePort, Left, Plan};

use crate::compat::{self, WarpStrategy};
use crate::project::{Form, Generated, Project};
use crate::repair::Repairs;
use crate::rules::{Finding, Fix, Severity};
use crate::syntax::Source;
use crate::text::{Edit, Span, apply};
use crate::unit::Vendor;

/// How often a file is checked again for fixes that gave way to others.
const MOST_ROUNDS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    pub to: Vendor,
    /// Whether a port to HIP writes `hipLaunchKernelGGL` for `<<<>>>`.
    pub ggl: bool,
    /// A strategy to use in place of the project's.
    pub warp: Option<WarpStrategy>,
    /// Only what touches this span is ported.
    pub within: Option<Span>,
    /// Whether the source keeps its CUDA spelling. See [`single_source::folder`].
    pub single_source: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { to: Vendor::Amd, ggl: false, warp: None, within: None, single_source: false }
    }
}

/// What some fixes come to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Changes {
    /// Of the file itself, in order and apart, with the includes that the fixes need.
    pub edits: Vec<Edit>,
    pub(crate) header_needs: HeaderNeeds,
}

impl Changes {
    /// The compatibility header to write along with the edits of this file, if it must change.
    ///
    /// It is one text, with the large pieces inside. [`Changes::headers`] gives those their own files.
    pub fn header(&self, project: &Project, path: &Path) -> Option<HeaderChange> {
        let mut all = self.compat_headers(project, path).into_iter();
        all.find(|change| change.path.ends_with(compat::FILE_NAME)).map(header::as_one_text)
    }

    fn compat_headers(&self, project: &Project, path: &Path) -> Vec<HeaderChange> {
        header::changes(project, project.compat_header(path), &self.header_needs)
    }

    /// All the generated headers to write along with the edits of this file.
    pub fn headers(&self, project: &Project, path: &Path) -> Vec<HeaderChange> {
        let Some(folder) = &self.header_needs.single_source_folder else {
            return self.compat_headers(project, path);
        };
        // Writing them takes the whole project, so it is done only if this file misses something.
        let mut generated = Generated::new(project, folder);
        let is_served = self.header_needs.translations.iter().all(|one| generated.has(one))
            && self.compat_headers(project, path).is_empty();
        match is_served {
            true => Vec::new(),
            false => single_source::header_changes(project, folder, [path.to_owned()]),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Ported {
    pub changes: Changes,
    /// The warnings and errors that no safe fix mends, at their places in the text as it was.
    pub left: Vec<Finding>,
}

/// Ports one version of a file: all the safe fixes of the rules.
pub fn file(project: &Project, path: &Path, source: &Arc<Source>, options: &Options) -> Ported {
    repaired_file(project, path, source, options, &Repairs::default())
}

/// The same, with the repairs that hipcc's errors have led to.
pub(crate) fn repaired_file(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    options: &Options,
    repairs: &Repairs,
) -> Ported {
    in_form(project, path, source, options, &Form::of(project, path, options), repairs)
}

fn in_form(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    options: &Options,
    form: &Form,
    repairs: &Repairs,
) -> Ported {
    // Repairs are edits of this very text, so none of them can wait for a later round.
    let repairs = Vec::from_iter(repairs.fixes_for(path, source));
    let (mut ported, is_whole) = round(project, path, source, options, form, &repairs);
    if !is_whole && !repairs.is_empty() {
        ported.changes = form.combine(project, path, source, repairs).0;
    }
    if is_whole || options.within.is_some() {
        return ported;
    }
    let mut text = apply(source.text(), &ported.changes.edits);
    let mut is_finished = false;
    for _ in 1..MOST_ROUNDS {
        let (next, is_whole) =
            round(project, path, &Arc::new(Source::new(text.clone())), options, form, &[]);
        text = apply(&text, &next.changes.edits);
        ported.changes.header_needs.extend(next.changes.header_needs);
        if is_whole {
            is_finished = !next.left.iter().any(Finding::is_refusal);
            break;
        }
    }
    ported.left.extend((!is_finished).then(Finding::of_unfinished_port));
    ported.changes.edits = combine::edits_between(source.text(), &text);
    ported
}

/// What these fixes come to. One that collides with an earlier one is left out.
pub fn changes<'a>(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    fixes: impl IntoIterator<Item = &'a Fix>,
) -> Changes {
    Form::of(project, path, &Options::default()).combine(project, path, source, fixes).0
}

/// Also says whether every fix found its place.
fn round(
    project: &Project,
    path: &Path,
    source: &Arc<Source>,
    options: &Options,
    form: &Form,
    repairs: &[&Fix],
) -> (Ported, bool) {
    let is_chosen = |span: Span| options.within.is_none_or(|within| within.touches(span));
    let mut findings =
        project.check(path, source, options.to, options.warp, matches!(form, Form::Single(_)));
    if findings.first().is_some_and(Finding::is_refusal) {
        return (Ported { left: findings, ..Ported::default() }, true);
    }
    findings.retain(|finding| is_chosen(finding.span));
    if *form == Form::Extension {
        findings = project.beyond_torch(source, findings);
    }

    let launches = source.launches().iter().filter(|launch| {
        is_chosen(launch.span) && !source.is_guarded_from(options.to, launch.span.start)
    });
    let launches = launches.filter_map(|launch| match options.to {
        Vendor::Amd => launch::to_ggl(source, launch),
        Vendor::Nvidia => launch::to_chevrons(source, launch),
    });
    let converts = (options.ggl || options.to == Vendor::Nvidia) && !project.is_excluded(path);
    let launches: Vec<Fix> = if converts { launches.collect() } else { Vec::new() };

    let of_rules = launches.iter().chain(findings.iter().filter_map(Finding::safe_fix));
    let fixes = repairs.iter().copied().chain(of_rules);
    let (changes, is_whole) = form.combine(project, path, source, fixes);
    findings.retain(|finding| finding.safe_fix().is_none());
    let mut left = project.reported(source, findings);
    left.retain(|finding| finding.severity > Severity::Hint);
    (Ported { changes, left }, is_whole)
}
