//! A drop-in `libOpenCL` that picks its driver at run time.
//!
//! This crate defines the OpenCL functions. A program that uses the `ocl` crate, or `opencl3` with
//! its `static` feature in place of `dynamic`, calls them as soon as it names this crate once. It
//! then needs no `libOpenCL` to build or to start, and obeys `LIBOPENCL_SO_PATH`.
//!
//! ```no_run
//! for candidate in clstub::report() {
//!     println!("{candidate}");
//! }
//! // SAFETY: no other thread is using the environment.
//! unsafe { std::env::set_var("LIBOPENCL_SO_PATH", "libpocl.so.2") };
//! clstub::reset();
//! ```
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::exit)
)]
#![deny(clippy::print_stdout)]

mod c_api;
mod discovery;
mod dispatch;
mod driver;
mod exports;
mod load;
mod os;
mod outcome;
mod rust_api;
mod search;
mod sync;

pub use discovery::Step;
pub use outcome::Verdict;
pub use rust_api::{Candidate, report, reset};
pub use search::Kind;
