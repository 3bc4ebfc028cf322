//! A file's flags by its project's CMake files and Makefiles, for a project with no database.
//!
//! To read them takes time, so only a compile asks, and an include that could lead to several files.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::defaults::{LISTS, MAKEFILES};
use super::{Config, Project, absolute, relative};
use crate::build_file::compiles::{Compile, Language, Outside};
use crate::build_file::{cmake_compiles, make_compiles};
use crate::flags::{LATER_STANDARD, needs_later_standard, standard_year};
use crate::toolchain::Flags;
use crate::unit::Vendor;

/// What one Makefile compiles, or a CMake project from one folder down.
#[derive(Debug)]
pub(super) struct Compiles {
    all: Vec<Arc<Compile>>,
    /// The files that it was read from, and those that it would include if they existed.
    files: Vec<PathBuf>,
}

impl Project {
    /// The flags that one vendor's compiler gets for a file.
    pub(crate) fn flags_for(&self, path: &Path, vendor: Vendor) -> Flags {
        let mut flags = self.stated_flags(path, vendor);
        if vendor == Vendor::Nvidia {
            flags.extend(&self.library_flags(path, &flags));
        }
        flags
    }

    fn stated_flags(&self, path: &Path, vendor: Vendor) -> Flags {
        let mut flags = super::flags::listed(&self.root, path, Some(vendor));
        let has_list = !flags.sources().is_empty();
        self.settings_for(vendor).iter().for_each(|(_, later)| flags.extend(later));
        if !has_list {
            flags.fall_back_on(self.flags_of_build(path, vendor).unwrap_or_default());
        }
        flags
    }

    /// The parts of [`Project::flags_for`], each with where it comes from. Later ones win.
    pub(crate) fn flags_by_origin(&self, path: &Path, vendor: Vendor) -> Vec<(String, Flags)> {
        let listed = super::flags::listed(&self.root, path, Some(vendor));
        let first = match listed.sources().first() {
            Some(source) => Some((source.clone(), listed)),
            None => self.compile_of(path, vendor).zip(self.flags_of_build(path, vendor)).map(
                |(compile, flags)| {
                    let mut files = self.build_files_above(path).into_iter();
                    let own = files.find(|file| file.parent() == Some(&compile.folder));
                    (own.unwrap_or(compile.folder.clone()), flags)
                },
            ),
        };
        let first =
            first.map(|(file, flags)| (relative(&self.root, &file).display().to_string(), flags));
        let libraries = (vendor == Vendor::Nvidia).then(|| {
            let flags = self.library_flags(path, &self.stated_flags(path, vendor));
            ("the libraries in the project".to_owned(), flags)
        });
        let later = self.settings_for(vendor).into_iter().chain(libraries);
        first.into_iter().chain(later.filter(|(_, flags)| *flags != Flags::default())).collect()
    }

    /// The files whose change, or whose coming, can give a file other flags.
    pub(crate) fn flag_files(&self, path: &Path) -> Vec<PathBuf> {
        let mut files = super::flags::possible_sources(&self.root, path);
        let names = [Config::FILE_NAME, LISTS].into_iter().chain(MAKEFILES);
        let folders = super::flags::folders_above(&self.root, path);
        files.extend(folders.flat_map(|folder| names.clone().map(|name| folder.join(name))));
        let known = self.remembered().by_builds;
        let read =
            self.build_files_above(path).into_iter().filter_map(|it| known.compiles.known(&it));
        files.extend(read.flat_map(|compiles| compiles.files.clone()));
        files
    }

    fn settings_for(&self, vendor: Vendor) -> [(String, Flags); 3] {
        let configured = |items| super::flags::configured(&self.root, items);
        let own_key = format!("the setting `{}_flags`", vendor.compiler_name());
        [
            ("the setting `flags`".to_owned(), configured(&self.config.flags)),
            (own_key, configured(self.vendor_flags.of(vendor))),
            ("your own flags".to_owned(), self.given_flags.clone()),
        ]
    }

