//! What the tests of every area share.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

/// The `cuhip` program under test. It finds no compiler, whatever the machine has, until the test
/// gives it one: `cuhip().envs(compilers())`, or `cuhip().envs(tools(["CUHIP_HIPCC"]))`.
pub fn cuhip() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuhip"));
    command.envs(NO_COMPILERS);
    command
}

/// The environment of a program that starts cuhip, such as a shell.
pub const NO_COMPILERS: [(&str, &str); 2] = [
    ("CUHIP_NVCC", "/this-test-asked-for-no-nvcc"),
    ("CUHIP_HIPCC", "/this-test-asked-for-no-hipcc"),
];

/// The variables that give cuhip the main nvcc and hipcc.
pub fn compilers() -> [(&'static str, PathBuf); 2] {
    tools(["CUHIP_NVCC", "CUHIP_HIPCC"])
}

/// These variables with their tools, as the environment of a command.
pub fn tools<const N: usize>(variables: [&'static str; N]) -> [(&'static str, PathBuf); N] {
    variables.map(|variable| (variable, tool(variable)))
}

/// The compiler, editor or browser that a variable names. A missing one fails the test.
///
/// A call is all that marks a test as one that needs a tool: `cargo xtask test quick` leaves the
/// test out at this point, and a filtered run installs the tool now.
pub fn tool(variable: &str) -> PathBuf {
    static KNOWN: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    if let Ok(status) = std::env::var("CUHIP_TEST_SKIP_STATUS") {
        std::process::exit(status.parse().unwrap());
    }
    let Some(xtask) = std::env::var_os("CUHIP_TEST_XTASK") else {
        let unset = || panic!("{variable} is not set; run the tests with `cargo xtask test`");
        return std::env::var_os(variable).unwrap_or_else(unset).into();
    };
    // The lock keeps two installs from asking for sudo at once.
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let install = || {
        let mut xtask = Command::new(xtask);
        xtask.args(["tool", variable]).stdin(Stdio::inherit()).stderr(Stdio::inherit());
        stdout_of(&mut xtask).trim_end().into()
    };
    known.entry(variable.to_owned()).or_insert_with(install).clone()
}

/// A path inside `tests/`.
pub fn test_file(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(relative)
}

/// A throw-away folder that holds these files.
pub fn folder_with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// Runs a command that must succeed, and gives its standard output.
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} failed:\n{}", stderr(&output));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// A child process writes the script. Were this one to, another test's fork could still hold the
/// file open when it is run, which Linux refuses.
pub fn script(path: &Path, body: &str) -> PathBuf {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut write = Command::new("sh");
    write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(path).arg(body);
    assert!(write.status().unwrap().success());
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path.to_owned()
}

/// The bytes and the time of writing of everything below a folder.
/// A folder's time also shows a file that came and went.
pub fn state_of_tree(folder: &Path) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
    let mut state = BTreeMap::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        let metadata = path.symlink_metadata().unwrap();
        if metadata.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        }
        let bytes = if metadata.is_file() { std::fs::read(&path).unwrap() } else { Vec::new() };
        state.insert(path, (bytes, metadata.modified().unwrap()));
    }
    state
}

/// A throw-away copy of one of our projects.
pub fn project(name: &str) -> tempfile::TempDir {
    copy_of(&test_file("fixtures/projects").join(name))
}

pub fn copy_of(original: &Path) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    stdout_of(Command::new("cp").arg("-R").arg(original.join(".")).arg(folder.path()));
    folder
}

/// Runs cuhip in a folder, with arguments that blanks set apart.
pub fn run(folder: impl AsRef<Path>, arguments: &str) -> Output {
    cuhip().args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

/// Runs a port that must succeed, and gives its summary.
pub fn port(folder: impl AsRef<Path>, arguments: &str) -> String {
    let output = run(folder, &format!("port {arguments}"));
    assert!(output.status.success(), "{}", stderr(&output));
    stderr(&output)
}

pub fn read(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}
