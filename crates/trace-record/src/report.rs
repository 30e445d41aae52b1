//! The summary as one screen of text.

use crate::summary::*;
use crate::units::{Shown, count, counted, size, time};
use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};

const MAX_ENDINGS: usize = 3;
const MAX_FAILURES: usize = 4;
/// For the first log. Later ones get one line.
const MAX_LOG_LINES: usize = 5;
const MAX_DEVICES: usize = 3;
const MAX_KERNELS: usize = 8;
const MAX_TRANSFERS: usize = 4;
const MAX_CALLS: usize = 3;
const NAME_WIDTH: usize = 38;
const MAX_LINE: usize = 200;

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Some(first) = self.processes.first() else {
            writeln!(out, "The trace is empty: no OpenCL call was seen")?;
            return self.write_notes(out);
        };
        let sum = |total: u64, it: &Process| total.saturating_add(it.calls);
        let calls = counted(self.processes.iter().fold(0, sum), "call");
        let name = Shown(&first.name);
        match self.processes.len() as u64 {
            1 => writeln!(out, "Trace of {name} (process {}): {calls}", first.id)?,
            all => writeln!(out, "Trace of {}: {calls}", counted(all, "process"))?,
        }
        self.write_endings(out)?;
        self.write_failures(out)?;
        self.write_device_times(out)?;
        self.write_host_times(out)?;
        self.write_unreleased(out)?;
        self.write_notes(out)
    }
}

/// `text` made safe to show, in at most `width` characters.
fn clipped(text: &str, width: usize) -> String {
    let text = Shown(text).to_string();
    match text.chars().nth(width) {
        Some(_) => text.chars().take(width - 1).chain(['…']).collect(),
        None => text,
    }
}

fn row(out: &mut Formatter, name: &str, columns: &[&str]) -> Result {
    write!(out, "{:NAME_WIDTH$}", clipped(name, NAME_WIDTH))?;
    columns.iter().try_for_each(|it| write!(out, " {it:>9}"))?;
    writeln!(out)
}

/// Writes the first `limit` of `items`, and says how many more there are.
fn some<T>(
    out: &mut Formatter,
    items: &[T],
    limit: usize,
    mut write: impl FnMut(&mut Formatter, &T) -> Result,
) -> Result {
    items.iter().take(limit).try_for_each(|it| write(out, it))?;
    match items.len().saturating_sub(limit) {
        0 => Ok(()),
        more => writeln!(out, "  and {} more", count(more as u64)),
    }
}

fn or_dash<T>(value: Option<T>, show: impl Fn(T) -> String) -> String {
    value.map_or("-".into(), show)
}

/// What to say of a process that did not simply exit.
fn ending(process: &Process) -> Option<String> {
    let place = match (process.in_calls.join(" and "), &process.last_call) {
        (calls, _) if !calls.is_empty() => format!(" in {calls}"),
        (_, Some(last)) if process.signal.is_some() => format!(" outside OpenCL, after {last}"),
        _ if process.running => String::new(),
        _ => return None,
    };
    let verb = match &process.signal {
        Some(signal) => &format!("died of {signal}"),
        None if process.running => "is still running",
        None if process.exited => "exited",
        None => "died",
    };
    Some(format!(
        "{} (process {}) {verb}{place}",
        process.name, process.id
    ))
}

fn write_log(out: &mut Formatter, log: &str, limit: usize) -> Result {
    let lines: Vec<_> = log.lines().filter(|it| !it.trim().is_empty()).collect();
    // Warnings may fill the start of a log.
    let first_error = lines.iter().position(|it| it.contains("error"));
    let start = first_error.filter(|_| lines.len() > limit).unwrap_or(0);
    for line in lines.iter().skip(start).take(limit) {
        writeln!(out, "    | {}", clipped(&line.replace('\t', " "), MAX_LINE))?;
    }
    match lines.len() - (lines.len() - start).min(limit) {
        0 => Ok(()),
        more => writeln!(out, "    | and {}", counted(more as u64, "more line")),
    }
}

impl Summary {
    fn write_endings(&self, out: &mut Formatter) -> Result {
        let all = self.processes.iter();
        let endings: Vec<_> = all.filter_map(|it| Some((ending(it)?, it))).collect();
        some(out, &endings, MAX_ENDINGS, |out, (ending, process)| {
            writeln!(out, "{}", clipped(ending, 2 * MAX_LINE))?;
            if !process.unfinished.is_empty() {
                let names = clipped(&process.unfinished.join(", "), MAX_LINE);
                writeln!(out, "  not seen to finish: {names}")?;
            }
            Ok(())
        })
    }

