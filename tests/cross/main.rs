//! What each of the other platforms has of its own. `make cross` builds them, and then runs this.

mod android;
mod arm;
mod cmake;
mod macos;
mod windows;

use clstub_testkit::{Output, Run, Scratch, Target, root, succeed};
use std::path::{Path, PathBuf};
use std::process::Command;

macro_rules! names {
    ($($slot:literal $version:literal $name:ident $arguments:tt -> $result:ty = $rule:expr;)*) => {
        [$(stringify!($name)),*]
    };
}

const ENTRY_POINTS: &[&str] = &clstub_api::entry_points!(names);
const NONE: &str = "error -1001, count 0\n";

fn built(target: &'static str, file: &str) -> PathBuf {
    Target::Cross(target).release_dir().join(file)
}

/// A file of the real drivers that `.ci/cross-drivers` provides for `target`.
fn real_driver(target: Target, file: &str) -> PathBuf {
    let home = std::env::var_os("CLSTUB_CROSS_DRIVERS").expect("run `make cross`");
    Path::new(&home).join(target.gnu_name().unwrap()).join(file)
}

/// Checks that the kernel of the script `run` comes from the cache the second time, and is traced.
fn assert_the_layers_work(scratch: &Scratch, run: impl Fn() -> Run) {
    for hits in [0, 1] {
        let Output { stderr, .. } = run()
            .env("LIBOPENCL_CACHE", scratch.path("programs"))
            .env("LIBOPENCL_TRACE", "1")
            .env("LIBOPENCL_DEBUG", "1")
            .ok();
        assert_eq!(stderr.matches("cache: hit").count(), hits, "{stderr}");
        assert!(stderr.contains("Every object was released"), "{stderr}");
    }
}

/// What a tool such as `readelf -d` prints about `file`.
fn inspect(line: &str, file: &Path) -> String {
    let (tool, args) = line.split_once(' ').unwrap();
    succeed(Command::new(tool).args(args.split(' ')).arg(file))
}

/// Checks a listing that has each export as the last word of a line, after `prefix`.
#[track_caller]
fn assert_exports_the_api(listing: &str, prefix: &str) {
    let words = listing
        .lines()
        .filter_map(|line| line.split_whitespace().last());
    let names: Vec<&str> = words.filter_map(|word| word.strip_prefix(prefix)).collect();
    for name in ENTRY_POINTS
        .iter()
        .chain(&["stubOpenclReset", "stubOpenclReport"])
    {
        assert!(names.contains(name), "{name} is not exported");
    }
}

/// The arguments for `tests/c/script.c` in `words`, where `@` stands for the scratch folder.
fn script_args(scratch: &Scratch, words: &str) -> Vec<String> {
    let folder = scratch.dir().to_str().unwrap();
    words
        .split_whitespace()
        .map(|word| word.replace('@', folder))
        .collect()
}
