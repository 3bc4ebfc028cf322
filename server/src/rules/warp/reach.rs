//! Which functions meet an operation that spans the real wavefront, themselves or through calls.
//!
//! This is what tells the warp size from any other 32.

use rustc_hash::FxHashMap;

use super::operations::{Operation, OperationKind};
use super::split::{self, Split};
use crate::rules::Context;
use crate::semantic::{Memo, Routine};
use crate::syntax::{Run, Token};

type Reached<'a> = FxHashMap<Token<'a>, (Routine<'a>, Operation<'a>)>;

pub(super) struct Reach<'a> {
    wide: Reached<'a>,
    /// Those that use the wavefront's real size.
    sized: Reached<'a>,
    /// Whether the code picks between a version for 32 lanes and one for 64 as it runs.
    picks_by_width: bool,
    first_splits: Memo<Token<'a>, Option<Split<'a>>>,
    splits_around: Memo<Token<'a>, Option<Split<'a>>>,
    sizes_around: Memo<Token<'a>, Option<Operation<'a>>>,
    wide_by_name: Memo<&'a str, Option<Routine<'a>>>,
}

impl<'a> Context<'a> {
    fn reach(&self) -> &Reach<'a> {
        self.warp_code().reach.get_or_init(|| {
            let all = self.warp_code().operations.iter().copied();
            let mut seeds: Vec<_> = (all.filter(|&operation| self.is_wide(operation)))
                .filter_map(|operation| Some((Routine::around(operation.name)?, operation)))
                .collect();
            // A shuffle up or down is the weakest sign, as many reductions come out right with it.
            seeds.sort_by_key(|(_, operation)| operation.kind == OperationKind::RelativeShuffle);
            let sizes = seeds.iter().filter(|(_, operation)| operation.kind == OperationKind::Size);
            Reach {
                sized: self.semantics().spread_to_callers(sizes.copied()),
                picks_by_width: !seeds.is_empty() && self.picks_by_width(),
                wide: self.semantics().spread_to_callers(seeds),
                first_splits: Memo::default(),
                splits_around: Memo::default(),
                sizes_around: Memo::default(),
                wide_by_name: Memo::default(),
            }
        })
    }

    /// Whether an operation gives another result in a wavefront of 64 lanes than in a warp.
    pub(super) fn is_wide(&self, operation: Operation<'a>) -> bool {
        let name = operation.name;
        let last = name.call().map_or(name, |call| call.close);
        let is_wide = match operation.kind {
            OperationKind::IndexedShuffle | OperationKind::RelativeShuffle => {
                operation.width().is_none()
            }
            // A shift or a bit mask is how code picks its own half.
            OperationKind::Ballot => last.next_text() != ">>" && !self.is_only_a_mask(operation),
            OperationKind::LaneId => !matches!(last.next_text(), "&" | "%" | "/" | ">>"),
            OperationKind::Size => !name.next().is_some_and(|sign| {
                sign.is_any(&["==", "!="]) && matches!(sign.next_text(), "32" | "64")
            }),
            OperationKind::Vote | OperationKind::Collective(_) => true,
            OperationKind::ButterflyShuffle
            | OperationKind::Barrier
            | OperationKind::Property
            | OperationKind::Attribute => false,
        };
        is_wide && !self.is_held_to_32(operation)
    }

    /// `__activemask()` in a function that never counts or searches its bits.
    fn is_only_a_mask(&self, operation: Operation<'a>) -> bool {
        let reads_bits = |body: Run| {
            ["__popc", "__popcll", "__ffs", "__ffsll"].iter().any(|name| body.contains(name))
        };
        operation.our_name == "cuhip_activemask"
            && Routine::around(operation.name).is_none_or(|at| !reads_bits(at.body))
    }

    /// The checked file's routines that meet a wide operation, each with one such, in order.
    pub(super) fn wide_routines(&self) -> Vec<(Routine<'a>, Operation<'a>)> {
        let all = self.reach().wide.values().copied();
        let mut here: Vec<_> = all.filter(|(routine, _)| self.is_here(routine.name)).collect();
        here.sort_by_key(|(routine, _)| routine.name.span());
        here
    }

    pub(super) fn wide_operation_of(&self, routine: Routine<'a>) -> Option<Operation<'a>> {
        self.reach().wide.get(&routine.name).map(|&(_, operation)| operation)
    }

    pub(super) fn size_in(&self, routine: Routine<'a>) -> Option<Operation<'a>> {
        self.reach().sized.get(&routine.name).map(|&(_, operation)| operation)
    }

    /// The first routine of this name, in any visible file, that meets a wide operation.
    pub(super) fn wide_routine_named(&self, name: &'a str) -> Option<Routine<'a>> {
        self.reach().wide_by_name.get(name, || {
            let mut names = self.semantics().occurrences(name);
            names.find_map(|name| self.reach().wide.get(&name)).map(|&(routine, _)| routine)
        })
    }

    /// A use of the real size by this routine, or by one that it works for.
    pub(super) fn size_around(&self, routine: Routine<'a>) -> Option<Operation<'a>> {
        if self.reach().sized.is_empty() {
            return None;
        }
        self.reach().sizes_around.get(routine.name, || {
            self.size_in(routine).or_else(|| {
                self.with_callers(routine).into_iter().find_map(|routine| self.size_in(routine))
            })
        })
    }

    /// A place where this routine, or one that it works for, cuts a block into warps of 32.
    pub(super) fn split_around(&self, routine: Routine<'a>) -> Option<Split<'a>> {
        let reach = self.reach();
        let first_in = |routine: Routine<'a>| {
            reach.first_splits.get(routine.name, || split::find(self, routine.body, 32).next())
        };
        reach
            .splits_around
            .get(routine.name, || self.with_callers(routine).into_iter().find_map(first_in))
    }

    /// The routine itself, then all that call it, in an order that does not vary.
    fn with_callers(&self, routine: Routine<'a>) -> Vec<Routine<'a>> {
        let all = self.semantics().spread_to_callers([(routine, ())]).into_values();
        let mut all: Vec<_> = all.map(|(routine, ())| routine).collect();
        all.sort_by_key(|other| (other.name != routine.name, other.name.span()));
        all
    }

    /// Whether the writer of this HIP code has seen to it that the place suits the GPU's width.
    pub(super) fn is_chosen_by_width(&self, token: Token<'a>) -> bool {
        self.is_under_width_test(token) || self.reach().picks_by_width && self.is_for_wavefronts()
    }

    /// Whether the place is in an `#if` on the architecture or on a switch for the width.
    pub(super) fn is_under_width_test(&self, token: Token<'a>) -> bool {
        let source = token.source();
        let branches = source.branches_at(token.span().start);
        let mut tested = branches.flat_map(|(conditional, _)| conditional.tested_names(source));
        tested.any(|name| {
            let name = name.text().to_ascii_lowercase();
            ["wave", "__gfx", "warp_size", "warpsize"].iter().any(|part| name.contains(part))
        }) && self.is_for_wavefronts()
    }

    fn picks_by_width(&self) -> bool {
        let sizes = self.files().flat_map(|file| {
            let names = file.source.names().filter(|name| names_warp_size(name));
            names.flat_map(|name| file.source.occurrences(name))
        });
        let is_in_test = |token: Token| {
            matches!(token.enclosing().map_or("", Token::previous_text), "if" | "constexpr")
        };
        // A function of such a name gives the real size, so the other side may be any width.
        let mut compared = sizes.filter(|&name| match name.call() {
            Some(call) => name.previous_text() == "==" || call.close.next_text() == "==",
            None => {
                (name.followed_by("==")).is_some_and(|it| matches!(it.next_text(), "32" | "64"))
            }
        });
        compared.any(is_in_test)
    }
}

/// Whether a name says in so many words that it is the number of lanes in a warp.
pub(super) fn names_warp_size(name: &str) -> bool {
    const ENDS: &[&str] = &[
        "warpsize",
        "warpwidth",
        "warpthreads",
        "threadsperwarp",
        "lanesperwarp",
        "wavesize",
        "wavefrontsize",
    ];
    let last = name.trim_end_matches('_').bytes().last().map(|it| it.to_ascii_lowercase());
    ENDS.iter().filter(|end| end.bytes().last() == last).any(|end| {
        let mut letters = name.bytes().rev().filter(|&byte| byte != b'_');
        end.bytes()
            .rev()
            .all(|byte| letters.next().is_some_and(|at| at.eq_ignore_ascii_case(&byte)))
    })
}
