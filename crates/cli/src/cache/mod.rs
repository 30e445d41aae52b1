//! `clstub cache`.

mod fill;
mod words;

use crate::text::{lossy, print, size};
use anyhow::{Context, Result, anyhow};
use clap::ValueHint;
use clstub_api::variables::CACHE;
use clstub_cache_folder::{Folder, settings};
use std::ffi::OsString;
use std::process::ExitCode;
use words::{bytes, name, summary};

pub const HELP: &str = "\
Examples:
  clstub run --cache -- ./my-program
  clstub cache info
  clstub cache fill --dir /opt/app/kernels -- ./my-program";
pub const FAILURE: u8 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The cache's folder [default: the one that LIBOPENCL_CACHE names, or else the usual one]
    #[arg(long, global = true, value_hint = ValueHint::DirPath)]
    dir: Option<OsString>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say where the cache is, and how much it holds
    #[command(after_help = "Example:\n  clstub cache info --json")]
    Info {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove every entry, and leave other files in the folder alone
    #[command(after_help = "Example:\n  clstub cache clear")]
    Clear,
    /// Run a program and store all that it builds, however long the driver takes
    #[command(after_help = fill::HELP)]
    Fill(fill::Arguments),
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let path = match arguments.dir {
        Some(dir) => std::path::absolute(dir).context("--dir")?,
        None => settings::path(&clstub_host::switch(CACHE).unwrap_or("1".into()))
            .map_err(|reason| anyhow!(reason))?,
    };
    let folder = settings::folder(path).map_err(|reason| anyhow!(reason))?;
    match arguments.command {
        Command::Info { json } => info(&folder, json),
        Command::Clear => {
            let removed = folder.clear().with_context(|| name(&folder))?;
            print(&format!(
                "Removed {} from {}\n",
                summary(&removed),
                name(&folder)
            ))?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Fill(arguments) => fill::main(arguments, &folder),
    }
}

fn info(folder: &Folder, json: bool) -> Result<ExitCode> {
    let entries = folder.entries().with_context(|| name(folder))?;
    let fault = folder.check().err().map(|error| error.to_string());
    let is_on = clstub_host::switch(CACHE).is_some();
    let text = if json {
        let facts = serde_json::json!({
            "folder": lossy(folder.path()),
            "entries": entries.len(),
            "bytes": bytes(&entries),
            "limit": folder.limit(),
            "on": is_on,
            "fault": fault,
        });
        format!("{facts:#}\n")
    } else {
        let state = match (&fault, is_on) {
            (Some(fault), _) => format!("unusable: {fault}"),
            (None, true) => "on".into(),
            (None, false) => format!("off: set {CACHE}, or use `clstub run --cache`"),
        };
        let (name, content, limit) = (name(folder), summary(&entries), size(folder.limit()));
        format!("Folder:  {name}\nHolds:   {content}\nLimit:   {limit}\nState:   {state}\n")
    };
    print(&text)?;
    Ok(ExitCode::from(if fault.is_some() { FAILURE } else { 0 }))
}
