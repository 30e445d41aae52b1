//! `LIBOPENCL_TRACE`, where there is no command.

use crate::support::{Subject, contains_all};
use clstub_testkit::drivers::OCLGRIND_ICD;
use clstub_testkit::{Run, Scratch};
use std::fs;

const TRACE: &str = "LIBOPENCL_TRACE";
const ALSO: &str = "LIBOPENCL_TRACE_ALSO";

#[test]
fn the_report_goes_to_standard_error_after_the_last_destructor() {
    let subject = Subject::new();
    let output = subject
        .untraced("work exits")
        .env(TRACE, " 1\r\n")
        .env(ALSO, "calls, call")
        .ok();
    contains_all(
        &output.stderr,
        &[
            "\"call\" is not calls, timeline or interim",
            "] clEnqueueReadBuffer(",
            "clstub: Trace of subject (process ",
            "clstub: Every object was released\n",
        ],
    );
    assert_eq!(
        subject.untraced("work").env(TRACE, "0").ok().quiet(),
        output.stdout
    );
}

#[test]
fn each_process_appends_its_report_to_a_file() {
    let subject = Subject::new();
    for _ in 0..2 {
        subject
            .untraced("close_all work")
            .env(TRACE, "report")
            .ok()
            .quiet();
    }
    assert_eq!(subject.read("report").matches("): 26 calls\n").count(), 2);

    let output = subject.untraced("work").env(TRACE, "no/report").ok();
    contains_all(
        &output.stderr,
        &["cannot write the trace to ", "): 26 calls\n"],
    );
    let output = subject.untraced("work").env(TRACE, "no/folder/").ok();
    contains_all(&output.stderr, &["cannot trace into "]);
}

#[test]
fn a_program_that_never_exits_gives_interim_reports() {
    let subject = Subject::new();
    let run = subject
        .untraced("work await_file killed")
        .env("AWAITED", "report");
    run.env(TRACE, "report").env(ALSO, "interim").output();
    contains_all(
        &subject.read("report"),
        &["is still running", "The host waited in"],
    );
}

#[test]
fn a_folder_of_records_is_read_later() {
    let subject = Subject::new();
    let damaged = subject.scratch.write("records/0.record", [0xff; 100]);
    let run = subject
        .untraced("work crash_in_call")
        .env(ALSO, "calls,timeline");
    run.env(TRACE, damaged.parent().unwrap()).output();
    for _unchanged in 0..2 {
        let trace = subject
            .finish(subject.clstub("--read records --calls --timeline timeline"))
            .ok();
        trace.says(&[
            "died in clSetKernelArg(",
            "] clGetPlatformIDs(",
            "0.record is damaged",
        ]);
        contains_all(&subject.read("timeline"), &["\"name\":\"spin\""]);
    }
}

/// A limit on the size of files stands in for a full disk.
#[test]
fn a_record_that_cannot_grow_does_not_stop_the_program() {
    let (subject, records) = (Subject::new(), Scratch::new());
    let run = Run::new("bash").args(["-c", "ulimit -f 200; exec \"$0\" many"]);
    let run = run
        .arg(&subject.program)
        .driver(OCLGRIND_ICD.library)
        .env("CALLS", "20000");
    run.env(TRACE, records.dir())
        .env(ALSO, "calls,timeline")
        .ok()
        .quiet();
    let trace = subject
        .finish(
            subject
                .clstub("--timeline timeline --read")
                .arg(records.dir()),
        )
        .ok();
    assert_eq!(trace.launches("add"), 200);
    trace.says(&["could not write all that it recorded"]);
    serde_json::from_slice::<serde_json::Value>(
        &fs::read(subject.scratch.path("timeline")).unwrap(),
    )
    .unwrap();
}