    fn write_failures(&self, out: &mut Formatter) -> Result {
        if !self.failures.is_empty() {
            writeln!(out, "Failed calls")?;
        }
        // Programs expect many of their queries to fail, so those go last.
        let mut failures: Vec<_> = self.failures.iter().collect();
        failures.sort_by_key(|it| (it.log.is_none(), it.call.starts_with("clGet")));
        let mut log_lines = MAX_LOG_LINES;
        some(out, &failures, MAX_FAILURES, |out, failure| {
            write!(out, "  {}: {}", failure.call, failure.error)?;
            if failure.on_device {
                write!(out, " on the device")?;
            }
            if failure.count > 1 {
                write!(out, ", {} times", count(failure.count))?;
            }
            writeln!(out)?;
            if !failure.arguments.is_empty() {
                writeln!(out, "    {}", clipped(&failure.arguments, MAX_LINE))?;
            }
            match &failure.log {
                Some(log) => write_log(out, log, std::mem::replace(&mut log_lines, 1)),
                None => Ok(()),
            }
        })
    }

    /// Each of `among` devices gets its part of the screen.
    fn write_device(&self, out: &mut Formatter, device: &str, among: usize) -> Result {
        let kernels = Vec::from_iter(self.kernels.iter().filter(|it| it.device == device));
        let transfers = Vec::from_iter(self.transfers.iter().filter(|it| it.device == device));
        let total = |timed, nanoseconds| or_dash((timed > 0).then_some(nanoseconds), time);
        writeln!(out, "Device: {}", clipped(device, MAX_LINE))?;
        if !kernels.is_empty() {
            row(out, "Kernels", &["count", "total", "mean", "share"])?;
        }
        some(out, &kernels, MAX_KERNELS.div_ceil(among), |out, it| {
            let (total, mean) = (total(it.timed, it.total_ns), or_dash(it.mean_ns, time));
            let share = or_dash(it.share, |share| format!("{:.1}%", share * 100.0));
            row(
                out,
                &format!("  {}", it.name),
                &[&count(it.count), &total, &mean, &share],
            )
        })?;
        if !transfers.is_empty() {
            row(out, "Transfers", &["count", "total", "bytes", "GB/s"])?;
        }
        some(out, &transfers, MAX_TRANSFERS.div_ceil(among), |out, it| {
            let rate = or_dash(it.gigabytes_per_second, |rate| {
                format!("{rate:.*}", if rate < 100.0 { 2 } else { 0 })
            });
            let total = total(it.timed, it.total_ns);
            let bytes = or_dash((it.bytes > 0).then_some(it.bytes), size);
            row(
                out,
                &format!("  {}", it.call),
                &[&count(it.count), &total, &bytes, &rate],
            )
        })
    }

    fn write_device_times(&self, out: &mut Formatter) -> Result {
        let names = self.kernels.iter().map(|it| &it.device);
        let names = names.chain(self.transfers.iter().map(|it| &it.device));
        let mut seen = BTreeSet::new();
        let devices = Vec::from_iter(names.filter(|&name| seen.insert(name)));
        some(out, &devices, MAX_DEVICES, |out, device| {
            self.write_device(out, device, devices.len().min(MAX_DEVICES))
        })?;

        let untimed = self
            .kernels
            .iter()
            .map(|it| it.count.saturating_sub(it.timed));
        match untimed.fold(0, u64::saturating_add) {
            0 => Ok(()),
            all => writeln!(
                out,
                "No device time for {} of the launches: unfinished, or not timed by the driver",
                count(all)
            ),
        }
    }

    fn write_host_times(&self, out: &mut Formatter) -> Result {
        if !self.calls.is_empty() {
            row(out, "The host waited in", &["count", "total", "longest"])?;
        }
        for it in self.calls.iter().take(MAX_CALLS) {
            let columns = [&*count(it.count), &time(it.total_ns), &time(it.longest_ns)];
            row(out, &format!("  {}", it.call), &columns)?;
        }
        let Compiling { count, total_ns } = self.compiling;
        if count > 0 {
            let builds = counted(count, "build");
            writeln!(out, "Compiling: {} in {builds}", time(total_ns))?;
        }
        Ok(())
    }

    fn write_notes(&self, out: &mut Formatter) -> Result {
        some(out, &self.notes, MAX_ENDINGS, |out, note| {
            writeln!(out, "{}", Shown(note))
        })
    }

    fn write_unreleased(&self, out: &mut Formatter) -> Result {
        let describe = |it: &Unreleased| match it.bytes {
            0 => counted(it.count, &it.kind),
            bytes => format!("{} ({})", counted(it.count, &it.kind), size(bytes)),
        };
        let list: Vec<_> = self.unreleased.iter().map(describe).collect();
        match list.is_empty() {
            true => writeln!(out, "Every object was released"),
            false => writeln!(out, "Not released: {}", list.join(", ")),
        }
    }
}
