//! Passes on the call log that the traced processes append to.

use super::output::Output;
use super::records::Records;
use anyhow::{Result, anyhow};
use clstub_trace_record::CALL_LOG;
use clstub_trace_record::cells::Buffer;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(20);
/// Far longer than a line.
const BLOCK_BYTES: usize = 256 << 10;

struct Reader {
    path: PathBuf,
    output: Output,
    offset: u64,
    /// Whether the log is ours, so that what has been passed on can be taken off the disk.
    is_temporary: bool,
}

pub struct CallLog {
    /// Dropping it ends the thread.
    stop: Sender<()>,
    thread: JoinHandle<Result<Output>>,
}

#[cfg(target_os = "linux")]
fn discard(file: &File, bytes: u64) {
    use nix::fcntl::{FallocateFlags as Flags, fallocate};
    let flags = Flags::FALLOC_FL_PUNCH_HOLE | Flags::FALLOC_FL_KEEP_SIZE;
    // A file system that cannot do this keeps the bytes until the end.
    let _ = fallocate(file, flags, 0, bytes as _);
}

#[cfg(not(target_os = "linux"))]
fn discard(_: &File, _: u64) {}

impl Reader {
    /// Passes on the whole lines that are there now.
    fn catch_up(&mut self, block: &mut [u8]) -> Result<()> {
        let Ok(file) = OpenOptions::new()
            .read(true)
            .write(self.is_temporary)
            .open(&self.path)
        else {
            return Ok(());
        };
        let (start, end) = (self.offset, file.metadata()?.len());
        while self.offset < end {
            let length = file.read_at(block, self.offset)?;
            let Some(last) = block[..length].iter().rposition(|&byte| byte == b'\n') else {
                break;
            };
            self.output
                .append(|out| Ok(out.write_all(&block[..=last])?))?;
            self.offset += last as u64 + 1;
        }
        if self.is_temporary && self.offset > start {
            discard(&file, self.offset);
        }
        Ok(())
    }

    fn start(mut self) -> CallLog {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut block = vec![0; BLOCK_BYTES];
            loop {
                let goes_on = stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout);
                self.catch_up(&mut block)?;
                if !goes_on {
                    return Ok(self.output);
                }
            }
        });
        CallLog { stop, thread }
    }
}

impl CallLog {
    /// Passes lines on as a running program writes them.
    pub fn follow(folder: &Path, output: Output) -> Self {
        Self::new(folder, output, true)
    }

    /// Passes on the log in a folder that is the user's.
    pub fn copy(folder: &Path, output: Output) -> Self {
        Self::new(folder, output, false)
    }

    fn new(folder: &Path, output: Output, is_temporary: bool) -> Self {
        let reader = Reader {
            path: folder.join(CALL_LOG),
            output,
            offset: 0,
            is_temporary,
        };
        reader.start()
    }

    /// Passes on the rest, with the lines that crashed processes had not yet written.
    pub fn finish(self, records: &Records) -> Result<()> {
        drop(self.stop);
        let output = self
            .thread
            .join()
            .map_err(|_| anyhow!("the call log was lost"))??;
        output.write(|out| {
            for (_, saved) in records.each() {
                let buffers = saved.buffers().into_iter();
                let mut logs = buffers.filter(|(it, _)| it.file.get() == Buffer::CALL_LOG);
                logs.try_for_each(|(_, lines)| out.write_all(lines))?;
            }
            Ok(())
        })
    }
}
