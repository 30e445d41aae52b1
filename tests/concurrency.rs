//! Threads, `fork`, and calls at the edges of a process's life.

mod common;

use clstub_testkit::drivers::{self, POCL};
use clstub_testkit::{Run, Scratch, root};
use common::script;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Kinds of mock driver that are swapped among. Each aborts if it gets another's object.
const MIXTURES: [[&str; 3]; 4] = [
    ["EXPORTS", "ICD", "ICD2"],
    ["OPAQUE", "EXPORTS", "BOUND"],
    ["CLASSES", "HEAP_CLASSES", "EXPORTS"],
    ["CLASSES", "OPAQUE", "HEAP_CLASSES"],
];

fn stress(scratch: &Scratch, program: &Path, job: [&str; 2], drivers: &[impl AsRef<OsStr>]) {
    let run = Run::new(program)
        .args(job)
        .args(drivers)
        .driver(scratch.path("current.icd"));
    assert_eq!(run.ok().quiet(), "survived\n");
}

fn mocks(scratch: &Scratch, kinds: &[&str]) -> Vec<PathBuf> {
    kinds
        .iter()
        .map(|kind| scratch.mock(kind, &[kind]))
        .collect()
}

#[test]
fn kernels_run_on_real_drivers_while_other_threads_swap() {
    let scratch = Scratch::new();
    let drivers = [drivers::OCLGRIND_RUNTIME, POCL, drivers::RUSTICL].map(|it| it.library);
    stress(
        &scratch,
        &scratch.program("tests/c/stress.c"),
        ["kernels", "3000"],
        &drivers,
    );
}

#[test]
fn no_object_reaches_the_wrong_kind_of_driver_while_other_threads_swap() {
    let scratch = Scratch::new();
    let program = scratch.program("tests/c/stress.c");
    for kinds in MIXTURES {
        stress(
            &scratch,
            &program,
            ["contexts", "3000"],
            &mocks(&scratch, &kinds),
        );
    }
}

/// Builds the library itself with ThreadSanitizer, whose runtime comes with Rust.
#[test]
fn thread_sanitizer_finds_no_race() {
    let rustc = |what| {
        Run::new("rustc")
            .args(["--print", what])
            .ok()
            .stdout
            .trim()
            .to_owned()
    };
    let (host, folder) = (
        rustc("host-tuple"),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("tsan"),
    );
    let flags = "-Zsanitizer=thread -Cunsafe-allow-abi-mismatch=sanitizer -Copt-level=1";
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args([
            "rustc",
            "-q",
            "--package=clstub-libopencl-static",
            "--crate-type=staticlib",
            "--target",
            &host,
            "--target-dir",
        ])
        .arg(&folder);
    cargo
        .current_dir(root())
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", flags);
    assert!(cargo.status().unwrap().success());
    let files = std::fs::read_dir(rustc("target-libdir"))
        .unwrap()
        .map(|file| file.unwrap().path());
    let runtime: Vec<_> = files
        .filter(|file| file.to_string_lossy().ends_with("_rt.tsan.a"))
        .collect();

    let scratch = Scratch::new();
    let object = scratch
        .compile("tests/c/stress.c", "stress.o")
        .args(["-c", "-fsanitize=thread"])
        .build();
    let link = scratch
        .compile(object, "stress")
        .args([folder.join(host).join("debug/libOpenCL.a")]);
    let link = link.args(["-Wl,--whole-archive"]).args(runtime).args([
        "-Wl,--no-whole-archive",
        "-lm",
        "-ldl",
    ]);
    let program = link.build();
    for kinds in MIXTURES {
        stress(
            &scratch,
            &program,
            ["contexts", "300"],
            &mocks(&scratch, &kinds),
        );
    }
}

#[test]
fn a_child_forked_while_other_threads_select_and_reset_can_use_opencl() {
    let scratch = Scratch::new();
    let program = scratch.program("tests/c/stress.c");
    // A child forked in the middle of this start would find the mutex locked for good.
    let slow = "ON_START=static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; \
                pthread_mutex_lock(&m); usleep(100); pthread_mutex_unlock(&m)";
    stress(
        &scratch,
        &program,
        ["fork", "50"],
        &[scratch.mock("a", &[slow]), scratch.mock("b", &["EXPORTS"])],
    );
    stress(
        &scratch,
        &program,
        ["fork", "50"],
        &[drivers::OCLGRIND_ICD.library],
    );
}

