//! `clstub cache`.

use anyhow::{Result, bail};
use std::process::ExitCode;

pub const HELP: &str = "Example:\n  clstub cache";
pub const FAILURE: u8 = 1;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn main(_: Arguments) -> Result<ExitCode> {
    bail!("`clstub cache` is not built yet")
}
