//! Adds up the records of a program's processes.

use crate::cells::{self, Kind, Record};
use crate::entry::{Entry, Form, error_text};
use crate::summary::*;
use crate::{timeline, units};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Counters come from files, so even a damaged one must not overflow.
fn add(total: &mut u64, amount: u64) {
    *total = total.saturating_add(amount);
}

#[derive(Default)]
struct Commands {
    count: u64,
    bytes: u64,
    timed: u64,
    timed_bytes: u64,
    total_ns: u64,
}

#[derive(Default)]
pub struct Totals {
    summary: Summary,
    /// By whether they are kernels, their name and their device.
    commands: BTreeMap<(bool, String, String), Commands>,
    calls: BTreeMap<&'static str, Calls>,
    /// The index of each of the summary's failures, by its slot, its error and its texts.
    failures: BTreeMap<([u64; 3], [String; 3]), usize>,
    /// The count and the bytes of each [`Kind`].
    alive: [[u64; 2]; Kind::NAMES.len()],
}

impl Totals {
    /// Adds a record, and returns its process for the caller to say how that ended. Gives `None` for
    /// what is no record of this version.
    pub fn add(&mut self, record: &Record) -> Option<&mut Process> {
        let (cell, name) = record.process()?;
        let mut process = Process {
            id: cell.id.get(),
            name,
            exited: cell.exited.get() != 0,
            ..Process::default()
        };
        process.calls = self.add_calls(record, cell);
        process.unfinished = self.add_commands(record);
        find_latest_calls(record, &mut process);
        self.add_failures(record);
        self.add_notes(cell);

        let compiling = &mut self.summary.compiling;
        add(&mut compiling.count, cell.builds.get());
        add(
            &mut compiling.total_ns,
            cell.nanoseconds(cell.build_ticks.get()),
        );
        for ([count, bytes], alive) in self.alive.iter_mut().zip(&cell.alive) {
            add(count, alive.count.get());
            add(bytes, alive.bytes.get());
        }
        self.summary.processes.push(process);
        self.summary.processes.last_mut()
    }

    fn add_calls(&mut self, record: &Record, process: &cells::Process) -> u64 {
        let mut count = 0;
        for (thread, _) in record.cells::<cells::Thread>() {
            let used = (0..)
                .zip(&thread.times)
                .filter(|(_, it)| it.count.get() > 0);
            for (entry, times) in used.filter_map(|(slot, it)| Some((Entry::at(slot)?, it))) {
                let calls = self.calls.entry(entry.name).or_default();
                add(&mut count, times.count.get());
                add(&mut calls.count, times.count.get());
                add(&mut calls.total_ns, process.nanoseconds(times.ticks.get()));
                calls.longest_ns = calls
                    .longest_ns
                    .max(process.nanoseconds(times.longest.get()));
            }
        }
        count
    }

    /// Returns the names of those that have a command outstanding.
    fn add_commands(&mut self, record: &Record) -> Vec<String> {
        let mut unfinished = Vec::new();
        for (cell, [name, device, _]) in record.cells::<cells::Commands>() {
            if cell.enqueued.get() > cell.timed.get().saturating_add(cell.untimed.get()) {
                unfinished.push(name.clone());
            }
            let key = (cell.is_kernel.get() != 0, name, device);
            let total = self.commands.entry(key).or_default();
            add(&mut total.count, cell.enqueued.get());
            add(&mut total.bytes, cell.bytes.get());
            add(&mut total.timed, cell.timed.get());
            add(&mut total.timed_bytes, cell.timed_bytes.get());
            add(&mut total.total_ns, cell.nanoseconds.get());
        }
        unfinished
    }

    fn add_failures(&mut self, record: &Record) {
        let list = &mut self.summary.failures;
        for (cell, texts) in record.cells::<cells::Failure>() {
            let numbers = [&cell.slot, &cell.error, &cell.on_device].map(cells::Word::get);
            let Some(entry) = Entry::at(cell.slot.get()) else {
                continue;
            };
            let index = self.failures.entry((numbers, texts.clone()));
            let index = *index.or_insert_with(|| {
                let (code, [kernel, arguments, log]) = (cell.error.get() as i32, texts);
                list.push(Failure {
                    call: entry.name.into(),
                    error: error_text(code),
                    code,
                    on_device: cell.on_device.get() != 0,
                    count: 0,
                    kernel: Some(kernel).filter(|text| !text.is_empty()),
                    arguments,
                    log: Some(log).filter(|text| !text.trim().is_empty()),
                });
                list.len() - 1
            });
            add(&mut list[index].count, cell.count.get());
        }
    }

