//! The linker: from a list of libraries to source that a driver can build without surprises.
//!
//! Every source file is preprocessed and parsed on its own ([`program`]). Then each external name
//! gets one definition ([`symbols`]), the parts that are needed are picked ([`select`]),
//! declarations are checked against definitions ([`unify`]) and private names are kept apart
//! ([`names`]). That gives a few [`edits`], and [`emit`] writes the users' own text with them.

mod edits;
mod emit;
mod frame;
mod missing;
mod names;
mod program;
mod resolved;
mod select;
mod symbols;
#[cfg(test)]
mod tests;
mod unify;
mod visibility;
mod warnings;
mod writer;

pub use self::resolved::{Link, Names, Purpose, Split, names};
