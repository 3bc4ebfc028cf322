//! Every writing mode, over random trees with links, foreign files, earlier ports and kills.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;
use regex::Regex;

use super::kills::Runner;
use super::{CUDA, Node, Tree, VOTE, WARP, tree};
use crate::support::{stderr, stdout_of};

/// A command that runs in `repo`, and the folder that it may change. The sources lie in `repo/src`.
const MODES: &[(&str, &str)] = &[
    ("port src --write", "repo/src"),
    ("port src --write --rename", "repo"),
    ("port src --write --single-source", "repo/src"),
    ("port src --write --to cuda", "repo/src"),
    ("port src --out hip", "repo/hip"),
    ("port src --out hip --rename", "repo/hip"),
    ("port src --out hip --single-source", "repo/hip"),
    ("port src --out src/hip", "repo/src/hip"),
    ("port src --out .", "repo"),
    ("check src --baseline hip/README --update-baseline", "repo/hip"),
];

const FILES: &[(&str, &str)] = &[
    ("a.cu", CUDA),
    (
        "b.cu",
        "#include \"sub/w.cuh\"\n#include \"a.cu\"\n__global__ void b(int* x) { *x = __ldcs(x); }\n",
    ),
    ("sub/w.cuh", WARP),
    ("sub/v.cu", VOTE),
    ("sub/h.hip", "#include <hip/hip_runtime.h>\nhipError_t h;\n"),
    ("Makefile", "include common.mk\na: a.cu\n\t$(NVCC) $(FLAGS) -o a a.cu\n"),
    ("common.mk", "NVCC = nvcc\nFLAGS = -G -lcublas\n"),
    ("CMakeLists.txt", "project(a CUDA)\nadd_executable(a a.cu)\n"),
    ("README", "Read me.\n"),
    ("data/input.bin", "\0\n"),
];

/// Where links and foreign files are put, in the sources and in the destination.
const PLACES: &[&str] = &[
    "a.cu",
    "a.hip",
    "same.cu",
    "sub",
    "data",
    "data/input.bin",
    "README",
    "Makefile",
    "cuhip_compat.h",
    "cuhip.cmake",
    "cuhip_include",
    ".cuhip",
    ".cuhip/replaced",
    "other",
];

/// From the top of the test's folder.
const TARGETS: &[&str] = &[
    "outside",
    "outside/a.cu",
    "outside/sub",
    "outside/nothing",
    "repo/src",
    "repo/src/a.cu",
    "repo/src/sub",
    "repo/src/data",
];

/// Something that a person or a clone does to the sources, or to the destination.
#[derive(Debug, Clone)]
struct Event {
    is_in_sources: bool,
    action: Action,
}

