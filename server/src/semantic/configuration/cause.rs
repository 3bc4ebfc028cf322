//! Why a test comes out as it does, which decides what becomes of the code under it.

use std::sync::Arc;

/// A value with its cause; `None` if it is unknown.
pub(super) type Known<T> = Option<(T, Cause)>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Liveness {
    Live(Cause),
    Dead(Cause),
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Cause {
    pub reason: Reason,
    /// A clause that names the switch. A test of the vendor's own macros needs none.
    pub switch: Option<Arc<str>>,
}

/// The later the reason, the less a user can do to turn the code on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    /// The test holds only numbers, or there is no test.
    Constant,
    /// A flag, a default of the build or a `#define` decides.
    Switch,
    /// One of NVIDIA's macros decides, at the level that a port has chosen.
    Level,
    Vendor,
}

impl Cause {
    pub(super) const CONSTANT: Cause = Cause::of(Reason::Constant);

    pub(super) const fn of(reason: Reason) -> Cause {
        Cause { reason, switch: None }
    }

    pub(super) fn switch(clause: String) -> Cause {
        Cause { reason: Reason::Switch, switch: Some(clause.into()) }
    }

    /// The cause of a result that needs both: the one that is easier to undo.
    pub fn and(self, other: Cause) -> Cause {
        match (self.reason, other.reason) {
            (Reason::Constant, _) => other,
            (_, Reason::Constant) => self,
            (own, others) if others < own => other,
            _ => self,
        }
    }

    /// The cause of a result for which either is enough: the one that is harder to undo.
    pub(super) fn or(self, other: Cause) -> Cause {
        if other.reason > self.reason { other } else { self }
    }
}

impl Liveness {
    /// That of a place which is compiled only if both are.
    pub(super) fn and(self, other: Liveness) -> Liveness {
        match (self, other) {
            (Liveness::Dead(one), Liveness::Dead(other)) => Liveness::Dead(one.or(other)),
            (dead @ Liveness::Dead(_), _) | (_, dead @ Liveness::Dead(_)) => dead,
            (Liveness::Live(one), Liveness::Live(other)) => Liveness::Live(one.and(other)),
            _ => Liveness::Unknown,
        }
    }

    /// That of a place which is compiled if either is.
    pub(super) fn or(self, other: Liveness) -> Liveness {
        self.negated().and(other.negated()).negated()
    }

    pub(super) fn negated(self) -> Liveness {
        match self {
            Liveness::Live(cause) => Liveness::Dead(cause),
            Liveness::Dead(cause) => Liveness::Live(cause),
            Liveness::Unknown => Liveness::Unknown,
        }
    }

    /// That of the code under `#if` with this value.
    pub(super) fn under(value: Known<i64>) -> Liveness {
        match value {
            Some((0, cause)) => Liveness::Dead(cause),
            Some((_, cause)) => Liveness::Live(cause),
            None => Liveness::Unknown,
        }
    }

    pub(super) fn value(self) -> Known<i64> {
        match self {
            Liveness::Live(cause) => Some((1, cause)),
            Liveness::Dead(cause) => Some((0, cause)),
            Liveness::Unknown => None,
        }
    }

    pub(super) fn is_dead(&self) -> bool {
        matches!(self, Liveness::Dead(_))
    }
}
