//! Which programs are run, and with which arguments. All of it follows from their text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::bench::corpus::files_in;
use crate::shell;

/// The words with which a program says that its results are right.
pub(super) const SUCCESS: &str = r"PASS|\b[Pp]assed\b|results match|\bOK\b";

/// The limits on the product of a program's sizes, of which the first that fits the budget counts.
const SIZE_LIMITS: [u128; 4] = [1 << 20, 1 << 15, 1 << 10, 1 << 7];
/// A number up to this is taken for a mode or the edge of a tile, and is never lowered.
const LARGEST_FIXED_NUMBER: u64 = 64;

pub(super) struct Program {
    pub corpus: PathBuf,
    /// From the corpus.
    pub folder: PathBuf,
    /// The sources and the headers that they include, from the corpus.
    pub texts: BTreeSet<PathBuf>,
    /// The sources and flags for a compiler that runs in the folder.
    pub build: Vec<String>,
    arguments: Vec<String>,
    pub has_warp_functions: bool,
    /// Whether its exit status is its verdict, so that it need not print one.
    pub judges_by_status: bool,
}

/// The programs of a corpus that can be judged here, and how many others there are for each reason.
pub(super) fn find(corpus: &Path) -> Result<(Vec<Program>, BTreeMap<&'static str, usize>)> {
    let sources = files_in(corpus, &["cu"])?;
    let folders = sources.iter().flat_map(|source| source.ancestors().skip(1));
    let folders: BTreeSet<&Path> = folders.filter(|folder| folder.starts_with(corpus)).collect();
    let (mut programs, mut left_out) = (Vec::new(), BTreeMap::new());
    for folder in folders {
        let Some(recipe) = recipe_of_makefile(folder).or_else(|| recipe_of_cmake(folder)) else {
            continue;
        };
        match Program::read(corpus, folder.strip_prefix(corpus)?, recipe) {
            Ok(program) => programs.push(program),
            Err(reason) => *left_out.entry(reason).or_default() += 1,
        }
    }
    Ok((programs, left_out))
}

/// The words of the commands that build a program, and the arguments of its first run.
type Recipe = (Vec<String>, Vec<String>);

fn recipe_of_makefile(folder: &Path) -> Option<Recipe> {
    text_of(&folder.join("Makefile")).contains("nvcc").then_some(())?;
    let printed = shell::probe(Command::new("make").args(["-nB", "run"]).current_dir(folder))?;
    let commands: Vec<_> = printed.replace("\\\n", " ").lines().filter_map(shlex::split).collect();
    let starts =
        |command: &[String], test: fn(&str) -> bool| command.first().is_some_and(|it| test(it));
    commands.iter().find(|command| starts(command, |it| it.ends_with("nvcc")))?;
    let run = commands.iter().position(|command| starts(command, |it| it.starts_with("./")))?;
    Some((commands[..run].concat(), commands[run][1..].to_vec()))
}

fn recipe_of_cmake(folder: &Path) -> Option<Recipe> {
    let text = text_of(&folder.join("CMakeLists.txt"));
    (!folder.join("Makefile").exists() && text.contains("CUDA")).then_some(())?;
    let sources = &regex!(r"add_executable\(\s*\S+([^)]*)\)").captures(&text)?[1];
    let mut words: Vec<String> = sources.split_whitespace().map(String::from).collect();
    for folders in regex!(r"include_directories\(([^)]*)\)").captures_iter(&text) {
        let folders = folders[1].split_whitespace().filter(|it| folder.join(it).is_dir());
        words.extend(folders.map(|it| format!("-I{it}")));
    }
    words.extend(text.contains("OpenMP").then(|| "-fopenmp".to_owned()));
    Some((words, Vec::new()))
}

impl Program {
    fn read(
        corpus: &Path,
        folder: &Path,
        (words, mut arguments): Recipe,
    ) -> Result<Self, &'static str> {
        let is_source = |word: &str| regex!(r"^[^-].*\.(cu|cpp|cc|c)$").is_match(word);
        let mut build = Vec::new();
        for word in &words {
            let is_kept =
                is_source(word) || regex!(r"^-(I.|D.|std=c\+\+2|fopenmp$)").is_match(word);
            if is_kept && !build.contains(word) {
                build.push(word.clone());
            }
        }
        let within = |path: &str| normal(&folder.join(path));
        let includes: Vec<_> =
            build.iter().filter_map(|word| word.strip_prefix("-I")).map(within).collect();
        let texts = with_headers(
            corpus,
            build.iter().filter(|it| is_source(it)).map(|it| within(it)).collect(),
            &includes,
        );
        // A shared header names all that any program might use, so it says nothing of this one.
        let own = texts
            .iter()
            .filter(|path| path.starts_with(folder) || is_source(&path.to_string_lossy()));
        let code: String = own.map(|path| text_of(&corpus.join(path))).collect();
        let code = regex!(r"(?s)/\*.*?\*/|//[^\n]*").replace_all(&code, " ");

