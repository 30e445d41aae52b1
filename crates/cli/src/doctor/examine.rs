//! Runs the probes, and puts together what each candidate does alone and in the default selection.

use super::report::{Row, Selection};
use super::together;
use crate::probe::facts::{Candidate, Device, Kind, Step, Verdict};
use crate::probe::{Depth, Prober, Scope, Trial, in_parallel};
use crate::process::join;
use crate::text::lossy;
use anyhow::Result;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// Only the default selection runs kernels at first: a GPU may admit one process at a time, and on
/// a healthy machine nothing is then left to ask.
pub fn everything(prober: &Prober) -> Result<(Vec<Row>, Selection)> {
    let plan = prober.plan(Scope::Default)?;
    let (whole, trials) = std::thread::scope(|scope| {
        let whole = scope.spawn(|| prober.probe(Scope::Default, Depth::Kernels));
        let trials = prober.each_alone(&plan, Depth::Devices);
        (join(whole), trials)
    });
    let (whole, trials) = (whole?, trials?);

    let mut selection = Selection {
        exit_fault: whole.exit_fault,
        ..Selection::default()
    };
    let mut rows: Vec<Row> = match whole.fault {
        None => {
            let alone: HashMap<_, _> = trials.iter().map(|t| (key(&t.candidate), t)).collect();
            let row = |selected: Candidate| {
                let trial = alone.get(&key(&selected)).copied();
                combine(selected, trial)
            };
            whole.candidates.into_iter().map(row).collect()
        }
        Some(fault) => {
            (selection.culprits, selection.only_together) = together::culprits(prober, &trials)?;
            if selection.culprits.is_empty() {
                selection.culprits.extend(whole.attempt.map(lossy));
                selection.only_together &= selection.culprits.is_empty();
            }
            selection.fault = Some(fault);
            let unused = |trial| unused(trial, "not used: the default selection fails");
            trials.into_iter().map(unused).collect()
        }
    };
    rows.iter_mut()
        .for_each(|row| locate(&mut row.trial.candidate));
    mark_duplicates(&mut rows);
    run_kernels_alone(prober, &mut rows)?;
    Ok((rows, selection))
}

fn key(candidate: &Candidate) -> (String, std::ffi::OsString) {
    (candidate.source.clone(), candidate.name.clone())
}

/// The selection's word counts wherever it tried the candidate.
fn combine(selected: Candidate, alone: Option<&Trial>) -> Row {
    let mut row = Row::new(Trial {
        candidate: selected,
        fault: None,
    });
    let candidate = &mut row.trial.candidate;
    match (candidate.verdict, alone) {
        (Verdict::Used | Verdict::Duplicate, _) | (_, None) => {}
        (Verdict::Untried, Some(alone)) => return unused(alone.clone(), &candidate.reason),
        // The search leaves out a driver with no device for the sake of an opaque one.
        (Verdict::NoPlatform, Some(alone))
            if alone.starts() && alone.candidate.devices().count() == 0 =>
        {
            return unused(alone.clone(), &candidate.reason);
        }
        (_, Some(alone)) if alone.starts() => {
            let Candidate {
                kind,
                file,
                platforms,
                ..
            } = alone.candidate.clone();
            (candidate.kind, candidate.file, candidate.platforms) = (kind, file, platforms);
            row.fails_only_together = true;
        }
        (verdict, Some(alone))
            if verdict == alone.candidate.verdict && candidate.kind != Kind::Loader =>
        {
            row.trial = alone.clone();
        }
        (_, Some(_)) => {}
    }
    row
}

/// The row of a candidate that programs do not get, for `reason` if it has no fault of its own.
fn unused(mut trial: Trial, reason: &str) -> Row {
    let is_chained_loader =
        trial.candidate.kind == Kind::Loader && trial.candidate.step == Step::Chain;
    if trial.starts() || is_chained_loader {
        trial.candidate.verdict = Verdict::Untried;
        trial.candidate.reason = reason.into();
    }
    Row::new(trial)
}

/// The library names a file only once it has loaded it.
fn locate(candidate: &mut Candidate) {
    if candidate.file.is_empty() && candidate.location().has_root() && candidate.location().exists()
    {
        candidate.file.clone_from(&candidate.library);
    }
}

/// The library does this for the candidates that it reaches. This is for the others.
fn mark_duplicates(rows: &mut [Row]) {
    let mut first = HashMap::new();
    for candidate in rows.iter_mut().map(|row| &mut row.trial.candidate) {
        if candidate.platforms.is_empty() {
            continue;
        }
        match first.entry(candidate.identity()) {
            Entry::Vacant(entry) => drop(entry.insert(lossy(&candidate.name))),
            Entry::Occupied(entry) if candidate.verdict == Verdict::Untried => {
                candidate.verdict = Verdict::Duplicate;
                candidate.reason = format!("is the same library as {}", entry.get());
                candidate.platforms.clear();
            }
            Entry::Occupied(_) => {}
        }
    }
}

/// Gives the kernel to the devices that the selection left out, and again to those that failed it.
fn run_kernels_alone(prober: &Prober, rows: &mut [Row]) -> Result<()> {
    let is_open = |row: &&mut Row| !row.candidate().devices().all(Device::works);
    let open: Vec<&mut Row> = rows.iter_mut().filter(is_open).collect();
    let trials = in_parallel(&open, |row| {
        prober.alone(&Candidate::named("", &row.candidate().name), Depth::Kernels)
    })?;
    for (row, trial) in open.into_iter().zip(trials) {
        let is_used = row.candidate().verdict == Verdict::Used;
        for (device, alone) in row
            .trial
            .candidate
            .devices_mut()
            .zip(trial.candidate.devices())
        {
            match is_used {
                true => device.fails_only_together = alone.works() && !device.works(),
                false => device.kernel = alone.kernel.clone(),
            }
        }
    }
    Ok(())
}
