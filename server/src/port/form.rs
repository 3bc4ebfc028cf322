//! Which form a port's options ask for, and how fixes combine in each.

use std::path::Path;
use std::sync::Arc;

use super::single_source::Guard;
use super::{Changes, Options, combine, single_source};
use crate::project::{Form, Project};
use crate::rules::Fix;
use crate::syntax::Source;
use crate::unit::Vendor;

impl Form {
    pub fn of(project: &Project, path: &Path, options: &Options) -> Form {
        if options.to == Vendor::Nvidia {
            return Form::Rewritten;
        }
        match project.form_of(path) {
            Form::Layered => Form::Layered,
            form => single_source::folder(project, path, options).map_or(form, Form::Single),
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
        let guard =
            if *self == Form::Layered { Guard::PLATFORM_OR_COMPILER } else { Guard::PLATFORM };
        let folder = match self {
            Form::Rewritten => return combine::combine(project, path, source, fixes),
            Form::Single(folder) => Some(folder.as_path()),
            Form::Extension | Form::Layered => None,
        };
        single_source::combine(project, path, source, folder, guard, fixes)
    }
}
