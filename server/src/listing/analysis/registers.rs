//! Sets of general registers.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

use serde::{Deserialize, Serialize};

use crate::listing::Isa;

/// The number of `a0`. The VGPRs, and NVIDIA's registers, count from 0.
pub(super) const FIRST_AGPR: usize = 256;

const WORDS: usize = 8;

/// It is `Copy`, since the analysis keeps several for each instruction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RegisterSet([u64; WORDS]);

/// The registers at one instruction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RegisterUse {
    /// Those that it reads or writes, and those that hold a value for later.
    pub live: RegisterSet,
    pub written: RegisterSet,
}

impl RegisterSet {
    pub(super) const ALL: RegisterSet = RegisterSet([u64::MAX; WORDS]);

    pub(super) fn range(numbers: Range<usize>) -> RegisterSet {
        numbers.take(WORDS * 64).collect()
    }

    pub(super) fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub(super) fn is_empty(self) -> bool {
        self == RegisterSet::default()
    }

    pub(super) fn iter(self) -> impl Iterator<Item = usize> {
        (0..WORDS * 64).filter(move |number| self.0[number / 64] >> (number % 64) & 1 == 1)
    }

    /// Such as `v0-v3 v7 a0`.
    pub(super) fn names(self, isa: Isa) -> String {
        let name = |number: usize| match isa {
            Isa::Gcn if number >= FIRST_AGPR => format!("a{}", number - FIRST_AGPR),
            Isa::Gcn => format!("v{number}"),
            _ => format!("R{number}"),
        };
        let numbers: Vec<usize> = self.iter().collect();
        let runs = numbers.chunk_by(|one, next| one + 1 == *next && *next != FIRST_AGPR);
        let runs = runs.map(|run| match run {
            [first, .., last] => format!("{}-{}", name(*first), name(*last)),
            _ => name(run[0]),
        });
        runs.collect::<Vec<_>>().join(" ")
    }

    fn combine(self, other: RegisterSet, words: impl Fn(u64, u64) -> u64) -> RegisterSet {
        RegisterSet(std::array::from_fn(|index| words(self.0[index], other.0[index])))
    }
}

/// A number that no register has is left out.
impl FromIterator<usize> for RegisterSet {
    fn from_iter<T: IntoIterator<Item = usize>>(numbers: T) -> RegisterSet {
        let mut set = RegisterSet::default();
        for number in numbers.into_iter().filter(|&number| number < WORDS * 64) {
            set.0[number / 64] |= 1 << (number % 64);
        }
        set
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |one, other| one | other)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: RegisterSet) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |one, other| one & other)
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        self.combine(other, |one, other| one & !other)
    }
}
