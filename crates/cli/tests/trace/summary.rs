//! What the summary holds.

use crate::support::{Subject, contains_all};
use clstub_testkit::drivers::{ALL, OCLGRIND_ICD, OCLGRIND_RUNTIME, POCL, RUSTICL};
use serde_json::json;

#[test]
fn every_driver_gives_the_same_counts_and_the_same_output() {
    let (mut subject, mut calls) = (Subject::new(), Vec::new());
    for driver in ALL {
        subject.driver = driver;
        let plain = subject.untraced("work looks").ok().stdout;
        assert_eq!(
            subject.trace("", "work looks").output.stdout,
            plain,
            "{driver:?}"
        );

        let trace = subject.trace("", "work");
        assert_eq!([trace.launches("add"), trace.launches("spin")], [3, 2]);
        for call in ["clEnqueueWriteBuffer", "clEnqueueReadBuffer"] {
            assert_eq!(trace.find("transfers", "call", call)["bytes"], 4096);
        }
        assert_ne!(
            trace.find("kernels", "name", "spin")["mean_ns"],
            1,
            "a time that is made up"
        );
        assert_eq!(trace.summary["compiling"]["count"], 1);
        assert_eq!(trace.summary["failures"], json!([]), "{driver:?}");
        trace.says(&[
            "Every object was released",
            "Compiling: ",
            "The host waited in",
        ]);
        assert!(trace.output.stderr.lines().count() <= 20);
        calls.push(trace.summary["processes"][0]["calls"].clone());
    }
    // Oclgrind's runtime calls its own exports, and those calls are not the program's.
    assert_eq!(calls, [26; ALL.len()]);
}

#[test]
fn kernel_times_are_those_of_the_programs_own_events() {
    let mut subject = Subject::new();
    for driver in [POCL, OCLGRIND_ICD] {
        subject.driver = driver;
        let trace = subject.trace("", "own_times");
        let (own, spin) = (
            trace.output.stdout.trim(),
            trace.find("kernels", "name", "spin"),
        );
        let own: u64 = own.parse().unwrap();
        assert!(own > 0);
        assert_eq!(
            [&spin["total_ns"], &spin["timed"], &spin["mean_ns"]],
            [own, 20, own / 20]
        );
        assert_eq!(spin["share"], 1.0);
    }
}

#[test]
fn a_command_that_is_waited_for_by_asking_is_timed() {
    assert_eq!(
        Subject::new()
            .trace("", "polls")
            .find("kernels", "name", "add")["timed"],
        1
    );
}

#[test]
fn the_tracers_reference_to_an_event_does_not_show() {
    let subject = Subject::new();
    let plain = subject.untraced("held_event").ok().stdout;
    assert_eq!(subject.trace("", "held_event").output.stdout, plain);
}

#[test]
fn failures_have_their_kernel_their_arguments_and_their_log() {
    let mut subject = Subject::new();
    for driver in [POCL, OCLGRIND_RUNTIME, RUSTICL] {
        subject.driver = driver;
        let trace = subject.trace("", "mistakes");
        assert_eq!(
            trace.output.stdout,
            subject.untraced("mistakes").ok().stdout
        );
        trace.says(&[
            "clEnqueueNDRangeKernel: CL_INVALID_WORK_GROUP_SIZE, 3 times\n    kernel: add, global: [1024], local: [7]\n",
            "clSetKernelArg: CL_INVALID_ARG_INDEX\n    kernel: add, arg_index: 9, arg_size: 4\n",
            "buffer: 4,096 bytes, blocking: true, offset: 4, size: 4096\n",
            "clBuildProgram: CL_BUILD_PROGRAM_FAILURE\n    options: \"-DWHY\"\n",
            "undeclared_thing",
        ]);
        assert_eq!(trace.list("failures").len(), 4);
        assert_eq!(
            trace.find("failures", "call", "clSetKernelArg")["kernel"],
            "add"
        );
    }
}

