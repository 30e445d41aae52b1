//! `run --each`: one run after another, so that their times can be compared.

use super::attend::{self, Run};
use super::kernels::{self, Recorder};
use super::outputs::{self, Output};
use super::streams::Input;
use super::table;
use crate::launch::{self, Driver, Program, signals};
use crate::text::{STRONG, print, shown};
use anyhow::{Context, Result};
use clap::ValueHint;
use std::ffi::OsString;
use std::process::{Command, ExitCode};
use std::time::Duration;

/// The status that `timeout` gives.
const TIMED_OUT: u8 = 124;

#[derive(clap::Args)]
#[group(id = "comparing", requires = "each", conflicts_with = "driver")]
pub struct Options {
    /// With --each: also run on this driver, which the search does not find
    #[arg(long, value_name = "DRIVER", value_hint = ValueHint::FilePath)]
    also: Vec<OsString>,
    /// With --each: exit with status 1 unless the outputs, and with --kernels all launches, agree
    #[arg(long)]
    expect_same: bool,
    /// With --each: end a run, with all its processes, after this long [default: no limit]
    #[arg(long, value_name = "SECONDS", value_parser = crate::probe::seconds)]
    time_limit: Option<Duration>,
    /// With --each: compare the memory of every kernel launch, and show the first that differs
    #[arg(long)]
    kernels: bool,
}

/// `prepare` gets the command of each run.
pub fn run(
    program: &Program,
    options: &Options,
    kernel_options: &kernels::Options,
    prepare: impl Fn(&mut Command),
) -> Result<ExitCode> {
    let launcher = program.launcher()?;
    let (mut drivers, skipped): (Vec<_>, Vec<_>) = program
        .drivers(&options.also)?
        .into_iter()
        .partition(|driver| driver.obstacle().is_none());
    let recorder = || Recorder::new(kernel_options, drivers.len());
    let mut recorder = options.kernels.then(recorder).transpose()?;
    let (mut input, mut runs) = (Input::new()?, Vec::new());
    signals::catch()?;
    let is_wanted = |_: &&Driver| signals::stop_requested().is_none();
    for driver in drivers.iter().take_while(is_wanted) {
        let title = shown(format!("{}: {}", driver.name(), driver.platform_names()));
        print(&format!("{STRONG}== {title} =={STRONG:#}\n"))?;
        let mut command = launcher.command(Some(driver));
        prepare(&mut command);
        if let Some(recorder) = &mut recorder {
            recorder.attach(&mut command)?;
        }
        match attend::run(&mut command, &mut input, options.time_limit)? {
            Ok(run) => runs.push(run),
            Err(error) => return Ok(launch::not_started(&command, &error)),
        }
    }
    drivers.truncate(runs.len());

    let stop = signals::release()?;
    let is_same = report(&drivers, &runs, recorder, &skipped)?;
    stop.map_or(Ok(()), signals::die_of)?;
    let failure = runs.iter().find_map(failure);
    Ok(failure.unwrap_or(u8::from(options.expect_same && !is_same).into()))
}

fn failure(run: &Run) -> Option<ExitCode> {
    match run.has_timed_out {
        true => Some(TIMED_OUT.into()),
        false => (!run.status.success()).then(|| launch::exit_code(run.status)),
    }
}

/// Prints how the runs compare with the first that succeeded, and tells whether all are the same.
fn report(
    drivers: &[Driver],
    runs: &[Run],
    recorder: Option<Recorder>,
    skipped: &[Driver],
) -> Result<bool> {
    let reference = runs.iter().position(|run| failure(run).is_none());
    let reference = reference.unwrap_or(0);
    let outputs = outputs::compare(runs, reference).context("cannot compare the outputs")?;
    let mut columns = table::columns(drivers, runs, &outputs);
    let (mut details, mut is_same) = (String::new(), !outputs.iter().any(Output::differs));
    if let Some(recorder) = recorder {
        let findings = recorder.compare(&table::labels(drivers), reference);
        let findings = findings.context("cannot compare the kernels")?;
        columns.push(findings.column);
        (details, is_same) = (findings.text, is_same && findings.is_same);
    }
    print(&(table::render(&columns, skipped) + &details))?;
    Ok(is_same)
}
