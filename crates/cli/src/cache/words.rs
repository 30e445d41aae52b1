//! How `clstub cache` names a folder and its content.

use crate::text::{shown, size};
use clstub_cache_folder::{Folder, Stored};

pub fn name(folder: &Folder) -> String {
    shown(folder.path())
}

pub fn bytes(entries: &[Stored]) -> u64 {
    entries.iter().map(|entry| entry.bytes).sum()
}

pub fn summary(entries: &[Stored]) -> String {
    let noun = if entries.len() == 1 {
        "entry"
    } else {
        "entries"
    };
    format!("{} {noun} ({})", entries.len(), size(bytes(entries)))
}
