//! Crashes, signals and exit statuses.

use crate::support::{Subject, contains_all};
use nix::libc::{SIGALRM, SIGKILL, SIGSEGV};
use std::fs;
use std::os::unix::process::ExitStatusExt;

#[test]
fn a_crash_in_a_call_keeps_the_summary_the_log_and_the_timeline() {
    let subject = Subject::new();
    let run = subject.traced("--calls=calls --timeline timeline", "work crash_in_call");
    let trace = subject.finish(run);
    assert_eq!(trace.output.status.signal(), Some(SIGSEGV));
    trace.says(&["died of SIGSEGV in clSetKernelArg(kernel: add, arg_index: 1, arg_size: 4)\n"]);
    assert_eq!(trace.find("kernels", "name", "add")["timed"], 3);
    contains_all(
        subject.read("calls").lines().last().unwrap(),
        &["clEnqueueReadBuffer("],
    );
    assert_eq!(
        subject
            .read("timeline")
            .matches("\"name\":\"spin\"")
            .count(),
        2
    );
    let left = fs::read_dir(subject.scratch.path("tmp")).unwrap();
    assert_eq!(left.count(), 0);
}

#[test]
fn a_crash_in_a_kernel_names_the_kernel() {
    let subject = Subject::new();
    let trace = subject.finish(subject.traced("", "work crash_in_kernel"));
    trace.says(&["died of SIGSEGV", "not seen to finish: stray\n"]);
}

#[test]
fn a_kill_or_a_hang_is_placed() {
    let subject = Subject::new();
    for (scene, signal, place) in [
        (
            "killed",
            SIGKILL,
            "died of SIGKILL outside OpenCL, after clEnqueueReadBuffer(",
        ),
        (
            "hang",
            SIGALRM,
            "died of SIGALRM in clWaitForEvents(num_events: 1)",
        ),
    ] {
        let trace = subject.finish(subject.traced("", &format!("work {scene}")));
        assert_eq!(trace.output.status.signal(), Some(signal));
        trace.says(&[place]);
    }
}

#[test]
fn the_streams_and_the_status_are_the_programs() {
    let subject = Subject::new();
    let mut run = subject.clstub("-- sh -c").arg("cat; echo said >&2; exit 7");
    run.0
        .stdin(fs::File::open(subject.scratch.write("input", "typed")).unwrap());
    let output = subject.finish(run).output;
    assert_eq!((output.status.code(), &*output.stdout), (Some(7), "typed"));
    assert_eq!(
        output.stderr,
        "said\nThe trace is empty: no OpenCL call was seen\n"
    );
}

#[test]
fn a_trace_that_cannot_start_says_why_and_loses_nothing() {
    let subject = Subject::new();
    subject.scratch.write("old", "kept");
    for (words, status, reason) in [
        (
            "--timeline old -- ./no-such-program",
            127,
            "cannot run ./no-such-program",
        ),
        (
            "--timeline no/file -- touch ran",
            125,
            "cannot write no/file",
        ),
        (
            "--dump old/folder -- touch ran",
            125,
            "cannot make the folder old/folder",
        ),
        ("--read tmp", 125, "tmp holds no records"),
    ] {
        let output = subject.clstub(words).output();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        contains_all(&output.stderr, &[reason]);
    }
    assert_eq!(subject.read("old"), "kept");
    assert!(!subject.scratch.path("ran").exists());
}
