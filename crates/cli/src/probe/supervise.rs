//! The parent's side of a probe: reads the child's events, keeps the time, and leaves no process.

use super::facts::{Candidate, Check, Event, Fault, FaultKind, STAGE_MARK, Stage};
use crate::process::{read_ready, set_nonblocking, signal_name, wait_for};
use anyhow::{Context, Result, bail};
use nix::poll::{PollFd, PollFlags};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::ffi::OsString;
use std::io::PipeReader;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// How often we look at a silent child.
const TICK_MILLISECONDS: u8 = 50;
const KEPT_OUTPUT_BYTES: usize = 64 << 10;
const KEPT_LINES: usize = 3;
const KEPT_LINE_CHARS: usize = 300;

/// What one child did.
pub struct Life {
    /// The last stage that it announced.
    pub stage: Stage,
    /// The name of the last candidate that the search tried.
    pub attempt: Option<OsString>,
    pub candidates: Vec<Candidate>,
    pub checks: Vec<Check>,
    pub fault: Option<Fault>,
}

/// A child that leads a process group, all of which ends with this value.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // This fails when nothing is left of the group.
        let _ = killpg(Pid::from_raw(self.0.id().cast_signed()), Signal::SIGKILL);
        // A process that is stuck in a GPU's kernel driver never dies, so do not wait for ever.
        let start = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) && start.elapsed() < Duration::from_secs(2) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Bytes from the child.
struct Inbox<S> {
    source: S,
    ended: bool,
    bytes: Vec<u8>,
}

impl<S: AsFd + std::io::Read> Inbox<S> {
    fn new(source: S) -> Result<Self> {
        set_nonblocking(&source)?;
        Ok(Self {
            source,
            ended: false,
            bytes: Vec::new(),
        })
    }

    fn watched(&self) -> Option<PollFd<'_>> {
        (!self.ended).then(|| PollFd::new(self.source.as_fd(), PollFlags::POLLIN))
    }

    fn fetch(&mut self) -> Result<()> {
        self.ended = self.ended || !read_ready(&mut self.source, &mut self.bytes)?;
        Ok(())
    }
}

/// Runs `command`, which must send an event at least every `limit`.
pub fn watch(command: Command, limit: Duration) -> Result<Life> {
    let (mut child, socket, pipe) = start(command).context("cannot start a child process")?;
    let (mut events, mut output) = (Inbox::new(socket)?, Inbox::new(pipe)?);
    let mut life = Life {
        stage: Stage::Starting,
        attempt: None,
        candidates: Vec::new(),
        checks: Vec::new(),
        fault: None,
    };
    let (mut last_event, mut pause) = (Instant::now(), Duration::from_micros(50));
    let status = loop {
        // A process that the driver forked may hold the pipes open, so their end tells nothing.
        let status = child.0.try_wait()?;
        events.fetch()?;
        output.fetch()?;
        output
            .bytes
            .drain(..output.bytes.len().saturating_sub(KEPT_OUTPUT_BYTES));
        if life.take_events(&mut events.bytes)? {
            last_event = Instant::now();
        }
        if status.is_some() || last_event.elapsed() > limit {
            break status;
        }
        let mut watched: Vec<_> = events
            .watched()
            .into_iter()
            .chain(output.watched())
            .collect();
        if watched.is_empty() {
            // The pipes close a moment before the status is there.
            std::thread::sleep(pause);
            pause = (2 * pause).min(Duration::from_millis(TICK_MILLISECONDS.into()));
        } else {
            wait_for(&mut watched, TICK_MILLISECONDS)?;
        }
    };
    if life.stage != Stage::Exit || !status.is_some_and(|status| status.success()) {
        let last_stage = output.bytes.rsplit(|&byte| byte == STAGE_MARK).next();
        let output = String::from_utf8_lossy(last_stage.unwrap_or_default());
        life.fault = Some(fault(status, limit, life.stage, &output));
    }
    Ok(life)
}

fn start(mut command: Command) -> std::io::Result<(Group, UnixStream, PipeReader)> {
    let (socket, theirs) = UnixStream::pair()?;
    let (pipe, writer) = std::io::pipe()?;
    command
        .stdin(OwnedFd::from(theirs))
        .stdout(writer.try_clone()?)
        .stderr(writer);
    Ok((Group(command.process_group(0).spawn()?), socket, pipe))
}

impl Life {
    /// Consumes the whole lines in `bytes`, and tells whether there were any.
    fn take_events(&mut self, bytes: &mut Vec<u8>) -> Result<bool> {
        let Some(end) = bytes.iter().rposition(|&byte| byte == b'\n') else {
            return Ok(false);
        };
        for event in serde_json::Deserializer::from_slice(&bytes[..end]).into_iter() {
            match event.context("a probe sent nonsense")? {
                Event::Stage(stage) => self.stage = stage,
                Event::Attempt(stage, name) => (self.stage, self.attempt) = (stage, Some(name)),
                Event::Candidates(candidates) => self.candidates = candidates,
                Event::Checked(check) => self.checks.push(check),
                Event::Error(message) => bail!(message),
            }
        }
        bytes.drain(..=end);
        Ok(true)
    }
}

/// `status` is `None` for a child that ran out of time.
fn fault(status: Option<ExitStatus>, limit: Duration, stage: Stage, output: &str) -> Fault {
    let (kind, event) = match status.map(|status| (signal_name(status), status.code())) {
        None => (
            FaultKind::Hung,
            format!("hung for {} s", limit.as_secs_f64()),
        ),
        Some((Some(signal), _)) => (FaultKind::Crashed, format!("crashed with {signal}")),
        Some((None, code)) => {
            let code = code.unwrap_or_default();
            (
                FaultKind::Exited,
                format!("ended the process with status {code}"),
            )
        }
    };
    let time = match stage {
        Stage::Loading => "loading",
        Stage::Starting => "starting",
        Stage::Devices => "listing devices",
        Stage::Kernel(_) => "running the test kernel",
        Stage::Exit => "exiting",
    };
    let lines = output.lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let last_lines = lines[lines.len().saturating_sub(KEPT_LINES)..].iter();
    Fault {
        kind,
        reason: format!("{event} while {time}"),
        output: last_lines
            .map(|line| line.chars().take(KEPT_LINE_CHARS).collect())
            .collect(),
    }
}
