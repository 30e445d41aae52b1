//! The folder in which each traced process has left its record.

use crate::text::{lossy, shown};
use anyhow::{Context, Result};
use clstub_trace_record::cells::Saved;
use clstub_trace_record::{RECORD_EXTENSION, Summary, Totals};
use nix::sys::signal::Signal;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

/// More than the layer's limits on names, failures and threads add up to.
const MAX_RECORD_BYTES: u64 = 1 << 30;

/// The files, in the order in which their processes began. One at a time is held in memory.
pub struct Records(Vec<PathBuf>);

fn load(path: &Path) -> Option<Saved> {
    let mut bytes = Vec::new();
    File::open(path)
        .ok()?
        .take(MAX_RECORD_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(Saved::new(&bytes))
}

/// Whether the process still has its record mapped. Its id alone may be another's by now.
fn is_running(id: u64, record: &Path) -> bool {
    let name = lossy(record.file_name().unwrap_or_default());
    fs::read(format!("/proc/{id}/maps"))
        .is_ok_and(|maps| String::from_utf8_lossy(&maps).contains(&name))
}

fn signal_name(number: i32) -> String {
    Signal::try_from(number).map_or(format!("signal {number}"), |it| it.as_str().into())
}

impl Records {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let entries =
            fs::read_dir(folder).with_context(|| format!("cannot read {}", shown(folder)))?;
        let is_record =
            |path: &PathBuf| path.extension() == Some(RECORD_EXTENSION.as_ref()) && path.is_file();
        let mut files: Vec<_> = entries
            .flatten()
            .map(|it| it.path())
            .filter(is_record)
            .collect();
        files.sort();
        Ok(Self(files))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A file that cannot be read gives an empty record.
    pub fn each(&self) -> impl Iterator<Item = (&Path, Saved)> {
        self.0
            .iter()
            .map(|path| (&**path, load(path).unwrap_or_else(|| Saved::new(&[]))))
    }

    /// `status` is that of our child, if we ran one.
    pub fn summary(&self, status: Option<ExitStatus>) -> Summary {
        let (mut totals, mut unreadable, mut child) = (Totals::default(), Vec::new(), None);
        for (path, saved) in self.each() {
            let record = saved.record();
            let Some(((cell, _), process)) = record.process().zip(totals.add(&record)) else {
                let name = lossy(path.file_name().unwrap_or_default());
                unreadable.push(format!(
                    "{name} is damaged, or from another version of clstub."
                ));
                continue;
            };
            process.running = is_running(process.id, path);
            if cell.parent.get() == u64::from(std::process::id()) {
                child = Some(process.id);
            }
        }
        let mut summary = totals.finish();
        summary.notes.extend(unreadable);
        // A process that has called `exec` has a record for each program that it was.
        if let Some(process) = summary
            .processes
            .iter_mut()
            .rfind(|it| Some(it.id) == child)
        {
            process.signal = status.and_then(|it| it.signal()).map(signal_name);
        }
        summary
    }
}
