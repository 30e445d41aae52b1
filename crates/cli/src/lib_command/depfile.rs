//! Dependency files, in the part of Make's syntax that Ninja and CMake read too.

use anyhow::{Result, bail};
use std::path::Path;

/// A rule that makes `target` depend on `inputs`. Each input also gets an empty rule, so that Make
/// goes on when a header has been removed.
pub fn text(target: &Path, inputs: &[&Path]) -> Result<Vec<u8>> {
    let inputs: Vec<Vec<u8>> = inputs
        .iter()
        .map(|path| word(path))
        .collect::<Result<_>>()?;
    let mut text = word(target)?;
    text.push(b':');
    for input in &inputs {
        text.extend([b" \\\n  ", &input[..]].concat());
    }
    text.push(b'\n');
    for input in &inputs {
        text.extend([b"\n", &input[..], b":\n"].concat());
    }
    Ok(text)
}

/// Whether a file that starts with `start` is one that `text` made.
pub fn recognises(start: &[u8]) -> bool {
    let first_line = start.split(|&byte| byte == b'\n').next();
    first_line.is_some_and(|line| line.ends_with(b": \\"))
}

fn word(path: &Path) -> Result<Vec<u8>> {
    let mut word = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            // Make would run what follows `;` as a command, and no escape suits all three readers.
            b'\n' | b'\r' | b'\t' | b'\\' | b';' | b'|' => bail!(
                "a dependency file cannot name {}, because of its {:?}",
                path.display(),
                char::from(byte)
            ),
            b' ' | b'#' | b':' => word.push(b'\\'),
            b'$' => word.push(b'$'),
            _ => {}
        }
        word.push(byte);
    }
    Ok(word)
}
