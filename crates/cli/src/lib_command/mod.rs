//! `clstub lib`: the command line of the `cllib` crate.

mod build;
mod compiler_flags;
mod depfile;
mod devices;
mod embed;
mod info;
mod interrupts;
mod labels;
mod lipo;
mod native;
mod output;
mod progress;
mod search;

use anyhow::Result;
use clap::Subcommand;
use std::process::ExitCode;

#[derive(Subcommand)]
pub enum Command {
    Build(Box<build::Arguments>),
    Native(Box<native::Arguments>),
    Info(info::Arguments),
    Lipo(lipo::Arguments),
    Embed(embed::Arguments),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Build(arguments) => build::run(*arguments),
        Command::Native(arguments) => native::run(*arguments),
        Command::Info(arguments) => info::run(arguments),
        Command::Lipo(arguments) => lipo::run(arguments),
        Command::Embed(arguments) => embed::run(arguments),
    }?;
    Ok(ExitCode::SUCCESS)
}
