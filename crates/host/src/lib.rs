//! How the library and its layers read settings and print, inside another program's process.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub use system::is_privileged;

use std::ffi::OsString;

/// The value of a variable without the spaces around it, unless nothing is left. A privileged
/// process must not obey it: see [`variable`].
pub fn untrusted_variable(name: &str) -> Option<OsString> {
    let value = std::env::var_os(name)?;
    let trimmed = value.as_encoded_bytes().trim_ascii();
    // SAFETY: the bytes are cut next to ASCII characters.
    let trimmed = unsafe { std::ffi::OsStr::from_encoded_bytes_unchecked(trimmed) };
    (!trimmed.is_empty()).then(|| trimmed.into())
}

/// A variable that this process may obey. A privileged process obeys none.
pub fn variable(name: &str) -> Option<OsString> {
    untrusted_variable(name).filter(|_| !is_privileged())
}

/// The value of a variable that turns a feature on, unless it is `0`.
pub fn switch(name: &str) -> Option<OsString> {
    variable(name).filter(|value| value != "0")
}

/// `text` with no line breaks or terminal codes, which users' paths may hold.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, "?")
}

/// Writes `clstub: text` as one line to standard error, and to logcat or the Windows debugger.
pub fn print(text: &str) {
    system::print(&one_line(text));
}
