//! `--timeline`, `--calls` and `--dump`.

use crate::support::{Subject, contains_all};
use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;

#[derive(Debug)]
struct Slice {
    name: String,
    start: u64,
    end: u64,
}

/// The slices of each track, in order, with the track's name. None may overlap another.
fn tracks(subject: &Subject) -> Vec<(String, Vec<Slice>)> {
    let timeline: Value = serde_json::from_str(&subject.read("timeline")).unwrap();
    let mut tracks: BTreeMap<u64, (String, Vec<Slice>)> = BTreeMap::new();
    for event in timeline["traceEvents"].as_array().unwrap() {
        let nanoseconds = |key: &str| (event[key].as_f64().unwrap() * 1e3).round() as u64;
        let (number, name) = (
            event["tid"].as_u64().unwrap(),
            event["name"].as_str().unwrap(),
        );
        match name {
            "process_name" => assert_eq!(event["args"]["name"], "subject"),
            "thread_name" => {
                tracks.entry(number).or_default().0 = event["args"]["name"].as_str().unwrap().into()
            }
            _ => tracks.get_mut(&number).unwrap().1.push(Slice {
                name: name.into(),
                start: nanoseconds("ts"),
                end: nanoseconds("ts") + nanoseconds("dur"),
            }),
        }
    }
    for (_, slices) in tracks.values_mut() {
        slices.sort_by_key(|it| (it.start, it.end));
        slices
            .windows(2)
            .for_each(|pair| assert!(pair[0].end <= pair[1].start, "{pair:?}"));
    }
    tracks.into_values().collect()
}

fn count(tracks: &[(String, Vec<Slice>)], name: &str) -> usize {
    tracks
        .iter()
        .flat_map(|it| &it.1)
        .filter(|it| it.name == name)
        .count()
}

#[test]
fn commands_lie_between_their_call_and_the_wait_for_them() {
    /// Oclgrind's clock counts microseconds.
    const SLACK: u64 = 20_000;
    let mut subject = Subject::new();
    for driver in [POCL, OCLGRIND_ICD] {
        subject.driver = driver;
        subject.trace("--timeline timeline", "own_times");
        let tracks = tracks(&subject);
        let [(thread, calls), (queue, commands)] = &tracks[..] else {
            panic!("{tracks:?}");
        };
        assert!(
            thread == "thread 1" && queue.starts_with("queue 2 on "),
            "{thread}, {queue}"
        );
        let named = |name| calls.iter().filter(move |it| it.name == name);
        let pairs = named("clEnqueueNDRangeKernel").zip(named("clWaitForEvents"));
        assert_eq!(commands.len(), 20);
        for ((enqueue, wait), command) in pairs.zip(commands) {
            let is_between = enqueue.start <= command.start && command.end <= wait.end + SLACK;
            assert!(
                is_between && command.name == "spin",
                "{enqueue:?} {command:?} {wait:?}"
            );
        }
    }
}

#[test]
fn the_timeline_holds_every_call_and_command_of_every_thread() {
    let subject = Subject::new();
    let run = subject.traced("--timeline timeline", "threads unordered close_all many");
    let trace = subject.finish(run.env("CALLS", "10000")).ok();
    let tracks = tracks(&subject);
    assert_eq!(
        tracks
            .iter()
            .filter(|it| it.0.starts_with("thread"))
            .count(),
        13
    );
    assert_eq!(
        [count(&tracks, "add"), count(&tracks, "spin")],
        [1200 + 1 + 100, 100]
    );
    for calls in trace.list("calls") {
        assert_eq!(
            calls["count"],
            count(&tracks, calls["call"].as_str().unwrap())
        );
    }
}

#[test]
fn the_call_log_decodes_arguments() {
    let subject = Subject::new();
    subject.scratch.write("calls", "old\n".repeat(100_000));
    let run = subject.traced("--calls=calls", "work mistakes looks leak many");
    let trace = subject.finish(run.env("CALLS", "3000")).ok();
    let log = subject.read("calls");
    assert_eq!(trace.summary["processes"][0]["calls"], log.lines().count());
    contains_all(
        &log,
        &[
            "/1] clGetPlatformIDs(capacity: 1, platforms: 0x",
            "device_type: ALL,",
            "flags: READ_WRITE, size: 4096, host_ptr: NULL) = 0x",
            "options: \"-DUNUSED=1\"",
            " <add>, arg_index: 1, arg_size: 4, arg_value: 2) = CL_SUCCESS in ",
            " <4,096 bytes>) = CL_SUCCESS",
            "global: [1024], local: [7], waits: 0, wait_list: NULL, event: NULL) = CL_INVALID_WORK_GROUP_SIZE",
            "name: CL_QUEUE_PROPERTIES_ARRAY",
            "properties: [CL_QUEUE_PROPERTIES: 0x0]",
            "format: [CL_RGBA, CL_UNSIGNED_INT8]",
            "origin: [0, 0, 0], region: [4, 4, 1]",
        ],
    );
}

#[test]
fn the_dump_has_each_source_with_its_options_and_its_log() {
    let subject = Subject::new();
    let trace = subject.trace("--dump programs", "close_all mistakes mistakes");
    let files = fs::read_dir(subject.scratch.path("programs")).unwrap();
    let files: BTreeMap<_, _> = (files.map(Result::unwrap))
        .map(|it| {
            (
                it.file_name().into_string().unwrap(),
                fs::read_to_string(it.path()).unwrap(),
            )
        })
        .collect();
    assert_eq!(files.len(), 5, "{files:?}");
    let source = "kernel void broken(void) { undeclared_thing = 1; }";
    let (name, _) = files.iter().find(|it| it.1 == source).unwrap();
    trace.says(&[&format!("program: {name}, options: \"-DWHY\"")]);
    let with = |extension| {
        let stem = name.strip_suffix(".cl").unwrap();
        files
            .iter()
            .find(|it| it.0.starts_with(stem) && it.0.ends_with(extension))
            .unwrap()
            .1
    };
    assert_eq!(with(".options"), "-DWHY\n");
    contains_all(with(".log"), &["undeclared_thing"]);
}
