//! A loaded library as a driver or a layer: how it offers OpenCL, its platforms, and their tables.

mod icd;
mod instance;
mod layer;
mod platform;
mod query;
mod role;
mod symbols;

pub use icd::{IcdTable, OLDEST_LENGTH};
pub use instance::Driver;
pub use layer::Layer;
pub use platform::{Origin, Platform};
pub use query::{LOOKUPS, extension_address};
pub use role::Role;
pub use symbols::Exports;
