//! The cache layer on real drivers. `c/observe.c` is the host.

mod faults;
mod keys;
mod programs;
mod support;
mod transparency;
