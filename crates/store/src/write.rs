//! Writes a file in one step: a reader sees the old content or the new, and never a part.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::access;

/// How the name of a file starts while it waits to be renamed.
///
/// On Linux a file has no name until it is complete, and has this one only between two system
/// calls. On other systems, and on file systems without `O_TMPFILE` such as NFS, it has this name
/// while it is written, so a process that is killed then leaves it behind.
pub const TEMPORARY_PREFIX: &str = ".clstub-new";

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes a user's file, and waits until it is on the disk.
///
/// A symbolic link stays, and the file that it points to is written. An existing file keeps its
/// owner and permissions. A new one gets those that the umask allows.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // The system follows the links first, so that its refusal of a planted link counts.
    let old = match fs::metadata(path) {
        Ok(old) if old.is_file() => Some(old),
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = link_target(path);
    let mode = if old.is_some() { 0o600 } else { 0o666 };
    put(&path, mode, &|mut file| {
        file.write_all(bytes)?;
        if let Some(old) = &old {
            access::copy(&path, old, file)?;
        }
        file.sync_all()
    })
}

/// Writes `parts`, one after another, as a file that can be made again.
///
/// Whatever has that name is replaced, a symbolic link too, and only the user may write to the new
/// file. This does not wait for the disk, so after a power cut only a checksum shows whether the
/// file is whole.
pub fn publish(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    put(path, 0o644, &|mut file| {
        parts.iter().try_for_each(|part| file.write_all(part))
    })
}

/// The end of the chain of links that starts at `path`. It need not exist.
pub fn link_target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = path.read_link() else { break };
        path = folder_of(&path).join(next);
    }
    path
}

pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

type Fill<'a> = &'a dyn Fn(&File) -> io::Result<()>;

fn put(path: &Path, mode: u32, fill: Fill) -> io::Result<()> {
    // Android is left out, since it forbids apps to make hard links.
    #[cfg(target_os = "linux")]
    if put_nameless(path, mode, fill)? {
        return Ok(());
    }
    put_named(path, mode, fill)
}

/// Fills a file that has no name, and then links it in. Gives `false` if the system cannot do that.
#[cfg(target_os = "linux")]
fn put_nameless(path: &Path, mode: u32, fill: Fill) -> io::Result<bool> {
    use rustix::fs::{AtFlags, CWD, OFlags, linkat, open};
    use std::os::fd::AsRawFd;

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let Ok(file) = open(folder_of(path), flags, mode.into()).map(File::from) else {
        return Ok(false);
    };
    fill(&file)?;
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    match link(path).map_err(|error: io::Error| error.kind()) {
        // Only a rename can replace a file.
        Err(ErrorKind::AlreadyExists) => beside(path, link)?.persist(path)?,
        Err(_) => return Ok(false),
        Ok(()) => {}
    }
    Ok(true)
}

fn put_named(path: &Path, mode: u32, fill: Fill) -> io::Result<()> {
    let mut options = OpenOptions::new();
    access::limit(options.write(true).create_new(true), mode);
    let file = beside(path, |name| options.open(name))?;
    fill(file.as_file())?;
    file.persist(path)?;
    Ok(())
}

/// Has `make` make a file under an unused name beside `path`. Dropping the result removes the file.
fn beside<T>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<tempfile::NamedTempFile<T>> {
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder_of(path), make)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_only_the_old_file_by_either_route() {
        for route in [put, put_named] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("file");
            route(&path, 0o644, &|mut file| file.write_all(b"old")).unwrap();
            let full = route(&path, 0o644, &|mut file| {
                file.write_all(b"new")?;
                Err(ErrorKind::StorageFull.into())
            });
            assert_eq!(full.unwrap_err().kind(), ErrorKind::StorageFull);
            assert_eq!(fs::read(&path).unwrap(), b"old");
            assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        }
    }
}
