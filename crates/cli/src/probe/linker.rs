//! What the library cannot know of a driver that failed to load: the file behind its name, and all
//! that it lacks rather than the first. glibc's dynamic linker tells both and runs no code for it.

use super::facts::{Candidate, Verdict};
use crate::text::lossy;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

pub fn complete(candidate: &mut Candidate) {
    let Some(listing) = trace(candidate) else {
        return;
    };
    let listing = String::from_utf8_lossy(&listing);
    let mut missing = Vec::new();
    for (name, place) in listing
        .lines()
        .filter_map(|line| line.trim().split_once(" => "))
    {
        match place.rsplit_once(" (0x") {
            Some((file, _)) if candidate.library == name => candidate.file = file.into(),
            None if !missing.contains(&name) => missing.push(name),
            _ => {}
        }
    }
    if candidate.verdict == Verdict::MissingDependency && missing.len() > 1 {
        candidate.reason = format!("needs {}, which were not found", missing.join(", "));
    }
}

/// What `ldd` would print for this program, if it needed the candidate's library.
fn trace(candidate: &Candidate) -> Option<Vec<u8>> {
    if cfg!(not(target_env = "gnu")) || lossy(&candidate.library).contains([' ', ':']) {
        return None;
    }
    let mut command = Command::new(std::env::current_exe().ok()?);
    command
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .env("LD_PRELOAD", &candidate.library);
    // SAFETY: that is one system call.
    unsafe { command.pre_exec(crate::process::forbid_core_files) };
    Some(command.stdin(Stdio::null()).output().ok()?.stdout)
}
