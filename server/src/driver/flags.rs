//! Says what each compiler gets for a file, where that came from, and what was dropped.

use std::path::Path;

use super::{Driver, VENDORS};
use crate::project::relative;
use crate::toolchain::Flags;
use crate::unit::Vendor;

impl Driver {
    /// The text of `cuhip flags`. Paths in the project count from its root.
    pub fn describe_flags(&self) -> String {
        let (main, root) = (&self.main_files[0].path, self.project.root());
        let mut text = String::new();
        if *main != self.path {
            text += &format!("It is compiled as part of {}.\n\n", shown(root, main));
        }
        for vendor in VENDORS {
            let all = joined(&arguments_of(self.flags(vendor), vendor, root));
            text += &format!("{}: {all}\n", vendor.compiler_name());
            for (origin, flags) in self.project.flags_by_origin(main, vendor) {
                text +=
                    &format!("  from {origin}: {}\n", joined(&arguments_of(&flags, vendor, root)));
                if !flags.ignored().is_empty() {
                    text += &format!("    dropped: {}\n", flags.ignored().join(" "));
                }
            }
            text.push('\n');
        }
        text
    }

    /// Why some files of flags could not be read.
    pub fn flag_problems(&self) -> Vec<String> {
        self.of_both_vendors(|flags| flags.problems().to_vec())
    }

    /// The project's flags that may change a kernel's code, and that no compile gets.
    pub fn dropped_tuning(&self) -> Vec<String> {
        self.of_both_vendors(Flags::dropped_tuning)
    }

    fn of_both_vendors(&self, list: impl Fn(&Flags) -> Vec<String>) -> Vec<String> {
        let [mut all, mut more] = VENDORS.map(|vendor| list(self.flags(vendor)));
        more.retain(|item| !all.contains(item));
        all.append(&mut more);
        all
    }
}

fn shown(root: &Path, path: &Path) -> String {
    let short = if path.starts_with(root) { relative(root, path) } else { path.to_owned() };
    if path == root { ".".to_owned() } else { short.display().to_string() }
}

fn arguments_of(flags: &Flags, vendor: Vendor, root: &Path) -> Vec<String> {
    let folders = flags.folders(vendor).into_iter();
    let folders = folders.map(|(search, folder)| [search.flag().to_owned(), shown(root, &folder)]);
    // `-isystem` is hard to read with no blank behind it.
    let folders = folders
        .flat_map(|words| if words[0] == "-I" { vec![words.concat()] } else { words.into() });
    let forced =
        flags.forced_includes().iter().flat_map(|it| ["-include".to_owned(), shown(root, it)]);
    let options = flags.for_driver(vendor).into_iter().chain(flags.macro_arguments(vendor));
    options.chain(folders).chain(forced).collect()
}

fn joined(arguments: &[String]) -> String {
    let quoted = |argument: &String| match argument.contains([' ', '"', '\'', '$', '(']) {
        true => shlex::try_quote(argument).unwrap_or_default().into_owned(),
        false => argument.clone(),
    };
    if arguments.is_empty() {
        "none".to_owned()
    } else {
        Vec::from_iter(arguments.iter().map(quoted)).join(" ")
    }
}
