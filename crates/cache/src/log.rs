//! What the cache says on standard error.

use clstub_api::variables::DEBUG;
use clstub_host::switch;
use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

fn print(text: impl Display) {
    clstub_host::print(&format!("cache: {text}"));
}

/// Says `text` if the user has asked for details.
pub fn debug(text: impl Display) {
    if switch(DEBUG).is_some() {
        print(text);
    }
}

/// Says once in a process why the cache that the user asked for is not used at all.
pub fn unusable(reason: &str) {
    static SAID: AtomicBool = AtomicBool::new(false);
    if !SAID.swap(true, Ordering::Relaxed) && switch(DEBUG).is_none() {
        print(format_args!("not used: {reason}"));
    }
}
