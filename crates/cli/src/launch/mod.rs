//! Starts an unmodified program under our library, for `run`, `trace` and `cache fill`.

mod choose;
mod environment;
mod privileged;
mod python;
pub mod signals;

pub use choose::Driver;
pub use environment::{Launcher, add_layer, descriptor_path, layer};

use crate::probe::Prober;
use crate::text::{complain, shown};
use anyhow::Result;
use clap::ValueHint;
use std::ffi::OsString;
use std::io::{Error, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

/// The exit status when the fault is ours and not the program's, as with `env` and `timeout`.
pub const FAILURE: u8 = 125;

/// The arguments that name a program and its driver.
#[derive(clap::Args)]
pub struct Program {
    /// A driver's path, or part of its name or its platform's name [default: the usual search]
    #[arg(short, long, value_hint = ValueHint::FilePath)]
    driver: Option<OsString>,
    #[command(flatten)]
    prober: Prober,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

impl Program {
    pub fn launcher(&self) -> Result<Launcher> {
        Launcher::new(self.words.clone())
    }

    /// Every driver that the program could get, and those in `also`.
    pub fn drivers(&self, also: &[OsString]) -> Result<Vec<Driver>> {
        python::anticipate(&self.words[0]);
        choose::all(&self.prober, also)
    }

    /// The program under our library, on the driver that `--driver` names if it was given.
    pub fn command(&self) -> Result<Command> {
        let launcher = self.launcher()?;
        let driver = self.driver.as_deref().map(|name| {
            python::anticipate(&self.words[0]);
            choose::one(&self.prober, name)
        });
        let driver = driver.transpose()?;
        driver.iter().for_each(Driver::warn_if_empty);
        Ok(launcher.command(driver.as_ref()))
    }
}

/// Lets the program take our place, so that its signals and its status need no passing on.
pub fn exec(mut command: Command) -> ExitCode {
    let error = command.exec();
    not_started(&command, &error)
}

/// Runs the program as a child, which gets our signals. When it has ended, calls `report`, and
/// then ends this process in the same way. A program that cannot be started gets no report.
pub fn supervise(
    mut command: Command,
    report: impl FnOnce(ExitStatus) -> Result<()>,
) -> Result<ExitCode> {
    signals::catch()?;
    let status = match command.spawn() {
        Ok(mut child) => signals::wait(&mut child)?,
        Err(error) => return Ok(not_started(&command, &error)),
    };
    report(status)?;
    if let Some(signal) = status.signal() {
        signals::die_of(signal)?;
    }
    Ok(exit_code(status))
}

/// Says that the program did not start, and gives the status that a shell would.
pub fn not_started(command: &Command, error: &Error) -> ExitCode {
    let program = shown(command.get_program());
    complain(&format!("cannot run {program}: {error}"));
    ExitCode::from(match error.kind() {
        ErrorKind::NotFound => 127,
        _ => 126,
    })
}

/// The number that a shell gives for `status`.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8)
}
