//! What the tracing layer and `clstub trace` share.
//!
//! Each traced process keeps a *record*: counters in a file that it has mapped into memory, so that
//! they outlast a crash. [`cells`] lays the record out, [`Totals`] adds records up to a [`Summary`],
//! and the summary's `Display` is the report.

pub mod cells;
mod constants;
pub mod entry;
mod report;
mod summary;
pub mod timeline;
mod totals;
pub mod units;

pub use summary::*;
pub use totals::Totals;

/// The variable that lists what to do besides the summary, separated by commas.
pub const ALSO: &str = "LIBOPENCL_TRACE_ALSO";
/// The variable that names a folder for programs' sources and options.
pub const DUMP: &str = "LIBOPENCL_TRACE_DUMP";

/// The extension of a process's record, in a folder of records.
pub const RECORD_EXTENSION: &str = "record";
/// The call log of all processes, in a folder of records.
pub const CALL_LOG: &str = "calls.txt";
