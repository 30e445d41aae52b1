//! Gets each call to the driver that it belongs to.
//!
//! An export finds most functions by itself, in [`Routes::function_for`]. Any other call goes down
//! through the layers, if there are any, to a *router*, which applies the call's [`By`] rule in full.

mod dispatcher;
mod live;
pub mod own;
mod routes;
mod rule;
mod selection;
mod stray;

pub use dispatcher::Dispatcher;
pub use rule::{By, Failure};
