//! The OpenCL API as data, and the names that clstub adds to it. This crate calls nothing.
//!
//! [`entry_points!`] holds one row for each function. [`Slot`], [`Table`] and [`signature`] are made
//! from it, and so are the library's exports and the layers' functions.
#![no_std]

#[macro_use]
mod table;

mod callbacks;
mod errors;
mod outputs;
pub mod report;
mod slots;
pub mod types;
pub mod variables;

pub use errors::error_name;
pub use outputs::{answer, store};
pub use slots::{ICD_SLOTS, SLOTS, Slot, Table, signature, typed};
