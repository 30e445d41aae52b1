//! Gets a program's source through a driver.
//!
//! [`route`] lists the ways to try, from plain facts. [`compiler`] tries them, and [`targets`] has
//! the driver confirm what the linker assumed about each device.

mod compiler;
mod route;
mod targets;

pub(crate) use self::compiler::{Built, StoredObject, executable, object};
pub use self::route::Route;
