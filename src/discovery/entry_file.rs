//! `.icd` and `.lay` files: text files that name one library.

use crate::os::{self, is_bare};
use crate::outcome::{Because, Outcome, Verdict};
use std::fs;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 1 << 20;

pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name[name.len().saturating_sub(suffix.len())..].eq_ignore_ascii_case(suffix.as_bytes())
}

/// The library that `file` names. A relative path starts at the file's own folder, and a bare name
/// is sought there first: that is where pip puts a driver.
pub fn read(file: &Path) -> Result<PathBuf, Outcome> {
    let bad = |reason| Verdict::BadEntry.because(reason);
    // Opening a pipe would block.
    match fs::metadata(file)? {
        metadata if !metadata.is_file() => return Err(bad("is not a regular file")),
        metadata if metadata.len() > MAX_BYTES => return Err(bad("is larger than 1 MiB")),
        _ => {}
    }
    let library = PathBuf::from(os::from_bytes(parse(&fs::read(file)?).map_err(bad)?));
    let beside = file.parent().unwrap_or(file).join(&library);
    let is_elsewhere = is_bare(&library) && !beside.is_file();
    Ok(if is_elsewhere { library } else { beside })
}

/// The first line that is neither blank nor a comment. Paths are bytes, so nothing is decoded.
fn parse(text: &[u8]) -> Result<&[u8], &'static str> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let text = text.strip_suffix(b"\0").unwrap_or(text);
    if text.contains(&0) {
        return Err("holds NUL bytes; save it as UTF-8 text");
    }
    let mut lines = text
        .split(|&byte| byte == b'\n' || byte == b'\r')
        .map(without_comment);
    lines
        .find(|line| !line.is_empty())
        .ok_or("names no library")
}

/// A `#` starts a comment at the start of a line or after a space. Elsewhere it is part of a path.
fn without_comment(line: &[u8]) -> &[u8] {
    let starts_comment =
        |&at: &usize| line[at] == b'#' && (at == 0 || line[at - 1].is_ascii_whitespace());
    line[..(0..line.len()).find(starts_comment).unwrap_or(line.len())].trim_ascii()
}

#[cfg(test)]
mod tests;
