//! The `clstub` command. It holds no search logic: it loads our `libOpenCL` and asks it.

mod advice;
mod cache;
mod doctor;
mod env;
mod ignored_signals;
mod launch;
mod lib_command;
mod library;
mod probe;
mod process;
mod run;
mod text;
mod trace;
mod unregistered;
mod variables;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  clstub doctor
  clstub run --driver pocl -- clinfo -l
  clstub run --each -- ./my-program";

/// Say why OpenCL does not work here, and run a program on any driver.
#[derive(Parser)]
#[command(name = "clstub", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List every candidate driver, test each device, and say what to fix
    #[command(after_help = doctor::HELP)]
    Doctor(doctor::Arguments),
    /// Run an unmodified program on one driver, or on each in turn
    #[command(after_help = run::HELP)]
    Run(run::Arguments),
    /// Run a program, and report its failed calls, kernel times, transfers and leaks
    #[command(after_help = trace::HELP)]
    Trace(trace::Arguments),
    /// Inspect, clear or fill the cache of compiled programs
    #[command(after_help = cache::HELP)]
    Cache(cache::Arguments),
    /// Print the shell settings with which an unedited project links to clstub
    #[command(after_help = env::HELP)]
    Env(env::Arguments),
    /// Build and inspect kernel libraries
    #[command(subcommand)]
    Lib(lib_command::Command),
    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  source <(clstub completions bash)")]
    Completions { shell: Shell },
}

fn completions(shell: Shell) -> Result<ExitCode> {
    // The generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "clstub", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// Prints the error, if there is one, and turns it into the exit status `failure`.
fn conclude(result: Result<ExitCode>, failure: u8) -> ExitCode {
    result.unwrap_or_else(|error| {
        let cause = error.downcast_ref::<std::io::Error>();
        if cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe) {
            // Our reader has left, as `head` does. This is the status that SIGPIPE would give.
            return ExitCode::from(141);
        }
        text::complain(&format!("{error:#}"));
        ExitCode::from(failure)
    })
}

fn main() -> ExitCode {
    // Not one of `Command`, since completion scripts offer even hidden subcommands.
    let words = || std::env::args_os().skip(1);
    if words()
        .next()
        .is_some_and(|word| word == probe::child::SUBCOMMAND)
    {
        return conclude(probe::child::main(Parser::parse_from(words())), 1);
    }
    match Arguments::parse().command {
        Command::Doctor(arguments) => conclude(doctor::main(arguments), doctor::FAILURE),
        Command::Run(arguments) => conclude(run::main(arguments), run::FAILURE),
        Command::Trace(arguments) => conclude(trace::main(arguments), trace::FAILURE),
        Command::Cache(arguments) => conclude(cache::main(arguments), cache::FAILURE),
        Command::Env(arguments) => conclude(env::main(arguments), env::FAILURE),
        Command::Lib(command) => conclude(lib_command::run(command), 1),
        Command::Completions { shell } => conclude(completions(shell), 1),
    }
}
