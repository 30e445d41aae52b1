//! Puts a process's ticks and its devices' times on one clock, in nanoseconds since tracing began.
//!
//! A command cannot be queued before the call that enqueues it begins, and a driver stamps it within
//! a microsecond or so of that. So each command gives a lower bound on the offset from its device's
//! clock to the host's, and the highest bound is close to the truth. Clocks drift, so the offset is
//! found at each multiple of a short *window* of the device's time, and changes evenly in between.
//! Commands that do not overlap on the device then do not overlap here.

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
    /// By the queue, and the number of the window at whose start it holds.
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

    pub fn learn(&mut self, command: &Command) {
        let [queued, ..] = command.device;
        let bound = self.host(command.host).wrapping_sub(queued).cast_signed();
        let window = queued / WINDOW_NANOSECONDS;
        for edge in [window, window + 1] {
            let offset = self.offsets.entry((command.queue, edge)).or_insert(bound);
            *offset = bound.max(*offset);
        }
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

    fn offset(&self, queue: u32, time: u64) -> Option<i64> {
        let window = time / WINDOW_NANOSECONDS;
        let (&(_, from), &first) = self
            .offsets
            .range((queue, 0)..=(queue, window))
            .next_back()?;
        let later = self
            .offsets
            .range((queue, window + 1)..=(queue, u64::MAX))
            .next();
        let change = later.map_or(0.0, |(&(_, to), &second)| {
            let part = (time - from * WINDOW_NANOSECONDS) as f64 / WINDOW_NANOSECONDS as f64;
            second.wrapping_sub(first) as f64 * part / (to - from) as f64
        });
        Some(first.wrapping_add(change as i64))
    }

    /// When a command started and ended.
    pub fn device(&self, command: &Command) -> [u64; 2] {
        let [_, start, end] = command.device;
        [start, end]
            .map(|time| time.wrapping_add_signed(self.offset(command.queue, time).unwrap_or(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clstub_trace_record::cells::{CHUNK_WORDS, Word, place};

    #[test]
    fn a_drifting_clock_and_slow_calls_leave_commands_in_their_place() {
        let words = Vec::from_iter((0..CHUNK_WORDS).map(|_| Word::default()));
        let process: &Process = place(&mut &words[..], &[]).unwrap();
        process.nanoseconds_per_tick.set(1_f64.to_bits());
        // A command every 7 ms for a minute, on a device whose clock gains 50 parts in a million.
        let truth = (1..9000_u64).map(|index| (index, index * 7_000_000));
        let device = |time: u64| (1 << 60) + time + time / 20_000;
        let command = |(index, queued): (u64, u64)| Command {
            commands: 1,
            queue: 1,
            in_order: true,
            amount: 0,
            // For 70 ms in each 700, the driver takes 5 ms before it stamps a command.
            host: queued - if index % 100 < 10 { 5_000_000 } else { 300 },
            device: [queued, queued + 1000, queued + 7_001_000].map(device),
        };
        let mut clocks = Clocks::new(process, 0);
        truth.clone().for_each(|it| clocks.learn(&command(it)));
        clocks.settle();
        let mut previous_end = None;
        for (index, queued) in truth {
            let [start, end] = clocks.device(&command((index, queued)));
            assert!(start.abs_diff(queued + 1000) < 15_000, "{index}: {start}");
            assert!(previous_end.replace(end).is_none_or(|it| it == start));
        }
    }
}