#[test]
fn threads_that_make_the_first_call_together_wait_for_one_start() {
    let scratch = Scratch::new();
    let alone = "ON_START=static _Atomic int inside; if (inside++) abort(); usleep(1000); inside--";
    stress(
        &scratch,
        &scratch.program("tests/c/stress.c"),
        ["contexts", "20"],
        &[scratch.mock("a", &[alone])],
    );
}

fn first_call(scratch: &Scratch, job: &str, driver: impl AsRef<OsStr>) -> String {
    let run = Run::new(scratch.program("tests/c/threads.c")).arg(job);
    run.driver(driver).ok().quiet()
}

#[test]
fn a_slow_driver_is_started_once() {
    let scratch = Scratch::new();
    let once =
        "ON_START=static _Atomic int starts; if (!ids && starts++) abort(); if (!ids) sleep(6)";
    assert_eq!(
        first_call(&scratch, "two", scratch.mock("a", &[once])),
        "1\n1\n"
    );
}

#[test]
fn the_first_call_fits_on_a_small_stack() {
    let scratch = Scratch::new();
    for kind in ["ICD", "ICD2", "EXPORTS", "OPAQUE"] {
        assert_eq!(
            first_call(&scratch, "small", scratch.mock(kind, &[kind])),
            "1\n"
        );
    }
    // PoCL needs more than this, through any loader.
    let oclgrind = drivers::OCLGRIND_ICD.library;
    assert_eq!(first_call(&scratch, "small", oclgrind), "1\n");
}

#[test]
fn a_fork_waits_for_a_driver_that_is_being_loaded() {
    let scratch = Scratch::new();
    // Its table is ruined until its constructor has ended.
    let slow =
        "ON_LOAD=table.slots[1] = abort; sleep(1); table.slots[1] = ADDRESS(clGetPlatformInfo)";
    assert_eq!(
        first_call(&scratch, "fork", scratch.mock("a", &[slow])),
        "1\n1\n"
    );
}

#[test]
fn a_constructor_may_call_or_fork_while_another_thread_starts_a_driver() {
    let scratch = Scratch::new();
    let driver = scratch.mock("a", &["ON_START=if (!ids) sleep(1)"]);
    for action in [
        "cl_uint n; if (clGetPlatformIDs(0, NULL, &n)) abort()",
        "sleep(2); if (!fork()) _exit(0)",
    ] {
        let on_load = format!("ON_LOAD={action}");
        let plugin = scratch.compile_mock("plugin", &[&on_load]).link_ours();
        let job = format!("open:{}", plugin.build().display());
        assert_eq!(first_call(&scratch, &job, &driver), "1\n");
    }
}

#[test]
fn calls_work_in_constructors_callbacks_atexit_and_destructors() {
    let scratch = Scratch::new();
    let compile = |name| scratch.compile("tests/c/lifetime.c", name);
    for program in [
        compile("shared").link_ours().build(),
        compile("static").link_ours_statically().build(),
    ] {
        let output = Run::new(program).driver(POCL.library).ok().quiet();
        assert_eq!(output, "constructor\ncallback\natexit\ndestructor\n");
    }
}

#[test]
fn a_plug_in_is_loaded_and_unloaded_repeatedly() {
    let scratch = Scratch::new();
    let compile = |name| scratch.compile("tests/c/plugin.c", name);
    let host = compile("host").args(["-DHOST", "-ldl"]).build();
    let shared = compile("shared.so").shared().link_ours().build();
    for plugin in [
        shared,
        compile("static.so").shared().link_ours_statically().build(),
    ] {
        let output = Run::new(&host)
            .arg(plugin)
            .arg("10")
            .driver(POCL.library)
            .ok()
            .quiet();
        assert_eq!(output, format!("{}\n", POCL.platform).repeat(10));
    }
}

#[test]
fn a_constructor_and_a_selecting_thread_do_not_wait_for_each_other_for_good() {
    let scratch = Scratch::new();
    let plugin = scratch
        .compile("tests/c/lock_order.c", "plugin.so")
        .shared()
        .define(&["PLUGIN"]);
    let run = Run::new(scratch.program("tests/c/lock_order.c")).arg(plugin.link_ours().build());
    assert_eq!(run.driver(POCL.library).ok().quiet(), "1\n1\n1\n");
}

#[test]
fn a_driver_may_reset_while_it_starts() {
    let scratch = Scratch::new();
    let driver = scratch.mock(
        "a",
        &["ON_START=void stubOpenclReset(void); stubOpenclReset()"],
    );
    assert_eq!(
        script(&scratch, "list context ask")
            .driver(driver)
            .ok()
            .quiet(),
        "a\na\n"
    );
}
