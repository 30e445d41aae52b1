//! Asks the library in child processes, so that no driver can take the command down with it.

mod caches;
pub mod child;
mod describe;
pub mod facts;
mod kernel;
mod linker;
mod report;
mod supervise;

pub use facts::Depth;

use crate::{library, variables};
use anyhow::Result;
use clap::ValueEnum;
use facts::{Candidate, Check, Fault, FaultKind, Kind, Stage, Step, Verdict};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tempfile::TempDir;

const MAX_CANDIDATES: usize = 10_000;
const MAX_SECONDS: f64 = 86_400.0;

/// What a probe lets the library see.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// What a program would see.
    Default,
    /// The same, if no variable chose the drivers.
    System,
    /// One driver or layer.
    Alone(&'a Candidate),
    /// These drivers, and no layer.
    Together(&'a [&'a Path]),
}

#[derive(Default)]
pub struct Findings {
    pub candidates: Vec<Candidate>,
    /// What kept the probe from listing the devices. A fault in a kernel is with its device.
    pub fault: Option<Fault>,
    /// The name of the candidate that the search was trying, if `fault` came during the search.
    pub attempt: Option<OsString>,
    /// What went wrong when all was done and the process exited.
    pub exit_fault: Option<Fault>,
}

/// What one candidate does with nothing else in its process.
#[derive(Clone)]
pub struct Trial {
    pub candidate: Candidate,
    pub fault: Option<Fault>,
}

impl Trial {
    pub fn starts(&self) -> bool {
        self.fault.is_none() && self.candidate.verdict == Verdict::Used
    }

    pub fn reason(&self) -> &str {
        self.fault
            .as_ref()
            .map_or(&self.candidate.reason, |fault| &fault.reason)
    }
}

#[derive(clap::Args)]
pub struct Prober {
    /// How long a driver may take for one step before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    timeout: Duration,
    /// Whether probes keep out of the user's caches, which makes some drivers start more slowly.
    #[arg(skip)]
    pub spares_caches: bool,
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) if seconds > 0.0 && seconds <= MAX_SECONDS => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err(format!(
            "expected a number above 0 and at most {MAX_SECONDS}"
        )),
    }
}

impl Prober {
    /// The candidates in search order. Those that need loading to be judged are `Untried`.
    pub fn plan(&self, scope: Scope) -> Result<Vec<Candidate>> {
        library::find()?;
        let findings = self.probe(scope, Depth::Plan)?;
        if let Some(fault) = findings.fault {
            anyhow::bail!("the process that lists the candidates {}", fault.reason);
        }
        let count = findings.candidates.len();
        anyhow::ensure!(
            count <= MAX_CANDIDATES,
            "the search has {count} candidates; the limit is {MAX_CANDIDATES}"
        );
        Ok(findings.candidates)
    }

    pub fn probe(&self, scope: Scope, depth: Depth) -> Result<Findings> {
        let mut findings = Findings::default();
        // A device that takes the child down must not keep the kernel from those after it.
        let mut checks = Vec::new();
        loop {
            let (command, _scratch) = command(scope, depth, checks.len(), self.spares_caches)?;
            let life = supervise::watch(command, self.timeout)?;
            findings.candidates = life.candidates;
            checks.extend(life.checks);
            match (life.stage, life.fault) {
                (Stage::Kernel(index), Some(fault)) => {
                    checks.truncate(index);
                    checks.push(Check::Fault(fault));
                    continue;
                }
                (Stage::Exit, fault) => findings.exit_fault = fault,
                (Stage::Devices, fault) => findings.fault = fault,
                (_, fault) => (findings.fault, findings.attempt) = (fault, life.attempt),
            }
            let devices = findings
                .candidates
                .iter_mut()
                .flat_map(Candidate::devices_mut);
            devices
                .zip(checks)
                .for_each(|(device, check)| device.kernel = check);
            return Ok(findings);
        }
    }

    /// Tries a candidate of the plan alone, unless the plan has already judged it.
    pub fn alone(&self, planned: &Candidate, depth: Depth) -> Result<Trial> {
        let mut candidate = planned.clone();
        if planned.verdict != Verdict::Untried {
            return Ok(Trial {
                candidate,
                fault: None,
            });
        }
        let Findings {
            candidates, fault, ..
        } = self.probe(Scope::Alone(planned), depth)?;
        let step = if planned.step == Step::Layer {
            Step::Layer
        } else {
            Step::Chain
        };
        if let Some(found) = candidates.into_iter().find(|found| found.step == step) {
            let Candidate {
                step, source, name, ..
            } = candidate;
            candidate = Candidate {
                step,
                source,
                name,
                ..found
            };
        }
        // A file that hangs the dynamic linker itself would hang the trace too.
        let has_ended = |fault: &Fault| fault.kind != FaultKind::Hung;
        if fault.as_ref().is_some_and(has_ended)
            || matches!(
                candidate.verdict,
                Verdict::MissingDependency | Verdict::OldDependency | Verdict::LoadFailed
            )
        {
            linker::complete(&mut candidate);
        }
        if candidate.kind == Kind::Loader {
            // Alone it has no drivers, so what it answered means nothing.
            candidate.verdict = Verdict::Loader;
            candidate.reason = "is another ICD loader, not a driver".into();
            candidate.platforms.clear();
        }
        candidate
            .platforms
            .iter_mut()
            .for_each(|platform| platform.index = None);
        Ok(Trial { candidate, fault })
    }

    pub fn each_alone(&self, planned: &[Candidate], depth: Depth) -> Result<Vec<Trial>> {
        in_parallel(planned, |candidate| self.alone(candidate, depth))
    }
}

/// The command of a probe, and a folder that must last as long as it runs.
fn command(
    scope: Scope,
    depth: Depth,
    first_device: usize,
    spares_caches: bool,
) -> Result<(Command, Option<TempDir>)> {
    let mut command = Command::new(std::env::current_exe()?);
    let scratch = (spares_caches && depth != Depth::Plan)
        .then(|| caches::isolate(&mut command))
        .flatten();
    let folder = scratch.as_ref().map(TempDir::path);
    variables::divert_own_layers(&mut command, folder);
    let depth = depth.to_possible_value().unwrap_or_default();
    command.args([
        child::SUBCOMMAND,
        depth.get_name(),
        &first_device.to_string(),
    ]);
    command.args(folder).env_remove(variables::DEBUG);
    match scope {
        Scope::Default => {}
        Scope::System => variables::choose_nothing(&mut command),
        Scope::Alone(layer) if layer.step == Step::Layer => {
            variables::list_only(&mut command, &[]);
            variables::drop_layers(&mut command, Some(&layer.source));
            if !variables::OWN_LAYERS.contains(&&*layer.source) {
                command.env(variables::LAYERS, &layer.name);
            }
        }
        Scope::Alone(driver) => {
            variables::choose_only(&mut command, &driver.name);
            variables::drop_layers(&mut command, None);
        }
        Scope::Together(drivers) => {
            variables::list_only(&mut command, drivers);
            variables::drop_layers(&mut command, None);
        }
    }
    Ok((command, scratch))
}

/// Maps `items` on several threads. They mostly wait for children, some of which may hang, so
/// there are more of them than processors.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let results = indices.map_while(|at| Some((at, work(items.get(at)?))));
        results.collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let count = (4 * processors).clamp(8, 32).min(items.len());
        let workers: Vec<_> = (0..count).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(crate::process::join).collect()
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
