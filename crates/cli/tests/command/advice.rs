//! The doctor's verdict must be true, and its advice must fit the case.

use crate::json::*;
use crate::support::*;
use clstub_testkit::drivers::{self, Adreno, POCL, RUSTICL};
use serde_json::Value;
use std::fs;

fn notes_of<'a>(report: &'a Value, kind: &str) -> Vec<&'a Value> {
    let notes = report["notes"].as_array().unwrap().iter();
    notes.filter(|note| note["kind"] == kind).collect()
}

#[test]
fn a_compiler_that_has_broken_since_the_last_check_fails_it() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    let doctor = || {
        machine
            .clstub("doctor")
            .env("LIBOPENCL_CACHE", machine.scratch.path("programs"))
    };
    assert_eq!(report(doctor())["works"], true);
    let without_ld = report(doctor().env("PATH", "/no/such/folder"));
    assert_eq!(without_ld["works"], false);
    assert_says(
        &row(&without_ld, "pocl.icd")["fixes"],
        &["install binutils"],
    );
}

#[test]
fn nothing_is_left_in_the_users_caches() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    machine.register("rusticl", RUSTICL.library);
    let home = machine.scratch.path("home");
    fs::create_dir(&home).unwrap();
    let doctor = machine.clstub("doctor").in_dir(&home).env("HOME", &home);
    let doctor = doctor.env("XDG_CACHE_HOME", "").env("LIBOPENCL_CACHE", "1");
    let report = report(doctor.env("LIBOPENCL_TRACE", home.join("trace")));
    assert_says(&report["summary"], &["2 of 2 devices"]);
    for layer in ["libclstub_cache.so", "libclstub_trace.so"] {
        assert_eq!(row(&report, layer)["status"], "used");
    }
    let left: Vec<_> = home.read_dir().unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn a_cache_folder_that_fails_programs_fails_the_doctor() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    let report = report(machine.clstub("doctor").env("XDG_CACHE_HOME", "/dev/null"));
    assert_eq!(report["works"], false);
    assert_says(&row(&report, "pocl.icd")["fixes"], &["cache folder"]);
}

#[test]
fn a_loader_without_drivers_calls_for_a_driver() {
    let machine = Machine::default();
    machine.scratch.write("vendors/README", "");
    let report = report(
        machine
            .clstub("doctor")
            .env("LIBOPENCL_SO_PATH", drivers::ocl_icd()),
    );
    assert_says(&report["fix"], &["Install a driver"]);
    assert!(!report.to_string().contains("kernel module"), "{report:#}");
}

#[test]
fn a_library_off_the_linkers_path_is_found_and_the_fix_works() {
    let machine = Machine::default();
    machine.build_kernel_mock("lib/x/libstray.so.1", "stray", &[]);
    machine.register("stray", "libstray.so.1");
    machine.register("gone", "libgone.so.1");
    let lost = report(machine.clstub("doctor"));
    let fix = &row(&lost, "stray.icd")["fixes"][0];
    assert_says(&fix["text"], &["installed as /", "lib/x/libstray.so.1"]);
    assert_says(
        &row(&lost, "gone.icd")["fixes"],
        &["LD_LIBRARY_PATH", "install it again"],
    );
    let cured = format!(
        "{}; exec \"$0\" doctor --json",
        fix["command"].as_str().unwrap()
    );
    assert_eq!(report(machine.shell(&cured))["works"], true);

    // Debian keeps Oclgrind in a folder of its own.
    machine.register("oclgrind", "liboclgrind-rt-icd.so");
    let needed = dependency(&machine.scratch, "lib/libneeded.so", "NEEDED_1");
    let needy = machine
        .scratch
        .compile_mock("needy", &["ON_START=int feature(void);feature()"]);
    machine.register("needy", needy.args([&needed]).build());
    let lost = report(machine.clstub("doctor"));
    assert_says(
        &row(&lost, "oclgrind.icd")["fixes"],
        &[drivers::OCLGRIND_ICD.library],
    );
    assert_says(
        &row(&lost, "needy.icd")["fixes"],
        &[needed.to_str().unwrap()],
    );
}

#[test]
fn under_wsl_no_kernel_module_is_blamed() {
    let machine = Machine::default();
    machine.mock("nvidia", &["PLATFORMS=0"]);
    machine.scratch.write("dev/dxg", "");
    let report = report(machine.clstub("doctor --dev dev"));
    assert_says(&row(&report, "nvidia.icd")["fixes"], &["WSL", "PoCL"]);
    assert_says(notes_of(&report, "gpu_without_driver")[0], &["WSL"]);
    assert!(!report.to_string().contains("kernel module"), "{report:#}");
}

#[test]
fn a_device_that_two_copies_of_a_driver_list_is_pointed_out() {
    let machine = Machine::default();
    for (copy, uuid) in [("a", "UUID=1"), ("b", "UUID=2"), ("c", "UUID=2")] {
        let file = format!("lib{copy}.so");
        machine.register(copy, machine.build_kernel_mock(&file, "gpu", &[uuid]));
    }
    machine.kernel_mock("twins", &["CPUS=2"]);
    let report = report(machine.clstub("doctor"));
    let notes = notes_of(&report, "listed_twice");
    assert_eq!(notes.len(), 1);
    assert_says(notes[0], &["gpu is listed by 2 copies", "b.icd", "c.icd"]);
}

