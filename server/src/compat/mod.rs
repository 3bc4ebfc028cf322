//! `cuhip_compat.h`: what a project uses of CUDA that no rewrite can give it on HIP.
//!
//! The header is put together from the pieces in `pieces/`, and holds only those that a project
//! uses. A large piece is a header of its own, which lies beside it. `definitions.rs` says how a
//! piece is written. Nothing here does any I/O.

mod definitions;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use definitions::{Definition, PIECES};

use crate::api::HipTarget;

/// The header's file name.
pub const FILE_NAME: &str = "cuhip_compat.h";

/// The first lines of the header of one large piece.
const SIDE_OPENING: &str = "\
// A part of cuhip_compat.h, which includes it. `cuhip port` wrote this file, and may write it anew.
// It is part of your project: use it under your project's licence.
";

/// What a warp is on a GPU whose wavefronts have 64 lanes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WarpStrategy {
    /// Each half of a wavefront is a warp.
    Lanes32,
    /// The whole wavefront is a warp.
    Native,
}

/// One feature of the header. Pieces are ordered as the header lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Piece(usize);

/// The piece that supplies a name: one of the header's own (`cuhip_shfl_sync`), or one of CUDA's
/// (`__ldcs`, `__nv_bfloat16`, `cooperative_groups::reduce`).
pub fn piece_for(name: &str) -> Option<Piece> {
    PIECES.by_name.get(name).copied()
}

/// For a function to which HIP gives other results than CUDA, the header's own and its piece.
pub(crate) fn correction_for(name: &str) -> Option<(String, Piece)> {
    PIECES.corrections.get(name).map(|&piece| (definitions::corrected(name), piece))
}

/// The pieces that supply those of these names that are the header's own.
pub(crate) fn pieces_named<'a>(names: impl IntoIterator<Item = &'a str>) -> BTreeSet<Piece> {
    let own = names.into_iter().filter(|it| it.starts_with("cuhip_") || it.starts_with("CUHIP_"));
    own.filter_map(piece_for).collect()
}

/// The pieces that add overloads to a function that HIP has, such as `atomicAdd` for `__half`.
///
/// `in_host_code` says whether the name is used in a host function, and `also_uses` whether the
/// same code uses some other name.
pub fn overloads_for(
    name: &str,
    in_host_code: bool,
    also_uses: impl Fn(&str) -> bool,
) -> impl Iterator<Item = Piece> {
    PIECES.overloads.get(name).into_iter().flatten().copied().filter(move |piece| {
        let Definition { host, with, pointing, .. } = piece.definition();
        pointing.is_empty()
            && (in_host_code || !host.contains(&name))
            && (with.is_empty() || with.iter().any(|other| also_uses(other)))
    })
}

/// The pieces that add overloads of a function for pointers to some types.
pub(crate) fn overloads_for_pointers(name: &str) -> impl Iterator<Item = Piece> {
    let all = PIECES.overloads.get(name).into_iter().flatten().copied();
    all.filter(|piece| !piece.definition().pointing.is_empty())
}

impl Piece {
    /// Every piece.
    pub fn all() -> impl Iterator<Item = Piece> {
        (0..PIECES.all.len()).map(Piece)
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// Whether code that uses the piece's names needs it on this HIP.
    pub fn needed_on(self, target: &HipTarget) -> bool {
        self.definition().until.is_none_or(|until| target.version() < until)
    }

    pub(crate) fn takes_pointer_to(self, type_name: &str) -> bool {
        self.definition().pointing.contains(&type_name.replace(' ', "_").as_str())
    }

    /// The macro that a header with this piece defines.
    pub(crate) fn guard(self) -> String {
        format!("CUHIP_HAS_{}", self.name().to_uppercase())
    }

    /// Whether it, or a piece that it is built on, depends on the warp strategy.
    pub(crate) fn has_warps(self) -> bool {
        self.name() == "warp" || self.definition().needs.iter().any(|piece| piece.has_warps())
    }

    fn definition(self) -> &'static Definition {
        &PIECES.all[self.0]
    }
}

/// Whether a file has the name of the header, or that of a large piece's own.
pub(crate) fn is_header(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name == FILE_NAME || name.starts_with("cuhip_") && piece_in_file(name).is_some()
}

/// The large piece whose header has this name.
pub(crate) fn piece_in_file(name: &str) -> Option<Piece> {
    Piece::all().find(|piece| piece.definition().file == Some(name))
}

/// The header as one text, with these pieces and those that they are built on.
pub fn render(pieces: &BTreeSet<Piece>, strategy: WarpStrategy) -> String {
    assemble(pieces, |definition| definition.code(strategy))
}

