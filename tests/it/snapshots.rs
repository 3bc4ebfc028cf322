//! The findings and the diff of each porting case, as a user sees them.
//!
//! A change to a rule shows here. Read the difference, and take it with `INSTA_UPDATE=always`.

use rayon::prelude::*;

use crate::support::{copy_of, cuhip, stderr, test_file};

#[test]
fn findings_and_diffs_are_as_recorded() {
    let entries = std::fs::read_dir(test_file("cases")).unwrap().map(|entry| entry.unwrap().path());
    let mut cases = Vec::from_iter(entries.filter(|path| path.is_dir()));
    cases.push(test_file("fixtures/check"));
    let seen = cases.par_iter().map(|case| {
        // A copy is a project of its own, with none of this repository around it.
        let copy = copy_of(case);
        let run = |arguments: &[&str]| {
            let mut command = cuhip();
            command.args(arguments).args([".", "--hip-version", "7.2"]).env("NO_COLOR", "1");
            let output = command.current_dir(&copy).output().unwrap();
            (String::from_utf8_lossy(&output.stdout).into_owned(), stderr(&output))
        };
        let ((findings, _), (diff, summary)) = (run(&["check", "--hints"]), run(&["port"]));
        // Generated files have tests of their own.
        let diff = format!("\n{diff}");
        let files = diff.split("\n--- ").skip(1).filter(|file| !file.starts_with("/dev/null"));
        let diff: String = files.map(|file| format!("--- {}\n", file.trim_end())).collect();
        // The line on the HIP and on compiling is the same for every case.
        let summary =
            summary.split_inclusive('\n').filter(|line| !line.starts_with("The port is for"));
        let summary: String = summary.collect();
        (case, format!("$ cuhip check --hints\n{findings}\n$ cuhip port .\n{diff}{summary}"))
    });
    let seen: Vec<_> = seen.collect();
    insta::with_settings!({snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        for (case, text) in seen {
            insta::assert_snapshot!(case.file_name().unwrap().to_str().unwrap(), text.replace('\r', ""));
        }
    });
}
