//! Which form a port's options ask for, and how fixes combine in each.

use std::path::Path;
use std::sync::Arc;

use super::{Changes, Options, combine, single_source};
use crate::project::{Form, Project};
use crate::rules::Fix;
use crate::syntax::Source;
use crate::unit::Vendor;

impl Form {
    pub fn of(project: &Project, path: &Path, options: &Options) -> Form {
        match single_source::folder(project, path, options) {
            Some(folder) => Form::Single(folder),
            None if options.to == Vendor::Amd => project.form_of(path),
            None => Form::Rewritten,
        }
    }

    /// The changes, and whether no fix had to be left out for colliding with an earlier one.
    pub(super) fn combine<'a>(
        &self,
        project: &Project,
        path: &Path,
        source: &Arc<Source>,
        fixes: impl IntoIterator<Item = &'a Fix>,
    ) -> (Changes, bool) {
        let folder = match self {
            Form::Rewritten => return combine::combine(project, path, source, fixes),
            Form::Single(folder) => Some(folder.as_path()),
            Form::Extension => None,
        };
        single_source::combine(project, path, source, folder, fixes)
    }
}