        let judges_by_status = regex!(r"\?\s*EXIT_\w+\s*:\s*EXIT_").is_match(&code);
        let mut strings = regex!(r#""(\\.|[^"\\\n])*""#).find_iter(&code);
        let says_success = |string: &str| regex!(SUCCESS).is_match(&string.replace("\\t", " "));
        if !judges_by_status && !strings.any(|string| says_success(string.as_str())) {
            return Err("check nothing");
        }
        if let Some(reason) = missing_here(&code, &words) {
            return Err(reason);
        }
        let names_file = |word: &&String| regex!(r"^[^-].*(/|\.[a-zA-Z])").is_match(word);
        if arguments.iter().any(|word| names_file(&word)) {
            return Err("read a data file");
        }
        let repeats =
            regex!(r"(?i)\b\w*(repeat|iter)\w*\s*=[^;=]*argv\[(\d+)\]").captures_iter(&code);
        for index in repeats.filter_map(|found| found[2].parse::<usize>().ok()?.checked_sub(1)) {
            arguments.get_mut(index).into_iter().for_each(|count| *count = "1".to_owned());
        }
        let warp = regex!(
            r"__shfl|__ballot|__(any|all|match_\w+|reduce_\w+)_sync|__activemask|__syncwarp|tiled_partition|coalesced_threads|\bWarp(Reduce|Scan|Exchange)\b"
        );
        let has_warp_functions = warp.is_match(&code);
        let (corpus, folder) = (corpus.to_owned(), folder.to_owned());
        Ok(Self { corpus, folder, texts, build, arguments, has_warp_functions, judges_by_status })
    }

    /// Its arguments with ever smaller sizes. The largest number falls to the power of two below it,
    /// again and again, until the product of all is within the limit.
    pub fn ever_smaller_arguments(&self) -> Vec<Vec<String>> {
        let (mut arguments, mut all) = (self.arguments.clone(), Vec::new());
        for limit in SIZE_LIMITS {
            loop {
                let numbers = arguments
                    .iter()
                    .enumerate()
                    .filter_map(|(index, it)| Some((it.parse::<u64>().ok()?, index)));
                let product = numbers
                    .clone()
                    .fold(1u128, |it, (number, _)| it.saturating_mul(number.max(1).into()));
                match numbers.max() {
                    Some((largest, index)) if product > limit && largest > LARGEST_FIXED_NUMBER => {
                        arguments[index] = (largest.next_power_of_two() / 2).to_string();
                    }
                    _ => break,
                }
            }
            all.push(arguments.clone());
        }
        all.dedup();
        all
    }
}

/// What a program needs that one interpreted gfx942 does not have, however it is ported.
fn missing_here(code: &str, words: &[String]) -> Option<&'static str> {
    let is_other_library = |word: &String| {
        word.starts_with("-l")
            && !["-lm", "-lpthread", "-lgomp", "-lineinfo"].contains(&word.as_str())
    };
    let library = regex!(
        r"include\s*.(cublas|cufft|cusolver|cusparse|curand\.h|cudnn|npp|nvjpeg|nccl|mpi\.h|boost)"
    );
    let needs = [
        (library.is_match(code) || words.iter().any(is_other_library), "link a library"),
        (
            regex!(r"\b(cuInit|nvrtc\w+|cuModule\w+|cuMem\w+|cuDevice\w+)\b").is_match(code),
            "use the driver API",
        ),
        (
            regex!(r"cudaGraphics|cudaGL|cudaEGL|cudaImportExternal|helper_gl").is_match(code),
            "use graphics",
        ),
        (regex!(r"TextureObject|SurfaceObject|cudaBindTexture").is_match(code), "use textures"),
        (
            regex!(r"cudaIpc|PeerAccess|ShareableHandle").is_match(code),
            "need several GPUs or processes",
        ),
    ];
    needs.into_iter().find(|(is_needed, _)| *is_needed).map(|(_, reason)| reason)
}

fn with_headers(
    corpus: &Path,
    mut pending: Vec<PathBuf>,
    includes: &[PathBuf],
) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    while let Some(path) = pending.pop() {
        if path.is_absolute() || !corpus.join(&path).is_file() || !found.insert(path.clone()) {
            continue;
        }
        for include in
            regex!(r#"#\s*include\s*["<]([^">\n]+)"#).captures_iter(&text_of(&corpus.join(&path)))
        {
            let folders = path.parent().into_iter().chain(includes.iter().map(PathBuf::as_path));
            pending.extend(folders.map(|folder| normal(&folder.join(&include[1]))));
        }
    }
    found
}

/// The path without `.` and `..`.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

pub(super) fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(code: &str, arguments: &str) -> Result<Program, &'static str> {
        let corpus = tempfile::tempdir().unwrap();
        fs::write(corpus.path().join("main.cu"), code).unwrap();
        let arguments = arguments.split(' ').map(String::from).collect();
        Program::read(corpus.path(), Path::new(""), (vec!["main.cu".to_owned()], arguments))
    }

    #[test]
    fn a_program_runs_once_and_its_largest_sizes_fall_first() {
        let program =
            program(r#"int repeat = atoi(argv[4]); puts("PASS");"#, "100000 784 2 500").unwrap();
        let all = program.ever_smaller_arguments();
        let all: Vec<_> = all.iter().map(|arguments| arguments.join(" ")).collect();
        assert_eq!(all, ["512 784 2 1", "128 128 2 1", "64 64 2 1"]);
    }

    #[test]
    fn a_program_that_cannot_be_judged_is_left_out() {
        assert_eq!(program("// PASS", "1").err(), Some("check nothing"));
        assert_eq!(
            program("#include <cufft.h>\nputs(\"PASS\");", "1").err(),
            Some("link a library")
        );
        assert_eq!(program("puts(\"PASS\");", "in.txt").err(), Some("read a data file"));
    }
}
