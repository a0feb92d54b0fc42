//! Why a call produced nothing.

use crate::ir::{MAX_INSTRUCTIONS, TooLarge};
use std::fmt;

/// A refused module or a bad option. It prints as a message for the user.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    kind: Kind,
}

/// The numbers are the statuses of the C ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Refused = 1,
    Usage = 2,
    Internal = 3,
}

impl Error {
    pub(crate) fn refused(message: String) -> Self {
        Self { message, kind: Kind::Refused }
    }

    pub(crate) fn usage(message: String) -> Self {
        Self { message, kind: Kind::Usage }
    }

    pub(crate) fn internal(what: &str) -> Self {
        let message = format!("internal error: {what}\nThis is a bug in spirvgen. Please report it with the module.");
        Self { message, kind: Kind::Internal }
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }
}

/// Runs a compilation. A panic becomes an error, since the process is the user's.
pub(crate) fn catch_panics<T>(run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(|payload| {
        if payload.is::<TooLarge>() {
            return Err(Error::refused(format!(
                "the code grows past the limit of {MAX_INSTRUCTIONS} instructions, or of 65,535 words in one"
            )));
        }
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Error::internal(text.unwrap_or("a panic")))
    })
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
