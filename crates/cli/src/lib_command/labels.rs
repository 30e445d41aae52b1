//! How devices and slices are shown, and picked by a part of that text.

use anyhow::{Result, ensure};
use cllib::Slice;

pub fn device(name: &str, driver: &str) -> String {
    format!("{name} ({driver})")
}

pub fn slice(slice: &Slice) -> String {
    device(slice.device_name(), slice.driver())
}

/// Text to put after a label, which is empty without load options.
pub fn variant(options: &[String]) -> String {
    match options {
        [] => String::new(),
        words => format!(", with {}", words.join(" ")),
    }
}

pub fn has(label: &str, part: &str) -> bool {
    // PoCL is the one driver that never gives its usual name.
    let searched = label.replace(
        "Portable Computing Language",
        "Portable Computing Language PoCL",
    );
    [label, &searched]
        .iter()
        .any(|text| text.to_lowercase().contains(&part.to_lowercase()))
}

/// Fails, and lists the `labels`, unless one of them has `part`. `noun` says what they are of.
pub fn require_match(noun: &str, labels: &[String], part: &str) -> Result<()> {
    let choices: String = labels.iter().map(|label| format!("\n  {label}")).collect();
    ensure!(
        labels.iter().any(|label| has(label, part)),
        "no {noun} matches '{part}'. There are {}{choices}",
        labels.len()
    );
    Ok(())
}
