//! Gives every run the same standard input, and shows and keeps each run's standard output.

use crate::process::{read_ready, set_nonblocking, wait_for};
use anyhow::{Context, Result};
use nix::poll::{PollFd, PollFlags};
use nix::unistd::{getpgrp, tcgetpgrp};
use std::fs::File;
use std::io::{ErrorKind, IsTerminal, PipeReader, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::process::{ChildStdin, ChildStdout, Stdio};

const CHUNK_BYTES: usize = 64 << 10;

/// A file that has no name, and so cannot be left behind.
pub fn spool() -> Result<File> {
    tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")
}

pub enum Input {
    /// A file, which each run reads from the same position.
    File(File, u64),
    Stream(Recording),
    Empty,
}

/// A pipe or a terminal. It may never end, so it is read only as fast as a run takes it.
pub struct Recording {
    /// `None` after its end.
    source: Option<File>,
    kept: File,
}

impl Input {
    pub fn new() -> Result<Self> {
        let mut source = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
        Ok(if source.metadata()?.is_file() {
            let start = source.stream_position()?;
            Self::File(source, start)
        } else if source.is_terminal() && tcgetpgrp(&source).is_ok_and(|group| group != getpgrp()) {
            // A background job that reads its terminal is stopped.
            Self::Empty
        } else {
            Self::Stream(Recording {
                source: Some(source),
                kept: spool()?,
            })
        })
    }

    /// The standard input of the next run. A pipe must be fed by [`Self::feed`].
    pub fn for_next_run(&mut self) -> Result<Stdio> {
        Ok(match self {
            Self::File(file, start) => {
                file.seek(SeekFrom::Start(*start))?;
                file.try_clone()?.into()
            }
            Self::Stream(_) => Stdio::piped(),
            Self::Empty => Stdio::null(),
        })
    }

    /// Writes the input to a run, until either ends.
    pub fn feed(&mut self, pipe: Option<ChildStdin>, end: &PipeReader) -> Result<()> {
        match (self, pipe) {
            (Self::Stream(recording), Some(pipe)) => recording.play(pipe, end),
            _ => Ok(()),
        }
    }
}

/// Waits until `stream` is ready for `events`, or the run is over. Returns whether the run goes on.
fn ready(stream: impl AsFd, events: PollFlags, end: &PipeReader) -> Result<bool> {
    loop {
        let mut watched = [
            PollFd::new(stream.as_fd(), events),
            PollFd::new(end.as_fd(), PollFlags::POLLIN),
        ];
        wait_for(&mut watched, None::<u8>)?;
        match watched.map(|watched| watched.any() != Some(false)) {
            [false, false] => {}
            [_, is_over] => return Ok(!is_over),
        }
    }
}

impl Recording {
    fn play(&mut self, mut pipe: ChildStdin, end: &PipeReader) -> Result<()> {
        set_nonblocking(&pipe)?;
        let (mut chunk, mut position) = (vec![0; CHUNK_BYTES], 0);
        while ready(&pipe, PollFlags::POLLOUT, end)? {
            let count = self.kept.read_at(&mut chunk, position)?;
            if count == 0 && !self.record(&mut chunk, end)? {
                break;
            }
            match pipe.write(&chunk[..count]) {
                Ok(written) => position += written as u64,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Keeps the next piece of the input. Returns false if there is none for this run.
    fn record(&mut self, chunk: &mut [u8], end: &PipeReader) -> Result<bool> {
        let Some(source) = &mut self.source else {
            return Ok(false);
        };
        if !ready(&*source, PollFlags::POLLIN, end)? {
            return Ok(false);
        }
        // `nohup` leaves an input that cannot be read, which is as good as an empty one.
        let count = match source.read(chunk) {
            Err(error) if error.raw_os_error() == Some(nix::libc::EBADF) => 0,
            count => count.context("cannot read standard input")?,
        };
        if count == 0 {
            self.source = None;
        }
        self.kept
            .write_all(&chunk[..count])
            .context("cannot keep standard input for the next run")?;
        Ok(count > 0)
    }
}

/// Copies a run's output to ours as it comes, and returns it in a file.
pub fn relay(mut pipe: ChildStdout, mut kept: File, end: &PipeReader) -> Result<File> {
    set_nonblocking(&pipe)?;
    let mut out = std::io::stdout().lock();
    let (mut chunk, mut last_byte, mut goes_on) = (Vec::new(), b'\n', true);
    while goes_on {
        goes_on = ready(&pipe, PollFlags::POLLIN, end)?;
        goes_on &= read_ready(&mut pipe, &mut chunk)?;
        kept.write_all(&chunk)
            .context("cannot keep the output for comparing")?;
        out.write_all(&chunk)?;
        out.flush()?;
        last_byte = chunk.last().copied().unwrap_or(last_byte);
        chunk.clear();
    }
    if last_byte != b'\n' {
        writeln!(out)?;
    }
    Ok(kept)
}
