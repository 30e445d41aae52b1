//! Kernel libraries for OpenCL: dynamic linking and stored machine code, on any driver.
//!
//! A [`Library`] holds OpenCL C source with its headers and options, the install names of the
//! libraries that it needs, and slices of machine code. The modules follow the data:
//!
//! ```text
//! source files ─gather, recipe─┐
//! .cllib files ─container──────┴→ library ─resolve→ graph ─matching→ a slice ──────────→ program
//!                                                     └─clstub-link→ source ─compile─────┘
//! ```
//!
//! `ffi` is the C API in `include/cllib.h`, and has all the unsafe code.
#![deny(unsafe_code)]

mod compile;
mod container;
mod driver;
mod error;
#[allow(unsafe_code)]
pub mod ffi;
mod file;
mod gather;
mod graph;
mod install_name;
mod library;
pub mod limits;
mod load_options;
mod manifest;
mod matching;
mod part;
mod program;
mod recipe;
mod resolve;
mod slice;
mod standalone;
mod text;

pub use clstub_link::{Names, Options};
pub use clstub_opencl::{Api, Context, Device};
pub use clstub_store::Digest;
pub use compile::Route;
pub use driver::DeviceFacts;
pub use error::{Error, ErrorKind, Result};
pub use gather::Source;
pub use graph::Graph;
pub use install_name::InstallName;
pub use library::{Kind, Library};
pub use load_options::LoadOptions;
pub use manifest::FORMAT_VERSION;
pub use part::Part;
pub use program::{Program, check, native};
pub use recipe::Recipe;
pub use resolve::Linkage;
pub use slice::Slice;