#[test]
fn a_command_that_fails_later_is_a_failure() {
    let trace = Subject::new().trace("", "doomed");
    let failure = trace.find("failures", "call", "clEnqueueTask");
    assert_eq!(
        [&failure["on_device"], &failure["kernel"]],
        [&json!(true), &json!("add")]
    );
}

#[test]
fn objects_that_are_never_released_are_counted() {
    let trace = Subject::new().trace("", "leak");
    trace.says(&["Not released: 3 buffers (3.00 kB), 1 image (256 B), 3 kernels, 1 event\n"]);
    assert_eq!(
        trace.find("transfers", "call", "clEnqueueWriteImage")["bytes"],
        4 * 4 * 4
    );
}

#[test]
fn every_sort_of_transfer_has_its_bytes() {
    let trace = Subject::new().trace("", "moves");
    for (call, bytes) in [
        ("clCreateBuffer", 100),
        ("clEnqueueCopyBuffer", 60),
        ("clEnqueueFillBuffer", 80),
        ("clEnqueueReadBufferRect", 8 * 3 * 2),
        ("clEnqueueMapBuffer", 40),
        ("clEnqueueUnmapMemObject", 0),
        ("clEnqueueSVMMemcpy", 20),
    ] {
        assert_eq!(trace.find("transfers", "call", call)["bytes"], bytes);
    }
    trace.says(&[
        "clSVMAlloc: returned NULL",
        "Not released: 1 SVM allocation (400 B)\n",
    ]);
}

#[test]
fn a_handle_that_is_used_again_gets_its_new_name() {
    let trace = Subject::new().trace("", "remakes");
    assert_eq!([trace.launches("add"), trace.launches("spin")], [15, 5]);
}

#[test]
fn compiling_and_linking_count_as_builds() {
    let trace = Subject::new().trace("", "links");
    assert_eq!(trace.summary["compiling"]["count"], 3);
    trace.says(&[
        "clLinkProgram: CL_LINK_PROGRAM_FAILURE",
        "Every object was released",
    ]);
}

#[test]
fn calls_from_callbacks_are_traced() {
    let mut subject = Subject::new();
    for driver in [POCL, RUSTICL, OCLGRIND_RUNTIME] {
        subject.driver = driver;
        let trace = subject.trace("", "with_callbacks");
        assert_eq!(
            trace.find("calls", "call", "clReleaseMemObject")["count"],
            51
        );
        trace.says(&["Every object was released"]);
        let failure = trace.find("failures", "call", "clBuildProgram");
        assert_eq!(failure["count"], 1);
        contains_all(failure["log"].as_str().unwrap(), &["undeclared_thing"]);
    }
}

#[test]
fn names_stay_text() {
    let subject = Subject::new();
    let trace = subject.trace("--calls", "odd_name");
    let name = "a\"b\\c\u{1b}[31m\n\u{fffd}\u{202e}";
    assert_eq!(
        trace.find("failures", "call", "clCreateKernel")["kernel"],
        name
    );
    assert!(!trace.output.stderr.contains(['\u{1b}', '\u{202e}']));
    assert_eq!(trace.output.stderr.matches(r"\u{1b}[31m\n").count(), 2);
}

#[test]
fn memory_does_not_grow_with_the_calls() {
    let subject = Subject::new();
    let trace = subject
        .finish(subject.traced("", "many").env("CALLS", "2000000"))
        .ok();
    let peaks = Vec::from_iter(
        trace
            .output
            .stdout
            .lines()
            .map(|it| it.parse::<u64>().unwrap()),
    );
    assert!(peaks[1] < peaks[0] + 2000, "{peaks:?} kB");
    assert_eq!(
        trace.find("calls", "call", "clSetKernelArg")["count"],
        2_200_004
    );
    assert_eq!(
        trace.find("failures", "call", "clSetKernelArg")["count"],
        200_000
    );
    assert_eq!(trace.find("kernels", "name", "add")["timed"], 20_000);
}
