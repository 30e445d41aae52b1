//! Text on its way to the user. Paths, names and drivers' messages may hold anything.

use anstyle::{AnsiColor, Style};
use std::ffi::OsStr;
use std::io::Write;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();

pub fn lossy(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}

/// Whether a terminal would obey `character` rather than show it.
fn is_order(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with terminal codes spelled out.
pub fn shown(text: impl AsRef<OsStr>) -> String {
    let mut line = String::new();
    for character in text.as_ref().to_string_lossy().chars() {
        match is_order(character) {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line
}

/// `text` as one word of a shell command that can be shown and pasted.
pub fn quoted(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref();
    let plain = text.to_str().filter(|text| !text.contains(is_order));
    match plain.and_then(|text| shlex::try_quote(text).ok()) {
        Some(word) => word.into_owned(),
        None => format!("$'{}'", text.as_encoded_bytes().escape_ascii()),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as "1.5 GiB".
pub fn size(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)),
        None => format!("{bytes} B"),
    }
}

/// Writes to standard output, and drops the colours unless that is a terminal.
pub fn print(text: &str) -> std::io::Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

/// Writes a message of one or more lines to standard error.
pub fn complain(message: &str) {
    let clean = |line: &str| shown(line.replace('\t', "    "));
    let lines: Vec<_> = message.lines().map(clean).collect();
    // There is nowhere left to report a failure of this.
    let _ = writeln!(std::io::stderr(), "clstub: {}", lines.join("\n"));
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    proptest! {
        #![proptest_config(Config {
            cases: 128,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_shell_reads_a_quoted_word_back(
            bytes in prop_oneof![
                prop::collection::vec(1..=255_u8, 0..20),
                "[ -~é\u{202e}]{0,20}".prop_map(String::into_bytes),
            ]
        ) {
            let text = OsStr::from_bytes(&bytes);
            let word = quoted(text);
            prop_assert!(!word.contains(is_order) && !shown(text).contains(is_order));
            let script = format!("printf %s {word}");
            let output = Command::new("bash").args(["-c", &script]).output().unwrap();
            prop_assert_eq!(output.stdout, bytes);
        }
    }
}
