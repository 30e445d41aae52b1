//! `run --each --kernels`: has the capture layer record each run, and compares the recordings.

mod launch;
mod memory;
mod numbers;
mod pairing;
mod report;
mod series;

use super::streams::spool;
use super::table::{Column, plain};
use crate::launch::{add_layer, descriptor_path, layer};
use crate::text::{FAINT, GOOD, NOTABLE, STRONG, counted, print, shown, size};
use anyhow::{Context, Result};
use clstub_capture_record::{DATA_VARIABLE, LOG_VARIABLE, Reader};
use nix::sys::statvfs::fstatvfs;
use numbers::Tolerance;
use report::Report;

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::Command;

/// A longer list of remarks is cut.
const MAX_REMARKS: usize = 8;

#[derive(clap::Args)]
#[group(id = "recording", requires = "kernels", conflicts_with = "driver")]
pub struct Options {
    /// With --kernels: the relative difference allowed between floating-point numbers
    /// [default: 1e-4 for float, 1e-9 for double, 1e-2 for half]
    #[arg(long, value_name = "FRACTION", value_parser = Tolerance::parse)]
    tolerance: Option<f64>,
    /// With --kernels: the most that is recorded of each run, in TMPDIR
    #[arg(long, value_name = "SIZE", default_value = "4G", value_parser = parse_size)]
    disk_limit: u64,
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    clstub_cache_folder::settings::size(text).ok_or("expected a size such as 500M or 20G")
}

pub struct Recorder {
    layer: PathBuf,
    limit: u64,
    tolerance: Tolerance,
    /// The log and the data of each run. They have no names, and so cannot be left behind.
    files: Vec<[File; 2]>,
}

pub struct Findings {
    pub column: Column,
    /// What follows the table.
    pub text: String,
    /// Whether there were launches, and all of them were compared and agree.
    pub is_same: bool,
}

impl Recorder {
    /// Says how much disk the `runs` may take, which is never more than half of what is free.
    pub fn new(options: &Options, runs: usize) -> Result<Self> {
        let (layer, space) = (layer("capture")?, fstatvfs(spool()?)?);
        let free = space.blocks_available() as u128 * space.fragment_size() as u128;
        let limit = (free / 2 / runs as u128).min(options.disk_limit.into()) as u64;
        let why = match limit < options.disk_limit {
            true => "half of the free space; see TMPDIR",
            false => "see --disk-limit",
        };
        let (folder, total) = (shown(std::env::temp_dir()), size(limit * runs as u64));
        let (each, runs) = (size(limit), counted(runs, "run"));
        print(&format!(
            "{FAINT}Recording {runs} in {folder}: at most {each} each, {total} in all ({why}){FAINT:#}\n"
        ))?;
        Ok(Self {
            layer,
            limit,
            tolerance: Tolerance(options.tolerance),
            files: Vec::new(),
        })
    }

    /// Makes `command` the next run that is recorded.
    pub fn attach(&mut self, command: &mut Command) -> Result<()> {
        let files = [spool()?, spool()?];
        clstub_capture_record::prepare(&files[1], self.limit)
            .context("cannot start a recording")?;
        for (variable, file) in [LOG_VARIABLE, DATA_VARIABLE].into_iter().zip(&files) {
            let path = descriptor_path(file.as_raw_fd()).context("--kernels needs /proc")?;
            command.env(variable, path);
        }
        add_layer(command, &self.layer);
        self.files.push(files);
        Ok(())
    }

    /// Compares each run with the one at `reference`. `drivers` has the runs' names.
    pub fn compare(self, drivers: &[String], reference: usize) -> io::Result<Findings> {
        let readers = self
            .files
            .into_iter()
            .map(|[log, data]| Reader::new(log, data));
        let readers = readers.collect::<io::Result<Vec<_>>>()?;
        let (mut cells, mut text, mut is_same) = (Vec::new(), String::new(), true);
        let (mut gaps, mut variations, mut told) = (BTreeSet::new(), Vec::new(), HashMap::new());
        for (at, reader) in readers.iter().enumerate() {
            if at == reference {
                cells.push(plain(report::launches(reader.launches.len())));
                continue;
            }
            let comparison = series::compare([&readers[reference], reader], self.tolerance)?;
            let report = Report {
                comparison: &comparison,
                drivers: [&drivers[reference], &drivers[at]],
            };
            let agrees = comparison.agrees();
            cells.push((report.cell(), if agrees { GOOD } else { NOTABLE }));
            let first = *told.entry(report.essence()).or_insert(at);
            if first == at {
                for lines in report.findings() {
                    text += &paragraph(&lines[0], &lines[1..]);
                }
            } else if !agrees {
                let like = format!(
                    "The findings for {} hold for {} too.",
                    drivers[first], drivers[at]
                );
                text += &paragraph(&like, &[]);
            }
            variations.extend(report.variations());
            gaps.extend(comparison.gaps);
            is_same &= agrees;
        }
        if readers.len() == 1 {
            let hint = "Name another with --also, such as `--also oclgrind`.".into();
            text += &paragraph(
                "There is only one driver, so nothing was compared.",
                &[hint],
            );
        }
        text += &remarks(
            "These launches differ, but their results agree:",
            variations,
        );
        text += &remarks("Not compared in full:", gaps.into_iter().collect());
        Ok(Findings {
            column: Column::new("kernels", cells),
            text,
            is_same: is_same && readers.len() > 1,
        })
    }
}

fn paragraph(heading: &str, lines: &[String]) -> String {
    let lines = lines.iter().map(|line| format!("  {}\n", shown(line)));
    format!("\n{STRONG}{}{STRONG:#}\n", shown(heading)) + &lines.collect::<String>()
}

fn remarks(heading: &str, mut lines: Vec<String>) -> String {
    if lines.len() > MAX_REMARKS {
        let more = lines.drain(MAX_REMARKS - 1..).count();
        lines.push(format!("and {more} more"));
    }
    match lines.is_empty() {
        true => String::new(),
        false => paragraph(heading, &lines),
    }
}
