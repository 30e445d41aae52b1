//! Linux, Android and macOS.

use rustix::fs::{OFlags, Timespec, Timestamps, UTIME_NOW, futimens};
use rustix::process::{Resource, geteuid, getrlimit};
use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

pub fn usual_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    if let Some(caches) = named.filter(|path| path.is_absolute()) {
        return Some(caches.join("clstub"));
    }
    // Under sudo, HOME may be another user's, who could not enter a folder that root made there.
    let is_ours = |home: &PathBuf| {
        home.is_absolute() && home.metadata().is_ok_and(|it| is_us_or_root(it.uid()))
    };
    let home = std::env::home_dir().filter(is_ours)?;
    Some(home.join(match cfg!(target_os = "macos") {
        true => "Library/Caches/clstub",
        false => ".cache/clstub",
    }))
}

fn is_us_or_root(user: u32) -> bool {
    user == 0 || user == geteuid().as_raw()
}

/// Android lets two groups write to an app's folders, and no other app is in either: one has the
/// app's user ID, and the other marks the app's cached files.
fn is_apps_own_group(group: u32) -> bool {
    const CACHE_GROUP_OFFSET: u32 = 10_000;
    let offset = group.wrapping_sub(geteuid().as_raw());
    cfg!(target_os = "android") && matches!(offset, 0 | CACHE_GROUP_OFFSET)
}

pub fn check_trust(_: &Path, metadata: &Metadata) -> io::Result<()> {
    let writers = match is_apps_own_group(metadata.gid()) {
        true => 0o002,
        false => 0o022,
    };
    let fault = if !is_us_or_root(metadata.uid()) {
        "it belongs to another user, so it is not trusted"
    } else if metadata.mode() & writers != 0 {
        "other users can write to it, so it is not trusted (`chmod go-w` stops them)"
    } else {
        return Ok(());
    };
    Err(io::Error::other(fault))
}

pub fn create_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a file to read, and does not wait if it is a pipe.
pub fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::NONBLOCK.bits() as i32;
    File::options().read(true).custom_flags(flags).open(path)
}

/// The options for a file that is changed in place, and so must not be a link to another.
pub fn own_file() -> OpenOptions {
    let mut options = File::options();
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
    options.mode(0o644).custom_flags(flags);
    options
}

/// Sets a file's time by the clock that stamps new files, which on a network is the server's.
pub fn touch(_: &Path, file: &File) -> io::Result<()> {
    let now = Timespec {
        tv_sec: 0,
        tv_nsec: UTIME_NOW,
    };
    let times = Timestamps {
        last_access: now,
        last_modification: now,
    };
    Ok(futimens(file, &times)?)
}

/// A write past `ulimit -f` raises a signal that would kill the process.
pub fn check_file_size(bytes: u64) -> io::Result<()> {
    match getrlimit(Resource::Fsize).current {
        Some(most) if bytes > most => Err(ErrorKind::FileTooLarge.into()),
        _ => Ok(()),
    }
}
