//! Writes the process's record, its timeline and its call log.

pub mod call_log;
pub mod output;
pub mod recording;
pub mod timeline;
