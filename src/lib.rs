//! A drop-in `libOpenCL` that picks its driver at run time.
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::exit)
)]
#![deny(clippy::print_stdout)]

// Each module uses only those before it; see docs/development.md.
mod outcome;

mod os;

mod sync;

mod discovery;

mod load;

mod driver;

mod search;

mod dispatch;

mod exports;

mod c_api;
