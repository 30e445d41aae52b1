//! What the environment asks of the cache. It is read for each build, so a host can change it.

use crate::log;
use crate::sync::lock;
use clstub_api::variables::{CACHE, CACHE_FILL};
use clstub_cache_folder::Folder;
use clstub_cache_folder::settings;
use clstub_host::switch;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Mutex;

pub fn is_on() -> bool {
    switch(CACHE).is_some()
}

/// Whether to compile everything anew, and store the best binaries however long that takes.
pub fn is_filling() -> bool {
    switch(CACHE_FILL).is_some()
}

/// The folder, if there is one that can be trusted.
pub fn folder() -> Result<Folder, String> {
    let value = switch(CACHE).ok_or_else(|| format!("{CACHE} is not set"))?;
    let folder = path(value)
        .and_then(settings::folder)
        .and_then(|folder| match folder.check() {
            Ok(()) => Ok(folder),
            Err(error) => Err(format!("{}: {error}", folder.path().display())),
        });
    folder.inspect_err(|reason| log::unusable(reason))
}

/// A relative path keeps its first meaning when the host changes its working folder.
fn path(value: OsString) -> Result<PathBuf, String> {
    static LAST: Mutex<Option<(OsString, PathBuf)>> = Mutex::new(None);
    let mut last = lock(&LAST);
    if let Some((_, path)) = last.as_ref().filter(|(known, _)| *known == value) {
        return Ok(path.clone());
    }
    let path = settings::path(&value)?;
    *last = Some((value, path.clone()));
    Ok(path)
}
