//! The `clstub` crate, as a static C library.
//!
//! The shared library has a package of its own, because its stand-in for the unwinder would replace
//! the real one in a program that linked this archive.
#![allow(
    non_snake_case,
    reason = "the crate's name gives the library its file name"
)]

extern crate clstub;
