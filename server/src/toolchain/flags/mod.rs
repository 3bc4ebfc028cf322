//! The compiler flags that are safe to take from a project, in a form that suits both vendors.
//!
//! Flags can run programs and write files, and a repository is not trusted. So only what the table
//! of flags gives an effect is read, and it is written out again from checked values.

mod read;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub(crate) use crate::flags::Search;
use crate::listing::Target;
use crate::unit::Vendor;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    folders: Vec<(Search, PathBuf)>,
    forced_includes: Vec<PathBuf>,
    /// Each is `-DNAME`, `-DNAME=VALUE` or `-UNAME`.
    macros: Vec<String>,
    /// The year of the C++ standard, in two digits.
    standard: Option<u8>,
    nvcc: Settings,
    hipcc: Settings,
    /// The `-W` flags, which decide whether a build passes, and change no code.
    warnings: Vec<String>,
    targets: Vec<Target>,
    ignored: Vec<String>,
    sources: Vec<PathBuf>,
    problems: Vec<String>,
}

/// The arguments that change one compiler's code, each under the name of what it sets. They keep
/// their order, in which clang reads them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
struct Settings(Vec<(String, Vec<String>)>);

impl Flags {
    /// Adds flags in either compiler's spelling. Relative paths start at `directory`.
    pub fn add(&mut self, arguments: &[String], directory: &Path) {
        read::Reader::new(self, directory, None).read(arguments);
    }

    /// The same for flags that the user wrote, which may pass any option to LLVM.
    pub(crate) fn add_trusted(&mut self, arguments: &[String], directory: &Path) {
        read::Reader::new(self, directory, None).trusted().read(arguments);
    }

    /// Adds the flags of a whole command. Its program says how to read them, and is never run.
    pub fn add_command(&mut self, command: &[String], directory: &Path) {
        // A launcher such as ccache may stand before the compiler.
        let programs = command.iter().take_while(|word| !word.starts_with(['-', '@']));
        let mut names = programs.filter_map(|word| Path::new(word).file_name()?.to_str());
        let is_clang = names.clone().any(|name| name.contains("clang") || name.contains("hipcc"));
        let is_nvcc = names.any(|name| name.starts_with("nvcc"));
        let writer = match (is_nvcc, is_clang) {
            (true, _) => Some(read::Writer::Nvcc),
            (_, true) => None,
            _ => Some(read::Writer::Host),
        };
        read::Reader::new(self, directory, writer).read(command.get(1..).unwrap_or_default());
    }

    /// Adds flags that come later on the command line.
    pub fn extend(&mut self, later: &Flags) {
        let later = later.clone();
        self.folders.extend(later.folders);
        self.forced_includes.extend(later.forced_includes);
        self.macros.extend(later.macros);
        self.standard = later.standard.or(self.standard);
        self.nvcc.extend(later.nvcc);
        self.hipcc.extend(later.hipcc);
        self.warnings.extend(later.warnings);
        self.targets.extend(later.targets);
        self.ignored.extend(later.ignored);
        self.sources.extend(later.sources);
        self.problems.extend(later.problems);
    }

    /// Takes a build's own flags, where these say nothing else. Its GPUs are left out.
    pub(crate) fn fall_back_on(&mut self, build: Flags) {
        self.folders.extend(build.folders);
        self.forced_includes.splice(0..0, build.forced_includes);
        self.macros.splice(0..0, build.macros);
        self.warnings.splice(0..0, build.warnings);
        self.standard = self.standard.or(build.standard);
        for (own, earlier) in [(&mut self.nvcc, build.nvcc), (&mut self.hipcc, build.hipcc)] {
            let later = std::mem::replace(own, earlier);
            own.extend(later);
        }
        self.ignored.splice(0..0, build.ignored);
    }

    /// The folders of `-iquote`, `-I` and `-isystem`, in the order of the search.
    pub fn include_dirs(&self) -> Vec<PathBuf> {
        let mut folders = self.folders.clone();
        folders.sort_by_key(|(search, _)| *search as u8);
        folders.into_iter().map(|(_, folder)| folder).collect()
    }

    /// As [`Flags::include_dirs`], without the toolkits' and the system's that lie outside `root`.
    pub fn project_include_dirs(&self, root: &Path) -> Vec<PathBuf> {
        let is_system = |folder: &PathBuf| self.folders.contains(&(Search::System, folder.clone()));
        let mut folders = self.include_dirs();
        folders.retain(|folder| {
            (!is_system(folder) || folder.starts_with(root)) && toolkit_of(folder).is_none()
        });
        folders
    }

