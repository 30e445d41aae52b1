//! The doctor's findings. The JSON and the text are two views of these values.

use crate::advice::{self, Fix};
use crate::probe::Trial;
use crate::probe::facts::{Candidate, Device, Fault, Kind, Platform, Step, Verdict};
use crate::text::{counted, lossy};
use serde::{Serialize, Serializer};
use std::path::Path;

#[derive(Serialize)]
pub struct Report {
    /// Whether a program started now would have a working device.
    pub works: bool,
    pub summary: String,
    pub fix: Option<Fix>,
    /// The `libOpenCL` that was asked.
    pub library: String,
    pub candidates: Vec<Row>,
    pub selection: Selection,
    pub notes: Vec<Note>,
}

/// How the default selection fares as a whole.
#[derive(Default, Serialize)]
pub struct Selection {
    pub fault: Option<Fault>,
    /// The candidates that the fault is put down to.
    pub culprits: Vec<String>,
    /// Whether each of them works alone.
    pub only_together: bool,
    pub exit_fault: Option<Fault>,
}

/// A finding that belongs to no candidate.
#[derive(Serialize)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
    pub fix: Fix,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    NoPermission,
    GpuWithoutDriver,
    UnknownVariable,
    HiddenDrivers,
    Unregistered,
    SuspectLayer,
    ListedTwice,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Used,
    /// Nothing is wrong with it, but programs do not get it.
    Unused,
    /// One of the system's lists has it, and it is not installed.
    Absent,
    Ignored,
    Broken,
}

/// A candidate, from its trial alone and its part in the default selection.
pub struct Row {
    pub trial: Trial,
    /// Whether it starts alone, although the default selection refuses it.
    pub fails_only_together: bool,
    pub fixes: Vec<Fix>,
}

impl Row {
    pub fn new(trial: Trial) -> Self {
        Self {
            trial,
            fails_only_together: false,
            fixes: Vec::new(),
        }
    }

    pub fn candidate(&self) -> &Candidate {
        &self.trial.candidate
    }

    pub fn status(&self) -> Status {
        let asked_for = self.candidate().is_asked_for();
        match self.candidate().verdict {
            _ if self.trial.fault.is_some() => Status::Broken,
            Verdict::Used => Status::Used,
            Verdict::Ignored => Status::Ignored,
            Verdict::Missing if !asked_for => Status::Absent,
            Verdict::Untried | Verdict::Duplicate | Verdict::Opaque => Status::Unused,
            Verdict::Loader | Verdict::Stub if !asked_for => Status::Unused,
            Verdict::NoPlatform if !asked_for && self.candidate().kind == Kind::Loader => {
                Status::Unused
            }
            Verdict::Conflict if self.fails_only_together => Status::Unused,
            _ => Status::Broken,
        }
    }

    /// Fills in `fixes`.
    pub fn advise(&mut self, is_wsl: bool) {
        let candidate = self.candidate();
        let own = match candidate.verdict {
            _ if self.fails_only_together => Some(advice::for_company(candidate)),
            Verdict::Untried if candidate.devices().any(|device| device.works()) => {
                Some(Fix::new("To use it:").with(advice::run_on(candidate)))
            }
            Verdict::NoPlatform if is_wsl && candidate.kind != Kind::Loader => {
                Some(advice::for_wsl())
            }
            _ => advice::for_trial(&self.trial),
        };
        let empty = candidate
            .platforms
            .iter()
            .filter(|platform| platform.devices.is_empty());
        let all = own.into_iter().chain(empty.map(advice::for_empty));
        let mut fixes = Vec::new();
        for fix in all.chain(
            candidate
                .devices()
                .filter_map(|d| advice::for_device(candidate, d)),
        ) {
            if !fixes.contains(&fix) {
                fixes.push(fix);
            }
        }
        self.fixes = fixes;
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Flat<'a> {
            step: Step,
            source: &'a str,
            name: String,
            library: Option<String>,
            file: Option<String>,
            kind: Kind,
            status: Status,
            verdict: Option<Verdict>,
            reason: &'a str,
            fault: &'a Option<Fault>,
            fails_only_together: bool,
            platforms: &'a [Platform],
            fixes: &'a [Fix],
        }
        let (candidate, fault) = (self.candidate(), &self.trial.fault);
        let known = |path: &std::ffi::OsStr| (!path.is_empty()).then(|| lossy(path));
        Flat {
            step: candidate.step,
            source: &candidate.source,
            name: lossy(&candidate.name),
            library: known(&candidate.library),
            file: known(&candidate.file),
            kind: candidate.kind,
            status: self.status(),
            verdict: fault.is_none().then_some(candidate.verdict),
            reason: self.trial.reason(),
            fault,
            fails_only_together: self.fails_only_together,
            platforms: &candidate.platforms,
            fixes: &self.fixes,
        }
        .serialize(serializer)
    }
}

