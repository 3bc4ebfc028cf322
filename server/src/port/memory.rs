//! Ports a file and its project headers in memory, so that either compiler can take them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileChange, HeaderNeeds, Options, header, includes};
use crate::compat::{pieces_in, pieces_named};
use crate::project::{Form, Project, absolute};
use crate::repair::Repairs;
use crate::rules::{File, RUNTIME_HEADER};
use crate::semantic::configuration::Layer;
use crate::text::{Edit, LineMap, apply};
use crate::translation::PRELUDE;
use crate::unit::{Unit, UnitFile, Vendor};

/// A port that is made only to be compiled.
#[derive(Clone, Copy)]
pub(crate) struct InMemory<'a> {
    pub project: &'a Project,
    pub options: Options,
    pub repairs: &'a Repairs,
    pub purpose: Purpose,
    /// The generated headers that a port of the other files will write.
    pub generated: &'a [FileChange],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To get code out of the file. It is rewritten whatever the project's form, and finds the
    /// runtime included.
    Code,
    /// To learn whether it builds. It gets nothing that its build would not give it.
    Verdict,
}

/// The file at `path` as this vendor's compiler should see it, whatever mix of CUDA and HIP it is.
/// A file that cannot be read is empty.
pub fn unit(project: &Project, path: &Path, vendor: Vendor) -> Unit {
    InMemory::for_code(project, vendor, &Repairs::default()).unit(path)
}

impl<'a> InMemory<'a> {
    pub fn for_code(project: &'a Project, to: Vendor, repairs: &'a Repairs) -> InMemory<'a> {
        let options = Options { to, ..Options::default() };
        InMemory { project, options, repairs, purpose: Purpose::Code, generated: &[] }
    }

    pub fn unit(&self, path: &Path) -> Unit {
        self.unit_with(path, &[])
    }

    /// `more` names headers that the file gets with no include that cuhip can follow.
    pub fn unit_with(&self, path: &Path, more: &[PathBuf]) -> Unit {
        let InMemory { project, options, repairs, .. } = *self;
        let source = project.source(path).unwrap_or_default();
        let main = project.file_with(path, &source);
        let mut files = project.headers(&main);
        files.insert(0, main);
        for header in more.iter().filter_map(|path| project.file(path)) {
            let mut reached = project.headers(&header);
            reached.push(header);
            reached.retain(|new| files.iter().all(|known| known.path != new.path));
            files.extend(reached);
        }
        for file in &mut files[1..] {
            if let Some(buffer) = project.buffer_behind_links(&file.path)
                && !Arc::ptr_eq(&buffer, &file.source)
            {
                *file = project.file_with(&file.path, &buffer);
            }
        }

        let mut unit = Unit { files: Vec::new(), include_dirs: include_dirs(&files) };
        let mut needs: BTreeMap<PathBuf, HeaderNeeds> = BTreeMap::new();
        let is_for_amd = options.to == Vendor::Amd;
        let translating = self.translating_folder(path);
        let is_rewritten_single_source =
            is_for_amd && translating.is_none() && project.single_source_folder(path).is_some();
        let uses_pieces = |file: &Arc<File>| !pieces_named(file.source.names()).is_empty();
        // The guarded lines of a single source get the compatibility header from the build.
        let compat_header = (is_rewritten_single_source && files.iter().any(uses_pieces))
            .then(|| project.compat_header(path));
        let layer = is_for_amd.then(|| project.layer_of(path)).flatten();
        let brought = layer.iter().flat_map(|layer| layer.brought_by_build.first());
        unit.include_dirs.extend(brought.filter_map(|header| Some(header.parent()?.to_owned())));
        unit.include_dirs.splice(0..0, translating.clone());
        let form = translating.map_or(Form::Rewritten, Form::Single);
        for file in &files {
            let mut changes =
                super::in_form(project, &file.path, &file.source, &options, &form, repairs).changes;
            if is_rewritten_single_source {
                changes.header_needs.pieces.extend(pieces_named(file.source.names()));
            }
            if form == Form::Rewritten {
                let header = project.compat_header(&file.path);
                needs.entry(header).or_default().extend(changes.header_needs);
            }
            if file.path == path && is_for_amd {
                let preamble = self.preamble(&files, layer.as_deref(), compat_header.as_deref());
                changes.edits.insert(0, preamble);
            }
            let text = file.source.text();
            unit.files.push(UnitFile {
                path: file.path.clone(),
                text: apply(text, &changes.edits).trim_start_matches('\u{feff}').into(),
                lines: LineMap::new(text, &changes.edits),
                generated: file.is_compat_header(),
            });
        }
        for (header, text) in self.generated_headers(needs, &form) {
            unit.files.retain(|file| file.path != header || file.path == path);
            let (text, lines) = (text.into(), LineMap::default());
            unit.files.push(UnitFile { path: header, text, lines, generated: true });
        }
        unit
    }

    /// The folder of a single source's generated headers, if the file is compiled through them.
    pub fn translating_folder(&self, path: &Path) -> Option<PathBuf> {
        match Form::of(self.project, path, &self.options) {
            Form::Single(folder) if self.purpose == Purpose::Verdict => Some(folder),
            _ => None,
        }
    }

    /// A compatibility header also has the pieces that other files need, as it will on the disk.
    fn generated_headers(
        &self,
        needs: BTreeMap<PathBuf, HeaderNeeds>,
        form: &Form,
    ) -> Vec<(PathBuf, String)> {
        let text_of = |change: &FileChange| String::from_utf8_lossy(&change.new).into_owned();
        if let Form::Single(folder) = form {
            let inside = self.generated.iter().filter(|change| change.path.starts_with(folder));
            return inside.map(|change| (change.path.clone(), text_of(change))).collect();
        }
        let changes = needs.into_iter().filter(|(_, needs)| *needs != HeaderNeeds::default());
        let changes = changes.flat_map(|(path, mut needs)| {
            let planned = self.generated.iter().filter(|change| change.path == path);
            needs.pieces.extend(planned.flat_map(|change| pieces_in(&text_of(change))));
            header::changes(self.project, path, &needs)
        });
        changes.map(|change| (change.path, change.text)).collect()
    }

    /// What a HIP build would have set up before the first line of the main file.
    fn preamble(
        &self,
        files: &[Arc<File>],
        layer: Option<&Layer>,
        compat_header: Option<&Path>,
    ) -> Edit {
        // The port leaves the CUDA side of the project's own switch alone, so the switch must be on.
        let of_layer = layer.into_iter().flat_map(|layer| layer.switches.of_hip_build());
        let switches: BTreeSet<&str> =
            files.iter().flat_map(|file| file.source.hip_switches()).chain(of_layer).collect();
        let define = |name: &&str| format!("#ifndef {name}\n#define {name} 1\n#endif\n");
        let mut text: String = switches.iter().map(define).collect();
        // nvcc includes its runtime before whatever it compiles. HIP code may define macros before its own.
        let main = &files[0].source;
        let includers = if layer.is_some() { files } else { &files[..1] };
        let mut includes = includers.iter().flat_map(|file| file.source.includes());
        if let Some(header) = layer.and_then(|layer| layer.brought_by_build.first()) {
            let name = header.file_name().unwrap_or_default().display();
            text.push_str(&format!("#include <{name}>\n"));
        } else if self.translating_folder(&files[0].path).is_some() {
            text.push_str(&format!("#include <{PRELUDE}>\n"));
        } else if self.purpose == Purpose::Code
            && includes.all(|include| include.path != RUNTIME_HEADER)
        {
            text.push_str(&format!("#include <{RUNTIME_HEADER}>\n"));
        }
        if let Some(header) = compat_header {
            text.push_str(&format!("{}\n", includes::of_compat_header(&files[0].path, header)));
        }
        Edit::insert(main.text().len() - main.text().trim_start_matches('\u{feff}').len(), text)
    }
}

