//! Puts the comparison of two runs' kernels into words.

use super::launch::{Contrast, Difference, sizes};
use super::memory::Mismatch;
use super::series::{Comparison, Verdict};
use crate::text::counted;
use clstub_capture_record::{Launch, Stop};

/// A comparison, with the names of the reference run's driver and of the other's.
pub struct Report<'a> {
    pub comparison: &'a Comparison,
    pub drivers: [&'a str; 2],
}

impl Report<'_> {
    /// The run's cell in the table.
    pub fn cell(&self) -> String {
        let Comparison {
            passed,
            detour,
            gaps,
            ..
        } = self.comparison;
        match (detour, &self.comparison.verdict) {
            (Some((number, _)), _) => format!("differ at launch {number}"),
            (_, Verdict::Same) if gaps.is_empty() => format!("same in {}", launches(*passed)),
            (_, Verdict::Same) => format!("same in {}, with gaps", launches(*passed)),
            (_, Verdict::Empty) => "none launched".into(),
            (_, Verdict::Stopped(_)) => format!("same in the first {passed}"),
            (_, Verdict::Unfinished { .. }) => format!("launch {} unfinished", passed + 1),
            _ => format!("differ at launch {}", passed + 1),
        }
    }

    /// What is equal for two runs that differ from the reference in the same way.
    pub fn essence(&self) -> Vec<Vec<String>> {
        let drivers = ["", "?"];
        Report { drivers, ..*self }.findings()
    }

    /// Each is a heading and its details. There is none if the runs are the same.
    pub fn findings(&self) -> Vec<Vec<String>> {
        let Comparison { passed, same, .. } = *self.comparison;
        let detour = self.comparison.detour.as_ref().map(|(number, verdict)| {
            let mut lines = self.finding(*number, verdict);
            let (unlike, same) = (launches(passed - same), launches(same));
            lines.push(format!(
                "The comparison went on. It left out {unlike} in all, and found {same} the same."
            ));
            lines
        });
        let last = self.finding(passed + 1, &self.comparison.verdict);
        detour
            .into_iter()
            .chain([last])
            .filter(|lines| !lines.is_empty())
            .collect()
    }

    fn finding(&self, number: usize, verdict: &Verdict) -> Vec<String> {
        let [reference, other] = self.drivers;
        let unlike = format!(
            "The launches themselves differ on {other} and {reference}, at launch {number}:"
        );
        match verdict {
            Verdict::Same => Vec::new(),
            Verdict::Empty => vec![
                format!("No kernel launch was recorded on {reference} or {other}."),
                "The program made none, or made them through a loader without layers.".into(),
            ],
            Verdict::Stopped(stop) => vec![
                format!(
                    "On {other}, only the first {} could be compared.",
                    launches(number - 1)
                ),
                match stop {
                    Stop::Limit => "The recording reached its limit; raise it with --disk-limit.",
                    Stop::WriteFailed => "The recording could not be written; set TMPDIR.",
                }
                .into(),
            ],
            Verdict::Unfinished { run, kernel } => vec![format!(
                "Launch {number}, of kernel {kernel}, had not finished on {} when the program ended.",
                self.drivers[*run]
            )],
            Verdict::Extra { run, kernel } => vec![
                unlike,
                format!(
                    "The program launches kernel {kernel} on {}, and makes no such launch on {}.",
                    self.drivers[*run],
                    self.drivers[1 - run]
                ),
            ],
            Verdict::Unlike(launch, contrast) => {
                vec![
                    unlike,
                    kernel(launch),
                    row("launch", self.contrast(contrast)),
                ]
            }
            Verdict::Differs(launch, difference, variations) => {
                let heading =
                    format!("Results first differ on {other} and {reference} at launch {number}:");
                let mut lines = vec![heading, kernel(launch)];
                self.difference(difference, variations, &mut lines);
                lines
            }
        }
    }

    fn difference(
        &self,
        difference: &Difference,
        variations: &[Contrast],
        lines: &mut Vec<String>,
    ) {
        for (argument, mismatch) in &difference.results {
            lines.push(row("result", argument));
            lines.extend(self.mismatch(mismatch));
        }
        for variation in variations {
            lines.push(row("launch", self.contrast(variation)));
        }
        if let Some((argument, mismatch)) = &difference.input {
            lines.push(row("input", argument));
            lines.extend(self.mismatch(mismatch));
        }
        let cause = if difference.input.is_some() {
            "The input already differed, so the cause may be in the host's code or in a transfer."
        } else if !variations.is_empty() {
            "The launches themselves differ, so the cause may be in the host's code."
        } else if difference.has_identical_input {
            "The kernel had the same input on both drivers."
        } else {
            "The input differed within the tolerance, and the kernel may have magnified that."
        };
        lines.push(cause.into());
    }

    fn mismatch(&self, mismatch: &Mismatch) -> [String; 2] {
        let Mismatch { count, total, .. } = *mismatch;
        let first = format!(
            "element {} is {}",
            mismatch.element,
            self.both(&mismatch.values)
        );
        let verb = if count == 1 { "differs" } else { "differ" };
        let extent = format!("{count} of {} {verb}", counted(total, "element"));
        [row("", first), row("", extent)]
    }

    /// The ways in which launches differed while their results did not.
    pub fn variations(&self) -> impl Iterator<Item = String> {
        let variations = self.comparison.variations.iter();
        variations.map(|(number, kernel, contrast)| {
            format!("{kernel}, launch {number}: {}", self.contrast(contrast))
        })
    }

    fn contrast(&self, contrast: &Contrast) -> String {
        format!("{} is {}", contrast.what, self.both(&contrast.values))
    }

    fn both(&self, [ours, theirs]: &[String; 2]) -> String {
        let [reference, other] = self.drivers;
        format!("{ours} on {reference} and {theirs} on {other}")
    }
}

fn row(label: &str, text: impl AsRef<str>) -> String {
    format!("{label:9}{}", text.as_ref())
}

fn kernel(launch: &Launch) -> String {
    let (name, global, local) = (
        &launch.start.kernel,
        sizes(&launch.global),
        sizes(&launch.local),
    );
    row(
        "kernel",
        format!("{name}, global size {global}, local size {local}"),
    )
}

pub fn launches(count: usize) -> String {
    format!("{count} launch{}", if count == 1 { "" } else { "es" })
}