impl Report {
    pub fn new(library: &Path, rows: Vec<Row>, selection: Selection, notes: Vec<Note>) -> Self {
        let (works, summary, fix) = conclude(&rows, &selection);
        Self {
            works,
            summary,
            fix,
            library: lossy(library),
            candidates: rows,
            selection,
            notes,
        }
    }
}

fn conclude(rows: &[Row], selection: &Selection) -> (bool, String, Option<Fix>) {
    let used = rows.iter().filter(|row| row.status() == Status::Used);
    let platforms: Vec<_> = used.flat_map(|row| &row.candidate().platforms).collect();
    let devices: Vec<_> = platforms
        .iter()
        .flat_map(|platform| &platform.devices)
        .collect();
    let (total, working) = (devices.len(), devices.iter().filter(|d| d.works()).count());
    if working > 0 {
        let total = counted(total, "device");
        let summary = format!("OpenCL works: the test kernel passed on {working} of {total}.");
        return (true, summary, for_first_device(rows));
    }

    let cause = match &selection.fault {
        Some(fault) => format!("the default selection {}{}", fault.reason, blame(selection)),
        None if platforms.is_empty() => "programs get no platform (error -1001)".into(),
        None if total == 0 => "no platform has a device (error -1)".into(),
        None => "the test kernel passed on no device".into(),
    };
    let works_alone = |candidate: &&Candidate| {
        candidate
            .devices()
            .any(|device| device.works() || device.fails_only_together)
    };
    // A driver that is installed has advice of its own.
    let is_driver = |row: &Row| {
        let Candidate {
            step,
            kind,
            platforms,
            ..
        } = row.candidate();
        let is_broken =
            row.status() == Status::Broken && *step != Step::Layer && *kind != Kind::Loader;
        is_broken || !platforms.is_empty()
    };
    let is_culprit_layer = |layer: &Candidate| {
        layer.step == Step::Layer && selection.culprits.contains(&lossy(&layer.name))
    };
    let fix = match rows.iter().map(Row::candidate).find(works_alone) {
        _ if rows.iter().map(Row::candidate).any(is_culprit_layer) => Some(Fix::new(
            "Take the layer out of OPENCL_LAYERS or the variable that loads it, or its .lay file out \
             of its folder.",
        )),
        Some(driver) => Some(Fix::new("One driver that works alone:").with(advice::run_on(driver))),
        None if rows.iter().any(is_driver) => None,
        None => Some(Fix::new(
            "Install a driver: your GPU maker's, or PoCL for the CPU (pocl-opencl-icd on \
             Debian and Ubuntu).",
        )),
    };
    (false, format!("OpenCL does not work: {cause}."), fix)
}

/// Many programs take the first device of the first platform, whatever else there is.
fn for_first_device(rows: &[Row]) -> Option<Fix> {
    let used = || {
        rows.iter()
            .filter(|row| row.status() == Status::Used)
            .map(Row::candidate)
    };
    let first = used()
        .flat_map(|driver| &driver.platforms)
        .find(|platform| platform.index == Some(0))?;
    if first.devices.first().is_some_and(Device::works) {
        return None;
    }
    let driver = used().find(|driver| driver.devices().next().is_some_and(Device::works))?;
    let text =
        "A program that takes the first device gets none that works. Give it another driver:";
    Some(Fix::new(text).with(advice::run_on(driver)))
}

fn blame(selection: &Selection) -> String {
    let names = selection.culprits.join(" and ");
    match (selection.only_together, names.is_empty()) {
        (false, true) => String::new(),
        (false, false) => format!(", because of {names}"),
        (true, true) => ", although each driver works alone".into(),
        (true, false) => format!(". These work alone, and fail only together: {names}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The search comes to the system's loader only if the system's registry is empty.
    #[test]
    fn a_machine_with_only_a_loader_needs_a_driver_and_nothing_is_broken() {
        let candidate = Candidate {
            step: Step::Default,
            kind: Kind::Loader,
            verdict: Verdict::NoPlatform,
            ..Candidate::named("default path", "libOpenCL.so")
        };
        let mut row = Row::new(Trial {
            candidate,
            fault: None,
        });
        row.advise(false);
        assert!(row.status() == Status::Unused && row.fixes.is_empty());
        let (works, _, fix) = conclude(&[row], &Selection::default());
        assert!(!works && fix.unwrap().text.starts_with("Install a driver"));
    }
}
