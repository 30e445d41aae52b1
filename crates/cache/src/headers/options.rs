//! What build options say about headers.
//!
//! Drivers do not agree on quotes and backslashes, so the options are read in each of the ways that
//! a driver might, and all the readings count.

use std::collections::BTreeSet;

/// Variables in which Clang's own command line, which AMD's driver runs, finds more folders.
pub const FOLDER_VARIABLES: [&str; 2] = ["CPATH", "C_INCLUDE_PATH"];

/// Options that start so are known to read no file and to write none.
const HARMLESS: [&str; 13] = [
    "-U",
    "-O",
    "-gline-",
    "-cl-",
    "-nv-",
    "-qcom-",
    "-ze-",
    "-fno-",
    "-fbin-",
    "-ffast-",
    "-ffp-",
    "-funroll",
    "-fdenormal",
];

#[derive(Default)]
pub struct Options {
    /// The values of `-I`.
    pub folders: BTreeSet<Vec<u8>>,
    /// The values of `-D`, as they would stand after `#define`.
    pub definitions: BTreeSet<Vec<u8>>,
}

impl Options {
    /// Adds what `text` says. Fails on an option whose effect is not known.
    pub fn read(&mut self, text: &[u8]) -> Result<(), String> {
        for quotes in [&b""[..], b"\"", b"\"'"] {
            for escapes in [false, true] {
                self.read_words(split(text, quotes, escapes))?;
            }
        }
        Ok(())
    }

    fn read_words(&mut self, words: Vec<Vec<u8>>) -> Result<(), String> {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut value = |attached: &[u8]| match attached {
                [] => words.next().unwrap_or_default(),
                _ => attached.to_vec(),
            };
            let unknown = || format!("the option {} is unknown", String::from_utf8_lossy(&word));
            match &word[..] {
                [b'-', b'I', attached @ ..] => match value(attached) {
                    folder if folder.starts_with(b"=") || folder == b"-" => return Err(unknown()),
                    folder => _ = self.folders.insert(folder),
                },
                [b'-', b'D', attached @ ..] => {
                    self.definitions.insert(definition(value(attached)));
                }
                [b'-', b'w' | b'g'] | [b'-', b'g', b'0'..=b'3'] => {}
                [b'-', b'W', rest @ ..] if !rest.contains(&b',') => {}
                _ if HARMLESS.iter().any(|it| word.starts_with(it.as_bytes())) => {}
                [b'@', ..] | [b'-', b'-' | b'a'..=b'z' | b'A'..=b'Z', ..] => return Err(unknown()),
                // The rest of a quoted value, in a reading that has no quotes.
                _ => {}
            }
        }
        Ok(())
    }
}

fn definition(mut value: Vec<u8>) -> Vec<u8> {
    match value.iter_mut().find(|byte| **byte == b'=') {
        Some(equals) => *equals = b' ',
        None => value.extend(b" 1"),
    }
    value
}

/// Splits at white space outside `quotes`, which are dropped. With `escapes`, a backslash makes the
/// next byte an ordinary one.
fn split(text: &[u8], quotes: &[u8], escapes: bool) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut open) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, open) {
            (b'\\', _) if escapes => word.extend(bytes.next()),
            (_, Some(quote)) if byte == quote => open = None,
            (_, None) if quotes.contains(&byte) => open = Some(byte),
            (b' ' | b'\t'..=b'\r', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
