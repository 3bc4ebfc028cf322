//! Tells the files that cuhip generates from a person's files of the same names.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{bail, ensure};

use crate::api::HipVersion;
use crate::build_file::module;
use crate::compat;
use crate::project::{self, Project, is_generated};
use crate::text::decode;
use crate::toolchain::real;
use crate::translation;

/// Fails if a generated file at this path would replace a person's file, or land outside the project.
pub(crate) fn check_place(path: &Path) -> anyhow::Result<()> {
    let steps = Vec::from_iter(path.ancestors().take_while(|step| is_generated(step)));
    let home = path.ancestors().nth(steps.len()).unwrap_or(path);
    for link in steps.into_iter().filter(|step| step.is_symlink()) {
        // Two folders of a project may share one generated file by a link.
        let root = real(&Project::root_of(home));
        let is_shared = link.canonicalize().is_ok_and(|target| {
            target
                .strip_prefix(root)
                .is_ok_and(|inside| is_generated(inside) && !inside.starts_with(".git"))
        });
        ensure!(
            is_shared,
            "{} is a link to {}, and the port needs that name for a file of its own; remove the link",
            link.display(),
            link.read_link()?.display()
        );
    }
    match project::read(path) {
        _ if path.symlink_metadata().is_err() => Ok(()),
        Ok((text, _)) if is_cuhips(path, &text) => Ok(()),
        _ => bail!(
            "{} is needed for the HIP build, and another file has that name; rename that file",
            path.display()
        ),
    }
}

/// An editor can leave a generated file empty, when it is not saved.
fn is_cuhips(path: &Path, text: &str) -> bool {
    text.trim().is_empty()
        || match path.file_name().and_then(|name| name.to_str()) {
            _ if compat::is_header(path) => compat::is_generated(text),
            Some(module::FILE_NAME) => module::parts_in(text).contains(&module::Part::Base),
            _ => translation::is_generated(text),
        }
}

/// Whether the new text drops a line that cuhip never writes into such a file.
pub(super) fn loses_lines(path: &Path, old: &[u8], new: &[u8]) -> bool {
    let (Ok((old, _)), Ok((new, _))) = (decode(old), decode(new)) else { return true };
    let all_texts = match path.file_name().and_then(|name| name.to_str()) {
        _ if compat::is_header(path) => compat::all_texts(),
        Some(module::FILE_NAME) => module::render(&module::parts_in(&old), HipVersion::NEWEST),
        _ => old
            .lines()
            .filter(|line| translation::may_write(line))
            .flat_map(|it| [it, "\n"])
            .collect(),
    };
    let known: BTreeSet<&str> = new.lines().chain(all_texts.lines()).map(str::trim).collect();
    old.lines().map(str::trim).any(|line| !line.is_empty() && !known.contains(line))
}
