//! Brings the generated headers up to date with every file that uses them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::compat;
use crate::port::{self, HeaderChange, HeaderNeeds, Options, header};
use crate::project::{Form, Project};
use crate::rules::RUNTIME_HEADER;
use crate::syntax::Source;
use crate::text::{apply, line_ending};
use crate::translation::{self, Kind, PRELUDE, Translation};

/// The headers of this folder that are missing or differ. They are made from all the files that
/// the folder serves, so that a port of a few loses nothing that the others need.
pub(in crate::port) fn changes(
    project: &Project,
    folder: &Path,
    ported: impl IntoIterator<Item = PathBuf>,
) -> Vec<HeaderChange> {
    let mut paths = project.files_served_by(folder);
    paths.extend(ported);
    let files: Vec<_> = paths.par_iter().filter_map(|path| project.file(path)).collect();
    let included = files.par_iter().flat_map_iter(|file| project.headers(file));
    paths.par_extend(included.map(|header| header.path.clone()));

    let mut needs = HeaderNeeds::default();
    needs.translations.insert(Translation::new(Kind::Header, PRELUDE, RUNTIME_HEADER));
    let of_files: Vec<_> =
        paths.par_iter().filter_map(|path| needs_of(project, path, folder)).collect();
    of_files.into_iter().for_each(|more| needs.extend(more));

    let compat_path = folder.join(compat::FILE_NAME);
    let has_compat_header = !needs.pieces.is_empty();
    let mut changes = header::changes(project, compat_path, &needs);
    let version = project.hip_target().version();
    for (name, text) in translation::render(&needs.translations, version, has_compat_header) {
        let path = folder.join(name);
        let old = project.source(&path);
        let old_text = old.as_deref().map_or("", Source::text);
        let text = text.replace('\n', line_ending(old_text, 0));
        // Neovim ends a file that an edit has created with one more empty line.
        if text.trim_end() != old_text.trim_end() {
            changes.push(HeaderChange { path, old, text });
        }
    }
    changes
}

/// What a file needs once its own edits are made, so that a second port finds the same.
fn needs_of(project: &Project, path: &Path, folder: &Path) -> Option<HeaderNeeds> {
    let form = Form::Single(folder.to_owned());
    let port = |source: &Arc<Source>| {
        port::in_form(project, path, source, &Options::default(), &form, &Default::default())
            .changes
    };
    let mut source = project.source(path)?;
    let mut changes = port(&source);
    let strategy = changes.header_needs.strategy;
    if !changes.edits.is_empty() {
        source = Arc::new(Source::new(apply(source.text(), &changes.edits)));
        changes = port(&source);
    }
    let mut needs = changes.header_needs;
    needs.strategy = needs.strategy.or(strategy);
    // Guarded lines call pieces of the compatibility header by name.
    needs.pieces.extend(compat::pieces_named(source.names()));
    Some(needs)
}
