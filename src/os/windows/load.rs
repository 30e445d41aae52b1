//! Loads a DLL. Windows' standard search includes the working folder, for a DLL's dependencies too,
//! and the search that leaves it out also leaves out `PATH`. So we search `PATH` ourselves.

use super::module::{Module, loaded};
use super::pe;
use super::text::path_from;
use crate::os::names::{folders_in, is_bare};
use crate::outcome::{Because, Outcome, Verdict};
use libloading::os::windows::{
    LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, Library,
};
use std::io;
use std::path::{Path, PathBuf};
use windows_sys::Win32::Foundation::{
    ERROR_BAD_EXE_FORMAT, ERROR_MOD_NOT_FOUND, ERROR_PROC_NOT_FOUND, GetLastError,
};
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

/// How far down a driver's dependencies we look for those that are on `PATH`.
const MAX_DEPTH: u32 = 8;

pub fn system_folder() -> Option<PathBuf> {
    // SAFETY: the buffer has that capacity.
    path_from(|buffer, capacity| unsafe { GetSystemDirectoryW(buffer, capacity) })
}

/// The program's folder, the system folder and `PATH`.
pub fn search_path() -> Vec<PathBuf> {
    let program = std::env::current_exe().ok();
    let beside_program = program.and_then(|file| Some(file.parent()?.to_owned()));
    let listed = folders_in("PATH")
        .into_iter()
        .filter(|folder| folder.is_absolute());
    beside_program
        .into_iter()
        .chain(system_folder())
        .chain(listed)
        .collect()
}

/// Loads `name`. `file` is the file that it is expected to lead to, if that is known.
pub fn open(name: &Path, file: Option<&Path>) -> Result<Module, Outcome> {
    super::module::pin_this();
    match file.unwrap_or(name) {
        name if is_bare(name) => load(name, 0).map_err(explain),
        file => load_file(&std::path::absolute(file)?, MAX_DEPTH),
    }
}

fn load(name: &Path, flags: u32) -> Result<Module, u32> {
    // SAFETY: running a driver's constructors is what we are asked to do. libloading keeps the
    // error code to itself, but leaves it in place.
    unsafe {
        Library::load_with_flags(name, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | flags)
            .map(|library| Module(library.into_raw()))
            .map_err(|_| GetLastError())
    }
}

fn load_file(file: &Path, depth: u32) -> Result<Module, Outcome> {
    let attempt = || load(file, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR);
    match attempt() {
        Err(ERROR_MOD_NOT_FOUND) if file.exists() => {
            if let Some(depth) = depth.checked_sub(1) {
                for name in pe::imports(file) {
                    load_dependency(&name, file, depth)?;
                }
            }
            attempt().map_err(|code| match code {
                ERROR_MOD_NOT_FOUND => {
                    Verdict::MissingDependency.because("needs a DLL that was not found")
                }
                _ => explain(code),
            })
        }
        result => result.map_err(explain),
    }
}

/// An import is satisfied by any DLL of its name that is loaded.
fn load_dependency(name: &Path, user: &Path, depth: u32) -> Result<Module, Outcome> {
    if let Some(module) = loaded(name) {
        return Ok(module);
    }
    let folders = user
        .parent()
        .map(Path::to_owned)
        .into_iter()
        .chain(search_path());
    match folders
        .map(|folder| folder.join(name))
        .find(|file| pe::vet(file).is_ok())
    {
        Some(file) => load_file(&file, depth),
        // The name of an API set has no file.
        None => load(name, 0).map_err(|_| Outcome::missing_dependency(&name.to_string_lossy())),
    }
}

fn explain(code: u32) -> Outcome {
    let error = io::Error::from_raw_os_error(code as i32);
    match code {
        ERROR_MOD_NOT_FOUND => Outcome::missing(),
        ERROR_PROC_NOT_FOUND => {
            Verdict::OldDependency.because(format!("needs a newer library: {error}"))
        }
        ERROR_BAD_EXE_FORMAT => Verdict::WrongArchitecture
            .because("has the wrong architecture, or needs a DLL that has"),
        _ => Verdict::LoadFailed.because(format!("cannot be loaded: {error}")),
    }
}
