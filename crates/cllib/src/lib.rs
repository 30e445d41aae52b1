//! Kernel libraries for OpenCL: dynamic linking and stored machine code, on any driver.
//!
//! A [`Library`] holds OpenCL C source with its headers and options, the install names of the
//! libraries that it needs, and slices of machine code. Making a [`Program`] of one goes:
//!
//! ```text
//! files ─container→ libraries ─graph→ the set to link ─slice→ stored machine code, if it matches
//!                                          └─clstub-link→ source ─compile→ the driver
//! ```
//!
//! Everything up to `compile` is safe code that calls no driver. `opencl` wraps the driver, and `ffi`
//! is the C API in `include/cllib.h`.

mod compile;
mod container;
mod error;
pub mod ffi;
mod graph;
mod hash;
mod install_name;
mod library;
pub mod limits;
mod opencl;
mod program;
mod slice;
mod sources;

pub use clstub_link::{Names, Options};
pub use compile::Route;
pub use error::{Error, ErrorKind, Result};
pub use graph::{Graph, Linkage};
pub use hash::Digest;
pub use install_name::InstallName;
pub use library::{Kind, Library};
pub use opencl::{Api, Context, Device};
pub use program::{Program, check, native};
pub use slice::{Slice, SliceState};
pub use sources::Source;

/// The version of the file format that is written. Every version up to it can be read.
pub const FORMAT_VERSION: u32 = 1;
