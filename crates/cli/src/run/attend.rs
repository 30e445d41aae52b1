//! One run of `--each`, from its start until it and its output have ended.

use super::streams::{self, Input};
use crate::launch::signals;
use crate::process::join;
use crate::text::complain;
use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// How often we look at the clock and for a signal.
const TICK: Duration = Duration::from_millis(50);
/// From asking a run to end to killing it; and from its end to saying what we still wait for.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Run {
    pub status: ExitStatus,
    pub time: Duration,
    pub has_timed_out: bool,
    pub output: File,
}

enum Event {
    Exited,
    OutputEnded,
}

/// The inner error says that the program could not be started.
pub fn run(
    command: &mut Command,
    input: &mut Input,
    limit: Option<Duration>,
) -> Result<io::Result<Run>> {
    command.stdin(input.for_next_run()?).stdout(Stdio::piped());
    // Only a process group can be ended whole. The price is that it cannot read the terminal.
    if limit.is_some() {
        command.process_group(0);
    }
    let (kept, start) = (streams::spool()?, Instant::now());
    match command.spawn() {
        Ok(child) => attend(child, input, kept, start, limit).map(Ok),
        Err(error) => Ok(Err(error)),
    }
}

fn attend(
    mut child: Child,
    input: &mut Input,
    kept: File,
    start: Instant,
    limit: Option<Duration>,
) -> Result<Run> {
    let (stdin, stdout) = (child.stdin.take(), child.stdout.take());
    let stdout = stdout.context("the run has no standard output")?;
    let group = limit.map(|limit| (Pid::from_raw(child.id().cast_signed()), start + limit));
    let ((end, running), (sender, events)) = (io::pipe()?, mpsc::channel());
    std::thread::scope(|scope| {
        let feeder = scope.spawn(|| input.feed(stdin, &end));
        let relay = scope.spawn(|| {
            let output = streams::relay(stdout, kept, &end);
            let _ = sender.send(Event::OutputEnded);
            output
        });
        let waiter = scope.spawn(|| {
            let status = match group {
                Some(_) => signals::wait_for_leader(&mut child),
                None => signals::wait(&mut child),
            };
            let time = start.elapsed();
            let _ = sender.send(Event::Exited);
            (status, time)
        });
        let has_timed_out = watch(&events, group);
        drop(running);
        let (status, time) = join(waiter);
        join(feeder)?;
        Ok(Run {
            status: status?,
            time: if has_timed_out { start.elapsed() } else { time },
            has_timed_out,
            output: join(relay)?,
        })
    })
}

/// Returns when the run is over, and tells whether its `group` passed its deadline. As in a shell's
/// pipeline, the output ends only when every process that has it has closed it.
fn watch(events: &Receiver<Event>, group: Option<(Pid, Instant)>) -> bool {
    // This fails when nothing is left of the group.
    let send = |signal| group.map(|(id, _)| killpg(id, signal));
    let (mut exited, mut overrun) = (None::<Instant>, None::<Instant>);
    let (mut has_output_ended, mut has_explained) = (false, false);
    let is_old = |since: Option<Instant>| since.is_some_and(|since| since.elapsed() > PATIENCE);
    loop {
        let event = events.recv_timeout(TICK).ok();
        match event {
            Some(Event::Exited) => exited = Some(Instant::now()),
            Some(Event::OutputEnded) => has_output_ended = true,
            None => {}
        }
        let is_unwanted =
            is_old(overrun) || (event.is_none() && signals::stop_requested().is_some());
        if exited.is_some() && (has_output_ended || is_unwanted) {
            if overrun.is_some() || !has_output_ended {
                send(Signal::SIGKILL);
            }
            return overrun.is_some();
        }
        if is_old(overrun) {
            send(Signal::SIGKILL);
        } else if overrun.is_none() && group.is_some_and(|(_, end)| Instant::now() >= end) {
            overrun = Some(Instant::now());
            send(Signal::SIGTERM);
        } else if is_old(exited) && !std::mem::replace(&mut has_explained, true) {
            complain("the program has ended; waiting for a process that still has its output open");
        }
    }
}
