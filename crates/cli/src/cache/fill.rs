//! `clstub cache fill`.

use super::words::{name, summary};
use crate::launch;
use anyhow::{Context, Result, ensure};
use clstub_api::variables::{CACHE, CACHE_FILL, DEBUG};
use clstub_cache_folder::Folder;
use std::process::ExitCode;

pub const HELP: &str = "\
The exit status is the program's, or 1 if it succeeded and nothing was stored.

Example:
  clstub cache fill --dir /opt/app/kernels --driver pocl -- ./my-program sample.dat";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    program: launch::Program,
}

pub fn main(arguments: Arguments, folder: &Folder) -> Result<ExitCode> {
    launch::layer("cache")?;
    let mut command = arguments.program.command()?;
    command.env(CACHE, folder.path()).env(CACHE_FILL, "1");
    let entries = || folder.entries().with_context(|| name(folder));
    folder.create().with_context(|| name(folder))?;
    let newest = entries()?.iter().map(|entry| entry.used).max();
    launch::supervise(command, |status| {
        let mut stored = entries()?;
        stored.retain(|entry| Some(entry.used) > newest);
        ensure!(
            !stored.is_empty() || !status.success(),
            "nothing was stored in {}; {DEBUG}=1 gives the reason for each build",
            name(folder)
        );
        eprintln!("Stored {} in {}", summary(&stored), name(folder));
        Ok(())
    })
}
