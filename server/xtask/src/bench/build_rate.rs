//! Which of a folder's CMake and Makefile projects build and link with hipcc after a port.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

use super::corpus::{copy_of, files_in};
use super::options::{Cuhip, existing};
use crate::setup::{self, Rocm};
use crate::shell;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder to port. Its build files are run, so it must be one that you trust
    #[arg(value_parser = existing)]
    corpus: PathBuf,
    /// The projects to build, from that folder [default: each folder with a build file and a .cu]
    projects: Vec<PathBuf>,
    #[command(flatten)]
    cuhip: Cuhip,
    /// Build only every Nth project, in the order of their paths
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// Port to the single-source form
    #[arg(long)]
    single_source: bool,
    /// Port with `--compile`
    #[arg(long)]
    compile: bool,
    /// Install this HIP, and build with it
    #[arg(long, value_name = "VERSION", default_value = "7")]
    rocm: Rocm,
    /// In its place, a program that runs a command where hipcc, CMake and make are installed
    #[arg(long, value_name = "PATH", value_parser = existing, conflicts_with = "rocm")]
    enter: Option<PathBuf>,
}

const TARGET: &str = "gfx90a";

pub(crate) fn run(options: Options) -> Result<()> {
    for project in &options.projects {
        let sources = files_in(&options.corpus.join(project), &["cu"])?;
        ensure!(!sources.is_empty(), "{} has no .cu file", project.display());
    }
    let enter = &options.enter.clone().map_or_else(|| options.rocm.enter(), Ok)?;
    println!("HIP {}", setup::hip_version(Command::new(enter).arg("hipcc"))?);
    // CMake refuses hipcc, and does not look for Debian's clang, whose name has a version.
    let newest_clang = "ls -v /usr/bin/clang++-[0-9]* | tail -n 1";
    let clang = shell::probe(Command::new(enter).args(["sh", "-c", newest_clang]));
    let clang = clang.context("no shell starts where hipcc is installed")?;

    let copy = copy_of(&options.corpus)?;
    // The port is made where it is built, and so for that HIP's headers.
    let mut port = Command::new(enter);
    port.arg(options.cuhip.command()?.get_program()).env("CUHIP_HIPCC", "hipcc");
    port.args(["port", ".", "--write", "--target", TARGET]);
    port.args(options.compile.then_some("--compile"));
    let ported = port
        .args(options.single_source.then_some("--single-source"))
        .current_dir(&copy)
        .output()?;
    ensure!(ported.status.success(), "{}", String::from_utf8_lossy(&ported.stderr));

    let mut projects = options.projects.clone();
    if projects.is_empty() {
        let sources = files_in(&options.corpus, &["cu"])?;
        let folders: BTreeSet<&Path> =
            sources.iter().filter_map(|source| source.parent()).collect();
        let has_build =
            |it: &&Path| ["CMakeLists.txt", "Makefile"].iter().any(|name| it.join(name).exists());
        let inside = |folder: &Path| folder.strip_prefix(&options.corpus).ok().map(Path::to_owned);
        projects.extend(folders.into_iter().filter(has_build).filter_map(inside));
    }
    let (mut built, mut failed, mut idle) = (0, 0, 0);
    for project in projects.iter().step_by(options.every.into()) {
        let folder = copy.path().join(project);
        let before = linked_files(&folder)?;
        let (count, verdict) = match build(&options, enter, clang.trim(), &folder)? {
            Some(failure) => (&mut failed, format!("fails\t{}", first_error(&failure))),
            None if linked_files(&folder)?.is_subset(&before) => {
                (&mut idle, "builds nothing here".into())
            }
            None => (&mut built, "builds".to_owned()),
        };
        *count += 1;
        println!("{}\t{verdict}", project.display());
    }
    println!("{built} build and link, {failed} fail, {idle} build nothing on this machine");
    Ok(())
}

/// The output of the step that fails, if one does.
fn build(options: &Options, enter: &Path, clang: &str, folder: &Path) -> Result<Option<Output>> {
    let switch = |text| if options.single_source { text } else { "" };
    let steps = match folder.join("CMakeLists.txt").exists() {
        true => vec![
            format!("cmake -S . -B hip-build {}", switch("-DUSE_HIP=ON")),
            "cmake --build hip-build".to_owned(),
        ],
        false => vec![format!("make {}", switch("USE_HIP=1"))],
    };
    for step in steps {
        let mut command = Command::new(enter);
        command.env("HIPCXX", clang);
        // The hip* libraries may be there without the gigabytes of roc* libraries that they call.
        let lenient = "-Wl,--allow-shlib-undefined";
        command.env("LDFLAGS", lenient).env("HIPCC_LINK_FLAGS_APPEND", lenient);
        let output = command.args(step.split_whitespace()).current_dir(folder).output()?;
        if !output.status.success() {
            return Ok(Some(output));
        }
    }
    Ok(None)
}

/// The programs and shared libraries below a folder, less CMake's own probes.
fn linked_files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut find = Command::new("find");
    find.arg(folder).args("-name CMakeFiles -prune -o -type f -perm -u+x -print".split(' '));
    let found = String::from_utf8(find.output()?.stdout)?;
    let is_linked =
        |path: &&str| std::fs::read(path).is_ok_and(|bytes| bytes.starts_with(b"\x7fELF"));
    Ok(found.lines().filter(is_linked).map(PathBuf::from).collect())
}

fn first_error(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let is_error = |line: &&str| {
        ["error:", "Error ", "undefined", "***"].iter().any(|mark| line.contains(mark))
    };
    let lines = text.lines().skip_while(|line| !is_error(line)).take(3).map(str::trim);
    lines.collect::<Vec<_>>().join(" ").chars().take(400).collect()
}
