//! Turns the message of a failed `dlopen` into a verdict. Each dynamic linker has its own words.

use crate::outcome::{Because, Outcome, Verdict};
use std::path::Path;

/// What a message says is wrong.
#[derive(Debug, PartialEq)]
enum Cause<'a> {
    /// This library, which is the one that we asked for or one that it needs.
    NotFound(&'a str),
    OldDependency,
    WrongArchitecture,
    Other,
}

#[cfg(target_os = "android")]
use bionic as cause;
#[cfg(target_os = "macos")]
use dyld as cause;
#[cfg(target_os = "linux")]
use linux as cause;

pub fn explain(name: &Path, error: &str) -> Outcome {
    match cause(error) {
        Cause::NotFound(culprit) if name.file_name() == Path::new(culprit).file_name() => {
            Outcome::missing()
        }
        Cause::NotFound(culprit) => Outcome::missing_dependency(culprit),
        Cause::OldDependency => {
            // Only glibc names the library that is too old, and it does so first.
            let first = error
                .split(": ")
                .next()
                .filter(|_| cfg!(target_os = "linux"));
            let culprit = first.and_then(|path| Path::new(path).file_name());
            let outcome = Verdict::OldDependency.because(format!("needs a newer library: {error}"));
            outcome.about(culprit.unwrap_or_default())
        }
        Cause::WrongArchitecture => {
            Verdict::WrongArchitecture.because(format!("has the wrong architecture: {error}"))
        }
        Cause::Other => Verdict::LoadFailed.because(format!("cannot be loaded: {error}")),
    }
}

/// glibc starts with the name of the library at fault, and musl has three words before that.
#[cfg(any(target_os = "linux", test))]
fn linux(error: &str) -> Cause<'_> {
    // The C library translates this text, for the dynamic linker too.
    let not_found = std::io::Error::from_raw_os_error(libc::ENOENT).to_string();
    let not_found = not_found.split(" (os error").next().unwrap_or_default();
    let says = |text: &str| super::names::contains(error.as_bytes(), text.as_bytes());
    if says(not_found) || says("Not a directory") {
        let culprit = error.split(": ").next().unwrap_or_default();
        let after_musl = culprit.strip_prefix("Error loading shared library ");
        Cause::NotFound(after_musl.unwrap_or(culprit))
    } else if says("version `") {
        Cause::OldDependency
    } else if says("wrong ELF class") {
        Cause::WrongArchitecture
    } else {
        Cause::Other
    }
}

#[cfg(any(target_os = "android", target_os = "macos", test))]
fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

#[cfg(any(target_os = "android", test))]
fn bionic(error: &str) -> Cause<'_> {
    if let Some(culprit) = between(error, "library \"", "\" not found") {
        Cause::NotFound(culprit)
    } else if error.contains("cannot locate symbol") {
        Cause::OldDependency
    } else if error.contains("-bit instead of") || error.contains("instead of EM_") {
        Cause::WrongArchitecture
    } else {
        Cause::Other
    }
}

/// dyld lists every path that it tried, each with a reason of its own.
#[cfg(any(target_os = "macos", test))]
fn dyld(error: &str) -> Cause<'_> {
    let only_absent = error.contains("image not found")
        || (error.contains("' (no such file")
            && (error.split("' (").skip(1)).all(|reason| reason.starts_with("no such file")));
    if let Some(culprit) = between(error, "Library not loaded: ", "\n") {
        Cause::NotFound(culprit.trim_matches('\''))
    } else if error.contains("Symbol not found") {
        Cause::OldDependency
    } else if error.contains("compatible architecture") || error.contains("wrong architecture") {
        Cause::WrongArchitecture
    } else {
        let asked_for = between(error, "dlopen(", ", ").filter(|_| only_absent);
        asked_for.map_or(Cause::Other, Cause::NotFound)
    }
}

#[cfg(test)]
mod tests;
