//! Names, paths and other bytes.

use std::ffi::{OsString, c_void};
use std::path::Path;

pub type Address = *const c_void;

/// Whether `name` has no folder, so that it is searched for.
pub fn is_bare(name: &Path) -> bool {
    name.file_name() == Some(name.as_os_str())
}

/// The folders that a variable lists. A privileged process obeys none.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn folders_in(variable: &str) -> Vec<std::path::PathBuf> {
    let value = clstub_host::variable(variable);
    value.iter().flat_map(std::env::split_paths).collect()
}

#[cfg(unix)]
pub fn from_bytes(bytes: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes.into())
}

#[cfg(windows)]
pub fn from_bytes(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

#[cfg(unix)]
pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    let (bytes_at, part_at) = (bytes.as_ptr().cast(), part.as_ptr().cast());
    // SAFETY: both slices are readable for their lengths.
    !unsafe { libc::memmem(bytes_at, bytes.len(), part_at, part.len()) }.is_null()
}

#[cfg(windows)]
pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
