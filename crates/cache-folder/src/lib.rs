//! The folder of the program cache, which the layer and `clstub cache` share. It knows nothing of
//! OpenCL: an entry is a list of byte strings that is stored under a key.
//!
//! Processes share a folder without locks. An entry is one file, which appears in one step and is
//! never changed in place.

mod folder;
mod format;
mod ledger;
mod os;
pub mod settings;

pub use folder::{Folder, Stored};
pub use format::Fields;
