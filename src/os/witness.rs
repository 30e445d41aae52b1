//! Notices that a loaded library's file was written into, as `cp` does.
//!
//! `cp` first cuts the file to nothing. That throws away every private copy of its pages, and with
//! them the library's relocations, even if the same bytes are then written back. So we keep a private
//! copy of the file's start too, with a mark in it.

use std::fs::{File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

/// The headers, and with them the build ID.
const BYTES: usize = 1024;

pub struct Witness {
    start: &'static [u8; BYTES],
    modified: Option<SystemTime>,
}

impl Witness {
    pub fn of(file: &Path, metadata: &Metadata) -> Option<Self> {
        let file = File::open(file).ok()?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the mapping is new and is never unmapped. The file has just been loaded as a
        // library, so it is not empty.
        unsafe {
            let anywhere = std::ptr::null_mut();
            let start = libc::mmap(
                anywhere,
                BYTES,
                access,
                libc::MAP_PRIVATE,
                file.as_raw_fd(),
                0,
            );
            let start = (start != libc::MAP_FAILED).then(|| &mut *start.cast::<[u8; BYTES]>())?;
            // No library starts with this byte.
            start[0] = 0;
            let modified = metadata.modified().ok();
            Some(Self { start, modified })
        }
    }

    /// `now` is the metadata of `file`. A new date alone, as from `touch`, does no harm.
    pub fn is_intact(&self, file: &Path, now: &Metadata) -> bool {
        let starts_alike = || {
            let mut start = vec![0; BYTES];
            let read = File::open(file).and_then(|file| file.read_at(&mut start, 0));
            read.is_ok() && start[1..] == self.start[1..]
        };
        // Reading the mapping of a file that is empty now would raise `SIGBUS`.
        now.len() > 0
            && self.start[0] == 0
            && (now.modified().ok() == self.modified || starts_alike())
    }
}
