//! Goes through the launches of two runs, up to the first that differs.

use super::launch::{Contrast, Difference, Launches, Outcome};
use super::numbers::Tolerance;
use super::pairing;
use clstub_capture_record::{Launch, Reader, Stop};
use std::collections::{BTreeSet, HashSet};
use std::io;

/// How a run compares with the reference run. `run` is 0 for the reference and 1 for the other.
pub enum Verdict {
    Same,
    /// Neither run launched a kernel.
    Empty,
    /// All that both runs recorded is the same.
    Stopped(Stop),
    Unfinished {
        run: usize,
        kernel: String,
    },
    /// Only one of the runs made this launch.
    Extra {
        run: usize,
        kernel: String,
    },
    Unlike(Launch, Contrast),
    Differs(Launch, Box<Difference>, Vec<Contrast>),
}

pub struct Comparison {
    /// How many launches came before the one that the verdict is about, and how many were the same.
    pub passed: usize,
    pub same: usize,
    pub verdict: Verdict,
    /// The first of those that had the same kernel but could not be compared, with its number.
    /// Programs often fit a reduction's buffers to the device, and then go on alike.
    pub detour: Option<(usize, Verdict)>,
    /// The first variation of each kernel whose results agreed, with the launch's number.
    pub variations: Vec<(usize, String, Contrast)>,
    pub gaps: BTreeSet<String>,
}

pub fn compare(readers: [&Reader; 2], tolerance: Tolerance) -> io::Result<Comparison> {
    let mut comparison = Comparison {
        passed: 0,
        same: 0,
        detour: None,
        verdict: Verdict::Same,
        variations: Vec::new(),
        gaps: BTreeSet::new(),
    };
    comparison.verdict = comparison.advance(readers, tolerance)?;
    Ok(comparison)
}

impl Comparison {
    pub fn agrees(&self) -> bool {
        matches!(self.verdict, Verdict::Same) && self.detour.is_none()
    }

    fn advance(&mut self, readers: [&Reader; 2], tolerance: Tolerance) -> io::Result<Verdict> {
        // A launch that a stopped recording lacks says nothing about the program.
        let lacking = |run: usize, verdict| readers[run].stop.map_or(verdict, Verdict::Stopped);
        let extra = |run: usize, at| -> io::Result<_> {
            let launch = readers[run].launch(at)?;
            let kernel = launch
                .map_or_else(|start| start, |whole| whole.start)
                .kernel;
            Ok(lacking(1 - run, Verdict::Extra { run, kernel }))
        };
        let counterparts = pairing::counterparts(&readers[0].launches, &readers[1].launches);
        let mut is_paired = vec![false; readers[1].launches.len()];
        let mut varied = HashSet::new();
        for (at, counterpart) in counterparts.into_iter().enumerate() {
            let Some(counterpart) = counterpart else {
                return extra(0, at);
            };
            is_paired[counterpart] = true;
            let unfinished = |run, kernel| Ok(lacking(run, Verdict::Unfinished { run, kernel }));
            let (ours, theirs) = match (readers[0].launch(at)?, readers[1].launch(counterpart)?) {
                (Ok(ours), Ok(theirs)) => (ours, theirs),
                (_, Err(start)) => return unfinished(1, start.kernel),
                (Err(start), _) => return unfinished(0, start.kernel),
            };
            let pair = Launches {
                readers,
                launches: [&ours, &theirs],
                tolerance,
            };
            let variations = pair.variations();
            match pair.compare()? {
                Outcome::Unlike(contrast) if ours.start.kernel == theirs.start.kernel => {
                    self.detour
                        .get_or_insert((at + 1, Verdict::Unlike(ours, contrast)));
                }
                Outcome::Unlike(contrast) => return Ok(Verdict::Unlike(ours, contrast)),
                Outcome::Differs(difference) => {
                    self.gaps.extend(pair.gaps());
                    return Ok(Verdict::Differs(ours, difference, variations));
                }
                Outcome::Same => {
                    self.gaps.extend(pair.gaps());
                    self.same += 1;
                    let (kernel, first) = (ours.start.kernel, variations.into_iter().next());
                    let first = first.filter(|_| varied.insert(kernel.clone()));
                    self.variations
                        .extend(first.map(|first| (at + 1, kernel, first)));
                }
            }
            self.passed += 1;
        }
        if let Some(at) = is_paired.iter().position(|&is_paired| !is_paired) {
            return extra(1, at);
        }
        let whole = match self.passed {
            0 => Verdict::Empty,
            _ => Verdict::Same,
        };
        Ok(lacking(0, lacking(1, whole)))
    }
}
