//! Each candidate and its verdict.

pub mod log;
pub use clstub_api::report as types;

pub use types::{stubOpenclKind as Kind, stubOpenclVerdict as Verdict};

use crate::discovery::{Candidate, Settings, Step};
use crate::driver::Platform;
use std::path::PathBuf;

/// A verdict, and the same in words.
#[derive(Clone)]
pub struct Outcome {
    pub verdict: Verdict,
    pub reason: String,
}

pub trait Because {
    fn because(self, reason: impl AsRef<str>) -> Outcome;
}

impl Because for Verdict {
    #[inline(never)]
    fn because(self, reason: impl AsRef<str>) -> Outcome {
        Outcome {
            verdict: self,
            reason: log::one_line(reason.as_ref()),
        }
    }
}

impl From<std::io::Error> for Outcome {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{NotADirectory, NotFound};
        match error.kind() {
            NotFound | NotADirectory => Outcome::missing(),
            _ => Verdict::Unreadable.because(format!("cannot be read: {error}")),
        }
    }
}

impl Outcome {
    pub fn missing() -> Self {
        Verdict::Missing.because("not found")
    }
}

/// What became of a candidate.
#[derive(Clone)]
pub struct Entry {
    pub candidate: Candidate,
    /// The library that the candidate stands for. Empty if it names none.
    pub library: PathBuf,
    /// Where that library was found. Empty if that is not known.
    pub file: PathBuf,
    pub kind: Kind,
    pub outcome: Outcome,
    pub platforms: Vec<&'static Platform>,
}

impl Entry {
    /// The entry of a candidate that has not been opened. Reads its `.icd` or `.lay` file.
    pub fn new(candidate: Candidate) -> Self {
        let (library, outcome) = match candidate.library() {
            Ok(library) => (library, Verdict::Untried.because("not tried")),
            Err(outcome) => (PathBuf::new(), outcome),
        };
        let outcome = candidate.settled.clone().unwrap_or(outcome);
        let (file, kind, platforms) = (PathBuf::new(), Kind::Unknown, Vec::new());
        Self {
            candidate,
            library,
            file,
            kind,
            outcome,
            platforms,
        }
    }

    pub fn is(&self, verdict: Verdict) -> bool {
        self.outcome.verdict == verdict
    }

    /// Records why the library is not used.
    pub fn refuse(&mut self, outcome: Outcome) {
        self.outcome = match outcome.verdict {
            Verdict::Missing if self.candidate.is_entry_file() => Verdict::StaleEntry.because(
                format!("names {}, which was not found", self.library.display()),
            ),
            _ => outcome,
        };
    }
}

/// The record of one search.
#[derive(Clone)]
pub struct Report {
    pub settings: Settings,
    pub entries: Vec<Entry>,
}

impl Report {
    /// What a search with these settings would try.
    pub fn plan(settings: &Settings) -> Vec<Entry> {
        let all = [
            settings.chain(),
            settings.beyond_chain(),
            settings.layers(),
            settings.ignored(),
        ];
        all.into_iter().flatten().map(Entry::new).collect()
    }

    /// Every candidate in search order. A search that the chain ended has not listed the others.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = self.entries.clone();
        let chain = entries
            .iter()
            .take_while(|entry| entry.candidate.step == Step::Chain)
            .count();
        if entries[..chain].iter().any(|entry| entry.is(Verdict::Used)) {
            let others = self.settings.beyond_chain().into_iter().map(Entry::new);
            let layers = entries.split_off(chain);
            entries.extend(others);
            entries.extend(layers);
        }
        let mut winner = None;
        for entry in &mut entries {
            match winner {
                None if entry.is(Verdict::Used) => winner = Some(entry.candidate.label()),
                Some(ref winner) if entry.is(Verdict::Untried) => {
                    entry.outcome =
                        Verdict::Untried.because(format!("not tried: {winner} came first"));
                }
                _ => {}
            }
        }
        entries
    }
}
