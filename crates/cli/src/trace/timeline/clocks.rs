//! Puts a process's ticks and its devices' times on one clock, in nanoseconds since tracing began.
//!
//! A command cannot be queued before the call that enqueues it begins, and a driver stamps it within
//! a microsecond or so of that. So each command gives a lower bound on the offset from its device's
//! clock to the host's, and the highest bound is close to the truth. Clocks drift, so the offset is
//! found for each short *window* of time.

use clstub_trace_record::cells::Process;
use clstub_trace_record::timeline::Command;
use std::collections::BTreeMap;

const WINDOW_NANOSECONDS: u64 = 20_000_000;
/// The most that two clocks are taken to drift apart in a window: 100 parts in a million.
const DRIFT: i64 = WINDOW_NANOSECONDS as i64 / 10_000;

pub struct Clocks<'a> {
    process: &'a Process,
    /// When the process began.
    start: u64,
    /// By the queue and the window.
    offsets: BTreeMap<(u32, u64), i64>,
}

impl<'a> Clocks<'a> {
    /// `origin` is the start time of the first process.
    pub fn new(process: &'a Process, origin: u64) -> Self {
        Self {
            process,
            start: process.start_time.get().saturating_sub(origin),
            offsets: BTreeMap::new(),
        }
    }

    pub fn host(&self, ticks: u64) -> u64 {
        let ticks = ticks.saturating_sub(self.process.start_ticks.get());
        self.start.saturating_add(self.process.nanoseconds(ticks))
    }

    fn key(&self, command: &Command) -> (u32, u64) {
        (command.queue, self.host(command.host) / WINDOW_NANOSECONDS)
    }

    pub fn learn(&mut self, command: &Command) {
        let bound = self
            .host(command.host)
            .wrapping_sub(command.device[0])
            .cast_signed();
        let offset = self.offsets.entry(self.key(command)).or_insert(bound);
        *offset = bound.max(*offset);
    }

    /// Lets each window use its neighbours' bounds, in case all of its own calls were slow.
    pub fn settle(&mut self) {
        fn carry<'a>(windows: impl Iterator<Item = (&'a (u32, u64), &'a mut i64)>) {
            let mut neighbour: Option<((u32, u64), i64)> = None;
            for (&key, offset) in windows {
                if let Some(((_, window), bound)) = neighbour.filter(|it| it.0.0 == key.0) {
                    let drift = DRIFT.saturating_mul(window.abs_diff(key.1).cast_signed());
                    *offset = bound.saturating_sub(drift).max(*offset);
                }
                neighbour = Some((key, *offset));
            }
        }
        carry(self.offsets.iter_mut());
        carry(self.offsets.iter_mut().rev());
    }

    /// When a command started and ended.
    pub fn device(&self, command: &Command) -> [u64; 2] {
        let offset = self.offsets.get(&self.key(command)).copied().unwrap_or(0);
        let [_, start, end] = command.device;
        [start, end].map(|time| time.wrapping_add_signed(offset))
    }
}
