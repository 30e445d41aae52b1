//! `clstub doctor`: why OpenCL does or does not work here.

mod examine;
mod nodes;
mod notes;
mod print;
mod report;
mod together;

use crate::probe::Prober;
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

pub const HELP: &str = "\
The exit status is 0 when a program started now would have a working device, 1 when it would not,
and 2 when the check itself fails.

Examples:
  clstub doctor
  clstub doctor --json | jq '.candidates[] | select(.status == \"broken\")'
  LIBOPENCL_SO_PATH=./libmydriver.so clstub doctor";

pub const FAILURE: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    prober: Prober,
    /// The folder that holds the device nodes
    #[arg(long, value_name = "FOLDER", default_value = "/dev", hide = true)]
    dev: PathBuf,
}

pub fn main(mut arguments: Arguments) -> Result<ExitCode> {
    arguments.prober.spares_caches = true;
    let (mut rows, selection) = examine::everything(&arguments.prober)?;
    let is_wsl = nodes::is_wsl(&arguments.dev);
    rows.iter_mut().for_each(|row| row.advise(is_wsl));
    let mut notes = nodes::notes(&arguments.dev, &rows);
    notes.extend(notes::devices_listed_twice(&rows));
    notes.extend(notes::about_settings(&arguments.prober, &rows)?);
    let report = report::Report::new(&crate::library::find()?, rows, selection, notes);
    if arguments.json {
        writeln!(
            std::io::stdout(),
            "{}",
            serde_json::to_string_pretty(&report)?
        )?;
    } else {
        crate::text::print(&print::page(&report))?;
    }
    Ok(ExitCode::from(u8::from(!report.works)))
}
