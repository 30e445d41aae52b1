//! Why a library is used or not.

pub use clstub_api::report::stubOpenclVerdict as Verdict;

use std::io;
use std::path::PathBuf;

/// A verdict, and the same in words.
#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    pub reason: String,
    /// The other library that the reason is about. Empty if there is none.
    pub detail: PathBuf,
}

pub trait Because {
    fn because(self, reason: impl AsRef<str>) -> Outcome;
}

impl Because for Verdict {
    fn because(self, reason: impl AsRef<str>) -> Outcome {
        Outcome::new(self, reason.as_ref())
    }
}

impl From<io::Error> for Outcome {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Outcome::missing(),
            _ => Verdict::Unreadable.because(format!("cannot be read: {error}")),
        }
    }
}

impl Outcome {
    #[inline(never)]
    fn new(verdict: Verdict, reason: &str) -> Self {
        Self {
            verdict,
            reason: clstub_host::one_line(reason),
            detail: PathBuf::new(),
        }
    }

    pub fn missing() -> Self {
        Verdict::Missing.because("not found")
    }

    pub fn missing_dependency(name: &str) -> Self {
        let reason = format!("needs {name}, which was not found");
        Verdict::MissingDependency.because(reason).about(name)
    }

    pub fn about(mut self, library: impl Into<PathBuf>) -> Self {
        self.detail = library.into();
        self
    }
}
