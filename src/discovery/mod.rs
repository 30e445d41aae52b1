//! Turns the environment and the system's folders into candidates, in search order. Loads nothing.

mod candidate;
mod entry_file;
mod registry;
mod settings;
mod system;

pub use candidate::{Candidate, Step};
pub use settings::{OwnLayers, Settings};
#[cfg(test)]
pub use system::{NO_FIXED_PATHS, System};
