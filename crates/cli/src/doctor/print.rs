//! The report as text: a status in the margin, and the details beside it.

use super::report::{NoteKind, Report, Row, Status};
use crate::advice::Fix;
use crate::probe::facts::{Check, Device, DeviceKind, Fault, Kind, Platform, Verdict};
use crate::text::{BAD, FAINT, GOOD, NOTABLE, STRONG, lossy, shown};
use anstyle::Style;
use textwrap::{Options, WordSplitter};

const MARGIN: usize = 8;
const PLAIN: Style = Style::new();

struct Page {
    text: String,
    /// Lines are wrapped only for a terminal, so that `grep` finds whole messages.
    width: usize,
}

pub fn page(report: &Report) -> String {
    let terminal = terminal_size::terminal_size_of(std::io::stdout());
    let width = terminal.map_or(usize::MAX, |(width, _)| usize::from(width.0).max(40));
    let mut page = Page {
        text: String::new(),
        width,
    };

    let absent_alike = |a: &Row, b: &Row| {
        [a.status(), b.status()] == [Status::Absent; 2]
            && a.candidate().source == b.candidate().source
    };
    for rows in report.candidates.chunk_by(absent_alike) {
        match rows[0].status() {
            Status::Absent => page.absent(rows),
            _ => page.row(&rows[0]),
        }
    }
    for note in &report.notes {
        let style = if note.kind == NoteKind::NoPermission {
            BAD
        } else {
            NOTABLE
        };
        page.line(("note", style), 0, &note.text, PLAIN);
        page.fix(&note.fix);
    }
    if let Some(fault) = &report.selection.exit_fault {
        let text = format!("the default selection {}", fault.reason);
        page.line(("note", NOTABLE), 0, &text, PLAIN);
        page.output(fault, 0);
    }

    let margin = if report.works {
        ("ok", GOOD)
    } else {
        ("failed", BAD)
    };
    page.line(margin, 0, &report.summary, STRONG);
    let selection = &report.selection;
    if let Some(fault) = selection.fault.as_ref().filter(|_| selection.only_together) {
        page.output(fault, 0);
    }
    report.fix.iter().for_each(|fix| page.fix(fix));
    page.text
}

impl Page {
    fn line(&mut self, (word, mark): (&str, Style), depth: usize, text: &str, style: Style) {
        let (text, indent) = (shown(text), " ".repeat(2 * depth));
        let options = Options::new(self.width - MARGIN - indent.len())
            .subsequent_indent("  ")
            .word_splitter(WordSplitter::NoHyphenation)
            .break_words(false);
        for (at, part) in textwrap::wrap(&text, options).iter().enumerate() {
            let word = if at == 0 { word } else { "" };
            self.text += &format!("{mark}{word:MARGIN$}{mark:#}{indent}{style}{part}{style:#}\n");
        }
    }

    fn detail(&mut self, depth: usize, text: &str, style: Style) {
        self.line(("", PLAIN), depth, text, style);
    }

    /// A command is never wrapped, so that it can be pasted.
    fn fix(&mut self, Fix { text, command }: &Fix) {
        let margin = ("  fix", NOTABLE);
        match command.as_ref().map(shown) {
            None => self.line(margin, 0, text, PLAIN),
            Some(command) if MARGIN + text.len() + command.len() < self.width.min(100) => {
                self.line(margin, 0, &format!("{text} {command}"), PLAIN);
            }
            Some(command) => {
                self.line(margin, 0, text, PLAIN);
                self.text += &format!("{:MARGIN$}  {command}\n", "");
            }
        }
    }

    fn output(&mut self, fault: &Fault, depth: usize) {
        self.quote(fault.output.iter().map(String::as_str), depth);
    }

    fn quote<'a>(&mut self, lines: impl Iterator<Item = &'a str>, depth: usize) {
        lines.for_each(|line| self.detail(depth, &format!("| {line}"), FAINT));
    }

    fn absent(&mut self, rows: &[Row]) {
        let names: Vec<_> = rows
            .iter()
            .map(|row| lossy(&row.candidate().name))
            .collect();
        let text = format!("{}: {}", rows[0].candidate().source, names.join(", "));
        self.line(("absent", FAINT), 0, &text, FAINT);
    }

    fn row(&mut self, row: &Row) {
        let candidate = row.candidate();
        let margin = match row.status() {
            Status::Used => ("used", GOOD),
            Status::Unused | Status::Absent => ("unused", FAINT),
            Status::Ignored => ("ignored", NOTABLE),
            Status::Broken => ("broken", BAD),
        };
        let mut title = format!("{}: {}", candidate.source, lossy(&candidate.name));
        let location = candidate.location().as_os_str();
        if location != candidate.name
            && !location.is_empty()
            && candidate.verdict != Verdict::StaleEntry
        {
            title += &format!(" -> {}", lossy(location));
        }
        title += match candidate.kind {
            Kind::Unknown => "",
            // The reason says it.
            Kind::Loader if candidate.verdict == Verdict::Loader => "",
            Kind::Icd => " (ICD)",
            Kind::Exports => " (exports the API)",
            Kind::Opaque => " (no dispatch table)",
            Kind::Pixel => " (Pixel protocol)",
            Kind::Loader => " (loader)",
            Kind::VendorLoader => " (loader with a driver built in)",
        };
        self.line(margin, 0, &title, PLAIN);
        if row.status() != Status::Used {
            self.detail(0, row.trial.reason(), PLAIN);
        }
        row.trial
            .fault
            .iter()
            .for_each(|fault| self.output(fault, 0));
        candidate
            .platforms
            .iter()
            .for_each(|platform| self.platform(platform));
        row.fixes.iter().for_each(|fix| self.fix(fix));
    }

    fn platform(&mut self, platform: &Platform) {
        let index = platform
            .index
            .map_or(String::new(), |index| format!(" {index}"));
        let version: Vec<_> = platform.version.split_whitespace().take(4).collect();
        let mut text = format!("platform{index}: {}, {}", platform.name, version.join(" "));
        if platform.devices.is_empty() {
            text += ": no device";
        }
        self.detail(0, &text, PLAIN);
        platform
            .error
            .iter()
            .for_each(|error| self.detail(1, error, BAD));
        platform
            .devices
            .iter()
            .for_each(|device| self.device(device));
    }

    fn device(&mut self, device: &Device) {
        let kind = match device.kind {
            DeviceKind::Gpu => "GPU",
            DeviceKind::Cpu => "CPU",
            DeviceKind::Accelerator => "accelerator",
            DeviceKind::Other => "device",
        };
        let (result, style) = match &device.kernel {
            Check::Passed => ("kernel ok".into(), GOOD),
            Check::NotRun => ("kernel not run".into(), NOTABLE),
            Check::NoCompiler => ("kernel not run: no compiler".into(), NOTABLE),
            Check::WrongResult { reason } => (format!("wrong result: {reason}"), BAD),
            Check::BuildFailed { reason, .. } | Check::CallFailed { reason } => {
                (format!("kernel failed: {reason}"), BAD)
            }
            Check::Fault(fault) => (fault.reason.clone(), BAD),
        };
        self.detail(1, &format!("{kind} {}: {result}", device.name), style);
        match &device.kernel {
            Check::BuildFailed { log, .. } => self.quote(log.lines().take(3), 1),
            Check::Fault(fault) => self.output(fault, 1),
            _ => {}
        }
    }
}
