//! What particular drivers need when they are loaded on Linux: PoCL, and those with a Clang. The checks
//! are not inlined, which keeps their frames off the stack while the dynamic linker runs.

mod clang;

use crate::os::elf::Elf;
use crate::os::{Module, contains, file_of, loaded, open_with, search_path};
use crate::outcome::{Because, Outcome, Verdict};
use libc::RTLD_LAZY;
use std::ffi::c_int;
use std::path::Path;

/// Loads `name`. `file` is the file that it is expected to lead to, if that is known.
///
/// When symbols are bound at once, no Clang that becomes global later can capture the calls. That
/// adds a tenth to the time to load Mesa, so the distribution's own drivers, which were built to work
/// together, are bound lazily.
pub fn open(name: &Path, file: Option<&Path>) -> Result<Module, Outcome> {
    let Some(file) = file else {
        return bind_now_if_possible(name, 0);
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
        bind_now_if_possible(name, flags)?
    };
    clang::note(module, lazy);
    if is_pocl && second_clang {
        clang::protect_first();
    }
    Ok(module)
}

#[inline(never)]
fn is_from_distribution(file: &Path) -> bool {
    let trees = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
    let holds_it = |folder: &_| file.parent() == Some(Path::new(folder));
    trees.iter().any(|tree| file.starts_with(tree)) && search_path().iter().any(holds_it)
}

/// Some vendors' libraries name functions that nothing defines, and never call them. ocl-icd and the
/// C stub bind lazily, so those work there.
fn bind_now_if_possible(name: &Path, flags: c_int) -> Result<Module, Outcome> {
    match open_with(name, flags) {
        Err(failure) if failure.verdict == Verdict::LoadFailed => {
            open_with(name, flags | RTLD_LAZY)
        }
        result => result,
    }
}

#[inline(never)]
fn has_pocl_modules(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let has_folder = |real: std::path::PathBuf| real.with_file_name("pocl").is_dir();
    contains(name.as_encoded_bytes(), b"pocl") && file.canonicalize().is_ok_and(has_folder)
}

/// PoCL's device modules find it by its soname, so those of a second PoCL would get the first.
#[inline(never)]
fn refuse_second_pocl(name: &Path, file: &Path) -> Result<(), Outcome> {
    let soname = Elf::open(file)?.dynamic().soname;
    match soname.and_then(|soname| loaded(&soname)) {
        Some(first) if loaded(name) != Some(first) => {
            let first = file_of(first).unwrap_or_default();
            let reason = format!(
                "cannot share a process with the other PoCL, {}",
                first.display()
            );
            Err(Verdict::Conflict.because(reason).about(first))
        }
        _ => Ok(()),
    }
}
