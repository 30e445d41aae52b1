//! Reads the device's times from the events of commands that have ended.
//!
//! The tracer never waits for a command, and sets no callback on its event. It
//! looks when the program has waited, and when a batch of commands has gathered. It does not look at
//! exit, when drivers have begun to tear themselves down: any call then corrupts Oclgrind's heap.

use super::failures::{Failure, Failures};
use super::queues::{Facts, Pending};
use crate::record::recording::Recording;
use crate::record::timeline::Timeline;
use clstub_api::types::*;
use clstub_trace_record::cells::Commands;
use clstub_trace_record::timeline::{Command, Item};
use std::collections::VecDeque;

pub struct Collector<'a> {
    pub recording: &'a Recording,
    pub failures: &'a Failures,
    pub timeline: Option<&'a Timeline>,
    /// The event whose callback is running. Drivers hold its lock meanwhile, so it cannot be asked.
    pub in_callback_of: Option<u64>,
}

/// The sums for a run of commands of one row. Adding them to the record at once saves atomic writes.
#[derive(Default)]
struct Tally {
    cell: Option<&'static Commands>,
    timed: u64,
    nanoseconds: u64,
    amount: u64,
}

impl Tally {
    fn add(&mut self, command: &Pending, nanoseconds: u64) {
        if !self
            .cell
            .is_some_and(|cell| std::ptr::eq(cell, command.row.cell))
        {
            *self = Self::default();
            self.cell = Some(command.row.cell);
        }
        self.timed += 1;
        self.nanoseconds = self.nanoseconds.saturating_add(nanoseconds);
        self.amount = self.amount.saturating_add(command.amount);
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let Some(cell) = self.cell else { return };
        cell.timed.add_shared(self.timed);
        cell.nanoseconds.add_shared(self.nanoseconds);
        if cell.is_kernel.get() == 0 {
            cell.timed_bytes.add_shared(self.amount);
        }
    }
}

impl Collector<'_> {
    /// Counts and removes the commands that have ended. Unless `thorough`, it stops at the first
    /// that has not.
    pub fn remove_ended(&self, queue: Facts, pending: &mut VecDeque<Pending>, thorough: bool) {
        let tally = &mut Tally::default();
        let is_locked = |it: &Pending| Some(it.event.handle()) == self.in_callback_of;
        let status = |it: &Pending| {
            if is_locked(it) {
                CL_RUNNING
            } else {
                it.event.status()
            }
        };
        // All before a complete command have ended, so few need to be asked. That is only likely,
        // since threads that share a queue may get their commands into the list out of turn.
        let is_complete = |it: &Pending| status(it) == CL_COMPLETE;
        let mut likely = match queue.in_order && self.in_callback_of.is_none() {
            false => 0,
            true if pending.back().is_some_and(is_complete) => pending.len(),
            true => pending.partition_point(is_complete),
        };
        let mut unfinished = Vec::new();
        while let Some(command) = pending.pop_front() {
            let is_likely = likely > 0;
            likely -= usize::from(is_likely);
            let mut times = is_likely.then(|| command.event.start_and_end()).flatten();
            if times.is_none() {
                if status(&command) > CL_COMPLETE {
                    unfinished.push(command);
                    match is_likely || thorough && !queue.in_order {
                        true => continue,
                        false => break,
                    }
                }
                times = command.event.start_and_end();
            }
            match times {
                Some([start, end]) => {
                    tally.add(&command, end - start);
                    (self.timeline).inspect(|it| it.write(item(queue, &command, start, end)));
                }
                None => {
                    command.row.cell.untimed.add_shared(1);
                    self.note_failure(&command);
                }
            }
            command.event.release();
        }
        unfinished
            .into_iter()
            .rev()
            .for_each(|it| pending.push_front(it));
    }

    fn note_failure(&self, command: &Pending) {
        let error = command.event.status();
        if error < 0 {
            let is_kernel = command.row.cell.is_kernel.get() != 0;
            let kernel = if is_kernel {
                &*command.row.name.text
            } else {
                ""
            };
            let failure = Failure {
                slot: command.slot,
                error,
                on_device: true,
                kernel,
                subject: 0,
                log: "",
            };
            self.failures
                .add(self.recording, &failure, || match is_kernel {
                    true => format!("kernel: {kernel}"),
                    false => format!("size: {}", command.amount),
                });
        }
    }
}

fn item(queue: Facts, command: &Pending, start: u64, end: u64) -> Item {
    let queued = command.event.time(CL_PROFILING_COMMAND_QUEUED);
    let queued = queued
        .filter(|time| (1..=start).contains(time))
        .unwrap_or(start);
    Item::Command(Command {
        commands: command.row.number(),
        queue: queue.number,
        in_order: queue.in_order,
        amount: command.amount,
        host: command.host,
        device: [queued, start, end],
    })
}