    /// The flags of the ported build.
    pub(super) fn flags_of_build(&self, path: &Path, vendor: Vendor) -> Option<Flags> {
        let compile = self.compile_of(path, vendor)?;
        let mut flags = as_flags(&compile);
        let year =
            compile.command.iter().rev().find_map(|word| standard_year(word.rsplit('=').next()?));
        let needs_more =
            || self.foreign_headers_in(&compile.folder).keys().any(|it| needs_later_standard(it));
        if year.is_some_and(|year| year < LATER_STANDARD) && needs_more() {
            flags.add(&[format!("-std=c++{LATER_STANDARD}")], &compile.folder);
        }
        Some(flags)
    }

    pub(super) fn include_folders_of_build(&self, path: &Path) -> Vec<PathBuf> {
        self.remembered().by_builds.include_folders.get(path.to_owned(), || {
            let compile = self.compile_of(path, Vendor::Amd);
            compile.map_or(Vec::new(), |it| as_flags(&it).project_include_dirs(&self.root))
        })
    }

    /// The nearest build's command that names the file, or has a pattern for it. A header, and a
    /// file that no build is known to compile, take that of their nearest neighbour. A project with a
    /// HIP layer names a file once for each vendor.
    fn compile_of(&self, path: &Path, vendor: Vendor) -> Option<Arc<Compile>> {
        let language = Language::of_source(path).unwrap_or(Language::Gpu);
        let (mut neighbours, mut projects) = (Vec::new(), Vec::<Arc<Compiles>>::new());
        // Both are tidy, and to compare their components takes ten times as long.
        let is_named = |source: &PathBuf| source.as_os_str() == path.as_os_str();
        for build_file in self.build_files_above(path) {
            // A list that one above it has added says no more when it is read alone.
            let folder = build_file.parent().unwrap_or(&build_file);
            let mut known = projects.iter().flat_map(|project| &project.all);
            let is_list = build_file.ends_with(LISTS);
            if is_list && known.any(|it| it.folder.starts_with(folder)) {
                continue;
            }
            let compiles = self.compiles(&build_file);
            projects.extend(is_list.then(|| compiles.clone()));
            let with = |test: &dyn Fn(&PathBuf) -> bool| {
                let naming = compiles.all.iter().filter(|it| it.sources.iter().any(test));
                naming.min_by_key(|it| it.is_for_hip != (vendor == Vendor::Amd))
            };
            if let Some(own) = with(&is_named).or_else(|| with(&|it| fits(it, path))) {
                return Some(own.clone());
            }
            let above = compiles
                .all
                .iter()
                .filter(|it| it.language == language && path.starts_with(&it.folder));
            neighbours.extend(above.cloned());
        }
        neighbours
            .into_iter()
            .rev()
            .max_by_key(|it| (it.folder.components().count(), !it.sources.is_empty()))
    }

    /// The nearest first, but a `CMakeLists.txt` behind those above it, which set its variables.
    fn build_files_above(&self, path: &Path) -> Vec<PathBuf> {
        let (mut files, mut first_list) = (Vec::new(), None);
        for folder in path.ancestors().skip(1).take_while(|it| it.starts_with(&self.root)) {
            if self.exists(&folder.join(LISTS)) {
                let at = *first_list.get_or_insert(files.len());
                files.insert(at, folder.join(LISTS));
            }
            files.extend(self.makefile_in(folder).map(|(path, _)| path));
        }
        files
    }

    fn compiles(&self, build_file: &Path) -> Arc<Compiles> {
        self.remembered().by_builds.compiles.get(build_file.to_owned(), || {
            let folder = build_file.parent().unwrap_or(build_file);
            let files = RefCell::new(Vec::new());
            let read = |path: &Path| {
                let path = Some(absolute(path)).filter(|path| path.starts_with(&self.root))?;
                files.borrow_mut().push(path.clone());
                Some(self.source(&path)?.text().to_owned())
            };
            let outside = Outside { read: &read, builds_with_cuda: !self.has_hip_build(folder) };
            let compiles = match build_file.ends_with(LISTS) {
                true => cmake_compiles(folder, &outside),
                false => make_compiles(build_file, &outside),
            };
            let in_full = |compile: Compile| {
                let sources =
                    compile.sources.iter().map(|it| absolute(&compile.folder.join(it))).collect();
                Arc::new(Compile { sources, folder: absolute(&compile.folder), ..compile })
            };
            Arc::new(Compiles {
                all: compiles.into_iter().map(in_full).collect(),
                files: files.take(),
            })
        })
    }
}

