//! Compares the port of PyTorch extensions with hipify_torch's, word by word.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use serde_json::Value;

use super::corpus::{copy_of, files_in};
use super::options::Cuhip;
use crate::shell;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A folder of extensions
    corpus: PathBuf,
    #[command(flatten)]
    cuhip: Cuhip,
    /// The path of hipify_cli.py
    #[arg(long)]
    peer: PathBuf,
}

type Words = BTreeSet<String>;

/// For each word, in how many files.
#[derive(Default)]
struct Tally(BTreeMap<String, usize>);

pub(crate) fn run(options: Options) -> Result<()> {
    let port = |flags: &[&str]| -> Result<_> {
        let copy = copy_of(&options.corpus)?;
        let mut command = options.cuhip.command()?;
        command.args(["port", "--write", "--hip-version", "7.0"]).args(flags).arg(copy.path());
        shell::run(command.stderr(Stdio::null()))?;
        Ok(copy)
    };
    let (full, least) = (port(&["--torch"])?, port(&[])?);
    let original = copy_of(&options.corpus)?;
    let (peers, peers_of_least) =
        (hipify(&options, original.path())?, hipify(&options, least.path())?);

    let [mut same, mut other, mut missed] = [(); 3].map(|()| Tally::default());
    let files = files_in(&options.corpus, &["cu", "cuh", "cpp", "cc", "h", "hpp"])?;
    for file in &files {
        let file = file.strip_prefix(&options.corpus)?;
        let by_peer = |copy: &Path, written: &BTreeMap<PathBuf, PathBuf>| {
            let path = copy.join(file);
            words(written.get(&path).unwrap_or(&path))
        };
        let (before, ours) = (words(&options.corpus.join(file))?, words(&full.path().join(file))?);
        // The peer also writes launches in another way, and renames the project's own files.
        let is_rename =
            |word: &&String| *word != "hipLaunchKernelGGL" && *word != "dim3" && !is_own_file(word);
        for word in by_peer(original.path(), &peers)?.difference(&before).filter(is_rename) {
            if ours.contains(word) { &mut same } else { &mut other }.add(word);
        }
        // What the full port does away with, and neither the least port nor the build does.
        let left = words(&least.path().join(file))?;
        let gone = before.difference(&ours).filter(|word| left.contains(*word));
        let built = by_peer(least.path(), &peers_of_least)?;
        gone.filter(|word| built.contains(*word)).for_each(|word| missed.add(word));
    }
    other.list("The peer writes these, and `--torch` does not");
    missed.list("`--torch` replaces these, and they outlast the default port and the peer");
    let all = same.total() + other.total();
    println!(
        "{} files; `--torch` writes {} of the peer's {all} new words",
        files.len(),
        same.total()
    );
    Ok(())
}

/// Runs the peer as PyTorch 2.11 and later do, and gives the copy that it wrote for each file.
fn hipify(options: &Options, folder: &Path) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let list = folder.join("written.json");
    let mut peer = Command::new("python3");
    peer.arg(&options.peer).args(["--v2", "--project-directory"]).arg(folder);
    shell::run(peer.arg("--dump-dict-file").arg(&list).stdout(Stdio::null()))?;
    let written: BTreeMap<PathBuf, Value> = serde_json::from_slice(&std::fs::read(list)?)?;
    let copies = written.into_iter().filter_map(|(path, result)| {
        Some((path, PathBuf::from(result["hipified_path"].as_str()?)))
    });
    Ok(copies.collect())
}

/// The names and include paths that an AMD build reads: none of comments and strings, and none
/// that a port has set apart for NVIDIA.
fn words(file: &Path) -> Result<Words> {
    let mut strip = Command::new("cc");
    strip.args(["-x", "c++", "-fpreprocessed", "-dD", "-E", "-P", "-w"]).arg(file);
    let text = String::from_utf8_lossy(&strip.output()?.stdout).into_owned();
    let mut words = Words::new();
    // For each open conditional, whether AMD takes its branch, if that is known.
    let mut open: Vec<Option<bool>> = Vec::new();
    for line in text.lines().map(str::trim) {
        match line {
            "#ifdef __HIP_PLATFORM_AMD__" => open.push(Some(true)),
            "#ifndef __HIP_PLATFORM_AMD__" => open.push(Some(false)),
            "#else" => open.last_mut().into_iter().flatten().for_each(|taken| *taken = !*taken),
            "#endif" => _ = open.pop(),
            _ if line.starts_with("#if") => open.push(None),
            _ => {}
        }
        if open.contains(&Some(false)) {
            continue;
        }
        if let Some(path) = line.strip_prefix("#include") {
            words.insert(path.trim().trim_matches(['<', '>', '"']).to_owned());
            continue;
        }
        let code = line.split('"').step_by(2);
        let names = code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.extend(names.filter(|name| name.contains(char::is_alphabetic)).map(str::to_owned));
    }
    Ok(words)
}

fn is_own_file(word: &str) -> bool {
    let libraries = ["ATen/", "c10/", "THH/", "torch/", "hip", "roc", "rccl/", "thrust/"];
    word.contains('.')
        && !libraries.iter().any(|start| word.starts_with(start) && word.contains('/'))
}

impl Tally {
    fn add(&mut self, word: &str) {
        *self.0.entry(word.to_owned()).or_default() += 1;
    }

    fn total(&self) -> usize {
        self.0.values().sum()
    }

    fn list(&self, title: &str) {
        println!("{title}: {}", self.total());
        self.0.iter().for_each(|(word, files)| println!("{files:5} {word}"));
    }
}
