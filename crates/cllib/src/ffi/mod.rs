//! The C API. `include/cllib.h` is generated from this module, comments included.
//!
//! The safety contract of every function is the header's: pointers are null or valid for what they
//! are declared as, handles are live, and strings end in NUL.

#![allow(non_camel_case_types, non_snake_case, clippy::missing_safety_doc)]

// The header follows this order.
mod types;

mod boundary;
mod host;
mod library;

mod create;
mod link;
mod program;
mod save;

pub use self::create::*;
pub use self::host::*;
pub use self::library::*;
pub use self::link::*;
pub use self::program::*;
pub use self::save::*;
pub use self::types::*;
