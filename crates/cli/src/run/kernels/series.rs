//! Goes through the launches of two runs, up to the first that differs.

use super::launch::{Contrast, Difference, Launches, Outcome};
use super::numbers::Tolerance;
use super::pairing;
use clstub_capture_record::{Launch, Reader, Stop};
use std::collections::{BTreeMap, BTreeSet};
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
    /// How many launches were the same.
    pub same: usize,
    pub verdict: Verdict,
    /// The first variation of each kernel among those launches, with the launch's number.
    pub variations: BTreeMap<String, (usize, Contrast)>,
    pub gaps: BTreeSet<String>,
}

pub fn compare(readers: [&Reader; 2], tolerance: Tolerance) -> io::Result<Comparison> {
    let mut comparison = Comparison {
        same: 0,
        verdict: Verdict::Same,
        variations: BTreeMap::new(),
        gaps: BTreeSet::new(),
    };
    comparison.verdict = comparison.advance(readers, tolerance)?;
    Ok(comparison)
}

impl Comparison {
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
                Outcome::Unlike(contrast) => return Ok(Verdict::Unlike(ours, contrast)),
                Outcome::Differs(difference) => {
                    self.gaps.extend(pair.gaps());
                    return Ok(Verdict::Differs(ours, difference, variations));
                }
                Outcome::Same => self.gaps.extend(pair.gaps()),
            }
            self.same += 1;
            if let Some(first) = variations.into_iter().next() {
                let entry = self.variations.entry(ours.start.kernel);
                entry.or_insert((self.same, first));
            }
        }
        if let Some(at) = is_paired.iter().position(|&is_paired| !is_paired) {
            return extra(1, at);
        }
        let whole = match self.same {
            0 => Verdict::Empty,
            _ => Verdict::Same,
        };
        Ok(lacking(0, lacking(1, whole)))
    }
}
