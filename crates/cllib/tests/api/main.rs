//! The C API, on real drivers. Each test runs in a process of its own for each driver.

mod forge;
mod generate;
#[macro_use]
mod host;
mod opencl;
mod plan;
mod spy;

mod differential;
mod errors;
mod format;
mod header;
mod includes;
mod isolation;
mod load_options;
mod loading;
mod meaning;
mod overrides;
mod packaging;
mod routes;
mod saving;
mod slices;