#[derive(Debug, Clone)]
enum Action {
    Link(&'static str, &'static str),
    Foreign(&'static str),
    /// Adds a line at the start or at the end of some file.
    Edit(Index, bool),
    Remove(Index),
}

#[derive(Debug, Clone, Copy)]
enum History {
    None,
    Ported,
    PortedWithNoRecord,
}

fn event() -> impl Strategy<Value = Event> {
    let action = prop_oneof![
        2 => (select(PLACES), select(TARGETS)).prop_map(|(place, to)| Action::Link(place, to)),
        1 => select(PLACES).prop_map(Action::Foreign),
        8 => any::<(Index, bool)>().prop_map(|(file, is_first)| Action::Edit(file, is_first)),
        1 => any::<Index>().prop_map(Action::Remove),
    ];
    (any::<bool>(), action).prop_map(|(is_in_sources, action)| Event { is_in_sources, action })
}

/// Each text of the user's has a mark of its own, by which it is found again.
fn mark(name: &str, number: usize) -> String {
    let is_code = [".cu", ".h"].iter().any(|part| name.contains(part));
    format!("{} mark-{number}-\n", if is_code { "//" } else { "#" })
}

fn marks_in(tree: &Tree) -> BTreeSet<String> {
    let texts = tree.iter().filter_map(|(path, node)| match node {
        Node::File { text, .. } if !path.ends_with("last-port") => Some(text),
        _ => None,
    });
    let mark = Regex::new("mark-[0-9]+-").unwrap();
    texts.flat_map(|text| mark.find_iter(text)).map(|found| found.as_str().to_owned()).collect()
}

fn happen(top: &Path, destination: &str, event: &Event, number: usize) {
    let home = Path::new(if event.is_in_sources { "repo/src" } else { destination });
    let now = tree(top);
    let is_file = |(path, node): &(&std::path::PathBuf, &Node)| {
        matches!(node, Node::File { .. })
            && path.starts_with(home)
            && !path.iter().any(|it| it == ".cuhip" || it == ".git")
    };
    let files = Vec::from_iter(now.iter().filter(is_file).map(|(path, _)| top.join(path)));
    let free = |place: &str| {
        let path = home.join(place);
        let is_open =
            path.ancestors().skip(1).all(|it| matches!(now.get(it), None | Some(Node::Folder)));
        let path = (is_open && !now.contains_key(&path)).then(|| top.join(path));
        path.inspect(|path| fs::create_dir_all(path.parent().unwrap()).unwrap())
    };
    match event.action {
        Action::Link(place, target) => free(place).into_iter().for_each(|path| {
            let target = cuhip::project::relative(path.parent().unwrap(), &top.join(target));
            std::os::unix::fs::symlink(Path::new(".").join(target), path).unwrap();
        }),
        Action::Foreign(place) => {
            free(place).into_iter().for_each(|path| fs::write(path, mark(place, number)).unwrap())
        }
        _ if files.is_empty() => {}
        Action::Edit(file, is_first) => {
            let path = file.get(&files);
            let line = mark(&path.file_name().unwrap().to_string_lossy(), number).into_bytes();
            let old = fs::read(path).unwrap();
            fs::write(path, if is_first { [line, old] } else { [old, line] }.concat()).unwrap();
        }
        Action::Remove(file) => fs::remove_file(file.get(&files)).unwrap(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(96, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_is_lost_and_a_rerun_ends_as_an_unbroken_run(
        (command, destination) in select(MODES),
        files in subsequence(FILES, 3..=FILES.len()),
        history in select(&[History::None, History::Ported, History::Ported, History::PortedWithNoRecord][..]),
        events in prop::collection::vec(event(), 0..12),
        kills in prop::collection::vec(any::<Index>(), 1..3),
    ) {
        let scratch = tempfile::tempdir().unwrap();
        let [whole, broken] = ["whole", "broken"].map(|name| scratch.path().join(name));
        let outside = [("outside/a.cu", CUDA), ("outside/sub/v.cu", VOTE), ("repo/.git/HEAD", ""), ("repo/NOTES", "")];
        let sources = files.iter().map(|(name, text)| (format!("repo/src/{name}"), *text));
        for (number, (name, text)) in sources.chain(outside.map(|(name, text)| (name.into(), text))).enumerate() {
            super::write(&whole, &name, mark(&name, 100 + number) + text);
        }
        if !matches!(history, History::None) {
            Runner::new().unbroken(&whole.join("repo"), command);
        }
        if matches!(history, History::PortedWithNoRecord) {
            _ = fs::remove_dir_all(whole.join(destination).join(".cuhip"));
        }
        for (number, event) in events.iter().enumerate() {
            happen(&whole, destination, event, number);
        }
        stdout_of(Command::new("cp").arg("-a").args([&whole, &broken]));

        let before = tree(&whole);
        let may_change = |path: &Path| {
            let is_original = path.starts_with("repo/src") && !destination.starts_with("repo/src");
            path.starts_with(destination) && !path.starts_with("repo/.git") && !(is_original && command.contains("--out"))
        };
        let fixed = |tree: &Tree| Tree::from_iter(tree.clone().into_iter().filter(|(path, _)| !may_change(path)));
        let check_nothing_is_lost = |now: &Tree| {
            prop_assert_eq!(fixed(now), fixed(&before));
            let lost = &marks_in(&before) - &marks_in(now);
            prop_assert!(lost.is_empty(), "{:?} is lost", lost);
            Ok(())
        };
        let leads_somewhere = |path: &Path| broken.join(path).exists();
        let sound_links = Vec::from_iter(before.keys().filter(|it| broken.join(it).is_symlink() && leads_somewhere(it)));

        let (output, moments) = Runner::new().unbroken(&whole.join("repo"), command);
        prop_assert!(matches!(output.status.code(), Some(0 | 2)), "{}", stderr(&output));
        let after = tree(&whole);
        check_nothing_is_lost(&after)?;

        let runner = Runner::new();
        for kill in kills.iter().filter(|_| !moments.is_empty()) {
            runner.killed(&broken.join("repo"), command, kill.get(&moments));
            check_nothing_is_lost(&tree(&broken))?;
        }
        let (again, _) = runner.unbroken(&broken.join("repo"), command);
        prop_assert_eq!(again.status.code(), output.status.code(), "{}", stderr(&again));
        let ended = tree(&broken);
        let differing = Vec::from_iter(after.keys().chain(ended.keys()).filter(|it| after.get(*it) != ended.get(*it)));
        prop_assert!(differing.is_empty(), "{:?} differ\n{}\n{}", differing, stderr(&output), stderr(&again));

        for link in sound_links.iter().filter(|it| it.starts_with("repo") && command.contains("--write")) {
            prop_assert!(leads_somewhere(link) || leads_somewhere(&link.with_extension("hip")), "{:?} dangles", link);
        }
    }
}
