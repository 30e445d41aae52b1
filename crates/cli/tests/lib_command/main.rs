//! `clstub lib`, and the programs and build systems that use what it writes.

mod build_systems;
mod commands;
mod lost_files;
mod project;
mod shipping;
