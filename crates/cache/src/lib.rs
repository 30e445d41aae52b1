//! The program cache: a layer that answers `clBuildProgram` with a stored binary.
//!
//! The *host* is the application. Its `cl_program` is always the driver's own, made from source. On
//! a *miss* the driver builds that program, and its binary is stored. On a *hit* the program stays
//! unbuilt, and a second, hidden program is built from the stored binary. Kernels come from the
//! hidden program, and queries are answered as the host's program would answer them.
//!
//! Oclgrind calls its own API through the loader, and so through this layer. No lock may be held
//! during a call to the driver, and so none while a [`hit::Hit`] is dropped.
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

mod answers;
mod calls;
mod descriptions;
mod exit;
mod headers;
mod hit;
mod kernel;
mod log;
mod miss;
mod objects;
mod request;
mod settings;
mod sync;

clstub_layer::export!(c"clstub program cache", calls::table);
