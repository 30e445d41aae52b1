//! What the capture layer records of each kernel launch, for `clstub run --each --kernels`.
//!
//! All processes of one run append to the same two files. The *log* is a series of entries, each
//! in postcard's encoding and framed by COBS. The *data* file has a header and then the contents of
//! memory, in chunks; a process stores equal chunks once. The files last for one command, so the
//! format has no version.
#![forbid(unsafe_code)]

mod files;
mod launch;
mod layout;
mod read;
mod write;

pub use files::{DATA_VARIABLE, LOG_VARIABLE, Stop, prepare};
pub use launch::{Argument, Contents, Gap, Launch, Memory, Start, Value};
pub use layout::{Field, Layout, Scalar};
pub use read::{Listed, Reader};
pub use write::Writer;
