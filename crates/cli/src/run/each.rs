//! `run --each`: one run after another, so that their times can be compared.

use super::streams::{self, Input};
use super::table;
use crate::launch::choose::Driver;
use crate::launch::{self, Launcher, signals};
use crate::process::join;
use crate::text::{STRONG, print, shown};
use anyhow::{Context, Result};
use std::fs::File;
use std::process::{Child, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub struct Run {
    pub driver: Driver,
    pub status: ExitStatus,
    pub time: Duration,
    pub output: File,
}

pub fn run(launcher: &Launcher, drivers: Vec<Driver>, expect_same: bool) -> Result<ExitCode> {
    let (usable, skipped): (Vec<_>, Vec<_>) = drivers
        .into_iter()
        .partition(|driver| driver.obstacle().is_none());
    let mut input = Input::new()?;
    let mut runs = Vec::new();
    signals::catch()?;
    for driver in usable
        .into_iter()
        .take_while(|_| signals::stop_requested().is_none())
    {
        let title = shown(format!("{}: {}", driver.name(), driver.platform_names()));
        print(&format!("{STRONG}== {title} =={STRONG:#}\n"))?;
        let mut command = launcher.command(Some(&driver));
        command.stdin(input.for_next_run()?).stdout(Stdio::piped());
        let (kept, start) = (streams::spool()?, Instant::now());
        let child = match command.spawn() {
            Ok(child) => child,
            Err(error) => return Ok(launch::not_started(&command, &error)),
        };
        let (status, end, output) = attend(child, &mut input, kept)?;
        runs.push(Run {
            driver,
            status,
            time: end - start,
            output,
        });
    }

    let outputs = table::compare(&runs).context("cannot compare the outputs")?;
    print(&table::render(&runs, &outputs, &skipped))?;
    signals::obey()?;
    let failure = runs
        .iter()
        .map(|run| run.status)
        .find(|status| !status.success());
    let differs = expect_same && outputs.iter().any(table::Output::differs);
    Ok(failure.map_or(u8::from(differs).into(), launch::exit_code))
}

/// Serves a run's streams until it ends. Returns how and when it ended, and its output.
fn attend(mut child: Child, input: &mut Input, kept: File) -> Result<(ExitStatus, Instant, File)> {
    let (stdin, stdout) = (child.stdin.take(), child.stdout.take());
    let stdout = stdout.context("the run has no standard output")?;
    let (end, running) = std::io::pipe()?;
    std::thread::scope(|scope| {
        let feeder = scope.spawn(|| input.feed(stdin, &end));
        let relay = scope.spawn(|| streams::relay(stdout, kept, &end));
        let (status, now) = (signals::wait(&mut child), Instant::now());
        drop(running);
        join(feeder)?;
        Ok((status?, now, join(relay)?))
    })
}
