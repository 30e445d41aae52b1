//! One thread's part of the timeline.

use super::recording::Recording;
use crate::os;
use clstub_trace_record::cells::{Buffer, Word};
use clstub_trace_record::timeline::{self, Item};
use std::cell::Cell;
use std::path::PathBuf;

/// What the threads of a process share.
#[derive(Default)]
pub struct Budget {
    files: Word,
    bytes: Word,
}

/// It is not `Sync`, so only one thread writes to its buffer.
pub struct Timeline {
    recording: &'static Recording,
    budget: &'static Budget,
    file: PathBuf,
    buffer: &'static Buffer,
    thread: Cell<u32>,
    /// Whether the file takes no more. The buffer then keeps the latest items.
    is_closed: Cell<bool>,
}

impl Timeline {
    pub fn new(recording: &'static Recording, budget: &'static Budget) -> Option<Self> {
        let number = budget.files.add_shared(1) + 1;
        let file = timeline::file(recording.file.as_ref()?, number);
        let buffer: &Buffer = recording.cell(&[]);
        buffer.file.set(number);
        Some(Self {
            recording,
            budget,
            file,
            buffer,
            thread: Cell::new(0),
            is_closed: Cell::new(false),
        })
    }

    /// Says whose calls follow.
    pub fn pass_to(&self, thread: u32) {
        self.thread.set(thread);
        self.write(Item::Thread(thread));
    }

    #[inline(always)]
    pub fn write(&self, item: Item) {
        item.encode(|bytes| {
            // SAFETY: only this thread has the buffer.
            if !unsafe { self.buffer.push(bytes) } {
                self.flush_and_push(bytes);
            }
        });
    }

    #[cold]
    fn flush_and_push(&self, bytes: &[u8]) {
        // SAFETY: only this thread has the buffer.
        let contents = unsafe { self.buffer.contents() };
        let size = contents.len() as u64;
        if self.budget.bytes.add_shared(size) + size > timeline::LIMIT {
            self.recording.process.timeline_cut.set(1);
            self.is_closed.set(true);
        }
        if !self.is_closed.get() {
            let written = self
                .recording
                .noting_failure(os::append(&self.file, contents));
            self.is_closed.set(written.is_none());
        }
        // In this order, a crash in between can lose these items, but cannot show them twice.
        self.buffer.clear();
        if !self.is_closed.get() {
            self.buffer.flushed.add(size);
        }
        self.pass_to(self.thread.get());
        // SAFETY: as above, and `contents` is no longer in use.
        unsafe { self.buffer.push(bytes) };
    }
}
