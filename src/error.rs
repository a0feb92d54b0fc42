//! Why a call produced nothing.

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

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
