use crate::json::*;
use crate::support::*;
use clstub_testkit::drivers::{self, POCL, RUSTICL};
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

#[test]
fn the_systems_drivers_come_in_search_order_and_pass() {
    let report = report(clstub("doctor"));
    assert_eq!(report["works"], true);
    let rows = report["candidates"].as_array().unwrap();
    let mut steps: Vec<_> = rows
        .iter()
        .map(|row| row["step"].as_str().unwrap())
        .collect();
    steps.dedup();
    assert_eq!(steps[..3], ["default", "registry", "well_known"]);
    for (entry, driver) in [("/pocl.icd", POCL), ("/rusticl.icd", RUSTICL)] {
        let row = row(&report, entry);
        assert_eq!([&row["status"], &row["kind"]], ["used", "icd"]);
        assert_eq!(row["platforms"][0]["name"], driver.platform);
        assert_eq!(
            fs::canonicalize(row["file"].as_str().unwrap()).unwrap(),
            drivers::system_library(driver.library)
                .canonicalize()
                .unwrap()
        );
        assert_eq!(device(&report, entry)["kernel"]["result"], "passed");
    }
    assert_says(&report["notes"], &["clstub run --driver oclgrind"]);
}

#[test]
fn a_healthy_report_fits_a_screen_and_has_colour_only_there() {
    let piped = clstub("doctor").ok().quiet();
    assert_has(
        &piped,
        &[
            "used    registry: /etc/OpenCL/vendors/pocl.icd -> /",
            "kernel ok\n",
            "OpenCL works",
        ],
    );
    assert!(!piped.contains('\x1b'));
    assert!(on_terminal("doctor").ok().stdout.contains("\x1b[32m"));
    let screen = on_terminal("doctor").env("NO_COLOR", "1").ok().stdout;
    assert!(screen.lines().count() < 24, "{screen}");
    assert!(screen.lines().all(|line| line.len() <= 80), "{screen}");
}

#[test]
fn a_driver_of_the_chain_is_used_and_the_others_are_still_tested() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    machine.register("second", POCL.library);
    for (driver, kind) in [
        (drivers::OCLGRIND_ICD, "icd"),
        (drivers::OCLGRIND_RUNTIME, "exports"),
    ] {
        let report = report(
            machine
                .clstub("doctor")
                .env("LIBOPENCL_SO_PATH", driver.library),
        );
        assert_eq!(report["candidates"][0]["kind"], kind);
        assert_says(&report["summary"], &["1 of 1 device"]);
        assert_eq!(row(&report, "pocl.icd")["status"], "unused");
        assert_says(
            row(&report, "pocl.icd"),
            &["LIBOPENCL_SO_PATH=", "came first", "\"passed\""],
        );
        assert_eq!(row(&report, "second.icd")["verdict"], "duplicate");
    }
}

#[test]
fn another_loader_in_the_chain_is_judged_by_its_drivers() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    let report = report(
        machine
            .clstub("doctor")
            .env("LIBOPENCL_SO_PATH", drivers::ocl_icd()),
    );
    let loader = row(&report, "libOpenCL.so.1");
    assert_eq!([&loader["status"], &loader["kind"]], ["used", "loader"]);
    assert_eq!(report["works"], true);
}

#[test]
fn each_unusable_candidate_has_its_reason_and_a_fix() {
    let machine = Machine::default();
    let scratch = &machine.scratch;
    machine.register("pocl", POCL.library);
    machine.register("stale", "/no/such/libdriver.so");
    machine.register("blank", "");
    machine.register("plain", "libm.so.6");
    machine.register("text", scratch.write("text.so", "no library"));
    let mut bytes = fs::read(machine.mock("empty", &["PLATFORMS=0"])).unwrap();
    machine.register("short", scratch.write("short.so", &bytes[..2000]));
    bytes[18] = 243;
    machine.register("foreign", scratch.write("foreign.so", bytes));
    let gone = dependency(scratch, "libgone.so.3", "GONE_1");
    dependent(&machine, "needy", &gone);
    fs::remove_file(gone).unwrap();
    dependent(
        &machine,
        "modern",
        &dependency(scratch, "new/libstdc++.so.6", "GLIBCXX_9.9"),
    );
    dependency(scratch, "new/libstdc++.so.6", "GLIBCXX_3.4");

    let report = report(machine.clstub("doctor"));
    let text = machine.clstub("doctor").ok().quiet();
    for (name, verdict, reason, fix) in [
        (
            "stale",
            "stale_entry",
            "/no/such/libdriver.so",
            "install that library",
        ),
        (
            "blank",
            "bad_entry",
            "names no library",
            "Write the library's name",
        ),
        (
            "plain",
            "no_open_cl",
            "not an OpenCL driver",
            "Name a driver",
        ),
        ("text", "not_a_library", "", "Name a driver"),
        ("empty", "no_platform", "has no platform", "kernel module"),
        ("short", "damaged", "cut short", "Install it again"),
        (
            "foreign",
            "wrong_architecture",
            "riscv64",
            std::env::consts::ARCH,
        ),
        (
            "needy",
            "missing_dependency",
            "libgone.so.3",
            "LD_LIBRARY_PATH",
        ),
        (
            "modern",
            "old_dependency",
            "GLIBCXX_9.9",
            "libstdc++ is too old",
        ),
    ] {
        let row = row(&report, &format!("{name}.icd"));
        assert_eq!([&row["status"], &row["verdict"]], ["broken", verdict]);
        assert_says(&row["reason"], &[reason]);
        assert_says(&row["fixes"], &[fix]);
        let same = [&row["name"], &row["reason"], &row["fixes"][0]["text"]];
        assert_has(&text, &same.map(|value| value.as_str().unwrap()));
    }
}

