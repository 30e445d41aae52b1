//! A program that gains privileges ignores its environment, and would get the system's drivers.

use crate::text::shown;
use anyhow::{Result, ensure};
use nix::unistd::{AccessFlags, access, getgid, getuid};
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub fn refuse(program: &OsStr) -> Result<()> {
    ensure!(
        !locate(program).is_some_and(|file| gains_privileges(&file)),
        "{} is setuid or setgid or has capabilities, so it would ignore the choice of library and \
         driver; run a plain copy of it",
        shown(program)
    );
    Ok(())
}

/// The file that `execvp` would run.
pub fn locate(program: &OsStr) -> Option<PathBuf> {
    let runs = |file: &PathBuf| file.is_file() && access(file, AccessFlags::X_OK).is_ok();
    if program.as_encoded_bytes().contains(&b'/') {
        return Some(program.into()).filter(runs);
    }
    let path = std::env::var_os("PATH").unwrap_or("/bin:/usr/bin".into());
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(runs)
}

fn gains_privileges(file: &Path) -> bool {
    let changes_ids = file.metadata().is_ok_and(|metadata| {
        let has = |bits| metadata.mode() & bits == bits;
        (has(0o4000) && metadata.uid() != getuid().as_raw())
            || (has(0o2010) && metadata.gid() != getgid().as_raw())
    });
    changes_ids || (!getuid().is_root() && has_capabilities(file))
}

#[cfg(target_os = "linux")]
fn has_capabilities(file: &Path) -> bool {
    use nix::NixPath;
    let name = c"security.capability";
    // SAFETY: both strings end in NUL, and a size of 0 asks for the length alone.
    let length = file.with_nix_path(|file| unsafe {
        nix::libc::getxattr(file.as_ptr(), name.as_ptr(), std::ptr::null_mut(), 0)
    });
    length.is_ok_and(|length| length > 0)
}

#[cfg(not(target_os = "linux"))]
fn has_capabilities(_: &Path) -> bool {
    false
}
