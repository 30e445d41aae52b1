//! Drivers whose tables or symbols need care.

mod common;

use clstub_testkit::{Run, Scratch};
use common::script;

#[test]
fn a_slot_may_point_back_at_us_under_the_name_of_another() {
    let scratch = Scratch::new();
    let alias = "ON_LOAD=table.named.clGetContextInfo = (void *)clGetDeviceInfo";
    let driver = scratch.compile_mock("m", &["BOUND", alias]).build();
    // The mock's clGetDeviceInfo refuses the query, where a missing function would give -32.
    let output = script(&scratch, "context ask").driver(driver).output();
    assert!(
        output.stderr.ends_with("failed with error -30\n"),
        "{output:?}"
    );
}

#[test]
fn a_driver_with_an_undefined_symbol_loads_unnoticed() {
    let scratch = Scratch::new();
    // A fork would run these handlers, and its child would send SIGCHLD.
    let watcher = "#include <pthread.h>\n#include <signal.h>\n#include <stdlib.h>\n\
                   static void caught(int signal) { exit(signal); }\n\
                   __attribute__((constructor)) static void watch(void) {\n\
                   pthread_atfork(abort, abort, abort); signal(SIGCHLD, caught); }";
    let watcher = scratch.write("watcher.c", watcher);
    let program = scratch
        .compile("tests/c/script.c", "watched")
        .args([watcher])
        .link_ours()
        .build();
    let never_called = "ON_DEVICES=extern void absent(void); if (!type) absent()";
    let driver = scratch
        .compile_mock("lazy", &[never_called])
        .args(["-Wl,-z,lazy"])
        .build();
    let run = Run::new("sh")
        .args(["-c", "exec \"$0\" context ask <&- 2>&-"])
        .arg(program);
    assert_eq!(run.driver(driver).ok().quiet(), "lazy\n");
}

#[test]
fn no_text_makes_a_driver_a_stub_or_a_loader() {
    let scratch = Scratch::new();
    let texts = [
        "Set LIBOPENCL_SO_PATH to this file, or list it in OCL_ICD_VENDORS or /etc/OpenCL/vendors",
        "LIBOPENCL_SO_PATH",
        "OCL_ICD_VENDORS",
        "clGetICDLoaderInfoOCLICD",
    ];
    let uses: String = texts
        .map(|text| format!("if (dlsym(dlopen(0, 1), {text:?})) abort();"))
        .concat();
    let on_load =
        format!("ON_LOAD=void *dlopen(const char *, int), *dlsym(void *, const char *); {uses}");
    for kind in ["EXPORTS", "OPAQUE", "ICD"] {
        scratch.mock("wordy", &[kind, &on_load]);
        for variable in ["LIBOPENCL_SO_PATH", "OCL_ICD_VENDORS"] {
            let run = script(&scratch, &format!("{variable}=@/libwordy.so list"));
            assert_eq!(run.no_system_drivers().ok().quiet(), "wordy\n");
        }
    }
}

#[test]
fn a_table_of_one_class_is_not_read_past_its_end() {
    let scratch = Scratch::new();
    let program = scratch.program("tests/c/classes.c");
    let opaque = scratch.mock("opaque", &["OPAQUE"]);
    for place in ["CLASSES", "HEAP_CLASSES"] {
        let old = scratch.mock("old", &[place, "VERSION=\"1.2\"", "SLOTS=123"]);
        let expected = "old-other -32\n".repeat(2);
        assert_eq!(Run::new(&program).driver(&old).ok().quiet(), expected);
        let beside_opaque = Run::new(&program).arg(&opaque).driver(&old);
        assert_eq!(beside_opaque.ok().quiet(), expected);
        let unlisted = Run::new(&program).arg("-").arg(&old);
        assert_eq!(
            unlisted.driver(scratch.mock("other", &[])).ok().quiet(),
            expected
        );
    }
}

#[test]
fn icd_2_platforms_are_told_apart_also_when_another_loader_takes_their_data() {
    let scratch = Scratch::new();
    let run = Run::new(scratch.program("tests/c/second_loader.c"));
    let output = run
        .driver(scratch.mock("m", &["ICD2", "PLATFORMS=2"]))
        .ok()
        .quiet();
    assert_eq!(output, "m0\nm-other\nm1\nm0\nm-other\n");
}
