//! The search: which candidates are tried, which are kept, and in what order their platforms come.
//!
//! [`run`] takes settings and returns what it found. Whatever touches a library goes through a
//! [`World`], so the rules are tested without loading anything.

pub mod log;
mod report;
mod rules;
#[cfg(test)]
mod tests;
mod world;

pub use report::{Entry, Kind, Report};
pub use rules::{Found, run};
pub use world::{LibraryId, Listed, World};
