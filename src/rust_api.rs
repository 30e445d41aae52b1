//! Our own interface for Rust programs.

use crate::discovery::Step;
use crate::exports::DISPATCHER;
use crate::outcome::Verdict;
use crate::search::{Entry, Kind};
use std::fmt;
use std::path::PathBuf;

/// One place that the search for drivers looked at, and what became of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    pub step: Step,
    /// The variable that named it, or a few words such as "default path".
    pub source: &'static str,
    /// The path, library name, `.icd` file or `.lay` file, as the source gave it.
    pub name: PathBuf,
    /// The file that its library was found in, if that is known.
    pub file: Option<PathBuf>,
    pub kind: Kind,
    pub verdict: Verdict,
    /// The verdict in words, on one line.
    pub reason: String,
    /// How many platforms it adds to the list.
    pub platforms: usize,
}

impl fmt::Display for Candidate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = clstub_host::one_line(&self.name.to_string_lossy());
        write!(formatter, "{} {name}: {}", self.source, self.reason)
    }
}

/// Drops the selection of drivers. The next OpenCL call that takes no object reads the environment
/// again. Objects that exist keep working on the driver that made them.
pub fn reset() {
    DISPATCHER.reset();
}

/// Each candidate in search order. The selection is made now if there is none.
pub fn report() -> Vec<Candidate> {
    let describe = |entry: Entry| Candidate {
        step: entry.candidate.step,
        source: entry.candidate.source,
        name: entry.candidate.name,
        file: Some(entry.file).filter(|file| !file.as_os_str().is_empty()),
        kind: entry.kind,
        verdict: entry.outcome.verdict,
        reason: entry.outcome.reason,
        platforms: entry.platforms.len(),
    };
    DISPATCHER.report(None).into_iter().map(describe).collect()
}
