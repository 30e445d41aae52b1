//! `clstub cache`, on real drivers.

use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};
use clstub_testkit::{Run, Scratch, release_dir};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const OBSERVE: &str = "crates/cache/tests/c/observe.c";

fn cache(words: &str) -> Run {
    let clstub = Run::new(release_dir().join("clstub")).system_loader();
    clstub.arg("cache").args(words.split_whitespace())
}

fn facts(run: Run) -> Value {
    serde_json::from_str(&run.output().quiet()).unwrap()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn info_and_clear_use_the_folder_that_programs_do() {
    let scratch = Scratch::new();
    let (caches, observe) = (scratch.path("caches"), scratch.program(OBSERVE));
    let usual = |run: Run| run.env("XDG_CACHE_HOME", &caches);
    let empty = facts(usual(cache("info --json")));
    assert_eq!(empty["folder"], caches.join("clstub").to_str().unwrap());
    assert_eq!(
        (&empty["entries"], &empty["on"]),
        (&0.into(), &false.into())
    );
    assert_eq!(empty["limit"], 1 << 30);
    usual(cache("clear")).ok();
    assert!(!caches.exists());

    let program = usual(Run::new(observe)).driver(OCLGRIND_ICD.library);
    let program = program.env("LIBOPENCL_CACHE", "1");
    program.args(["values", "1", "2"]).ok();
    let info = usual(cache("info")).env("LIBOPENCL_CACHE_SIZE", "5M");
    let info = info.ok().quiet();
    assert!(
        info.contains("2 entries") && info.contains("5.0 MiB"),
        "{info}"
    );

    let notes = scratch.write("caches/clstub/notes.txt", "mine");
    let clear = cache("clear").env("LIBOPENCL_CACHE", caches.join("clstub"));
    assert!(clear.ok().quiet().starts_with("Removed 2 entries"));
    assert_eq!(caches.join("clstub").read_dir().unwrap().count(), 1);
    assert!(notes.exists());
}

#[test]
fn a_filled_folder_can_be_moved_and_spares_pocl_all_compiling() {
    let scratch = Scratch::new();
    let observe = scratch.program(OBSERVE);
    let fill = cache("fill --dir filled --").arg(&observe).arg("queries");
    let fill = fill.in_dir(scratch.dir()).driver(POCL.library).ok();
    assert!(fill.stderr.contains("Stored 3 entries"), "{}", fill.stderr);
    let shipped = scratch.path("shipped");
    fs::rename(scratch.path("filled"), &shipped).unwrap();
    set_mode(&shipped, 0o555);

    let run = || Run::new(&observe).driver(POCL.library);
    let warm = run()
        .env("LIBOPENCL_CACHE", &shipped)
        .env("LIBOPENCL_DEBUG", "1")
        .env("POCL_CACHE_DIR", scratch.path("empty"))
        .env("POCL_DEBUG", "llvm");
    let warm = warm.args(["queries", "kernels"]).ok();
    set_mode(&shipped, 0o755);
    let plain = run().env("POCL_CACHE_DIR", scratch.path("also empty"));
    let plain = plain.env("POCL_DEBUG", "llvm");
    let plain = plain.args(["queries", "kernels"]).ok();
    assert_eq!(warm.stdout, plain.stdout);
    assert!(warm.stderr.contains("cache: hit") && !warm.stderr.contains("after all"));
    const CODE_GENERATION: &str = "Generating an object file";
    assert!(plain.stderr.contains(CODE_GENERATION), "{}", plain.stderr);
    assert!(!warm.stderr.contains(CODE_GENERATION), "{}", warm.stderr);
}

#[test]
fn fill_passes_on_a_failure_and_does_not_hide_an_empty_result() {
    let scratch = Scratch::new();
    let fill = |script| {
        let fill = cache("fill --dir folder -- sh -c").arg(script);
        fill.in_dir(scratch.dir()).output()
    };
    assert_eq!(fill("exit 7").status.code(), Some(7));
    let idle = fill("true");
    assert_eq!(idle.status.code(), Some(1));
    assert!(idle.stderr.contains("nothing was stored"), "{idle:?}");

    set_mode(&scratch.path("folder"), 0o777);
    let refused = fill("echo ran");
    assert!(refused.stdout.is_empty() && refused.stderr.contains("other users can write"));
    let info = cache("info --dir folder").in_dir(scratch.dir()).output();
    assert!(!info.status.success() && info.stdout.contains("other users can write"));
}

#[test]
fn bad_settings_are_named() {
    let size = cache("info").env("LIBOPENCL_CACHE_SIZE", "lots").output();
    assert!(
        size.stderr
            .contains("LIBOPENCL_CACHE_SIZE=lots is not a size")
    );
    let file = cache("clear --dir /dev/null").output();
    assert!(
        file.stderr.contains("/dev/null: Not a directory"),
        "{file:?}"
    );
    assert!(!size.status.success() && !file.status.success());
}
