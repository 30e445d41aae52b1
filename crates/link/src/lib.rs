//! The source-level linker of kernel libraries. It reads no file and calls no driver.
//!
//! ```text
//! one file ─verbatim──────────────────────────────────────────────→ a Translation, for a driver
//! several  ─preprocess→ tokens ─syntax→ declarations ─link→ edits ↗
//!                     └→ the text as it was written ─────────────┘
//! ```
//!
//! The driver gets the users' own text, so its preprocessor decides what the code means. Where an
//! edit might change that, the answer is an error with the file, the line and the reason.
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
mod stack;
mod syntax;
#[cfg(test)]
mod testing;
mod translation;
mod verbatim;
mod vocabulary;

pub use check::check;
pub use error::{Error, ErrorKind, Result};
pub use headers::{expand, missing_headers};
pub use link::{Link, Names, Purpose, Split, names};
pub use options::{DriverOptions, MacroOption, Options, version_number};
pub use oracle::Answers;
pub use preprocess::{Header, named_headers};
pub use sources::{File, Member, Role, Sources};
pub use stack::on_large_stack;
pub use translation::Translation;
pub use verbatim::{HEADER_NEEDED_AGAIN, verbatim};

/// Counts the changes that can alter a program's code. Machine code from another revision is not used.
pub const REVISION: u32 = 2;
