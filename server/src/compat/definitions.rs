//! Reads the pieces out of the embedded headers.
//!
//! Lines that start with `//:` describe the code below them, and are left out of the header.
//!
//! | line | meaning |
//! | --- | --- |
//! | `piece NAME` | starts a piece |
//! | `file NAME` | its code is a header of its own, which the compatibility header includes |
//! | `for NAME…` | code that uses one of these names needs it |
//! | `corrects NAME…` | HIP's own gives other results; for `__name` or `name`, the piece has `cuhip_name` |
//! | `overloads NAME…`, `host NAME…` | it adds overloads to these; with `host`, for host code only |
//! | `with NAME…` | the overloads matter only where one of these is used too |
//! | `pointing TYPE…` | they matter only to a call that has a pointer to one of these, `_` for a blank |
//! | `needs PIECE…` | the earlier pieces that it is built on |
//! | `until VERSION` | from this version on, HIP has all of it |
//! | `on gpus`, `on all` | nvcc reads it too; every compiler does. By default only hipcc does. |
//! | `if 32`, `if native`, `end` | the lines that follow are for one warp strategy, or for both |

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Piece, WarpStrategy};
use crate::api::HipVersion;

const FILES: &[&str] = &[
    include_str!("pieces/support.h"),
    include_str!("pieces/warp.h"),
    include_str!("pieces/groups.h"),
    include_str!("pieces/memory.h"),
    include_str!("pieces/integer.h"),
    include_str!("pieces/math.h"),
    include_str!("pieces/half.h"),
    include_str!("pieces/bfloat16.h"),
    include_str!("pieces/corrections.h"),
    include_str!("pieces/standard.h"),
    include_str!("pieces/ptx.h"),
    include_str!("pieces/ptx_integer.h"),
    include_str!("pieces/ptx_float.h"),
    include_str!("pieces/ptx_machine.h"),
    include_str!("pieces/matrix.h"),
    include_str!("pieces/mma.h"),
    include_str!("pieces/wmma.h"),
    include_str!("pieces/atomic.h"),
    include_str!("pieces/asynchronous.h"),
    include_str!("pieces/control.h"),
    include_str!("pieces/launch.h"),
    include_str!("pieces/libraries.h"),
];

pub(super) static PIECES: LazyLock<Pieces> = LazyLock::new(read);

#[derive(Default)]
pub(super) struct Pieces {
    pub(super) all: Vec<Definition>,
    pub(super) by_name: FxHashMap<&'static str, Piece>,
    pub(super) corrections: FxHashMap<&'static str, Piece>,
    pub(super) overloads: FxHashMap<&'static str, Vec<Piece>>,
}

#[derive(Default)]
pub(super) struct Definition {
    pub(super) name: &'static str,
    pub(super) file: Option<&'static str>,
    pub(super) needs: Vec<Piece>,
    corrects: Vec<&'static str>,
    pub(super) host: Vec<&'static str>,
    pub(super) with: Vec<&'static str>,
    pub(super) pointing: Vec<&'static str>,
    pub(super) until: Option<HipVersion>,
    /// The preprocessor's test for the compilers that read it.
    pub(super) condition: Option<&'static str>,
    text: &'static str,
}

impl Definition {
    pub(super) fn code(&self, strategy: WarpStrategy) -> String {
        let (mut code, mut keeping) = (String::new(), true);
        for line in self.text.lines() {
            match line.strip_prefix("//: ") {
                Some("if 32") => keeping = strategy == WarpStrategy::Lanes32,
                Some("if native") => keeping = strategy == WarpStrategy::Native,
                Some(_) => keeping = true,
                None if keeping => code.extend([line, "\n"]),
                None => {}
            }
        }
        if self.corrects.is_empty() {
            return code;
        }
        let of_cuda =
            self.corrects.iter().map(|name| format!("#define {} {name}\n", corrected(name)));
        format!("#ifdef __HIP__\n{}\n#else\n{}#endif", code.trim(), String::from_iter(of_cuda))
    }
}

/// The header's name for a function that it corrects.
pub(super) fn corrected(name: &str) -> String {
    format!("cuhip_{}", name.trim_start_matches('_'))
}

/// The files are part of the program, and its tests read them, so a fault in one is a panic.
fn read() -> Pieces {
    let mut pieces = Pieces::default();
    for text in FILES.iter().flat_map(|file| file.split("//: piece ").skip(1)) {
        let (name, text) = text.split_once('\n').expect("a piece has code");
        let piece = Piece(pieces.all.len());
        debug_assert!(pieces.all.iter().all(|it| it.name != name.trim()), "{name} is there twice");
        let condition = Some("defined(__HIP__)");
        let mut definition =
            Definition { name: name.trim(), text, condition, ..Definition::default() };
        for line in text.lines().filter_map(|line| line.strip_prefix("//: ")) {
            let (key, rest) = line.split_once(' ').unwrap_or((line, ""));
            let names = rest.split(' ');
            match (key, rest) {
                ("for", _) => pieces.by_name.extend(names.map(|name| (name, piece))),
                ("corrects", _) => {
                    for name in names {
                        pieces.corrections.insert(name, piece);
                        pieces.by_name.insert(corrected(name).leak(), piece);
                        definition.corrects.push(name);
                    }
                }
                ("overloads" | "host", _) => {
                    definition.host.extend(names.clone().filter(|_| key == "host"));
                    names.for_each(|name| pieces.overloads.entry(name).or_default().push(piece));
                }
                ("file", _) => definition.file = Some(rest),
                ("with", _) => definition.with.extend(names),
                ("pointing", _) => definition.pointing.extend(names),
                ("needs", _) => definition.needs.extend(names.map(|name| {
                    let earlier = pieces.all.iter().position(|earlier| earlier.name == name);
                    Piece(earlier.unwrap_or_else(|| panic!("no earlier piece is called {name}")))
                })),
                ("until", _) => definition.until = Some(rest.parse().expect("a version")),
                ("on", "gpus") => {
                    definition.condition = Some("(defined(__HIP__) || defined(__CUDACC__))")
                }
                ("on", "all") => definition.condition = None,
                ("if", "32" | "native") | ("end", "") => {}
                _ => panic!("piece {name} has the unknown line `{line}`"),
            }
        }
        pieces.all.push(definition);
    }
    pieces
}
