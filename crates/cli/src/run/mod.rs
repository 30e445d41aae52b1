//! `clstub run`: an unmodified program on one driver, or on each in turn.

mod each;
mod streams;
mod table;

use crate::launch::{self, Program, choose};
use anyhow::Result;
use clap::{ArgGroup, ValueHint};
use std::ffi::OsString;
use std::process::ExitCode;

pub const HELP: &str = "\
The exit status is the program's; with --each, that of the first run that failed. It is 125 when
no driver could be chosen, 126 when the program cannot be run, and 127 when it is not found.

Examples:
  clstub run --driver pocl -- clinfo -l
  clstub run --driver ./build/libmydriver.so -- python3 test.py
  clstub run --each -- ./solver --size 100 < input.txt
  clstub run --each --also oclgrind --expect-same -- ./solver";

pub const FAILURE: u8 = launch::FAILURE;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("drivers").args(["driver", "each"])))]
pub struct Arguments {
    /// Run once on every driver that has a device, and compare the runs
    #[arg(short, long)]
    each: bool,
    /// With --each: also run on this driver, which the search does not find
    #[arg(long, value_name = "DRIVER", requires = "each", conflicts_with = "driver", value_hint = ValueHint::FilePath)]
    also: Vec<OsString>,
    /// With --each: exit with status 1 if the outputs differ
    #[arg(long, requires = "each", conflicts_with = "driver")]
    expect_same: bool,
    #[command(flatten)]
    program: Program,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let program = &arguments.program;
    if arguments.each {
        let launcher = program.launcher()?;
        let drivers = choose::all(&program.prober, &arguments.also)?;
        return each::run(&launcher, drivers, arguments.expect_same);
    }
    Ok(launch::exec(program.command()?))
}
