//! Follows what calls do: to objects, to queues and their commands, and to programs.

pub mod commands;
pub mod describe;
pub mod dump;
pub mod failures;
pub mod names;
pub mod objects;
pub mod profiling;
pub mod queues;
pub mod recent;
