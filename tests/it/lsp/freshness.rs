//! Whatever changes among the things that a compile read, a hover is new or is marked stale.

use std::fs::{self, File};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use super::client::{Client, Setup};
use super::{assert_has, fence};
use crate::support::folder_with;

const MAIN: &str = r#"#include <library.h>
#include "deep.h"
#include "link/linked.h"
#define NAME "by_macro.h"
#include NAME
#if __has_include("optional.h")
#include "optional.h"
#else
#define OPTIONAL 0
#endif
#ifndef OF_MAKE
#define OF_MAKE 0
#endif
#ifndef OF_SETTINGS
#define OF_SETTINGS 0
#endif
__global__ void k(int* p) {
  *p = 0x100000 + LIBRARY + DEEP + LINKED + BY_MACRO + FORCED + OPTIONAL + OF_MAKE + OF_SETTINGS;
}
"#;

fn define(name: &str, value: u32) -> String {
    format!("#define {name} {value:#06x}\n")
}

struct Project {
    client: Client,
    library: tempfile::TempDir,
    /// The value of each of the kernel's macros.
    values: [u32; 8],
}

impl Project {
    fn new() -> Project {
        let library = folder_with(&[("library.h", define("LIBRARY", 0))]);
        let files = [
            ("src/a.cu", MAIN.to_owned()),
            ("include/deep.h", define("DEEP", 0)),
            ("real/linked.h", define("LINKED", 0)),
            ("src/by_macro.h", define("BY_MACRO", 0)),
            ("forced.h", define("FORCED", 0)),
            ("Makefile", "include flags.mk\na: src/a.cu\n\tnvcc $(F) $<\n".to_owned()),
        ];
        let setup = Setup::new(&files.each_ref().map(|(name, text)| (*name, &**text))).compiling();
        std::os::unix::fs::symlink(setup.path("real"), setup.path("src/link")).unwrap();
        let mut project = Project { client: setup.start(), library, values: [0; 8] };
        project.write_flags(0);
        project.client.open("src/a.cu");
        project
    }

    fn flags(&self, value: u32) -> String {
        format!(
            "-isystem{} -Iinclude -include forced.h -DOF_MAKE={value}",
            self.library.path().display()
        )
    }

    fn write_flags(&self, value: u32) {
        fs::write(self.client.path("flags.mk"), format!("F = {}\n", self.flags(value))).unwrap();
    }

    fn edit_unsaved(&mut self, file: &str, name: &str, value: u32) {
        self.client.open(file);
        self.client.splice(file, 0..self.client.text(file).len(), &define(name, value));
    }

    /// No watcher tells the server of a change on the disk.
    fn change(&mut self, which: usize, value: u32, is_first: bool) {
        let write = |name: &str, text: String| fs::write(self.client.path(name), text).unwrap();
        match which {
            0 => {
                // Its size and its time stay the same.
                let path = self.library.path().join("library.h");
                let time = fs::metadata(&path).unwrap().modified().unwrap();
                fs::write(&path, define("LIBRARY", value)).unwrap();
                File::open(path).unwrap().set_modified(time).unwrap();
            }
            1 => write("src/deep.h", define("DEEP", value)),
            2 => self.edit_unsaved("real/linked.h", "LINKED", value),
            3 => self.edit_unsaved("src/by_macro.h", "BY_MACRO", value),
            4 => self.edit_unsaved("forced.h", "FORCED", value),
            5 => write("src/optional.h", define("OPTIONAL", value)),
            6 if is_first => self.write_flags(value),
            6 => {
                let command = format!("nvcc {}", self.flags(value));
                let entry = json!([{"directory": "../..", "file": "src/a.cu", "command": command}]);
                fs::create_dir_all(self.client.path("build/release")).unwrap();
                write("build/release/compile_commands.json", entry.to_string());
            }
            _ => write("cuhip.toml", format!("flags = ['-DOF_SETTINGS={value}']\n")),
        }
        self.values[which] = value;
    }

    fn check(&mut self, step: &str) {
        let sum = format!("{:#x}", 0x10_0000 + self.values.iter().sum::<u32>());
        let hover = self.client.until(
            |client| client.hover("src/a.cu", "k("),
            |hover| {
                for (heading, tag) in [("SASS\n", "nvsass"), ("GCN\n", "amdgcn")] {
                    let is_called_new = hover.contains(heading);
                    assert!(
                        !is_called_new || fence(hover, tag).contains(&sum),
                        "{step}: no {sum} in {hover}"
                    );
                }
                !hover.contains("compiling…")
            },
        );
        assert_has(&hover, &["SASS\n", "GCN\n"]);
    }
}

#[test]
fn random_changes_to_what_a_compile_read_never_leave_old_code_current() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[16; 32]);
    let mut project = Project::new();
    project.check("at first");
    // Each kind comes twice, in a random order.
    let mut kinds = Vec::from_iter((0..8).chain(0..8));
    while !kinds.is_empty() {
        let which = kinds.swap_remove(random.next_u32() as usize % kinds.len());
        project.change(which, random.next_u32() % 0x1000 + 1, kinds.contains(&which));
        project.check(&format!("after change {which}"));
    }
}
