//! Compilers that hang, crash or flood, which only a fake one does on demand.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cuhip::toolchain::{Cancel, CompileError};

use super::server_cache::on_its_own_disk;
use super::{Rig, script};
use crate::lsp::assert_has;
use crate::support::{cuhip, folder_with, stderr, tools};

/// A compiler that answers questions at once, and runs `body` to compile.
pub(super) fn fake(folder: &Path, body: &str) -> PathBuf {
    let answer = r#"case " $* " in *" --version "* | *" --dryrun "*) exit 0;; esac"#;
    script(&folder.join("nvcc"), &format!("{answer}\nout='{}'\n{body}", folder.display()))
}

/// It starts a child of its own that ignores SIGTERM, and then says who and where it is.
pub(super) const HANG: &str = r#"(trap '' TERM; exec sleep 100000) &
printf '%s\n' $$ $! "$PWD" > "$out/new"; mv "$out/new" "$out/started"; wait"#;

pub(super) fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(300), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(super) fn assert_nothing_is_left(folder: &Path) {
    let started = fs::read_to_string(folder.join("started")).unwrap();
    let [parent, child, job] = started.lines().collect::<Vec<_>>()[..] else { panic!("{started}") };
    let is_gone =
        |id| !fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| !it.contains(") Z"));
    wait_until("the processes end", || is_gone(parent) && is_gone(child));
    wait_until("the folder goes", || !Path::new(job).exists());
}

#[test]
fn a_cancelled_compile_takes_its_children_along() {
    let folder = tempfile::tempdir().unwrap();
    let (rig, cancel) = (Rig::with_compiler(fake(folder.path(), HANG), "sm_90"), Cancel::default());
    let unit = rig.unit(&[("a.cu", "")]);
    let result = std::thread::scope(|scope| {
        let compile =
            scope.spawn(|| rig.toolchains.compile(rig.request(&unit), &cancel, &mut |_| {}));
        wait_until("it starts", || folder.path().join("started").exists());
        cancel.cancel();
        compile.join().unwrap()
    });
    assert_eq!(result, Err(CompileError::Cancelled));
    assert_nothing_is_left(folder.path());
}

#[test]
fn a_killed_cuhip_leaves_no_process_and_no_folder() {
    let folder = folder_with(&[("a.cu", "")]);
    let mut command = cuhip();
    command.args(["asm", "a.cu", "--target", "sm_90"]).current_dir(&folder);
    let mut child = command.env("CUHIP_NVCC", fake(folder.path(), HANG)).spawn().unwrap();
    wait_until("it starts", || folder.path().join("started").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_nothing_is_left(folder.path());
}

#[test]
fn a_hang_a_flood_and_a_crash_are_each_named() {
    let outcome = |body, seconds| {
        let folder = tempfile::tempdir().unwrap();
        let mut rig = Rig::with_compiler(fake(folder.path(), body), "sm_90");
        rig.restart(Duration::from_secs(seconds));
        rig.try_compile(&[("a.cu", "")]).unwrap_err().to_string()
    };
    assert_eq!(outcome(HANG, 1), "the compiler did not finish in 1 s and was stopped");
    assert_eq!(outcome("yes error >&2", 1200), "nvcc printed too much and was stopped");
    assert!(outcome("kill -KILL $$", 1200).starts_with("nvcc crashed (signal: 9"));
    assert_eq!(outcome("echo out of cheese >&2; exit 3", 1200), "nvcc failed: out of cheese");
    assert!(outcome("exit 0", 1200).starts_with("cannot read the compiler's output"));
}

#[test]
fn a_port_goes_on_without_a_hipcc_that_fails_and_says_so() {
    let folder = folder_with(&[("a.cu", "int a = cudaSuccess;\n"), ("cuhip.toml", "")]);
    for (body, cause) in [("kill -SEGV $$", "hipcc crashed"), (HANG, "did not finish in 3 s")] {
        let hipcc = script(&folder.path().join("hipcc"), &format!("out=.\n{body}"));
        let mut command = cuhip();
        command.args(["port", "a.cu"]).current_dir(&folder).env("CUHIP_HIPCC", hipcc);
        command.envs((body == HANG).then_some(("CUHIP_COMPILE_TIMEOUT", "3")));
        let output = command.output().unwrap();
        assert_has(&stderr(&output), &["is assumed, as its headers cannot be read", cause]);
        assert_has(&String::from_utf8_lossy(&output.stdout), &["+int a = hipSuccess;"]);
    }
}

#[test]
fn a_temporary_folder_that_fills_up_is_named() {
    let folder = folder_with(&[("a.cu", "__global__ void full() {}\n"), ("tmp/keep", "")]);
    let temporary = folder.path().join("tmp");
    let mut command = on_its_own_disk(&temporary, "true");
    command.args(["asm", "a.cu", "--target", "sm_80"]).current_dir(&folder);
    let output = command.envs(tools(["CUHIP_NVCC"])).env("TMPDIR", temporary).output().unwrap();
    assert_has(&stderr(&output), &["No space left on device", "make room, or set TMPDIR"]);
}

#[test]
fn a_real_compiler_that_takes_all_memory_is_stopped() {
    let folder = folder_with(&[("a.cu", "#include \"/dev/zero\"\n"), ("cuhip.toml", "")]);
    let mut command = cuhip();
    command.args(["asm", "a.cu", "--target", "sm_80"]).current_dir(&folder);
    let output =
        command.envs(tools(["CUHIP_NVCC"])).env("CUHIP_COMPILE_MB", "400").output().unwrap();
    let said = stderr(&output);
    assert!(said.contains("ran out of memory; CUHIP_COMPILE_MB allows it 400 MB"), "{said}");
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn a_compiler_runs_outside_the_project_with_a_clean_environment() {
    let folder = folder_with(&[("project/a.cu", "")]);
    let nvcc = fake(folder.path(), r#"{ env; stat -c mode=%a .; } > "$out/seen"; exit 1"#);
    let mut command = cuhip();
    command.args(["asm", "a.cu", "--target", "sm_90"]).current_dir(folder.path().join("project"));
    command.envs([("SECRET", "1"), ("LD_LIBRARY_PATH", ":.:/opt/lib:")]);
    command.env("TMPDIR", folder.path().join("no such $folder"));
    assert_eq!(command.env("CUHIP_NVCC", nvcc).output().unwrap().status.code(), Some(2));

    let seen = fs::read_to_string(folder.path().join("seen")).unwrap();
    let value = |name: &str| seen.lines().find_map(|line| line.strip_prefix(name));
    assert_eq!((value("SECRET="), value("LD_LIBRARY_PATH=")), (None, Some("/opt/lib")));
    let job = value("PWD=").unwrap();
    assert!(!Path::new(job).starts_with(folder.path()));
    assert_eq!((value("TMPDIR="), value("mode=")), (Some(&*format!("{job}/tmp")), Some("700")));
}
