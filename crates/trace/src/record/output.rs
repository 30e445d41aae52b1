//! Text for a user who has no `clstub trace` to read the record.

use crate::os;
use crate::settings::Destination;
use clstub_layer::print;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Writes whole lines. What a file does not take goes to the log, so that it is not lost.
pub fn write_text(destination: &Destination, text: &str) {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    if let Destination::File(path) = destination {
        let Err(error) = os::append(path, text.as_bytes()) else {
            return;
        };
        if !HAS_FAILED.swap(true, Relaxed) {
            print(&format!(
                "cannot write the trace to {}: {error}",
                path.display()
            ));
        }
    }
    text.lines().for_each(print);
}
