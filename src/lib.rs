//! A drop-in `libOpenCL` that picks its driver at run time.
//!
//! Data flows one way. `discovery` turns the environment into candidates. `library` loads one, and
//! `driver` finds its platforms and gives each a repaired table of functions. `select` runs that
//! search and keeps a `report` of it, and `state` holds the result until a reset. The `exports`,
//! made from the one table in `api`, ask `dispatch` for the table of the object that they were
//! given, and jump. Libraries, platforms and tables are never freed, so a call needs no lock.
#![cfg_attr(
    not(test),
    deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::exit)
)]
#![deny(clippy::print_stdout)]
#![allow(non_snake_case, reason = "the exports have OpenCL's names")]

use clstub_api as api;

mod discovery;
mod dispatch;
mod driver;
mod exports;
mod gate;
mod layers;
mod library;
mod os;
mod report;
mod select;
mod shared;
mod state;
mod stub;
