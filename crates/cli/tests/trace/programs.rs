//! The ways in which a program can reach OpenCL.

use crate::support::{SOURCE, Subject};
use clstub_testkit::drivers::{self, OCLGRIND_ICD, OCLGRIND_RUNTIME};
use serde_json::json;

#[test]
fn child_processes_are_included() {
    let mut subject = Subject::new();
    subject.driver = OCLGRIND_ICD;
    let script = "./subject work & ./subject work forks; wait; ./subject crash_in_call; exit 0";
    let trace = subject.finish(subject.clstub("-- sh -c").arg(script)).ok();
    let mut calls = Vec::from_iter(
        trace
            .list("processes")
            .iter()
            .map(|it| it["calls"].as_u64()),
    );
    calls.sort();
    assert_eq!(calls, [7, 14, 26, 26].map(Some));
    assert_eq!(trace.launches("add"), 6);
    trace.says(&[
        "Trace of 4 processes",
        ") died in clSetKernelArg(kernel: add,",
    ]);
}

#[test]
fn a_reset_keeps_the_drivers_apart() {
    let subject = Subject::new();
    for next in [OCLGRIND_ICD, OCLGRIND_RUNTIME] {
        let run = subject
            .traced("", "work swap work")
            .env("NEXT_DRIVER", next.library);
        let trace = subject.finish(run).ok();
        let adds = trace
            .list("kernels")
            .iter()
            .filter(|it| it["name"] == "add");
        let adds = adds.map(|it| (it["device"] == "Oclgrind Simulator", it["timed"].as_u64()));
        let mut adds = Vec::from_iter(adds);
        adds.sort();
        assert_eq!(adds, [(false, Some(4)), (true, Some(3))]);
        trace.says(&["Oclgrind Simulator", "Every object was released"]);
    }
}

#[test]
fn a_program_that_is_linked_statically_is_traced() {
    let mut subject = Subject::new();
    subject.program = subject
        .scratch
        .compile(SOURCE, "static")
        .link_ours_statically()
        .build();
    assert_eq!(subject.trace("", "work").launches("add"), 3);
}

#[test]
fn a_program_that_opens_a_loader_is_traced() {
    let mut subject = Subject::new();
    let compile = subject
        .scratch
        .compile("crates/cli/tests/trace/c/opener.c", "opener");
    subject.program = compile.args(["-ldl"]).build();
    let vendors = subject
        .scratch
        .register("vendors", "pocl", drivers::POCL.library);
    for loader in [
        "libOpenCL.so",
        "libOpenCL.so.1",
        drivers::ocl_icd().to_str().unwrap(),
    ] {
        let run = subject
            .traced("", loader)
            .env("OCL_ICD_VENDORS", vendors.parent().unwrap());
        let trace = subject.finish(run).ok();
        assert_eq!(
            trace.find("calls", "call", "clGetPlatformIDs")["count"],
            1,
            "{loader}"
        );
    }
}

#[test]
fn a_driver_behind_another_loader_is_traced_once() {
    let subject = Subject::new();
    let vendors = subject
        .scratch
        .register("vendors", "pocl", drivers::POCL.library);
    let run = subject
        .traced("", "work")
        .env("LIBOPENCL_SO_PATH", drivers::ocl_icd());
    let trace = subject
        .finish(run.env("OCL_ICD_VENDORS", vendors.parent().unwrap()))
        .ok();
    assert_eq!(trace.launches("add"), 3);
    assert_eq!(trace.find("calls", "call", "clSetKernelArg")["count"], 4);
}

#[test]
fn the_cache_does_not_show_in_the_trace() {
    let mut subject = Subject::new();
    subject.driver = OCLGRIND_ICD;
    let folder = subject.scratch.path("cache");
    for _miss_then_hit in 0..2 {
        let trace = subject
            .finish(subject.traced("", "work").env("LIBOPENCL_CACHE", &folder))
            .ok();
        assert_eq!(trace.summary["processes"][0]["calls"], 26);
        assert_eq!(trace.find("kernels", "name", "add")["timed"], 3);
        assert_eq!(trace.summary["unreleased"], json!([]));
        assert!(folder.read_dir().unwrap().count() > 0);
    }
}

#[test]
fn the_driver_can_be_chosen() {
    let subject = Subject::new();
    let trace = subject.trace(&format!("--driver {}", OCLGRIND_ICD.library), "work");
    trace.says(&["Device: Oclgrind Simulator\n"]);
}

#[test]
fn pyopencl_is_traced() {
    let subject = Subject::new();
    let script = "import pyopencl as cl, pyopencl.array as array, numpy\n\
        queue = cl.CommandQueue(cl.create_some_context(False))\n\
        assert queue.properties == 0\n\
        print(array.to_device(queue, numpy.ones(1000, numpy.float32)).get().sum())";
    let trace = subject
        .finish(subject.clstub("-- /usr/bin/python3 -c").arg(script))
        .ok();
    assert_eq!(trace.output.stdout, "1000.0\n");
    assert_eq!(
        trace.find("transfers", "call", "clEnqueueReadBuffer")["bytes"],
        4000
    );
}
