//! The `clstub` crate, linked as a C library.
//!
//! This is a package of its own for two reasons. Cargo gives no link-time optimisation to a library
//! that is also a Rust crate, and it would pass our linker arguments, such as the soname, on to
//! every shared library that depends on that crate.
#![allow(
    non_snake_case,
    reason = "the crate's name gives the library its file name"
)]

extern crate clstub;

/// The build script links this in place of the unwinder, which only a panic would reach.
#[cfg(target_os = "linux")]
extern "C" fn no_unwinder() -> ! {
    std::process::abort()
}

#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".globl clstub_no_unwinder",
    ".hidden clstub_no_unwinder",
    ".set clstub_no_unwinder, {}",
    sym no_unwinder,
);
