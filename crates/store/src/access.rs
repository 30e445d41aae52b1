//! Who may use a file.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

/// Makes `mode` the most that a new file permits, on systems that have modes.
#[cfg(unix)]
pub fn limit(options: &mut OpenOptions, mode: u32) {
    std::os::unix::fs::OpenOptionsExt::mode(options, mode);
}

#[cfg(not(unix))]
pub fn limit(_: &mut OpenOptions, _: u32) {}

/// Gives `new` the owner, group and permissions of the file at `path`, which `old` describes.
///
/// Only root may give a file away, so another user who replaces a file becomes its owner. If the
/// group cannot be kept either, the new group gets no more than everyone had.
#[cfg(unix)]
pub fn copy(path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let mut mode = old.mode() & 0o7777;
    if fchown(new, Some(old.uid()), Some(old.gid())).is_err() {
        mode &= 0o777;
        if fchown(new, None, Some(old.gid())).is_err() {
            mode &= 0o707 | mode << 3;
        }
    }
    copy_access_list(path, new)?;
    new.set_permissions(PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub fn copy(_: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

/// In a file that has an access control list, the mode's group bits are only an upper bound. Copied
/// without the list, they could open the file to its group.
#[cfg(target_os = "linux")]
fn copy_access_list(path: &Path, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
    const NAME: &str = "system.posix_acl_access";
    const MAX_BYTES: usize = 64 << 10;

    let mut list = vec![0; MAX_BYTES];
    match getxattr(path, NAME, &mut list[..]) {
        Ok(length) => fsetxattr(new, NAME, &list[..length], XattrFlags::empty())?,
        // The new file may have inherited a list from its folder. This fails if it has none.
        Err(_) => _ = fremovexattr(new, NAME),
    }
    Ok(())
}

#[cfg(all(unix, not(target_os = "linux")))]
fn copy_access_list(_: &Path, _: &File) -> io::Result<()> {
    Ok(())
}