fn as_flags(compile: &Compile) -> Flags {
    let mut flags = Flags::default();
    flags.add_command(&compile.command, &compile.folder);
    flags
}

/// What stands between the first `*` and the last is not compared.
fn fits(pattern: &Path, path: &Path) -> bool {
    if !pattern.as_os_str().as_encoded_bytes().contains(&b'*') {
        return false;
    }
    let (pattern, path) = (pattern.to_string_lossy(), path.to_string_lossy());
    let ends = pattern.split_once('*').zip(pattern.rsplit_once('*'));
    ends.is_some_and(|((start, _), (_, end))| {
        path.strip_prefix(start).is_some_and(|it| it.ends_with(end))
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::Case;
    use crate::unit::Vendor;

    /// The command for a file, less its program and the project's root.
    fn command(files: &[(&str, &str)], file: &str) -> String {
        let project = Case::new(files, "").project;
        let compile = project.compile_of(&project.root().join(file), Vendor::Nvidia).unwrap();
        compile.command[1..].join(" ").replace("/no/such/project/", "")
    }

    #[test]
    fn a_makefile_gives_each_file_the_flags_of_its_rule() {
        let makefile = "include ../common.mk\nDIRS = a b\nGPU = 0\nF += $(DIRS:%=-I%) $(addprefix -D,X Y)\n\
            ifeq ($(GPU),1)\nF += -DGPU\nendif\nifdef DEBUG\nF += -DDEBUG\nendif\n\
            ifeq ($(shell id),a)\nF += -DMAYBE\nendif\nF += -I $(HOME)/a -I$(shell a) `b` -DS=\\\"s\\\"\n\
            app: a.o\n\t$(N) -DLINK $^\n%.o: %.cu\n\t@$(N) $(F) -c $<\n\
            own.o: own.cu\n\t$(N) -dc $(foreach x,P Q,-D$(x)) $<\n.c.o:\n\t$(CC) -DC $<\nCXXFLAGS = -DCXX\n";
        let files = [
            ("src/Makefile", makefile),
            ("common.mk", "N := $(shell which nvcc)\nF = -std=c++14\n"),
        ];
        let general = "-std=c++14 -Ia -Ib -DX -DY -DGPU -DS=\"s\" -c";
        assert_eq!(command(&files, "src/deep/a.cu"), general);
        assert_eq!(command(&files, "src/a.cuh"), general);
        assert_eq!(command(&files, "src/own.cu"), "-dc -DP -DQ");
        assert_eq!(command(&files, "src/a.c"), "-DC");
        assert_eq!(command(&files, "src/a.cpp"), "-DCXX");
    }

    #[test]
    fn what_all_branches_of_an_open_test_agree_on_is_kept() {
        let makefile = "SM = $(shell query)\nifeq ($(SM),)\nF = -O3 --use_fast_math -DLAST\nelse\n\
            F = -O3 --use_fast_math -DSM=$(SM) $(if a, -DB) -DLAST\nG = -DONE\nendif\n\
            ifdef SM\nH = -I a\nelse\nH = -I b\nendif\n%: %.cu\n\tnvcc $(F) $(G) $(H) -c $<\n";
        assert_eq!(command(&[("Makefile", makefile)], "a.cu"), "-O3 --use_fast_math -DLAST -c");
        let list = "project(p CUDA)\nif(A_FOUND)\nset(F -DBOTH -DA)\nset(G -DONE)\nset(H -DSAME)\nelse()\n\
            set(F -DBOTH -DB)\nset(H -DSAME)\nendif()\nadd_library(a a.cu)\n\
            target_compile_options(a PRIVATE ${F} ${G} ${H})\n";
        assert_eq!(command(&[("CMakeLists.txt", list)], "a.cu"), "-DBOTH -DSAME");
    }

    #[test]
    fn a_cmake_target_has_its_own_flags_and_those_of_its_folder_and_libraries() {
        let top = "project(p CUDA)\nset(CMAKE_CUDA_STANDARD 14)\noption(EXTRA \"\" OFF)\ninclude(cmake/add.cmake)\n\
            add_definitions(-DTOP)\nif(EXTRA)\nadd_definitions(-DEXTRA)\nelseif(Foo_FOUND)\nadd_definitions(-DFOO)\nendif()\n\
            add_subdirectory(app)\nadd_subdirectory(lib)\n";
        let add = "function(add name)\nadd_executable(${name} ${ARGN})\ntarget_link_libraries(${name} PRIVATE lib)\nendfunction()\n";
        let app = "if(Bar_FOUND)\nforeach(n one two)\nadd(${n} ${n}.cu ${n}.cpp)\n\
            target_compile_definitions(${n} PRIVATE N=${n} U=${UNSET})\nendforeach()\n\
            target_compile_options(two PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Werror -DG> $<$<CONFIG:Debug>:-DD -DE>)\n\
            set_target_properties(two PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\nendif()\n";
        let lib = "file(GLOB all *.cu)\nadd_library(lib ${all})\n\
            target_include_directories(lib PRIVATE own PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)\n";
        let files = [
            ("CMakeLists.txt", top),
            ("cmake/add.cmake", add),
            ("app/CMakeLists.txt", app),
            ("lib/CMakeLists.txt", lib),
        ];
        assert_eq!(command(&files, "app/one.cu"), "-std=c++14 -DTOP -DN=one -Iinclude");
        assert_eq!(
            command(&files, "app/two.cu"),
            "-std=c++14 -rdc=true -DTOP -DN=two -Werror -DG -Iinclude"
        );
        assert_eq!(command(&files, "app/two.cpp"), "-DTOP -DN=two -Iinclude");
        assert_eq!(command(&files, "lib/a.cu"), "-std=c++14 -DTOP -Ilib/own -Iinclude");
        assert_eq!(command(&files, "other.cu"), "-std=c++14 -DTOP");
    }

    #[test]
    fn each_vendor_takes_its_own_target_of_a_project_with_both() {
        let top = "function(backend name)\nstring(TOLOWER ${name} folder)\nadd_subdirectory(${folder})\nendfunction()\nbackend(HIP)\nbackend(CUDA)\n";
        let hip =
            "add_compile_definitions(MY_USE_HIP N=2)\nmy_add_backend_library(h ../cuda/a.cu)\n";
        let cuda =
            "my_add_backend_library(c a.cu)\ntarget_compile_options(c PRIVATE -use_fast_math)\n";
        let files =
            [("CMakeLists.txt", top), ("hip/CMakeLists.txt", hip), ("cuda/CMakeLists.txt", cuda)];
        let project = Case::new(&files, "").project;
        let flags = |vendor| {
            project.compile_of(&project.root().join("cuda/a.cu"), vendor).unwrap().command[1..]
                .join(" ")
        };
        assert_eq!([Vendor::Nvidia, Vendor::Amd].map(flags), ["-use_fast_math", "-DN=2"]);
    }

    #[test]
    fn the_settings_win_and_the_builds_gpus_do_not_count() {
        let files = [("Makefile", "a: a.cu\n\tnvcc -DA=1 -DB -Ione -rdc=true -arch=sm_70 $<\n")];
        let project = Case::new(&files, "flags = ['-DA=2', '-Itwo']").project;
        let flags = project.flags(&project.root().join("a.cu"));
        assert_eq!(["A", "B"].map(|name| flags.last_for_macro(name)), [Some("-DA=2"), Some("-DB")]);
        assert_eq!(flags.include_dirs(), ["two", "one"].map(|it| project.root().join(it)));
        assert!(flags.is_relocatable() && flags.targets().is_empty());
    }

    #[test]
    fn a_build_that_never_ends_is_cut_short() {
        let make = "A = $(A) $(A) $(A) -DA\ninclude Makefile\na: a.cu\n\tnvcc -DB $(A)\n";
        assert!(command(&[("Makefile", make)], "a.cu").starts_with("-DB"));
        let cmake = "add_definitions(-DB)\nmacro(m)\nset(A ${A}${A}a)\nm()\nm()\nendmacro()\nm()\n";
        assert_eq!(command(&[("CMakeLists.txt", cmake)], "a.cu"), "-DB");
    }
}
