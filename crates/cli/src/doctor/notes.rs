//! Findings about no single candidate: settings that may not do what the user expects, devices that
//! are listed twice, and drivers that the search does not look at.

use super::report::{Note, NoteKind, Row, Status};
use crate::advice::Fix;
use crate::probe::facts::{Candidate, Device, Step};
use crate::probe::{Prober, Scope};
use crate::text::lossy;
use crate::{unregistered, variables};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::Path;

pub fn about_settings(prober: &Prober, rows: &[Row]) -> Result<Vec<Note>> {
    let mut notes: Vec<Note> = misspelt_variables().collect();
    notes.extend(hidden_drivers(prober, rows)?);
    notes.extend(suspect_layers(rows));
    notes.extend(unregistered_drivers(rows));
    Ok(notes)
}

/// Two copies of one driver each list the same hardware. Two different drivers may do so by design.
pub fn devices_listed_twice(rows: &[Row]) -> Vec<Note> {
    let mut alike: BTreeMap<_, Vec<(&Candidate, &Device)>> = BTreeMap::new();
    let used = rows.iter().filter(|row| row.status() == Status::Used);
    for candidate in used.map(Row::candidate) {
        for platform in &candidate.platforms {
            for device in &platform.devices {
                let listings = alike.entry((&platform.name, &device.name)).or_default();
                listings.push((candidate, device));
            }
        }
    }
    alike
        .values()
        .flat_map(|listings| copies(listings))
        .collect()
}

/// `listings` have one name. They are one device, unless all have UUIDs and those differ.
fn copies(listings: &[(&Candidate, &Device)]) -> Vec<Note> {
    let by_uuid = listings.iter().all(|(_, device)| device.uuid.is_some());
    let mut listers: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (candidate, device) in listings {
        let names = listers.entry(device.uuid.as_ref().filter(|_| by_uuid));
        names.or_default().push(lossy(&candidate.name));
    }
    let note = |mut names: Vec<String>| {
        names.dedup();
        let (device, count) = (&listings[0].1.name, names.len());
        (count > 1).then(|| Note {
            kind: NoteKind::ListedTwice,
            text: format!(
                "{device} is listed by {count} copies of one driver: {}",
                names.join(", ")
            ),
            fix: Fix::new(
                "A program that uses every device will use it more than once. Keep the newest \
                 copy, and remove the others.",
            ),
        })
    };
    listers.into_values().filter_map(note).collect()
}

fn misspelt_variables() -> impl Iterator<Item = Note> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = lossy(name);
        let meant = variables::meant_by(&name).filter(|_| !value.is_empty())?;
        Some(Note {
            kind: NoteKind::UnknownVariable,
            text: format!("{name} is ignored: there is no such variable"),
            fix: Fix::new(format!("Did you mean {meant}?")),
        })
    })
}

fn lists(rows: &[Row], library: &Path) -> bool {
    let is_it = |row: &Row| row.candidate().location().file_name() == library.file_name();
    rows.iter().any(is_it)
}

/// The registered drivers that an explicit list keeps from programs.
fn hidden_drivers(prober: &Prober, rows: &[Row]) -> Result<Option<Note>> {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let Some(variable) = [variables::VENDORS, variables::VENDOR_PATH]
        .into_iter()
        .find(is_set)
    else {
        return Ok(None);
    };
    let mut hidden = prober.plan(Scope::System)?;
    hidden.retain(|entry| {
        matches!(entry.step, Step::Environment | Step::Registry) && !lists(rows, entry.location())
    });
    let names: Vec<_> = hidden.iter().map(|entry| lossy(&entry.name)).collect();
    Ok((!names.is_empty()).then(|| Note {
        kind: NoteKind::HiddenDrivers,
        text: format!("{variable} hides the registered {}", names.join(", ")),
        fix: Fix::new(format!("Unset {variable} to use them.")),
    }))
}

/// A driver that is tried alone has no layer over it, so a layer may be what makes the difference.
fn suspect_layers(rows: &[Row]) -> Option<Note> {
    let mut devices = rows.iter().flat_map(|row| row.candidate().devices());
    let layers = rows
        .iter()
        .filter(|row| row.candidate().step == Step::Layer && row.trial.starts());
    let names: Vec<_> = layers.map(|row| lossy(&row.candidate().name)).collect();
    (!names.is_empty() && devices.any(|device| device.fails_only_together)).then(|| Note {
        kind: NoteKind::SuspectLayer,
        text: format!(
            "a kernel that fails here passes alone and without {}",
            names.join(", ")
        ),
        fix: Fix::new("Try without the layers first."),
    })
}

fn unregistered_drivers(rows: &[Row]) -> impl Iterator<Item = Note> {
    let unlisted = unregistered::installed().filter(|driver| !lists(rows, driver.file));
    unlisted.map(|driver| Note {
        kind: NoteKind::Unregistered,
        text: format!("{} is not registered", lossy(driver.file)),
        fix: Fix::new("To use it:").with(format!("clstub run --driver {} -- PROGRAM", driver.name)),
    })
}
