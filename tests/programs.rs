//! The examples and Debian's programs, on real drivers.

mod common;

use clstub_testkit::drivers::{self, OCLGRIND_ICD, OCLGRIND_RUNTIME, POCL};
use clstub_testkit::{Run, Scratch, release_dir};
use common::{hide_system_drivers, script};
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_kernel_runs_on_every_driver_that_the_chain_names() {
    for driver in drivers::ALL {
        let output = script(&Scratch::new(), "open run close")
            .driver(driver.library)
            .ok();
        assert_eq!(output.quiet().trim(), driver.platform);
    }
}

#[test]
fn a_kernel_runs_through_another_loader() {
    let run = script(&Scratch::new(), "open run close").driver(drivers::ocl_icd());
    assert_eq!(
        run.env("OCL_ICD_VENDORS", POCL.library).ok().quiet().trim(),
        POCL.platform
    );
}

#[test]
fn a_slot_that_points_back_at_us_reaches_the_driver() {
    let scratch = Scratch::new();
    for flags in [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]] {
        let program = scratch
            .compile("tests/c/repaired.c", "repaired")
            .args(flags)
            .link_ours()
            .build();
        let through_loader = Run::new(&program).driver(drivers::ocl_icd());
        for run in [
            Run::new(&program).driver(OCLGRIND_ICD.library),
            Run::new(&program).driver(OCLGRIND_RUNTIME.library),
            through_loader.env("OCL_ICD_VENDORS", OCLGRIND_ICD.library),
        ] {
            assert!(run.ok().quiet().ends_with("(Oclgrind)\n"));
        }
    }
}

#[test]
fn the_examples_run() {
    let scratch = Scratch::new();
    let swap =
        Run::new(scratch.program("examples/swap.c")).args([POCL.library, OCLGRIND_ICD.library]);
    let output = swap.ok().quiet();
    let sums = output
        .lines()
        .filter(|line| line.starts_with("added 256 numbers on "));
    let platforms: Vec<_> = sums
        .map(|line| line.rsplit(['(', ')']).nth(1).unwrap())
        .collect();
    assert_eq!(platforms, [POCL.platform, "Oclgrind", POCL.platform]);

    let output = Run::new(scratch.program("examples/report.cpp"))
        .driver(POCL.library)
        .ok()
        .quiet();
    assert!(
        output.starts_with("LIBOPENCL_SO_PATH libpocl.so.2: used\n") && output.contains("added")
    );

    let program = scratch
        .compile("examples/static.c", "static")
        .link_ours_statically()
        .build();
    assert!(
        !Run::new("readelf")
            .arg("-d")
            .arg(&program)
            .ok()
            .stdout
            .contains("OpenCL")
    );
    for driver in drivers::ALL {
        let output = Run::new(&program)
            .system_loader()
            .driver(driver.library)
            .ok()
            .quiet();
        assert!(output.ends_with(&format!("({})\n", driver.platform)));
    }
}

#[test]
fn a_cxx_program_built_with_the_c_stubs_header_finds_the_reset() {
    let scratch = Scratch::new();
    let source = scratch.write(
        "old.cpp",
        "void stubOpenclReset();\nint main() { stubOpenclReset(); }",
    );
    let program = scratch.compile(source, "old").link_ours().build();
    assert!(
        Run::new("nm")
            .arg(&program)
            .ok()
            .stdout
            .contains("U _Z15stubOpenclResetv")
    );
    assert_eq!(Run::new(program).ok().quiet(), "");
}

#[test]
fn clinfo_names_us_and_the_driver() {
    let output = Run::new("clinfo").driver(OCLGRIND_ICD.library).ok().quiet();
    let has = |key, value| {
        output
            .lines()
            .any(|line| line.trim().starts_with(key) && line.ends_with(value))
    };
    assert!(
        has("Number of platforms", " 1") && has("Device Name", "Oclgrind Simulator"),
        "{output}"
    );
    assert!(has("ICD loader Name", "clstub"), "{output}");
}

// The system's loader knows no LIBOPENCL_SO_PATH, so these two would find no driver through it.

#[test]
fn clpeak_measures_a_device() {
    // Standard error is PoCL's, which counts its compiler's warnings there on some processors.
    let run = Run::new("clpeak").arg("--kernel-latency");
    let output = run.driver(POCL.library).ok().stdout;
    assert!(
        output.contains(POCL.platform) && output.contains("Kernel launch latency : "),
        "{output}"
    );
}

#[test]
fn pyopencl_runs_a_kernel() {
    let program = "import numpy, pyopencl as cl, pyopencl.array as array\n\
                   queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))\n\
                   squares = array.to_device(queue, numpy.arange(4, dtype='int32'))\n\
                   print(queue.device.platform.name, (squares * squares).get())";
    let output = Run::new("/usr/bin/python3")
        .args(["-c", program])
        .driver(POCL.library)
        .ok();
    assert_eq!(output.stdout, format!("{} [0 1 4 9]\n", POCL.platform));
}

#[test]
fn a_privileged_process_ignores_the_variables() {
    let scratch = Scratch::new();
    let trap = scratch.mock("trap", &["ON_LOAD=abort()"]);
    scratch.register("etc/OpenCL/vendors", "trap", &trap);
    let rpath = format!(
        "-Wl,-rpath,{}:{}",
        release_dir().display(),
        scratch.dir().display()
    );
    let program = scratch
        .compile("tests/c/script.c", "setgid")
        .link_ours()
        .args([rpath, "-Wl,--disable-new-dtags".into()])
        .build();
    // Running with another group is enough. Root may give a file to any; others to one of theirs.
    let id = |flag| Run::new("id").arg(flag).ok().stdout;
    let (own, all) = (id("-g"), id("-G") + " 65534");
    let group = all
        .split_whitespace()
        .find(|group| *group != own.trim())
        .unwrap();
    std::os::unix::fs::chown(&program, None, group.parse().ok())
        .expect("this needs a second group");
    fs::set_permissions(&program, fs::Permissions::from_mode(0o2755)).unwrap();

    let run = Run::new(&program)
        .args(["list", "report"])
        .driver(&trap)
        .env("OPENCL_LAYERS", &trap)
        .env("CONDA_PREFIX", scratch.dir());
    let output = run.env("LIBOPENCL_DEBUG", "1").ok().quiet();
    assert!(
        output.lines().next().unwrap().contains(POCL.platform),
        "{output}"
    );
    assert_eq!(
        output.matches("ignored: the process is privileged").count(),
        5,
        "{output}"
    );

    hide_system_drivers(&scratch);
    let output = Run::new(&program)
        .arg("list")
        .env("LIBOPENCL_SO_PATH", &trap)
        .ok();
    assert_eq!(output.stdout, "error -1001, count 0\n");
    let why = "clstub: LIBOPENCL_SO_PATH: ignored: the process is privileged; no other driver was found\n";
    assert_eq!(output.stderr, why);
}
