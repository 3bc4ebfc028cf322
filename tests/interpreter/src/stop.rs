//! The ways in which the interpreter ends a program, each with an exit status of its own.

use std::fmt::Display;

#[derive(Clone, Copy)]
pub(crate) enum Reason {
    /// The program asks for more work or memory than the environment allows.
    OverBudget = 121,
    /// The program would fault on a GPU too.
    Fault = 122,
    /// The program needs something that the interpreter does not have.
    Unsupported = 123,
}

pub(crate) struct Stop {
    reason: Reason,
    message: String,
}

/// The error is boxed so that an instruction's result fits in registers.
pub(crate) type Result<T> = std::result::Result<T, Box<Stop>>;

impl Reason {
    #[cold]
    pub fn because(self, message: impl Display) -> Box<Stop> {
        Box::new(Stop { reason: self, message: message.to_string() })
    }
}

pub(crate) fn unsupported(what: impl Display) -> Box<Stop> {
    Reason::Unsupported.because(what)
}

impl Stop {
    pub fn within(self, place: impl Display) -> Box<Stop> {
        self.reason.because(format_args!("{}, in {place}", self.message))
    }

    /// The program's exit handlers do not run, as they would call the runtime again.
    #[allow(unsafe_code)]
    pub fn exit(self) -> ! {
        let reason = match self.reason {
            Reason::OverBudget => "over budget",
            Reason::Fault => "fault",
            Reason::Unsupported => "unsupported",
        };
        // SAFETY: A null stream stands for all of the C library's streams.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        eprintln!("interpreter: {reason}: {}", self.message);
        // SAFETY: The call has no preconditions.
        unsafe { libc::_exit(self.reason as i32) }
    }
}

/// The limit that a variable of the environment sets, if it does.
pub(crate) fn limit(variable: &str) -> u64 {
    let Ok(text) = std::env::var(variable) else { return u64::MAX };
    text.parse().unwrap_or_else(|_| unsupported(format_args!("{variable}={text}")).exit())
}
