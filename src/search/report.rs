//! Each candidate and its verdict.

pub use clstub_api::report::stubOpenclKind as Kind;

use super::world::Listed;
use crate::discovery::{Candidate, Settings, Step};
use crate::outcome::{Because, Outcome, Verdict};
use std::path::PathBuf;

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
    pub platforms: Vec<Listed>,
}

impl Entry {
    /// The entry of a candidate that has not been opened. Reads its `.icd` or `.lay` file.
    pub fn new(candidate: Candidate) -> Self {
        let (library, outcome) = match candidate.library() {
            Ok(library) => (library, Verdict::Untried.because("not tried")),
            Err(outcome) => (PathBuf::new(), outcome),
        };
        let outcome = candidate.settled.clone().unwrap_or(outcome);
        Self::with(candidate, library, outcome)
    }

    pub fn with(candidate: Candidate, library: PathBuf, outcome: Outcome) -> Self {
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
        self.platforms.clear();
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
        let mut all = settings.chain();
        for more in [
            settings.beyond_chain(),
            settings.layers(),
            settings.ignored(),
        ] {
            all.extend(more);
        }
        all.into_iter().map(Entry::new).collect()
    }

    /// Every candidate in search order. A search that the chain ended has not listed the others.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = self.entries.clone();
        let chain = entries.partition_point(|entry| entry.candidate.step == Step::Chain);
        if entries[..chain].iter().any(|entry| entry.is(Verdict::Used)) {
            for (at, candidate) in (chain..).zip(self.settings.beyond_chain()) {
                entries.insert(at, Entry::new(candidate));
            }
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