/// The same as a project gets it: the header's text, and the name and text of each large piece.
pub(crate) fn render_files(
    pieces: &BTreeSet<Piece>,
    strategy: WarpStrategy,
) -> (String, Vec<(&'static str, String)>) {
    let mut beside = Vec::new();
    let text = assemble(pieces, |definition| {
        let code = definition.code(strategy);
        let Some(name) = definition.file else { return code };
        beside.push((name, format!("{SIDE_OPENING}//\n{}\n", code.trim())));
        format!("#include \"{name}\"")
    });
    (text, beside)
}

/// Every line that cuhip may write into one of these headers.
pub(crate) fn all_texts() -> String {
    let texts = [WarpStrategy::Lanes32, WarpStrategy::Native].map(|strategy| {
        let (text, beside) = render_files(&Piece::all().collect(), strategy);
        beside.into_iter().fold(text, |all, (_, text)| all + &text)
    });
    texts.concat()
}

fn assemble(pieces: &BTreeSet<Piece>, mut code_of: impl FnMut(&Definition) -> String) -> String {
    let mut wanted = pieces.clone();
    // A piece needs only earlier ones, so one pass from the end finds them all.
    for piece in (0..PIECES.all.len()).rev().map(Piece) {
        if wanted.contains(&piece) {
            wanted.extend(&piece.definition().needs);
        }
    }
    let mut text = include_str!("pieces/opening.h").to_owned();
    for piece in wanted {
        // A guard for each piece lets a build include the headers of several projects.
        let (definition, guard) = (piece.definition(), piece.guard());
        let _ = match definition.condition {
            Some(condition) => writeln!(text, "\n#if {condition} && !defined({guard})"),
            None => writeln!(text, "\n#ifndef {guard}"),
        };
        let code = code_of(definition);
        let _ = writeln!(text, "#define {guard}\n{}\n#endif", code.trim());
    }
    text
}

/// The pieces that a header written by [`render`] holds, however it has been formatted since.
pub fn pieces_in(header: &str) -> BTreeSet<Piece> {
    let words = words(header);
    Piece::all().filter(|piece| words.contains(piece.guard().as_str())).collect()
}

/// Whether [`render`] wrote this header, even if it has been formatted or given a licence since.
pub(crate) fn is_generated(header: &str) -> bool {
    header.contains("`cuhip port` wrote this") || !pieces_in(header).is_empty()
}

/// The strategy that an existing header was written for, if it has warp functions.
pub fn strategy_in(header: &str) -> Option<WarpStrategy> {
    let words = words(header);
    let marks = [
        ("CUHIP_WARPS_OF_32", WarpStrategy::Lanes32),
        ("CUHIP_NATIVE_WARPS", WarpStrategy::Native),
    ];
    marks.into_iter().find(|(mark, _)| words.contains(mark)).map(|(_, strategy)| strategy)
}

fn words(header: &str) -> BTreeSet<&str> {
    let words = header.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("CUHIP_")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(names: &[&str], strategy: WarpStrategy) -> String {
        render(&names.iter().map(|name| piece_for(name).unwrap()).collect(), strategy)
    }

    #[test]
    fn the_header_holds_only_what_is_used() {
        let text = header(&["cuhip_shfl_down_sync"], WarpStrategy::Lanes32);
        assert!(text.contains("cuhip_shfl_down_sync(") && text.contains("cuhip_lane_id()"));
        assert!(!text.contains("cuhip_shfl_xor_sync") && !text.contains("ballot"));
        assert!(!text.contains("//:") && text.lines().count() < 90, "{text}");
    }

    #[test]
    fn a_header_tells_its_pieces_and_its_strategy() {
        for strategy in [WarpStrategy::Lanes32, WarpStrategy::Native] {
            for piece in Piece::all() {
                let text = render(&[piece].into(), strategy);
                let found = pieces_in(&text.replace('\n', "\r\n"));
                assert!(found.contains(&piece));
                assert_eq!(render(&found, strategy), text, "{}", piece.name());
            }
            assert_eq!(strategy_in(&header(&["CUHIP_WARP_SIZE"], strategy)), Some(strategy));
            assert_eq!(
                strategy_in(&header(&["__ldcs", "cooperative_groups::reduce"], strategy)),
                None
            );
        }
    }

    #[test]
    fn overloads_depend_on_their_company_and_their_side() {
        let names = |name, host, other: &str| {
            overloads_for(name, host, |used| used == other).map(Piece::name).collect::<Vec<_>>()
        };
        assert_eq!(names("atomicAdd", false, "__half2"), ["half_atomic_add"]);
        assert_eq!(names("atomicAdd", false, "float"), [""; 0]);
        assert_eq!(names("rsqrtf", true, ""), ["host_math"]);
        assert_eq!(names("rsqrtf", false, ""), [""; 0]);
    }

    #[test]
    fn a_piece_steps_aside_for_a_hip_that_has_the_feature() {
        let needed = |version: &str| {
            piece_for("__nv_bfloat16").unwrap().needed_on(&HipTarget::new(version.parse().unwrap()))
        };
        assert!(needed("6.1") && !needed("6.2"));
    }

    #[test]
    fn every_name_that_is_not_the_headers_own_is_one_of_cudas() {
        let names = PIECES.by_name.keys().chain(PIECES.overloads.keys());
        // The table leaves out libcu++, wmma and the barrier's primitives.
        let starts = ["cuhip_", "cuda::", "nvcuda::", "__mbarrier_"];
        for name in
            names.filter(|it| !starts.iter().any(|start| it.to_lowercase().starts_with(start)))
        {
            assert!(
                crate::api::by_cuda(name).or(crate::api::shared_name(name)).is_some(),
                "{name}"
            );
        }
    }
}
