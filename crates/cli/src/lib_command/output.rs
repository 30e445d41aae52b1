//! Keeps a command from writing over a file that it should not.

use super::interrupts;
use anyhow::{Context, Result, ensure};
use cllib::Library;
use std::io::Read;
use std::path::Path;

/// Enough for the first line of any file that a command writes.
const START_BYTES: u64 = 16 << 10;

/// Fails if `output` is one of `inputs`, by whatever path.
pub fn check_not_input<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let Ok(real) = output.canonicalize() else {
        return Ok(());
    };
    for input in inputs {
        ensure!(
            !input.canonicalize().is_ok_and(|input| input == real),
            "the output would replace the input {}",
            input.display()
        );
    }
    Ok(())
}

/// Fails if `output` holds something other than `what` the command writes, which `recognises` tells
/// by its first bytes. Such a file is usually source, named by mistake.
pub fn check_replaceable(
    output: &Path,
    what: &str,
    recognises: impl Fn(&[u8]) -> bool,
) -> Result<()> {
    if !output.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    std::fs::File::open(output)
        .and_then(|file| file.take(START_BYTES).read_to_end(&mut start))
        .with_context(|| format!("cannot read {}", output.display()))?;
    ensure!(
        start.is_empty() || recognises(&start),
        "{} is not {what}, so it is not replaced; choose another name, or delete it first",
        output.display()
    );
    Ok(())
}

/// Fails unless a library may be written to `output`. A damaged library may be replaced.
pub fn check_library(output: &Path) -> Result<()> {
    check_replaceable(output, "a .cllib library", |start| {
        has_library_name(output) || Library::recognises(start)
    })
}

/// As `check_library`, for a command that writes `library` with other slices. It has no reason to
/// replace a library of another kind or name, such as one that `library` is linked with.
pub fn check_copy(output: &Path, library: &Library) -> Result<()> {
    check_library(output)?;
    if let Ok(old) = Library::open(output) {
        ensure!(
            old.install_name() == library.install_name(),
            "{} is another {}, so it is not replaced; choose another name, or delete it first",
            output.display(),
            if old.kind() == library.kind() {
                "dynamic library"
            } else {
                "kind of library"
            }
        );
    }
    Ok(())
}

pub fn has_library_name(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "cllib")
}

/// Writes the library that `make` gives, in one step. No other command changes the file meanwhile.
pub fn update(output: &Path, make: impl FnOnce() -> Result<Library>) -> Result<()> {
    interrupts::deferred(|| Library::update(output, make))
}

/// Writes a file that is not a library, in one step.
pub fn write(output: &Path, bytes: &[u8]) -> Result<()> {
    interrupts::deferred(|| clstub_store::replace(output, bytes))
        .with_context(|| format!("cannot write {}", output.display()))
}
