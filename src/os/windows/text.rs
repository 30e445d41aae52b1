//! Windows' strings.

use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The path that `fill` writes into a buffer with the given capacity. It returns the length.
pub fn path_from(fill: impl FnOnce(*mut u16, u32) -> u32) -> Option<PathBuf> {
    const LONGEST_PATH: u32 = 1 << 15;
    let mut buffer = vec![0; LONGEST_PATH as usize];
    let length = fill(buffer.as_mut_ptr(), LONGEST_PATH);
    let path = buffer
        .get(..length as usize)
        .filter(|path| !path.is_empty())?;
    Some(OsString::from_wide(path).into())
}
