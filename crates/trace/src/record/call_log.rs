//! The lines of the call log, on their way to the file that all of a program's processes share.

use super::output::write_text;
use super::recording::Recording;
use crate::maps::lock;
use crate::os;
use crate::settings::Destination;
use clstub_trace_record::CALL_LOG;
use clstub_trace_record::cells::Buffer;
use std::path::PathBuf;
use std::sync::Mutex;

/// A line is written at once if none was for this long, so a slow program can be followed live.
const PATIENCE_NANOSECONDS: u64 = 1_000_000;

pub struct Batch {
    file: PathBuf,
    buffer: &'static Buffer,
    /// When it was last written, in ticks.
    written: u64,
}

pub enum CallLog {
    Direct(&'static Destination),
    Batched(Mutex<Batch>),
}

impl Batch {
    fn flush(&mut self, recording: &Recording, now: u64) {
        // SAFETY: the buffer is this batch's, which is borrowed mutably.
        recording.noting_failure(os::append(&self.file, unsafe { self.buffer.contents() }));
        self.buffer.clear();
        self.written = now;
    }

    fn push(&mut self, line: &str) -> bool {
        // SAFETY: as above.
        unsafe { self.buffer.push(line.as_bytes()) }
    }
}

impl CallLog {
    pub fn new(recording: &Recording, destination: &'static Destination) -> Self {
        let Destination::Folder(folder) = destination else {
            return Self::Direct(destination);
        };
        Self::Batched(Mutex::new(Batch {
            file: folder.join(CALL_LOG),
            buffer: recording.cell(&[]),
            written: 0,
        }))
    }

    /// `line` is far shorter than a buffer, and ends with a line break.
    pub fn write(&self, recording: &Recording, line: &str, now: u64) {
        let batch = &mut *match self {
            Self::Direct(destination) => return write_text(destination, line),
            Self::Batched(batch) => lock(batch),
        };
        if !batch.push(line) {
            batch.flush(recording, now);
            batch.push(line);
        }
        let waited = now.saturating_sub(batch.written);
        if recording.process.nanoseconds(waited) > PATIENCE_NANOSECONDS {
            batch.flush(recording, now);
        }
    }

    /// Writes what is left, so that it comes before the lines of processes that start later.
    pub fn flush(&self, recording: &Recording) {
        if let Self::Batched(batch) = self
            && let Ok(mut batch) = batch.try_lock()
        {
            batch.flush(recording, 0);
        }
    }
}
