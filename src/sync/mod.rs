//! How threads share our data: readers follow [`Link`]s with no lock, and writers use the [`gate`].

pub mod gate;
mod link;

pub use link::{Link, forever, intern};
