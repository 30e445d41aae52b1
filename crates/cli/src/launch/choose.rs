//! From what the user typed to a driver that starts.

use super::python;
use crate::probe::facts::{Candidate, Kind, Step, Verdict};
use crate::probe::{Depth, Prober, Scope, Trial};
use crate::text::{complain, lossy, shown};
use crate::{advice, unregistered};
use anyhow::{Result, anyhow, ensure};
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;

const SOURCE: &str = "--driver";

pub struct Driver {
    pub trial: Trial,
    /// The platform that the user's words picked, where the driver has several.
    pub platform: Option<usize>,
}

impl Driver {
    fn new(trial: Trial) -> Self {
        Self {
            trial,
            platform: None,
        }
    }

    pub fn candidate(&self) -> &Candidate {
        &self.trial.candidate
    }

    /// A short name, which `--driver` takes.
    pub fn name(&self) -> String {
        short_name(self.candidate())
    }

    pub fn platform_names(&self) -> String {
        let platforms = self.candidate().platforms.iter();
        platforms
            .map(|platform| &*platform.name)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Why a program would get no device from it.
    pub fn obstacle(&self) -> Option<&str> {
        match self.trial.starts() {
            true => self
                .candidate()
                .devices()
                .next()
                .is_none()
                .then_some("has no device"),
            false => Some(self.trial.reason()),
        }
    }

    pub fn warn_if_empty(&self) {
        if let (Some(obstacle), Some(platform)) =
            (self.obstacle(), self.candidate().platforms.first())
        {
            let fix = advice::for_empty(platform).text;
            complain(&format!("{} {obstacle}. {fix}", shown(self.name())));
        }
    }

    /// Its line in a list of choices.
    fn choice(&self) -> String {
        let about = match (self.platform_names(), self.obstacle()) {
            (names, None) => names,
            (names, Some(obstacle)) if names.is_empty() => obstacle.into(),
            (names, Some(obstacle)) => format!("{names}, {obstacle}"),
        };
        format!(
            "  {}: {about} ({})",
            self.name(),
            lossy(&self.candidate().name)
        )
    }
}

/// Such as "pocl", or "pip-pocl" for a Python environment's own copy.
fn short_name(candidate: &Candidate) -> String {
    let owner = python::owner(candidate.name.as_ref());
    owner.map_or(String::new(), |owner| format!("{owner}-")) + &stem(&candidate.name)
}

/// "pocl" for `/usr/lib/libpocl.so.2` and for `pocl.icd`.
fn stem(path: &OsStr) -> String {
    let name = file_name(path);
    match name.strip_suffix(".icd") {
        Some(stem) => stem.into(),
        None => {
            let stem = name.split_once(".so").map_or(&*name, |(stem, _)| stem);
            stem.strip_prefix("lib").unwrap_or(stem).into()
        }
    }
}

fn file_name(path: &OsStr) -> String {
    lossy(Path::new(path).file_name().unwrap_or(path))
}

/// The names of a candidate's `.icd` file and library, whole and short, in lower case.
fn file_names(candidate: &Candidate) -> impl Iterator<Item = String> {
    let paths = [&candidate.name, &candidate.library].into_iter();
    paths
        .flat_map(|path| [file_name(path), stem(path)])
        .chain([short_name(candidate)])
        .map(|name| name.to_lowercase())
}

/// The candidates of the search that could be drivers, whether or not it would come to them.
fn planned(prober: &Prober) -> Result<Vec<Candidate>> {
    let mut plan = prober.plan(Scope::Default)?;
    plan.retain(|candidate| !matches!(candidate.step, Step::Layer | Step::Setting));
    Ok(plan)
}

/// The drivers among `candidates`, each once. Broken ones stay: the user may mean one of them.
fn survey(prober: &Prober, candidates: &[Candidate]) -> Result<Vec<Driver>> {
    let mut seen = HashSet::new();
    let mut trials = prober.each_alone(candidates, Depth::Devices)?;
    trials.retain(|Trial { candidate, .. }| {
        let is_other = matches!(candidate.verdict, Verdict::Missing | Verdict::Stub);
        !is_other && candidate.kind != Kind::Loader && seen.insert(candidate.identity())
    });
    Ok(trials.into_iter().map(Driver::new).collect())
}

/// Every driver of the search, and those in `also`.
pub fn all(prober: &Prober, also: &[OsString]) -> Result<Vec<Driver>> {
    let mut drivers = survey(prober, &planned(prober)?)?;
    for name in also {
        let extra = one(prober, name)?;
        let identity = extra.candidate().identity();
        if drivers
            .iter()
            .all(|driver| driver.candidate().identity() != identity)
        {
            drivers.push(extra);
        }
    }
    if drivers.iter().all(|driver| driver.obstacle().is_some()) {
        return Err(listing("no driver has a device".into(), &drivers));
    }
    Ok(drivers)
}

/// The one driver that `wanted` stands for, which is known to start.
pub fn one(prober: &Prober, wanted: &OsStr) -> Result<Driver> {
    ensure!(!wanted.is_empty(), "the driver's name is empty");
    let driver = match wanted.as_encoded_bytes().contains(&b'/') {
        true => by_file(prober, std::path::absolute(wanted)?.as_ref())?,
        false => by_name(prober, wanted)?,
    };
    if driver.trial.starts() {
        return Ok(driver);
    }
    let Trial { candidate, fault } = &driver.trial;
    let mut lines = vec![format!(
        "{}: {}",
        lossy(&candidate.name),
        driver.trial.reason()
    )];
    lines.extend(
        fault
            .iter()
            .flat_map(|fault| &fault.output)
            .map(|line| format!("  | {line}")),
    );
    if let Some(fix) =
        advice::for_trial(&driver.trial).filter(|_| candidate.verdict != Verdict::Missing)
    {
        lines.extend(std::iter::once(fix.text).chain(fix.command.map(|line| format!("  {line}"))));
    }
    Err(error(lines))
}

fn by_file(prober: &Prober, file: &OsStr) -> Result<Driver> {
    Ok(Driver::new(
        prober.alone(&Candidate::named(SOURCE, file), Depth::Devices)?,
    ))
}

/// A whole name goes before a part of one, or `rocm` could not be told from `rocm-beta`.
fn by_name(prober: &Prober, typed: &OsStr) -> Result<Driver> {
    let wanted = lossy(typed).to_lowercase();
    let is_whole = |name: &str| name == wanted;
    let is_part = |name: &str| name.contains(&wanted);

    // Files' names are known without loading anything, so the other drivers are left in peace.
    let plan = planned(prober)?;
    let mut named = plan.clone();
    named.retain(|candidate| file_names(candidate).any(|name| is_whole(&name)));
    if let Some(driver) = only(&wanted, survey(prober, &named)?)? {
        return Ok(driver);
    }

    let mut drivers = survey(prober, &plan)?;
    for test in [&is_whole as &dyn Fn(&str) -> bool, &is_part] {
        if let Some(driver) = only(&wanted, take_matches(&mut drivers, test))? {
            return Ok(driver);
        }
    }

    let others = unregistered::installed().map(|driver| Candidate::named(SOURCE, driver.file));
    let mut others = survey(prober, &others.collect::<Vec<_>>())?;
    others.retain(|other| {
        drivers
            .iter()
            .all(|driver| driver.candidate().identity() != other.candidate().identity())
    });
    if let Some(driver) = only(&wanted, take_matches(&mut others, &is_part))? {
        return Ok(driver);
    }
    if wanted.contains(".so") {
        let driver = by_file(prober, typed)?;
        if driver.candidate().verdict != Verdict::Missing {
            return Ok(driver);
        }
    }
    let mut problem = format!("no driver matches \"{}\"", lossy(typed));
    if Path::new(typed).is_file() {
        problem += &format!(" (for the file in this folder, write ./{})", lossy(typed));
    }
    drivers.append(&mut others);
    Err(listing(problem, &drivers))
}

/// Takes the drivers that have a file or a platform whose name passes `test`.
fn take_matches(drivers: &mut Vec<Driver>, test: &dyn Fn(&str) -> bool) -> Vec<Driver> {
    let matches = |driver: &mut Driver| {
        let mut platforms = driver.candidate().platforms.iter();
        driver.platform = platforms.position(|platform| test(&platform.name.to_lowercase()));
        driver.platform.is_some() || file_names(driver.candidate()).any(|name| test(&name))
    };
    drivers.extract_if(.., matches).collect()
}

/// A name means the system's driver even while an environment has a copy, which has a longer name.
fn only(wanted: &str, mut matches: Vec<Driver>) -> Result<Option<Driver>> {
    let is_systems = |driver: &Driver| python::owner(driver.candidate().name.as_ref()).is_none();
    if matches
        .iter()
        .any(|driver| is_systems(driver) && driver.trial.starts())
    {
        matches.retain(is_systems);
    }
    match matches.len() {
        0 | 1 => Ok(matches.pop()),
        count => Err(listing(
            format!("\"{wanted}\" matches {count} drivers"),
            &matches,
        )),
    }
}

fn listing(problem: String, drivers: &[Driver]) -> anyhow::Error {
    let heading = match drivers {
        [] => format!("{problem}, and the search finds none; see `clstub doctor`"),
        _ => format!("{problem}; the choices, by name or by path:"),
    };
    error(std::iter::once(heading).chain(drivers.iter().map(Driver::choice)))
}

fn error(lines: impl IntoIterator<Item = String>) -> anyhow::Error {
    anyhow!(lines.into_iter().map(shown).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stem_has_no_folder_prefix_or_version() {
        for (path, expected) in [
            ("/usr/lib/libpocl.so.2.10.0", "pocl"),
            ("vendors/library.v2.icd", "library.v2"),
            ("libnvidia-opencl.so.1", "nvidia-opencl"),
            ("OpenCL", "OpenCL"),
        ] {
            assert_eq!(stem(path.as_ref()), expected);
        }
    }
}
