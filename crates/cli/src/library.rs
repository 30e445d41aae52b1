//! Finds our `libOpenCL`, in the build folder or the install prefix, and loads it.

use anyhow::{Context, Result, anyhow};
use libloading::Library;
use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_NOW};
use std::path::PathBuf;

const FILE_NAME: &str = "libOpenCL.so";

/// The file of our library: beside this program, or in `../lib/clstub`.
pub fn find() -> Result<PathBuf> {
    let program = std::env::current_exe()
        .and_then(|path| path.canonicalize())
        .context("cannot tell where this program is")?;
    let beside = program.parent().unwrap_or(&program);
    let installed = beside.parent().unwrap_or(beside).join("lib/clstub");
    [beside.join(FILE_NAME), installed.join(FILE_NAME)]
        .into_iter()
        .find(|file| file.is_file())
        .ok_or_else(|| {
            anyhow!(
                "{FILE_NAME} is neither in {} nor in {}; \
                 build it with `cargo build --release --workspace`, or install again",
                beside.display(),
                installed.display()
            )
        })
}

/// Loads our library for good. Its symbols are global, as in a program that is linked to it.
pub fn open() -> Result<&'static Library> {
    let file = find()?;
    // SAFETY: our library's constructor only registers fork handlers.
    let library = unsafe { unix::Library::open(Some(&file), RTLD_NOW | RTLD_GLOBAL) }
        .with_context(|| format!("cannot load {}", file.display()))?;
    Ok(Box::leak(Box::new(library.into())))
}