#[test]
fn a_driver_that_dies_of_an_undefined_symbol_is_named() {
    let machine = Machine::default();
    let call = "void nowhere(void);nowhere()";
    machine.kernel_mock("never", &[&format!("ON_READ=if(!size){{{call};}}")]);
    machine.kernel_mock("late", &[&format!("ON_READ={call}")]);
    let late = report(machine.clstub("doctor"));
    assert_eq!(device(&late, "never.icd")["kernel"]["result"], "passed");
    assert_says(
        &row(&late, "late.icd")["fixes"],
        &["It calls nowhere", "ldd -r"],
    );

    machine.mock("early", &[&format!("ON_START={call}")]);
    let early = report(machine.clstub("doctor"));
    assert_says(
        &early["summary"],
        &["while starting, because of", "early.icd"],
    );
    assert_says(&row(&early, "early.icd")["fixes"], &["It calls nowhere"]);
}

#[test]
fn the_drivers_of_conda_and_pyopencl_are_examined_too() {
    let machine = Machine::default();
    let scratch = &machine.scratch;
    machine.build_kernel_mock("wheel/.libs/libpip.so", "pip", &[]);
    scratch.register("wheel/.libs", "pip", "libpip.so");
    let conda = machine.build_kernel_mock("env/lib/libconda.so", "conda", &[]);
    scratch.register("env/etc/OpenCL/vendors", "conda", conda);
    scratch.register("env/etc/OpenCL/vendors", "stale", "/no/such/library.so");
    // A namesake on the linker's path must not be taken for the wheel's driver.
    scratch.mock("pip", &["ON_LOAD=abort()"]);
    let within = |run: clstub_testkit::Run| {
        let run = run.env("CONDA_PREFIX", scratch.path("env"));
        let run = run.env("LD_LIBRARY_PATH", scratch.dir());
        run.env("PYOPENCL_HOME", scratch.path("wheel"))
            .env("CONDA_PREFIX_1", "/base")
    };

    let all = report(within(clstub("doctor")));
    for entry in ["pip.icd", "conda.icd"] {
        assert_eq!(row(&all, entry)["step"], "environment");
        assert_eq!(device(&all, entry)["kernel"]["result"], "passed");
    }
    assert_eq!(row(&all, "/pocl.icd")["status"], "used");
    assert_says(&row(&all, "stale.icd")["fixes"], &["from that environment"]);
    assert!(notes_of(&all, "unknown_variable").is_empty());

    let alone = report(within(clstub("doctor")).env(
        "LIBOPENCL_SO_PATH",
        machine.build_kernel_mock("libfirst.so", "first", &[]),
    ));
    assert_eq!(device(&alone, "pip.icd")["kernel"]["result"], "passed");

    machine.kernel_mock("listed", &[]);
    let hidden = report(within(machine.clstub("doctor")));
    assert_says(
        notes_of(&hidden, "hidden_drivers")[0],
        &["pip.icd", "conda.icd"],
    );
}

#[test]
fn a_driver_that_gives_way_to_an_opaque_one_is_not_broken() {
    let machine = Machine::default();
    machine.mock("empty", &["CPUS=0"]);
    machine.mock("opaque", &["OPAQUE", "GPUS=1"]);
    let report = report(machine.clstub("doctor"));
    assert_eq!(row(&report, "opaque.icd")["status"], "used");
    assert_eq!(row(&report, "empty.icd")["status"], "unused");
}

#[test]
fn a_vendors_loader_is_a_driver() {
    let machine = Machine::default();
    let registry = "/etc/OpenCL/vendors".as_ref();
    Adreno::Shifted.build(&machine.scratch, "vendor", Adreno::INNER, registry);
    let doctor = || clstub("doctor").env("LD_LIBRARY_PATH", machine.scratch.path("vendor"));
    let chained = doctor().env("LIBOPENCL_SO_PATH", POCL.library);
    for (doctor, status) in [(doctor(), "used"), (chained, "unused")] {
        let report = report(doctor);
        let mut rows = report["candidates"].as_array().unwrap().iter();
        let vendor = rows.find(|row| row["name"] == "libOpenCL.so").unwrap();
        assert_eq!(
            [&vendor["status"], &vendor["kind"]],
            [status, "vendor_loader"]
        );
        assert_eq!(vendor["platforms"].as_array().unwrap().len(), 1);
        assert_eq!(vendor["platforms"][0]["name"], "adreno");
    }
}

/// The log is that of pyopencl's PoCL 3.0 on a newer processor.
#[test]
fn a_first_device_that_fails_is_pointed_out_although_another_works() {
    let machine = Machine::default();
    machine.kernel_mock("works", &[]);
    assert_eq!(report(machine.clstub("doctor"))["fix"], Value::Null);
    machine.kernel_mock(
        "pocl",
        &["BUILD_LOG=\"error: unknown target CPU 'generic'\""],
    );
    let report = report(machine.clstub("doctor"));
    assert_eq!(report["works"], true);
    assert_says(&report["fix"], &["takes the first device", "libworks.so"]);
    assert_says(&row(&report, "pocl.icd")["fixes"], &["a newer PoCL"]);
}
