//! What a preprocessed source file declares.
//!
//! The tokens are cut into top-level items ([`split`]). Each item's head is reduced to plain C and
//! parsed ([`shape`]), and the result is read as names and types ([`read`]).
//! Function bodies are never parsed: the driver's compiler judges those.

mod dead_code;
mod keywords;
mod read;
mod shape;
mod split;
mod types;
mod unit;

pub(crate) use self::types::{Form, Piece, Qualifiers, TagId, TypeId, Types};
pub(crate) use self::unit::{Declaration, Entity, Item, Role, Unit};
