//! Decides whether a library may be loaded, and when its symbols are bound.

use super::{clang, rehearsal, search_path};
use crate::driver;
use crate::os::elf::Elf;
use crate::os::unix::open_with;
use crate::os::{Module, contains, loaded};
use crate::report::Because;
use crate::report::{Outcome, Verdict};
use libc::RTLD_LAZY;
use std::ffi::c_int;
use std::path::Path;

/// Loads `name`. `file` is the file that it is expected to lead to, if that is known.
///
/// Binding at once finds a missing symbol before it kills the process, and nothing can capture the
/// calls later. It also adds a tenth to the time to load Mesa, so the distribution's own drivers,
/// which were built to work together, are bound lazily.
pub fn open(name: &Path, file: Option<&Path>) -> Result<Module, Outcome> {
    let Some(file) = file else {
        return bind_now(name, 0);
    };
    let is_pocl = has_pocl_modules(file);
    if is_pocl {
        refuse_second_pocl(name, file)?;
    }
    let flags = clang::flags_against_global(file)?;
    let second_clang = clang::differs_from_first(file);
    let lazy = flags == 0 && !second_clang && !clang::is_mixed() && is_from_distribution(file);
    let module = if lazy {
        open_with(name, RTLD_LAZY)?
    } else {
        bind_now(name, flags)?
    };
    clang::note(module, lazy);
    if is_pocl && second_clang {
        clang::protect_first();
    }
    Ok(module)
}

fn is_from_distribution(file: &Path) -> bool {
    let in_system_tree = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"]
        .iter()
        .any(|tree| file.starts_with(tree));
    in_system_tree
        && search_path()
            .iter()
            .any(|folder| file.parent() == Some(folder))
}

/// Some vendors' libraries name functions that nothing defines. Those that never call them work
/// with the other loaders, which bind lazily. Those that do would end the process.
fn bind_now(name: &Path, flags: c_int) -> Result<Module, Outcome> {
    open_with(name, flags).or_else(|failure| {
        let lazily = || open_with(name, flags | RTLD_LAZY);
        let works_anyway = contains(failure.reason.as_bytes(), b"undefined symbol")
            && rehearsal::succeeds(|| lazily().map(driver::rehearse).is_ok());
        if works_anyway { lazily() } else { Err(failure) }
    })
}

fn has_pocl_modules(file: &Path) -> bool {
    contains(
        file.file_name().unwrap_or_default().as_encoded_bytes(),
        b"pocl",
    ) && file
        .canonicalize()
        .is_ok_and(|real| real.with_file_name("pocl").is_dir())
}

/// PoCL's device modules find it by its soname, so those of a second PoCL would get the first.
fn refuse_second_pocl(name: &Path, file: &Path) -> Result<(), Outcome> {
    let soname = Elf::open(file)?.dynamic().soname;
    match soname.and_then(|soname| loaded(&soname)) {
        Some(first) if loaded(name) != Some(first) => Err(Verdict::Conflict.because(format!(
            "cannot share a process with the other PoCL, {}",
            first.file().unwrap_or_default().display()
        ))),
        _ => Ok(()),
    }
}