#[test]
fn a_bare_name_that_fails_to_load_has_its_file_and_all_that_it_lacks() {
    let machine = Machine::default();
    let scratch = &machine.scratch;
    let gone = ["libone.so", "libtwo.so"].map(|name| dependency(scratch, name, "GONE_1"));
    let needy = scratch
        .compile_mock("needy", &[])
        .args(["-Wl,--no-as-needed"])
        .args(&gone)
        .build();
    gone.iter().for_each(|file| fs::remove_file(file).unwrap());
    let aborts = scratch.mock("aborts", &["ON_LOAD=abort()"]);
    let doctor = || {
        machine
            .clstub("doctor")
            .env("LD_LIBRARY_PATH", scratch.dir())
    };

    machine.register("needy", "libneedy.so");
    let lacking = report(doctor());
    assert_eq!(row(&lacking, "needy.icd")["file"], json!(needy));
    assert_says(
        row(&lacking, "needy.icd"),
        &["needs libone.so, libtwo.so, which", "ldd /"],
    );
    machine.register("aborts", "libaborts.so");
    assert_eq!(row(&report(doctor()), "aborts.icd")["file"], json!(aborts));
}

#[test]
fn no_platform_and_no_device_are_failures_with_advice() {
    let machine = Machine::default();
    machine.scratch.write("vendors/README", "");
    let nothing = report(machine.clstub("doctor"));
    assert_says(&nothing["summary"], &["does not work", "-1001"]);
    assert_says(&nothing["notes"], &["OCL_ICD_VENDORS hides", "pocl.icd"]);

    machine.register("rusticl", RUSTICL.library);
    let empty = report(machine.clstub("doctor").env("RUSTICL_ENABLE", ""));
    assert_says(
        &empty["summary"],
        &["does not work", "no platform has a device"],
    );
    assert_says(&row(&empty, "rusticl.icd")["fixes"], &["RUSTICL_ENABLE"]);
}

#[test]
fn drivers_that_abort_hang_or_exit_are_reported_and_so_are_the_rest() {
    let machine = Machine::default();
    machine.mock(
        "aborts",
        &["ON_LOAD=fputs(\"last words\\n\",stderr);abort()"],
    );
    machine.mock("exits", &["ON_START=exit(0)"]);
    machine.mock("forks", &[&format!("ON_START=if(!fork()){HANG};abort()")]);
    machine.mock("faults", &["ON_DEVICES=*(volatile int*)0=0"]);
    machine.mock("hangs", &[&format!("ON_START=fork();{HANG}")]);
    machine.mock(
        "talks",
        &["ON_START=for(;;){puts(\"chatter\");usleep(50);}"],
    );
    machine.kernel_mock("works", &["AFTER_LOAD=puts(\"{noise\")"]);
    let report = report(machine.clstub("doctor --timeout 2"));
    for (name, reason) in [
        ("aborts.icd", "crashed with SIGABRT while loading"),
        (
            "exits.icd",
            "ended the process with status 0 while starting",
        ),
        ("forks.icd", "crashed with SIGABRT while starting"),
        ("faults.icd", "crashed with SIGSEGV while listing devices"),
        ("hangs.icd", "hung for 2 s while starting"),
        ("talks.icd", "hung for 2 s while starting"),
    ] {
        let row = row(&report, name);
        assert_eq!([&row["status"], &row["reason"]], ["broken", reason]);
    }
    assert_eq!(
        row(&report, "aborts.icd")["fault"]["output"],
        json!(["last words"])
    );
    assert_eq!(device(&report, "works.icd")["kernel"]["result"], "passed");
    assert_says(
        &report["summary"],
        &["does not work", "because of", "aborts.icd"],
    );
    assert_says(&report["fix"], &["clstub run --driver", "libworks.so"]);
    eventually(|| machine.processes() == 0);
}

