//! Reading files, and source text however it was saved.

use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};
use crate::limits::Limit;

/// Reads a whole file, but no more of it than `limit` allows.
pub(crate) fn read_limited(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    let failed = |cause| Error::file("read", path, cause);
    let within = |length: usize| {
        let checked = limit.check(length);
        checked.map_err(|error| Error::from(error).about(path.display()))
    };
    let file = std::fs::File::open(path).map_err(failed)?;
    let length = usize::try_from(file.metadata().map_err(failed)?.len()).unwrap_or(usize::MAX);
    within(length)?;
    let mut bytes = Vec::with_capacity(length + 1);
    file.take(limit.most as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    within(bytes.len())?;
    Ok(bytes)
}

/// The same text however it was saved: no byte order mark, and `\n` for every kind of line end.
pub(crate) fn normalise(text: &[u8]) -> Vec<u8> {
    let mut lines = text
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(text)
        .split(|&byte| byte == b'\r');
    let mut normal = lines.next().unwrap_or_default().to_vec();
    for line in lines {
        normal.push(b'\n');
        normal.extend(line.strip_prefix(b"\n").unwrap_or(line));
    }
    normal
}
