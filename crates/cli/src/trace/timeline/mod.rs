//! Turns the layer's timeline files into trace-event JSON.

mod clocks;
mod items;
mod json;

use super::records::Records;
use anyhow::Result;
use clocks::Clocks;
use clstub_trace_record::cells::{self, Record};
use clstub_trace_record::entry::{Entry, error_text};
use clstub_trace_record::timeline::{Call, Command, Item};
use json::{Json, Track, quoted};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The most tracks of one queue. Commands that overlap need a track each.
const MAX_LANES: usize = 64;

/// What is written for a kernel or a sort of transfer. All but `device` are JSON.
struct Label {
    name: String,
    /// The name of its commands' amount.
    unit: &'static str,
    is_kernel: bool,
    device: String,
}

/// One of a queue's tracks, with the start and the end of its latest command.
struct Lane(Track, [u64; 2]);

/// Writes the events of one process.
struct Process<'a, W> {
    json: &'a mut Json<W>,
    id: u64,
    clocks: Clocks<'a>,
    /// As JSON, by slot.
    call_names: &'a [String],
    labels: BTreeMap<u64, Label>,
    threads: BTreeMap<u32, Track>,
    thread: Track,
    queues: BTreeMap<u32, Vec<Lane>>,
}

pub fn write(records: &Records, out: impl Write) -> Result<()> {
    let name = |slot| quoted(Entry::at(slot).map_or("?", |entry| entry.name));
    let call_names: Vec<_> = (0..=u8::MAX.into()).map(name).collect();
    let (mut json, mut origin) = (Json::new(out), None);
    for (path, saved) in records.each() {
        let record = saved.record();
        let Some((cell, name)) = record.process() else {
            continue;
        };
        let origin = *origin.get_or_insert(cell.start_time.get());
        let mut clocks = Clocks::new(cell, origin);
        items::each(path, &saved, |item| {
            if let Item::Command(command) = item {
                clocks.learn(&command);
            }
            Ok(())
        })?;
        clocks.settle();

        json.name_process(cell.id.get(), &name);
        let mut process = Process {
            json: &mut json,
            id: cell.id.get(),
            clocks,
            call_names: &call_names,
            labels: labels(&record),
            threads: BTreeMap::new(),
            thread: Track::default(),
            queues: BTreeMap::new(),
        };
        items::each(path, &saved, |item| process.write(item))?;
    }
    Ok(json.finish()?)
}

fn labels(record: &Record) -> BTreeMap<u64, Label> {
    let labels = record
        .cells::<cells::Commands>()
        .map(|(cell, [name, device, _])| {
            let is_kernel = cell.is_kernel.get() != 0;
            let label = Label {
                name: quoted(&name),
                unit: if is_kernel { "work_items" } else { "bytes" },
                is_kernel,
                device,
            };
            (cell.number.get(), label)
        });
    labels.collect()
}

impl<W: Write> Process<'_, W> {
    fn write(&mut self, item: Item) -> io::Result<()> {
        match item {
            Item::Thread(number) => {
                let new = || self.json.track(self.id, &format!("thread {number}"));
                self.thread = self.threads.entry(number).or_insert_with(new).clone();
                Ok(())
            }
            Item::Call(call) => self.write_call(call),
            Item::Command(command) => self.write_command(command),
        }
    }

    fn write_call(&mut self, call: Call) -> io::Result<()> {
        let times = call.host.map(|ticks| self.clocks.host(ticks));
        let error = (call.error != 0).then(|| quoted(&error_text(call.error)));
        let kernel = self
            .labels
            .get(&call.commands.into())
            .filter(|it| it.is_kernel);
        let argument = match &error {
            Some(error) => Some(("error", &**error)),
            None => kernel.map(|it| ("kernel", &*it.name)),
        };
        self.json.slice(
            &self.thread,
            &self.call_names[usize::from(call.slot)],
            times,
            argument,
        )
    }

    fn write_command(&mut self, command: Command) -> io::Result<()> {
        let Some(label) = self.labels.get(&command.commands.into()) else {
            return Ok(());
        };
        let [mut start, mut end] = self.clocks.device(&command);
        let lanes = self.queues.entry(command.queue).or_default();
        let index = match command.in_order {
            true => 0,
            false => (lanes.iter().position(|lane| lane.1[1] <= start))
                .unwrap_or(lanes.len().min(MAX_LANES - 1)),
        };
        if index == lanes.len() {
            let name = format!("queue {} on {}", command.queue, label.device);
            lanes.push(Lane(self.json.track(self.id, &name), [0; 2]));
        }
        // Perfetto drops a slice that starts inside another and outlasts it.
        let Lane(track, latest) = &mut lanes[index];
        if (latest[0]..latest[1]).contains(&start) {
            (start, end) = (latest[1], end.max(latest[1]));
        }
        *latest = [start, end];
        let mut digits = itoa::Buffer::new();
        let argument = Some((label.unit, digits.format(command.amount)));
        self.json.slice(track, &label.name, [start, end], argument)
    }
}
