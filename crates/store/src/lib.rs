//! Checksums and atomic writes, for kernel libraries and the program cache.
#![forbid(unsafe_code)]

mod access;
mod hash;
mod lock;
mod write;

pub use hash::{Digest, Hasher};
pub use lock::Lock;
pub use write::{TEMPORARY_PREFIX, publish, replace};