#[test]
fn a_broken_driver_that_programs_never_reach_does_not_fail_the_check() {
    let machine = Machine::default();
    machine.mock("aborts", &["ON_LOAD=abort()"]);
    let report = report(
        machine
            .clstub("doctor")
            .env("LIBOPENCL_SO_PATH", POCL.library),
    );
    assert_eq!(report["works"], true);
    assert_eq!(row(&report, "aborts.icd")["fault"]["kind"], "crashed");
}

#[test]
fn no_probe_outlives_a_doctor_that_is_killed() {
    let machine = Machine::default();
    machine.mock("hangs", &[&format!("ON_LOAD=fork();{HANG}")]);
    let caches = machine.scratch.path("caches/");
    fs::create_dir(&caches).unwrap();
    let mut doctor = machine
        .clstub("doctor --timeout 600")
        .env("XDG_CACHE_HOME", &caches)
        .0
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| machine.processes() == 4);
    doctor.kill().unwrap();
    doctor.wait().unwrap();
    eventually(|| machine.processes() == 0);
    assert_eq!(caches.read_dir().unwrap().count(), 0);
}

#[test]
fn the_kernels_result_is_checked_on_every_device() {
    let machine = Machine::default();
    machine.kernel_mock("wrong", &["ON_READ=data[255]^=1"]);
    machine.kernel_mock("stale", &["OLD_CODE"]);
    machine.kernel_mock("refuses", &["ON_READ=return CL_OUT_OF_RESOURCES"]);
    machine.kernel_mock("unbuilt", &["BUILD_LOG=\"no libclc\""]);
    let failing = report(machine.clstub("doctor"));
    assert_says(
        &failing["summary"],
        &["does not work", "passed on no device"],
    );
    assert_says(device(&failing, "wrong.icd"), &["wrong_result", "item 255"]);
    assert_says(device(&failing, "stale.icd"), &["wrong_result", "item 0"]);
    assert_says(
        device(&failing, "refuses.icd"),
        &["clEnqueueReadBuffer returned CL_OUT_OF_RESOURCES (-5)"],
    );
    assert_says(
        device(&failing, "unbuilt.icd"),
        &["build_failed", "no libclc"],
    );

    machine.kernel_mock(
        "half",
        &["PLATFORMS=2", "ON_READ=if(!platform_of(queue))abort()"],
    );
    let mixed = report(
        machine
            .clstub("doctor")
            .env("LIBOPENCL_SO_PATH", "/no/lib.so"),
    );
    assert_eq!(device(&mixed, "half.icd")["kernel"]["output"], json!([]));
    assert_says(&mixed["summary"], &["OpenCL works", "1 of 6 devices"]);
    assert_says(
        device(&mixed, "half.icd"),
        &["SIGABRT while running the test kernel"],
    );
    assert_says(&row(&mixed, "half.icd")["platforms"][1], &["\"passed\""]);
    assert_says(device(&mixed, "wrong.icd"), &["wrong_result"]);
}

#[test]
fn drivers_that_fail_only_together_are_named() {
    let machine = Machine::default();
    machine.kernel_mock("a", &["AFTER_LOAD=setenv(\"A_IS_HERE\",\"1\",1)"]);
    machine.kernel_mock("b", &["ON_READ=data[0]+=!!getenv(\"A_IS_HERE\")"]);
    let wrong = report(machine.clstub("doctor"));
    assert_eq!(device(&wrong, "b.icd")["fails_only_together"], true);
    assert_says(&row(&wrong, "b.icd")["fixes"], &["It works alone"]);

    machine.kernel_mock("c", &["ON_DEVICES=if(getenv(\"A_IS_HERE\"))abort()"]);
    let crash = report(machine.clstub("doctor"));
    assert_says(
        &crash["summary"],
        &["does not work", "SIGABRT", "fail only together"],
    );
    let pair = ["a.icd", "c.icd"].map(|name| &row(&crash, name)["name"]);
    assert_eq!(crash["selection"]["culprits"], json!(pair));
}

#[test]
fn a_libstdcxx_that_another_driver_loaded_is_told_from_an_old_one() {
    let machine = Machine::default();
    let scratch = &machine.scratch;
    dependent(
        &machine,
        "a",
        &dependency(scratch, "old/libstdc++.so.6", "GLIBCXX_3.4"),
    );
    dependent(
        &machine,
        "b",
        &dependency(scratch, "new/libstdc++.so.6", "GLIBCXX_9.9"),
    );
    let report = report(machine.clstub("doctor"));
    assert_eq!(row(&report, "b.icd")["fails_only_together"], true);
    assert_says(
        row(&report, "b.icd"),
        &["old_dependency", "An earlier driver loaded"],
    );
}

