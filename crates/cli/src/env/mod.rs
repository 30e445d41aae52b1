//! `clstub env`: the variables that make another project's build link to our library.

use crate::{library, text};
use anyhow::{Context, Result, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::ExitCode;

pub const HELP: &str = "\
Prints shell commands. After them, a project that uses CMake's find_package(OpenCL), Meson's
dependency('OpenCL'), pkg-config's OpenCL or -lOpenCL links to clstub, and its programs keep clstub
when they are installed. Start from a new build folder, since build systems remember what they found.

Example:
  eval \"$(clstub env)\"
  cmake -B build && cmake --build build";
pub const FAILURE: u8 = 1;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn main(_: Arguments) -> Result<ExitCode> {
    let library = library::find()?;
    let folder = library.parent().context("the library has no folder")?;
    // These separate paths or linker options, or start a name that the dynamic linker expands.
    ensure!(
        !folder
            .as_os_str()
            .as_bytes()
            .iter()
            .any(|byte| b",;:$".contains(byte)),
        "{} cannot go into a program's run path; install clstub in a folder whose path has none of , ; : $",
        text::shown(folder)
    );
    let drop_in = folder.join("drop-in");
    ensure!(
        drop_in.join("OpenCL.pc").is_file(),
        "{} is missing; build or install clstub again",
        text::shown(drop_in.join("OpenCL.pc"))
    );

    let settings = [
        ("CMAKE_PREFIX_PATH", folder.into(), b':'),
        ("PKG_CONFIG_PATH", drop_in.clone().into(), b':'),
        // A run path that is given here is one that CMake and Meson keep when they install.
        ("LDFLAGS", linker_flags(folder)?, b' '),
        // These two serve a command line that ignores LDFLAGS.
        ("LIBRARY_PATH", drop_in.join("lib").into(), b':'),
        ("LD_RUN_PATH", folder.into(), b':'),
    ];
    let lines = settings.map(|(name, ours, separator)| {
        let old = std::env::var_os(name).unwrap_or_default();
        let value = put_first(&ours, separator, &old);
        format!("export {name}={}\n", text::quoted(value))
    });
    text::print(&lines.concat())?;
    Ok(ExitCode::SUCCESS)
}

/// Build systems split `LDFLAGS` into words as a shell does, so the path is quoted.
fn linker_flags(folder: &Path) -> Result<OsString> {
    let folder = shlex::bytes::try_quote(folder.as_os_str().as_bytes())?;
    let flags = [b"-L", &*folder, b" -Wl,-rpath,", &*folder].concat();
    Ok(OsString::from_vec(flags))
}

/// The list `old` with `ours` in front, unless it is there already. No empty element is added, since
/// that would mean the working folder.
fn put_first(ours: &OsStr, separator: u8, old: &OsStr) -> OsString {
    let rest = match old.as_bytes().strip_prefix(ours.as_bytes()) {
        Some([]) => &[],
        Some([next, rest @ ..]) if *next == separator => rest,
        _ => old.as_bytes(),
    };
    match rest {
        [] => ours.into(),
        _ => OsString::from_vec([ours.as_bytes(), &[separator], rest].concat()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_entry_comes_first_and_once_and_the_users_entries_stay() {
        for (old, new) in [
            ("", "/ours"),
            ("/ours", "/ours"),
            ("/a:/b", "/ours:/a:/b"),
            ("/ours:/a", "/ours:/a"),
            ("/ours2", "/ours:/ours2"),
        ] {
            assert_eq!(put_first("/ours".as_ref(), b':', old.as_ref()), new);
        }
    }
}
