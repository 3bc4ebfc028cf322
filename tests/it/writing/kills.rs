//! Kills a port at a chosen system call, with strace.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};

use super::{WARP, tree, write};
use crate::support::{NO_COMPILERS, project, stderr};

/// The calls by which a port changes the disk. strace passes over those that a machine lacks.
const CALLS: &str = "?rename,?renameat,?renameat2,?linkat,?unlink,?unlinkat,?symlink,?symlinkat,\
                     ?mkdir,?mkdirat,?rmdir,?fdatasync,?fchmod";

/// A system call, and which call of that name it is, from 1.
pub(super) type Moment = (String, usize);

/// Runs cuhip, with a cache of its own that outlasts one run.
pub(super) struct Runner(tempfile::TempDir);

impl Runner {
    pub fn new() -> Runner {
        Runner(tempfile::tempdir().unwrap())
    }

    /// Also gives each moment at which the run could have been killed.
    pub fn unbroken(&self, folder: &Path, arguments: &str) -> (Output, Vec<Moment>) {
        let output = self.traced(folder, arguments, &format!("trace={CALLS}"));
        let trace = std::fs::read_to_string(self.0.path().join("trace")).unwrap();
        let calls = Vec::from_iter(trace.lines().filter_map(|line| Some(line.split_once('(')?.0)));
        let moment = |(index, &call): (usize, &&str)| {
            (call.to_owned(), calls[..=index].iter().filter(|other| **other == call).count())
        };
        (output, calls.iter().enumerate().map(moment).collect())
    }

    /// Says whether the run came to that moment.
    pub fn killed(&self, folder: &Path, arguments: &str, (call, number): &Moment) -> bool {
        let inject = format!("inject={call}:signal=KILL:when={number}");
        self.traced(folder, arguments, &inject).status.signal() == Some(9)
    }

    fn traced(&self, folder: &Path, arguments: &str, expression: &str) -> Output {
        let mut strace = Command::new("strace");
        strace.arg("-o").arg(self.0.path().join("trace")).args(["-e", expression]);
        strace.arg(env!("CARGO_BIN_EXE_cuhip")).args(arguments.split(' ')).current_dir(folder);
        strace.envs(NO_COMPILERS).env("CUHIP_CACHE_DIR", self.0.path());
        strace.output().expect("strace is needed; run the tests with `cargo xtask test`")
    }
}

#[test]
fn a_port_that_is_killed_at_any_moment_is_finished_by_the_next() {
    const COMMAND: &str = "port . --write --rename";
    let fresh = || {
        let folder = project("make");
        write(&folder, "lib/a.cuh", WARP);
        write(
            &folder,
            "lib/z.cu",
            format!(
                "#include \"a.cuh\"\n{}",
                WARP.replace("void k", "void z")
                    .replace("__shfl_down_sync(0xffffffff, *x, 16)", "__ldcs(x)")
            ),
        );
        folder
    };
    let whole = fresh();
    let (output, mut moments) = Runner::new().unbroken(whole.path(), COMMAND);
    assert!(output.status.success(), "{}", stderr(&output));
    moments.retain(|(call, _)| call.starts_with("rename") || call == "fdatasync");
    assert!(moments.len() > 20, "{moments:?}");

    for moment in moments {
        let (folder, runner) = (fresh(), Runner::new());
        assert!(runner.killed(folder.path(), COMMAND, &moment));
        // A new text has a name of its own only between two system calls, of which this is neither.
        if moment.0 == "fdatasync" {
            let left =
                tree(&folder).into_keys().find(|it| it.to_string_lossy().contains(".cuhip-"));
            assert_eq!(left, None, "{moment:?}");
        }
        let (again, _) = runner.unbroken(folder.path(), COMMAND);
        assert!(stderr(&again).contains(&stderr(&output)), "{moment:?}: {}", stderr(&again));
        assert_eq!(tree(&folder), tree(&whole), "{moment:?}");
    }
}

#[test]
fn a_file_that_was_edited_after_the_kill_is_ported_as_it_is_now() {
    let (folder, runner) = (project("make"), Runner::new());
    assert!(runner.killed(folder.path(), "port . --write", &("fdatasync".into(), 3)));
    write(&folder, "src/selftest.cu", "cudaError_t mine;\n");
    assert!(runner.unbroken(folder.path(), "port . --write").0.status.success());
    assert!(crate::support::read(&folder, "src/selftest.cu").ends_with("hipError_t mine;\n"));
    assert!(runner.unbroken(folder.path(), "port . --check").0.status.success());
}
