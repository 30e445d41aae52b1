//! The one error type, and the OpenCL-style code that each kind of failure gets.

use std::fmt;
use std::path::Path;

use clstub_api::types::{CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE};

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An argument, option or install name is not acceptable.
    Invalid,
    /// A file could not be found, read or written.
    File,
    /// The bytes are not a library, are damaged, or come from a later format version.
    Damaged,
    /// The input is past one of the [stated limits](crate::limits).
    Limit,
    /// The source does not compile.
    Compile,
    /// The libraries do not fit together: a cycle, or a missing, duplicate or mismatched symbol.
    Link,
    /// There is no OpenCL library, or a device has no slice and cannot compile one.
    NoOpenCl,
    /// An OpenCL call failed with this code.
    Driver(i32),
}

/// A failure, with a message for the user that may span several lines.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    pub(crate) fn file(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::File,
            format!("cannot {action} {}: {cause}", path.display()),
        )
    }

    /// Puts `subject` in front of the message.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{subject}: {}", self.message))
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<clstub_link::Error> for Error {
    fn from(error: clstub_link::Error) -> Self {
        let kind = match error.kind() {
            clstub_link::ErrorKind::Invalid => ErrorKind::Invalid,
            clstub_link::ErrorKind::Limit => ErrorKind::Limit,
            clstub_link::ErrorKind::Compile => ErrorKind::Compile,
            clstub_link::ErrorKind::Link => ErrorKind::Link,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<clstub_opencl::Error> for Error {
    fn from(error: clstub_opencl::Error) -> Self {
        let message = format!("{error}\n{}", error.log);
        match error.code {
            Some(CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE)
                if !error.log.is_empty() =>
            {
                Self::new(ErrorKind::Compile, error.log)
            }
            Some(code) => Self::new(ErrorKind::Driver(code), message.trim_end()),
            None => Self::new(ErrorKind::NoOpenCl, message.trim_end()),
        }
    }
}

/// Returns an error of the named kind, with a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)*)))
    };
}
pub(crate) use fail;
