//! A safe wrapper for the OpenCL calls that the command, cllib and the layers make.
//!
//! An [`Api`] holds the functions of one libOpenCL, or those below a layer. Every other type
//! carries the `Api` that it came from, and may be used from any thread.
//!
//! A handle of the host program is wrapped in one of two ways. `from_raw` keeps the object alive by
//! retaining it. `borrow_raw` leaves its reference count alone, as a layer must.

mod api;
mod context;
mod device;
mod error;
mod identity;
mod kernel;
#[cfg(feature = "locate")]
mod locate;
mod object;
mod platform;
mod program;
pub mod query;

pub use api::Api;
pub use context::Context;
pub use device::Device;
pub use error::{Error, Result, check};
pub use identity::OPTION_VARIABLES;
pub use kernel::Kernel;
pub use platform::Platform;
pub use program::Program;