    /// The headers of `-include`. A relative one is looked for in the include folders.
    pub fn forced_includes(&self) -> &[PathBuf] {
        &self.forced_includes
    }

    /// The `-D` or `-U` that decides a macro.
    pub(crate) fn last_for_macro(&self, name: &str) -> Option<&str> {
        let names_it = |flag: &&String| flag[2..].split('=').next() == Some(name);
        self.macros.iter().rfind(names_it).map(String::as_str)
    }

    /// The GPUs that the flags build for.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// The flags that were dropped.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    /// Those of the dropped flags that may change a kernel's code.
    pub(crate) fn dropped_tuning(&self) -> Vec<String> {
        let starts = "-mllvm -Xclang -Xarch_device -Xarch_gfx -Xptxas -Xcicc -fgpu- -mno- -dlto \
            -fatomic- -ffp- -fdenormal- -mamdgpu- -fsanitize";
        let tunes = |flag: &&String| starts.split(' ').any(|start| flag.starts_with(start));
        self.ignored.iter().filter(tunes).cloned().collect()
    }

    /// The files that the flags were read from.
    pub fn sources(&self) -> &[PathBuf] {
        &self.sources
    }

    /// Why a file of flags could not be read.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    pub(crate) fn note_source(&mut self, path: &Path, problem: Option<String>) {
        self.sources.push(path.to_owned());
        self.problems.extend(problem.map(|it| format!("cannot read {}: {it}", path.display())));
    }

    /// One vendor's toolkit has headers, such as Thrust's, that would hide the other's.
    pub(crate) fn folders(&self, vendor: Vendor) -> Vec<(Search, PathBuf)> {
        let is_foreign = |folder: &Path| toolkit_of(folder).is_some_and(|owner| owner != vendor);
        self.folders.iter().filter(|(_, folder)| !is_foreign(folder)).cloned().collect()
    }

    pub(crate) fn macro_arguments(&self, vendor: Vendor) -> Vec<String> {
        let foreign: &[&str] = match vendor {
            Vendor::Nvidia => &["__HIP"],
            Vendor::Amd => &["__HIP_PLATFORM_NV", "__CUDACC", "__NVCC__", "__CUDA_ARCH"],
        };
        let is_foreign = |flag: &str| foreign.iter().any(|name| flag[2..].starts_with(name));
        self.macros.iter().filter(|flag| !is_foreign(flag)).cloned().collect()
    }

    /// The arguments for the driver itself. All are safe in a shell.
    pub(crate) fn for_driver(&self, vendor: Vendor) -> Vec<String> {
        let standard = self.standard.map(|year| match (vendor, year) {
            (Vendor::Amd, 23..) => "-std=c++2b".to_owned(),
            _ => format!("-std=c++{}", year.clamp(11, 20)),
        });
        let own = if vendor == Vendor::Nvidia { &self.nvcc } else { &self.hipcc };
        let mut arguments = Vec::from_iter(standard.into_iter().chain(own.arguments().cloned()));
        // One flag of hipcc's can stand for two settings.
        arguments.dedup();
        arguments
    }

    /// All are safe in a shell.
    pub(super) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn has_standard(&self) -> bool {
        self.standard.is_some()
    }

    pub(crate) fn is_relocatable(&self) -> bool {
        self.nvcc.arguments().any(|argument| argument == "-rdc=true")
    }
}

impl Settings {
    fn extend(&mut self, later: Settings) {
        later.0.into_iter().for_each(|(name, words)| self.set(&name, words));
    }

    /// Replaces what an earlier flag has set.
    fn set(&mut self, name: &str, arguments: impl IntoIterator<Item = String>) {
        self.0.retain(|(other, _)| other != name);
        self.0.push((name.to_owned(), arguments.into_iter().collect()));
    }

    fn arguments(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|(_, arguments)| arguments)
    }
}

/// The vendor whose toolkit an include folder belongs to.
pub(super) fn toolkit_of(folder: &Path) -> Option<Vendor> {
    let toolkit = if folder.ends_with("cccl") { folder.parent()? } else { folder };
    if toolkit.join("crt/host_config.h").exists() {
        return Some(Vendor::Nvidia);
    }
    toolkit.join("hip/hip_version.h").exists().then_some(Vendor::Amd)
}
