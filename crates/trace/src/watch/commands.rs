//! Reads the device's times from the events of commands that have ended.
//!
//! The tracer never waits for a command, and sets no callback, which costs far more on a GPU. It
//! looks when the program has waited, and when a batch of commands has gathered. It does not look at
//! exit, when drivers have begun to tear themselves down: any call then corrupts Oclgrind's heap.

use super::failures::{Failure, Failures};
use super::queues::{Facts, Pending};
use crate::record::Recording;
use crate::record::timeline::Timeline;
use clstub_api::types::*;
use clstub_trace_record::timeline::{Command, Item};
use std::collections::VecDeque;

pub struct Collector<'a> {
    pub recording: &'a Recording,
    pub failures: &'a Failures,
    pub timeline: Option<&'a Timeline>,
    /// The event whose callback is running. Drivers hold its lock meanwhile, so it cannot be asked.
    pub in_callback_of: Option<u64>,
}

impl Collector<'_> {
    /// Counts and removes the commands that have ended. Unless `thorough`, it stops at the first
    /// that has not.
    pub fn remove_ended(&self, queue: Facts, pending: &mut VecDeque<Pending>, thorough: bool) {
        let is_locked = |it: &Pending| Some(it.event.handle()) == self.in_callback_of;
        let status = |it: &Pending| {
            if is_locked(it) {
                CL_RUNNING
            } else {
                it.event.status()
            }
        };
        if queue.in_order && self.in_callback_of.is_none() {
            // All before a complete command have ended, so few need to be asked.
            let is_complete = |it: &Pending| status(it) == CL_COMPLETE;
            let count = match pending.back().is_some_and(is_complete) {
                true => pending.len(),
                false => pending.partition_point(is_complete),
            };
            pending.drain(..count).for_each(|it| self.count(queue, it));
        }
        let mut unfinished = Vec::new();
        while let Some(command) = pending.pop_front() {
            if status(&command) <= CL_COMPLETE {
                self.count(queue, command);
            } else if thorough && !queue.in_order {
                unfinished.push(command);
            } else {
                return pending.push_front(command);
            }
        }
        pending.extend(unfinished);
    }

    fn count(&self, queue: Facts, command: Pending) {
        let (event, cell) = (&command.event, command.row.cell);
        let times = event
            .time(CL_PROFILING_COMMAND_START)
            .zip(event.time(CL_PROFILING_COMMAND_END));
        // A driver that has no clock gives zeros.
        match times.filter(|&(start, end)| start != 0 && start <= end) {
            Some((start, end)) => {
                cell.timed.add_shared(1);
                cell.nanoseconds.add_shared(end - start);
                if cell.is_kernel.get() == 0 {
                    cell.timed_bytes.add_shared(command.amount);
                }
                self.timeline
                    .inspect(|it| it.write(item(queue, &command, start, end)));
            }
            None => {
                cell.untimed.add_shared(1);
                self.note_failure(&command);
            }
        }
        command.event.release();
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
