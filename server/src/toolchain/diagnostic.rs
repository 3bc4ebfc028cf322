//! A compiler's errors with all that it says of them. [`CompileError`] is the short form.

use std::ops::Range;

use super::{CompileError, Message, Rejection, Request};
use crate::listing::Place;

/// How many errors the short form has.
const MOST_MESSAGES: usize = 50;

/// Why a compile gave no listing.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The compiler refused the code. There is at least one error.
    Rejected {
        errors: Vec<Diagnostic>,
        advice: Option<String>,
    },
    Other(CompileError),
}

/// An error, or a note on one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    pub text: String,
    /// For an error inside a system header, the line that includes or instantiates it.
    pub position: Option<Position>,
    /// Whether it lies outside the user's files.
    pub is_foreign: bool,
    /// For an error inside a system header, the line that includes it.
    pub included_at: Option<Position>,
    pub notes: Vec<Diagnostic>,
    pub fix_its: Vec<FixIt>,
}

/// A place in one of the user's files, as it was compiled. Columns count bytes from 1.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub place: Place,
    pub column: Option<u32>,
    /// The columns of the code that the compiler marks on this line.
    pub marked: Option<Range<u32>>,
}

/// An edit that the compiler suggests. Both its positions have a column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FixIt {
    pub start: Position,
    pub end: Position,
    pub text: String,
}

impl Failure {
    /// The short form, with the user's lines.
    pub fn to_error(&self, request: Request) -> CompileError {
        let message = |Diagnostic { text, position, .. }: &Diagnostic| Message {
            place: position.as_ref().map(|at| request.original(&at.place)),
            column: position.as_ref().and_then(|at| at.column),
            text: text.clone(),
        };
        match self {
            Failure::Rejected { errors, advice } => {
                let messages = errors.iter().take(MOST_MESSAGES).map(message).collect();
                Rejection { messages, advice: advice.clone() }.into()
            }
            Failure::Other(error) => error.clone(),
        }
    }

    /// There are none unless the compiler refused the code.
    pub fn errors(&self) -> &[Diagnostic] {
        match self {
            Failure::Rejected { errors, .. } => errors,
            Failure::Other(_) => &[],
        }
    }
}

impl<E: Into<CompileError>> From<E> for Failure {
    fn from(error: E) -> Failure {
        Failure::Other(error.into())
    }
}