/// The folders in which includes were found that are not beside their files.
fn include_dirs(files: &[Arc<File>]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for file in files {
        for (include, found) in file.includes() {
            let Some(found) = found else { continue };
            let beside = absolute(&file.path.with_file_name(&include.path));
            let folder = found.ancestors().nth(Path::new(&include.path).components().count());
            if let Some(folder) = folder.filter(|folder| folder.join(&include.path) == *found)
                && !(include.quoted && beside == *found)
                && !folders.iter().any(|known| known == folder)
            {
                folders.push(folder.to_owned());
            }
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::Case;

    #[test]
    fn a_half_ported_file_and_its_headers_suit_either_compiler() {
        let main = "#include <lib/check.h>\nvoid f() { hipMalloc(&p, 1); cudaFree(p); }\n";
        let header = "#ifdef __DRIVER_TYPES_H__\ncudaError_t check();\n#endif\n";
        let project = Case::new(&[("src/a.cu", main), ("include/lib/check.h", header)], "").project;
        let path = project.root().join("src/a.cu");

        let amd = unit(&project, &path, Vendor::Amd);
        assert_eq!(amd.include_dirs, [project.root().join("include")]);
        assert!(amd.main().text.starts_with("#include <hip/hip_runtime.h>\n"));
        let line =
            amd.main().text.lines().position(|line| line.contains("hipMalloc(&p, 1); hipFree(p);"));
        assert_eq!(amd.main().lines.original(line.unwrap() as u32 + 1), 2);
        assert_eq!(
            &*amd.files[1].text,
            "#ifdef HIP_INCLUDE_HIP_HIP_RUNTIME_API_H\nhipError_t check();\n#endif\n"
        );

        let nvidia = unit(&project, &path, Vendor::Nvidia);
        assert_eq!(&*nvidia.main().text, main.replace("hipMalloc", "cudaMalloc"));
        assert_eq!(&*nvidia.files[1].text, header);
    }

    #[test]
    fn the_projects_own_switch_is_on_for_hipcc() {
        let main = "#ifndef USE_ROCM\n#include <cuda_runtime.h>\n#endif\n";
        let project = Case::new(&[("a.cu", main)], "").project;
        let text =
            |vendor| unit(&project, &project.root().join("a.cu"), vendor).main().text.clone();
        assert!(text(Vendor::Amd).starts_with("#ifndef USE_ROCM\n#define USE_ROCM 1\n#endif\n"));
        assert_eq!(&*text(Vendor::Nvidia), main);
    }
}