    fn add_notes(&mut self, cell: &cells::Process) {
        let (id, notes) = (cell.id.get(), &mut self.summary.notes);
        if let count @ 1.. = cell.unlisted_failures.get() {
            let count = units::counted(count, "more failed call");
            notes.push(format!("Process {id} had {count} than can be listed."));
        }
        if cell.timeline_cut.get() != 0 {
            let limit = timeline::LIMIT >> 20;
            notes.push(format!(
                "The timeline of process {id} reached its limit of {limit} MiB, and lacks what came \
                 after that, but for the very end."
            ));
        }
        if cell.write_failed.get() != 0 {
            notes.push(format!(
                "Process {id} could not write all that it recorded. Is the disk full?"
            ));
        }
    }

    pub fn finish(self) -> Summary {
        let mut summary = self.summary;
        let kernels = self.commands.iter().filter(|(key, _)| key.0);
        let kernel_time: f64 = kernels.map(|(_, it)| it.total_ns as f64).sum();
        for ((is_kernel, name, device), it) in self.commands {
            let time = (it.total_ns > 0).then_some(it.total_ns as f64);
            match is_kernel {
                true => summary.kernels.push(Kernel {
                    name,
                    device,
                    count: it.count,
                    timed: it.timed,
                    total_ns: it.total_ns,
                    mean_ns: it.total_ns.checked_div(it.timed),
                    share: time.map(|time| time / kernel_time),
                }),
                false => summary.transfers.push(Transfer {
                    call: name,
                    device,
                    count: it.count,
                    bytes: it.bytes,
                    timed: it.timed,
                    total_ns: it.total_ns,
                    gigabytes_per_second: time
                        .filter(|_| it.timed_bytes > 0)
                        .map(|time| it.timed_bytes as f64 / time),
                }),
            }
        }
        let calls = self.calls.into_iter().map(|(name, calls)| Calls {
            call: name.into(),
            ..calls
        });
        summary.calls = calls.collect();
        summary.kernels.sort_by_key(|it| Reverse(it.total_ns));
        summary.transfers.sort_by_key(|it| Reverse(it.total_ns));
        summary.calls.sort_by_key(|it| Reverse(it.total_ns));
        for (kind, [count, bytes]) in Kind::NAMES.into_iter().zip(self.alive) {
            let kind = kind.into();
            (summary.unreleased).extend((count > 0).then_some(Unreleased { kind, count, bytes }));
        }
        summary
    }
}

fn find_latest_calls(record: &Record, process: &mut Process) {
    let mut latest = 0;
    for (thread, _) in record.cells::<cells::Thread>() {
        match thread.returned.get() {
            cells::Thread::IN_CALL => process.in_calls.extend(latest_call(record, thread)),
            time if time > latest => {
                (latest, process.last_call) = (time, latest_call(record, thread))
            }
            _ => {}
        }
    }
}

/// A thread's latest call, with the arguments that mean something outside its process.
fn latest_call(record: &Record, thread: &cells::Thread) -> Option<String> {
    let entry = Entry::at(thread.slot.get())?;
    let mut arguments = Vec::new();
    for (parameter, value) in entry.parameters.iter().zip(&thread.arguments) {
        let mut text = format!("{}: ", parameter.name);
        if parameter.form == Form::Object(Kind::Kernel) {
            let mut kernels = record.cells::<cells::Kernel>();
            match kernels.find(|(it, _)| value.get() != 0 && it.handle.get() == value.get()) {
                Some((_, [name, ..])) => text.write_str(&name).ok()?,
                None => parameter.form.write(&mut text, value.get()).ok()?,
            }
        } else if parameter.form.is_address() || (parameter.name, value.get()) == ("waits", 0) {
            continue;
        } else {
            parameter.form.write(&mut text, value.get()).ok()?;
        }
        arguments.push(text);
    }
    Some(format!("{}({})", entry.name, arguments.join(", ")))
}
