//! Lets processes take turns to read a file, change it and replace it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::write::{link_target, replace};

/// The turn to change a file, which need not exist yet. The turn ends when this value is dropped or
/// the process dies, and leaves no file behind. Readers need no lock.
#[derive(Debug)]
#[must_use = "the lock ends when it is dropped"]
pub struct Lock {
    path: PathBuf,
    _held: File,
}

impl Lock {
    /// Waits for the turn. Read the file only after this.
    pub fn acquire(path: &Path) -> io::Result<Self> {
        Ok(Self {
            _held: hold(&link_target(path))?,
            path: path.into(),
        })
    }

    /// Writes the file as [`replace`] does, and ends the turn.
    pub fn replace(self, bytes: &[u8]) -> io::Result<()> {
        replace(&self.path, bytes)
    }
}

/// Locks the file itself, or its folder while there is no file.
#[cfg(unix)]
fn hold(path: &Path) -> io::Result<File> {
    use rustix::fs::{FlockOperation, Mode, OFlags, flock, open};
    use std::os::unix::fs::MetadataExt;

    let inode = |metadata: std::fs::Metadata| (metadata.dev(), metadata.ino());
    let open = |how| {
        open(
            path,
            how | OFlags::CLOEXEC | OFlags::NONBLOCK,
            Mode::empty(),
        )
    };
    loop {
        // NFS locks only a file that is open for writing.
        let (held, expected) = match open(OFlags::RDWR).or_else(|_| open(OFlags::RDONLY)) {
            Ok(file) => {
                let file = File::from(file);
                let expected = inode(file.metadata()?);
                (file, Some(expected))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                (File::open(crate::write::folder_of(path))?, None)
            }
            Err(error) => return Err(error.into()),
        };
        // On a file system that has no locks, writing without one is better than not writing.
        let _ = rustix::io::retry_on_intr(|| flock(&held, FlockOperation::LockExclusive));
        // The process before us has probably put another file in its place.
        if path.metadata().ok().map(inode) == expected {
            return Ok(held);
        }
    }
}

/// A lock on the file would keep readers out, so this holds a second file, which no other process
/// can open and which Windows deletes when it is closed.
#[cfg(windows)]
fn hold(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    let mut name = path.as_os_str().to_owned();
    name.push(".lock");
    let mut options = File::options();
    options.write(true).create(true).share_mode(0);
    options.custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    // Access is also denied for a moment while the file is being deleted.
    let mut denials = 0;
    loop {
        match options.open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => {}
            Err(error) if error.kind() == ErrorKind::PermissionDenied && denials < 20 => {
                denials += 1
            }
            result => return result,
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}
