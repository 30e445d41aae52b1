//! Every export, called as the Khronos headers declare it.

use clstub_testkit::khronos::{Api, Function, name_of};
use clstub_testkit::{Run, Scratch, Target};
use std::path::PathBuf;

/// The functions that `mock.c` has, and those that answer without a driver's help.
const IN_MOCK: [&str; 11] = [
    "clGetPlatformInfo",
    "clGetDeviceIDs",
    "clGetDeviceInfo",
    "clCreateContext",
    "clCreateContextFromType",
    "clGetContextInfo",
    "clReleaseContext",
    "clSetKernelArg",
    "clEnqueueNDRangeKernel",
    "clEnqueueReadBufferRect",
    "clUnloadCompiler",
];

struct Caller {
    scratch: Scratch,
    api: Api,
    program: PathBuf,
}

impl Caller {
    fn new() -> Self {
        let scratch = Scratch::new();
        let api = Api::read(&scratch);
        assert_eq!(api.functions.len(), 167);
        api.write_includes(&scratch);
        let program = scratch.program("tests/c/echo_caller.c");
        Self {
            scratch,
            api,
            program,
        }
    }

    fn echo_driver(&self, options: &[&str]) -> PathBuf {
        self.scratch
            .compile("tests/c/echo_driver.c", "libecho.so")
            .shared()
            .define(options)
            .build()
    }

    /// Runs the caller in `mode`, and compares each function's line with `expected`.
    #[track_caller]
    fn check(
        &self,
        run: impl FnOnce(Run) -> Run,
        mode: &str,
        skipped: &[&str],
        expected: fn(&Function) -> String,
    ) {
        let output = run(Run::new(&self.program).no_system_drivers())
            .arg(mode)
            .args(skipped)
            .ok()
            .quiet();
        let called =
            |it: &&Function| it.name != "clGetPlatformIDs" && !skipped.contains(&it.name.as_str());
        let functions: Vec<&Function> = self.api.functions.iter().filter(called).collect();
        assert_eq!(output.lines().count(), functions.len());
        for (line, function) in output.lines().zip(functions) {
            assert_eq!(line, format!("{} {}", function.name, expected(function)));
        }
    }
}

fn passes(_: &Function) -> String {
    "passes".into()
}

/// How `function` reports the error `code`.
fn fails_with(function: &Function, code: i32) -> String {
    let has_errcode = function
        .parameters
        .iter()
        .any(|it| name_of(it) == "errcode_ret");
    match function.result.as_str() {
        "cl_int" => format!("returns {code}"),
        "void" => "ends 0".into(),
        _ => format!("NULL {}", if has_errcode { code } else { 0 }),
    }
}

fn is_lacking(function: &Function) -> String {
    fails_with(function, -32)
}

#[test]
fn arguments_and_results_pass_to_a_driver_that_exports_the_api() {
    let caller = Caller::new();
    caller.check(
        |run| run.driver(caller.echo_driver(&["EXPORTS"])),
        "echo",
        &[],
        passes,
    );
}

#[test]
fn arguments_and_results_pass_to_an_icd_of_either_version() {
    let caller = Caller::new();
    for options in [&[][..], &["ICD2"]] {
        caller.check(
            |run| run.driver(caller.echo_driver(options)),
            "echo",
            &["clUnloadCompiler"],
            passes,
        );
    }
}

#[test]
fn arguments_and_results_pass_through_a_layer() {
    let caller = Caller::new();
    let layer = caller
        .scratch
        .compile("tests/c/layer.c", "liblayer.so")
        .shared()
        .build();
    let with_layer = |run: Run| {
        run.driver(caller.echo_driver(&["EXPORTS"]))
            .env("OPENCL_LAYERS", layer)
    };
    caller.check(with_layer, "echo", &[], passes);
}

#[test]
fn a_function_that_the_driver_lacks_is_an_invalid_platform() {
    let caller = Caller::new();
    let absent_exports = [&["EXPORTS"][..], &["OPAQUE"]];
    let empty_slots = [&[][..], &["ICD2"], &["BOUND"]];
    let rubbish_past_the_version = [
        &["VERSION=\"1.1\"", "SLOTS=93"][..],
        &["VERSION=\"1.2\"", "SLOTS=123"],
        &["VERSION=\"2.0\"", "SLOTS=137"],
        &["VERSION=\"2.1\"", "SLOTS=144"],
        &["VERSION=\"2.2\"", "SLOTS=146"],
    ];
    for options in [&absent_exports[..], &empty_slots, &rubbish_past_the_version].concat() {
        let driver = caller.scratch.mock("sparse", options);
        caller.check(|run| run.driver(driver), "lacking", &IN_MOCK, is_lacking);
    }
}

#[test]
fn with_no_driver_no_handle_is_read() {
    Caller::new().check(|run| run, "nowhere", &["clUnloadCompiler"], is_lacking);
}

#[test]
fn a_null_object_gives_the_error_of_its_type() {
    let caller = Caller::new();
    let driver = caller.scratch.mock("sparse", &[]);
    let answered = [
        "clGetPlatformInfo",
        "clGetDeviceIDs",
        "clCreateContext",
        "clCreateContextFromType",
    ];
    caller.check(
        |run| run.driver(driver),
        "null",
        &answered,
        |function| {
            let first_type = function
                .parameters
                .first()
                .and_then(|it| it.split(' ').next());
            let code = match first_type {
                None => 0,
                Some("cl_device_id") => -33,
                Some("cl_context") => -34,
                Some("cl_command_queue") => -36,
                Some("cl_mem") => -38,
                Some("cl_sampler") => -41,
                Some("cl_program") => -44,
                Some("cl_kernel") => -48,
                Some("cl_event") => -58,
                Some("cl_uint" | "recording_qcom" | "monitor_qcom") => -30,
                // These go to the default platform, which lacks them.
                Some(_) => -32,
            };
            fails_with(function, code)
        },
    );
}

#[test]
fn the_calls_with_rules_of_their_own_follow_them() {
    let scratch = Scratch::new();
    let drivers = [
        scratch.mock("a", &["SUFFIX=\"\""]),
        scratch.mock("b", &["SUFFIX=\"B\""]),
    ];
    let run = Run::new(scratch.program("tests/c/rules.c")).no_system_drivers();
    let run = run.env("OCL_ICD_FILENAMES", Target::current().list(&drivers));
    assert_eq!(
        run.env("OCL_ICD_DEFAULT_PLATFORM", "1").ok().quiet(),
        "every rule holds\n"
    );
}
