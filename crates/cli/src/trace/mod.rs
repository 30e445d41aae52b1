//! `clstub trace`: runs a program under the tracing layer, and reports what the layer recorded.

mod call_log;
mod output;
mod records;
mod timeline;

use crate::launch;
use crate::text::{complain, shown};
use anyhow::{Context, Result, ensure};
use call_log::CallLog;
use clap::ValueHint;
use clstub_api::variables::TRACE;
use clstub_trace_record::{ALSO, DUMP};
use output::Output;
use records::Records;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

pub const HELP: &str = "\
The report goes to standard error when the program has ended. The exit status is the program's. It is
125 when the trace cannot be made, 126 when the program cannot be run, and 127 when it is not found.

Examples:
  clstub trace -- ./solver --size 100
  clstub trace --driver pocl --timeline solver.json -- ./solver
  clstub trace --calls=calls.txt --dump kernels -- python3 train.py
  clstub trace --read records-from-a-phone";

pub const FAILURE: u8 = launch::FAILURE;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write every call and command to FILE, which opens at ui.perfetto.dev
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    timeline: Option<PathBuf>,
    /// Log each call with its arguments, to standard error or to FILE
    #[arg(long, value_name = "FILE", require_equals = true, value_hint = ValueHint::FilePath)]
    calls: Option<Option<PathBuf>>,
    /// Save each program's source and build options in DIR
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    dump: Option<PathBuf>,
    /// Write the whole summary to FILE as JSON
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    json: Option<PathBuf>,
    /// Run no program, and report on what LIBOPENCL_TRACE=DIR has recorded
    #[arg(long, value_name = "DIR", conflicts_with_all = ["words", "driver", "dump"], value_hint = ValueHint::DirPath)]
    read: Option<PathBuf>,
    #[command(flatten)]
    program: launch::Program,
}

/// The files to write, which are known to be writable before the program runs.
struct Outputs {
    timeline: Option<Output>,
    json: Option<Output>,
    calls: Option<Output>,
}

impl Outputs {
    fn open(arguments: &Arguments) -> Result<Self> {
        let file = |path: &Option<PathBuf>| path.as_deref().map(Output::file).transpose();
        let calls = arguments.calls.as_ref().map(|path| match path {
            Some(path) => Output::file(path),
            None => Output::standard_error(),
        });
        Ok(Self {
            timeline: file(&arguments.timeline)?,
            json: file(&arguments.json)?,
            calls: calls.transpose()?,
        })
    }
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    if let Some(folder) = &arguments.read {
        let found = Records::in_folder(folder)?;
        ensure!(!found.is_empty(), "{} holds no records", shown(folder));
        let mut outputs = Outputs::open(&arguments)?;
        let calls = outputs.calls.take().map(|to| CallLog::copy(folder, to));
        report(folder, None, outputs, calls)?;
        return Ok(ExitCode::SUCCESS);
    }

    let mut command = arguments.program.command()?;
    let folder = tempfile::Builder::new()
        .prefix("clstub-trace-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .context("cannot make a folder for the records; TMPDIR says where")?;
    turn_on(&mut command, &arguments, folder.path())?;
    let mut outputs = Outputs::open(&arguments)?;
    let calls = outputs
        .calls
        .take()
        .map(|to| CallLog::follow(folder.path(), to));
    launch::supervise(command, move |status| {
        let folder = folder;
        report(folder.path(), Some(status), outputs, calls)
    })
}

fn turn_on(command: &mut Command, arguments: &Arguments, records: &Path) -> Result<()> {
    // Our library needs only the variable below. A loader that comes with the program needs this.
    launch::add_layer(command, &launch::layer("trace")?);
    // With the final slash, a process that outlives the folder does not take it for a file's name.
    command.env(TRACE, path::absolute(records)?.join(""));
    let also = [
        arguments.calls.as_ref().map(|_| "calls"),
        arguments.timeline.as_ref().map(|_| "timeline"),
    ];
    command.env(ALSO, Vec::from_iter(also.into_iter().flatten()).join(","));
    if let Some(dump) = &arguments.dump {
        fs::create_dir_all(dump)
            .with_context(|| format!("cannot make the folder {}", shown(dump)))?;
        command.env(DUMP, path::absolute(dump)?);
    }
    Ok(())
}

/// Writes everything that it can, and then fails if something could not be written.
fn report(
    folder: &Path,
    status: Option<ExitStatus>,
    outputs: Outputs,
    calls: Option<CallLog>,
) -> Result<()> {
    let records = Records::in_folder(folder)?;
    let logged = calls.map_or(Ok(()), |calls| calls.finish(&records));
    let summary = records.summary(status);
    // There is nowhere left to report a failure of this.
    let _ = std::io::stderr().write_all(summary.to_string().as_bytes());
    let json = outputs.json.map_or(Ok(()), |output| {
        output.write(|file| {
            Ok(writeln!(
                file,
                "{}",
                serde_json::to_string_pretty(&summary)?
            )?)
        })
    });
    let timeline = outputs.timeline.map_or(Ok(()), |output| {
        output.write(|file| timeline::write(&records, file))
    });
    let mut errors = Vec::from_iter([logged, json, timeline].into_iter().filter_map(Result::err));
    let last = errors.pop();
    errors
        .iter()
        .for_each(|error| complain(&format!("{error:#}")));
    last.map_or(Ok(()), Err)
}
