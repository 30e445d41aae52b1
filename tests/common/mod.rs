//! What the library's tests share.
#![allow(dead_code, reason = "each test program uses a part")]

use clstub_testkit::{Run, Scratch, release_dir};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

pub fn script_program() -> &'static PathBuf {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| {
        let (scratch, kept) = (Scratch::new(), release_dir().join("test-script"));
        fs::rename(scratch.program("tests/c/script.c"), &kept).unwrap();
        kept
    })
}

/// The script in `words`, where `@` stands for the scratch folder.
pub fn script(scratch: &Scratch, words: &str) -> Run {
    let folder = scratch.dir().to_str().unwrap();
    let words = words
        .split_whitespace()
        .map(|word| word.replace('@', folder));
    Run::new(script_program()).args(words)
}

/// Puts a library with no platform into the scratch folder, under the name of each registered driver.
pub fn hide_system_drivers(scratch: &Scratch) {
    let none = scratch.mock("none", &["PLATFORMS=0"]);
    for file in fs::read_dir("/etc/OpenCL/vendors").unwrap() {
        let name = fs::read_to_string(file.unwrap().path()).unwrap();
        fs::copy(&none, scratch.path(name.trim().trim_start_matches('/'))).unwrap();
    }
}