#[test]
fn a_layer_is_listed_and_its_crash_is_not_put_down_to_a_driver() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    let layer = machine.scratch.mock("layer", &["ON_LOAD=abort()"]);
    let report = report(machine.clstub("doctor").env("OPENCL_LAYERS", &layer));
    assert_eq!(report["selection"]["culprits"], json!([layer]));
    assert_eq!(device(&report, "pocl.icd")["kernel"]["result"], "passed");
}

#[test]
fn a_layer_that_spoils_the_calls_is_suspected() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    let doctor = |fault: &str| {
        let source = "crates/cli/tests/command/c/bad_layer.c";
        let layer = machine
            .scratch
            .compile(source, "layer.so")
            .shared()
            .define(&[fault])
            .build();
        report(machine.clstub("doctor").env("OPENCL_LAYERS", layer))
    };
    let spoilt = doctor("SLOT=clBuildProgram");
    assert_eq!(row(&spoilt, "layer.so")["status"], "used");
    assert_says(&spoilt["notes"], &["suspect_layer", "layer.so"]);
    let crashed = doctor("SLOT=clGetDeviceIDs");
    assert_says(
        &crashed["summary"],
        &["listing devices, because of", "layer.so"],
    );
    assert_says(&crashed["fix"], &["OPENCL_LAYERS"]);
}

#[test]
fn a_crash_at_exit_is_noted() {
    let machine = Machine::default();
    machine.kernel_mock("messy", &["AFTER_LOAD=atexit(abort)"]);
    assert_has(
        &machine.clstub("doctor").ok().quiet(),
        &["crashed with SIGABRT while exiting"],
    );
}

#[test]
fn variables_without_effect_are_pointed_out() {
    let machine = Machine::default();
    machine.kernel_mock("works", &[]);
    let run = machine
        .clstub("doctor")
        .env("OPENCL_VENDOR_PATH", "/elsewhere");
    let run = run
        .env("OCL_ICD_DEFAULT_PLATFORM", "7")
        .env("LIBOPENCL_SO_PATH_2", "/no/lib.so");
    let text = run.env("LIBOPENCL_SOPATH", "libpocl.so.2").ok().quiet();
    assert_has(
        &text,
        &[
            "ignored OPENCL_VENDOR_PATH: /elsewhere\n",
            "ignored OCL_ICD_DEFAULT_PLATFORM: 7\n",
            "broken  LIBOPENCL_SO_PATH_2: /no/lib.so\n        not found",
            "LIBOPENCL_SOPATH is ignored",
            "Did you mean LIBOPENCL_SO_PATH?",
        ],
    );
}

#[test]
fn gpu_nodes_without_permission_or_without_a_driver_are_pointed_out() {
    let machine = Machine::default();
    machine.kernel_mock("works", &[]);
    let node = machine.scratch.write("dev/dri/renderD128", "");
    machine.scratch.write("dev/nvidia-modeset", "");
    let notes = report(machine.clstub("doctor --dev dev"))["notes"].take();
    assert_says(
        &notes[0],
        &["gpu_without_driver", "there is dev/dri/renderD128\""],
    );

    fs::set_permissions(&node, fs::Permissions::from_mode(0o000)).unwrap();
    let script = r#"[ "$(id -u)" = 0 ] && drop="setpriv --bounding-set=-dac_override --inh-caps=-all"
                    exec $drop "$0" doctor --dev dev "$@""#;
    let notes = report(machine.shell(script))["notes"].take();
    assert_says(
        &notes[0],
        &["no permission to open dev/dri/renderD128", "udev"],
    );
}

#[test]
fn odd_names_stay_text() {
    let machine = Machine::default();
    machine.mock("plain", &["ON_START=fputs(\"\\033[2J\\n\",stderr);abort()"]);
    let name = "two\nlines \x1b[31m$(x)";
    let odd = machine.scratch.path(&format!("{name}.so"));
    fs::rename(machine.scratch.mock("odd", &["ON_START=abort()"]), &odd).unwrap();
    let doctor = || machine.clstub("doctor").env("LIBOPENCL_SO_PATH", &odd);
    assert_eq!(report(doctor())["candidates"][0]["name"], json!(odd));
    let text = doctor().output().stdout;
    assert_has(&text, &[r"two\nlines \u{1b}[31m$(x).so", r"| \u{1b}[2J"]);
}

#[test]
fn a_search_past_the_limit_is_refused() {
    let machine = Machine::default();
    let list = vec!["x"; 10_001].join(":");
    let output = machine
        .clstub("doctor")
        .env("OCL_ICD_VENDORS", list)
        .output();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&output.stderr, &["10001 candidates; the limit is 10000"]);
}
