//! A C99 preprocessor that finds headers and symbols. The driver's own decides what the code means.
//!
//! A run gives a source file's tokens, which the linker reads, and a [`Transcript`] of the text
//! that they came from, which is what goes to the driver. A name that the user did not define passes
//! through untouched. A condition that tests such a name is put to an oracle.

mod conditional;
mod constant;
mod directive;
mod expand;
mod header;
mod lex;
mod macros;
mod pass;
mod pragmas;
mod run;
#[cfg(test)]
mod tests;
mod token;
mod transcript;

pub(crate) use self::constant::evaluate;
pub use self::header::{Header, named_headers};
pub(crate) use self::lex::{Lexed, lex};
pub(crate) use self::pass::Preprocessor;
pub(crate) use self::pragmas::{Aftermath, outlives_its_block};
pub(crate) use self::token::{Class, Spellings, Token, Word, quote, unquote};
pub(crate) use self::transcript::{Doubt, Kind, Passage, Transcript};
