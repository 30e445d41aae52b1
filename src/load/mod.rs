//! Brings one library into the process. Nothing is ever unloaded.

mod bare;
mod library;
#[cfg(target_os = "linux")]
mod quirks;

pub use library::{Library, itself};

use crate::os::is_bare;
use crate::outcome::Outcome;
use std::path::Path;

/// Loads the library with this path or bare name.
pub fn load(name: &Path) -> Result<&'static Library, Outcome> {
    match is_bare(name) {
        true => bare::load(name),
        false => library::load_path(name),
    }
}
