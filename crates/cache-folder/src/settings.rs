//! Which folder the environment asks for, and how large it may grow.

use crate::{Folder, os};
use clstub_api::variables::{CACHE, CACHE_SIZE};
use clstub_host::variable;
use std::ffi::OsStr;
use std::path::PathBuf;

const DEFAULT_LIMIT: u64 = 1 << 30;

/// The absolute path that `value`, a value of `LIBOPENCL_CACHE`, stands for.
pub fn path(value: &OsStr) -> Result<PathBuf, String> {
    if value == "1" {
        let hint = format!("this user has no folder for caches: set {CACHE} to a folder");
        return os::usual_folder().ok_or(hint);
    }
    std::path::absolute(value).map_err(|error| format!("{}: {error}", value.display()))
}

/// The folder at `path`, with the limit that `LIBOPENCL_CACHE_SIZE` gives.
pub fn folder(path: PathBuf) -> Result<Folder, String> {
    let Some(text) = variable(CACHE_SIZE) else {
        return Ok(Folder::new(path, DEFAULT_LIMIT));
    };
    let limit = text.to_str().and_then(size).ok_or_else(|| {
        let text = text.display();
        format!("{CACHE_SIZE}={text} is not a size such as 500M or 2G")
    })?;
    Ok(Folder::new(path, limit))
}

/// Reads a number of bytes, which K, M, G or T after it multiplies by a power of 1,024.
pub fn size(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_ascii_uppercase().as_str() {
        "" | "B" => 0,
        "K" | "KB" | "KIB" => 10,
        "M" | "MB" | "MIB" => 20,
        "G" | "GB" | "GIB" => 30,
        "T" | "TB" | "TIB" => 40,
        _ => return None,
    };
    let number: u64 = number.trim_end().parse().ok()?;
    number.checked_mul(1 << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for (text, bytes) in [
            ("0", 0),
            ("4096", 4096),
            ("64k", 64 << 10),
            ("500 MiB", 500 << 20),
            ("2GB", 2 << 30),
        ] {
            assert_eq!(size(text), Some(bytes), "{text}");
        }
        for text in ["G", "-1", "1.5G", "1X", "1é", "99999999999T"] {
            assert_eq!(size(text), None, "{text}");
        }
    }
}
