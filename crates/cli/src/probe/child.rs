//! The child's side of a probe: the only place where `doctor` and `run` load drivers.

use super::facts::{Candidate, Depth, Event, STAGE_MARK, Stage};
use super::{describe, kernel, report};
use crate::library;
use anyhow::{Context, Result};
use clstub_opencl::{Api, Platform};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, dup2_stdin};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::ExitCode;

pub const SUBCOMMAND: &str = "internal-probe";

#[derive(clap::Parser)]
pub struct Arguments {
    depth: Depth,
    /// The devices before this one have had their kernel.
    first_device: usize,
    /// A folder that the parent removes, unless it dies first.
    scratch: Option<PathBuf>,
}

/// The socket to the parent, which arrives as standard input.
struct Parent(UnixStream);

impl Parent {
    fn connect(scratch: Option<PathBuf>) -> Result<Self> {
        let socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
        socket
            .local_addr()
            .context("only clstub itself starts a probe")?;
        dup2_stdin(File::open("/dev/null")?)?;

        // The parent sends nothing, so the read ends when it dies, however that happens.
        let mut watched = socket.try_clone()?;
        let (started, start) = std::sync::mpsc::channel::<()>();
        std::thread::spawn(move || {
            drop(started);
            let _ = watched.read_exact(&mut [0]);
            let _ = scratch.map(std::fs::remove_dir_all);
            killpg(Pid::this(), Signal::SIGKILL)
        });
        // A thread needs the dynamic linker's lock to start, and a driver may hang while it has that.
        let _ = start.recv();
        Ok(Self(socket))
    }

    fn send(&self, event: Event) -> Result<()> {
        if matches!(event, Event::Stage(_)) {
            let _ = std::io::stderr().write_all(&[STAGE_MARK]);
        }
        let mut line = serde_json::to_vec(&event)?;
        line.push(b'\n');
        Ok((&self.0).write_all(&line)?)
    }
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let parent = Parent::connect(arguments.scratch.clone())?;
    if let Err(error) = examine(&parent, arguments) {
        parent.send(Event::Error(format!("{error:#}")))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn examine(parent: &Parent, arguments: Arguments) -> Result<()> {
    crate::process::forbid_core_files()?;
    let library = library::open()?;
    // Should the parent be gone, the next event fails too.
    let attempt =
        |stage, candidate: Candidate| drop(parent.send(Event::Attempt(stage, candidate.name)));
    let reported = report::candidates(library, arguments.depth == Depth::Plan, attempt)?;
    let (mut candidates, platform_ids): (Vec<_>, Vec<_>) = reported.into_iter().unzip();
    parent.send(Event::Candidates(candidates.clone()))?;

    let mut devices = Vec::new();
    if platform_ids.iter().any(|ids| !ids.is_empty()) {
        parent.send(Event::Stage(Stage::Devices))?;
        // SAFETY: the library is ours, and stays loaded.
        let api = unsafe { Api::from_library(library) }?;
        let listed = Platform::all(api).unwrap_or_default();
        for (candidate, ids) in candidates.iter_mut().zip(platform_ids) {
            for id in ids {
                // SAFETY: the library gave the platform.
                let platform = unsafe { Platform::from_raw(api, id) };
                let index = listed.iter().position(|other| other.as_raw() == id);
                candidate
                    .platforms
                    .push(describe::platform(&platform, index, &mut devices));
            }
        }
        parent.send(Event::Candidates(candidates))?;
    }

    if arguments.depth == Depth::Kernels {
        for (index, device) in devices.iter().enumerate().skip(arguments.first_device) {
            parent.send(Event::Stage(Stage::Kernel(index)))?;
            parent.send(Event::Checked(kernel::check(device)))?;
        }
    }
    parent.send(Event::Stage(Stage::Exit))
}
