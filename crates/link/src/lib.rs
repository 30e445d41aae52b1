//! The source-level linker of kernel libraries. It reads no file and calls no driver.
//!
//! ```text
//! sources ─preprocess→ tokens ─syntax→ declarations ─link→ source for a driver
//! ```
#![forbid(unsafe_code)]

mod check;
mod error;
mod headers;
pub mod limits;
mod link;
mod options;
pub mod oracle;
mod preprocess;
mod sources;
mod syntax;
#[cfg(test)]
mod testing;

pub use check::check;
pub use error::{Error, ErrorKind, Result};
pub use headers::{expand, missing_headers};
pub use link::{Link, Names, names, translate_log};
pub use options::{DriverOptions, MacroOption, Options, version_number};
pub use oracle::Answers;
pub use preprocess::{Header, named_headers};
pub use sources::{File, Member, Role, Sources};

/// Counts the changes that can alter a program's code. Machine code from another revision is not used.
pub const REVISION: u32 = 2;
