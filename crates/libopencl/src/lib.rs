//! The `clstub` crate, as a shared C library.
//!
//! This is a package of its own for two reasons. Cargo gives no link-time optimisation to a library
//! that is also a Rust crate, and it would pass our linker arguments, such as the soname, on to
//! every shared library that depends on that crate.
#![allow(
    non_snake_case,
    reason = "the crate's name gives the library its file name"
)]

extern crate clstub;

#[cfg(target_os = "linux")]
mod no_unwinder;
