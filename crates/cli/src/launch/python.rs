//! The drivers of pip and conda.

use super::privileged::locate;
use clstub_api::variables::{CONDA_PREFIX, PYOPENCL_HOME};
use std::env::var_os;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// "pip" or "conda", if `file` belongs to that environment and is not a link out of it.
pub fn owner(file: &Path) -> Option<&'static str> {
    let owns = |variable| {
        let root = Path::new(&var_os(variable)?).canonicalize().ok()?;
        Some(file.canonicalize().ok()?.starts_with(root))
    };
    let mut environments = [(PYOPENCL_HOME, "pip"), (CONDA_PREFIX, "conda")].into_iter();
    environments.find_map(|(variable, name)| owns(variable)?.then_some(name))
}

/// Lets our probes see the drivers that `program` will get from pyopencl's wheel, which names its
/// folder only once it is imported. Call it before any thread is started.
pub fn anticipate(program: &OsStr) {
    if let Some(home) = var_os(PYOPENCL_HOME)
        .is_none()
        .then(|| find(program))
        .flatten()
    {
        // SAFETY: no other thread is running.
        unsafe { std::env::set_var(PYOPENCL_HOME, home) };
    }
}

/// pyopencl's folder in the installation that the program is part of, or else in that of the
/// `python3` on the path, or else among the user's own packages.
fn find(program: &OsStr) -> Option<PathBuf> {
    let program = locate(program);
    let real = program.as_ref().and_then(|file| file.canonicalize().ok());
    let prefix = |file: PathBuf| Some(std::path::absolute(file).ok()?.parent()?.parent()?.into());
    let prefixes = [program, real, locate("python3".as_ref())];
    let prefixes = prefixes.into_iter().flatten().filter_map(prefix);
    let own = std::env::home_dir().map(|home| home.join(".local"));
    prefixes.chain(own).find_map(|prefix: PathBuf| {
        let versions = prefix.join("lib").read_dir().ok()?.flatten();
        let versions =
            versions.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python"));
        let homes = versions.flat_map(|entry| {
            ["site-packages", "dist-packages"]
                .map(|packages| entry.path().join(packages).join("pyopencl"))
        });
        homes.filter(|home| home.join(".libs").is_dir()).max()
    })
}
