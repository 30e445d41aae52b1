//! `clstub run`: an unmodified program on one driver, or on each in turn.

mod attend;
mod each;
mod kernels;
mod outputs;
mod streams;
mod table;

use crate::launch::{self, Program};
use anyhow::Result;
use clap::ValueHint;
use clstub_api::variables::CACHE;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub const HELP: &str = "\
The exit status is the program's; with --each, that of the first run that failed, or 124 if it
timed out. It is 125 when no driver could be chosen, 126 when the program cannot be run, and 127
when it is not found.

Examples:
  clstub run --driver pocl -- clinfo -l
  clstub run --driver ./build/libmydriver.so -- python3 test.py
  clstub run --cache -- ./solver
  clstub run --each -- ./solver --size 100 < input.txt
  clstub run --each --also oclgrind --kernels --expect-same -- ./solver";

pub const FAILURE: u8 = launch::FAILURE;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    program: Program,
    /// Keep compiled programs, so that the next start need not compile them [default: the folder
    /// in LIBOPENCL_CACHE, or else the user's cache folder]
    #[arg(long, value_name = "FOLDER", require_equals = true, value_hint = ValueHint::DirPath)]
    cache: Option<Option<PathBuf>>,
    /// Run once on every driver that has a device, and compare the runs
    #[arg(short, long, conflicts_with = "driver")]
    each: bool,
    #[command(flatten)]
    comparing: each::Options,
    #[command(flatten)]
    recording: kernels::Options,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let cache = arguments.cache.map(cache_setting).transpose()?;
    let prepare = |command: &mut Command| {
        command.envs(cache.iter().map(|setting| (CACHE, setting)));
    };
    let program = &arguments.program;
    if arguments.each {
        return each::run(program, &arguments.comparing, &arguments.recording, prepare);
    }
    let mut command = program.command()?;
    prepare(&mut command);
    Ok(launch::exec(command))
}

/// The value of the variable that turns the cache on. A folder's path is made absolute, since the
/// program may change its working folder.
fn cache_setting(folder: Option<PathBuf>) -> Result<OsString> {
    launch::layer("cache")?;
    Ok(match folder {
        Some(folder) => std::path::absolute(folder)?.into(),
        None => clstub_host::switch(CACHE).unwrap_or("1".into()),
    })
}
