//! The search beyond the chain: the standard variables, default paths and registries.

mod common;

use clstub_testkit::drivers::{self, CLOVER, OCLGRIND_ICD, POCL, RUSTICL};
use clstub_testkit::{Run, Scratch, release_dir};
use common::{hide_system_drivers, script};
use std::fs;

fn output(scratch: &Scratch, words: &str) -> String {
    script(scratch, words).ok().quiet().trim_end().to_owned()
}

/// Builds a mock and registers it in `folder`.
fn register(scratch: &Scratch, folder: &str, name: &str, options: &[&str]) {
    scratch.register(folder, name, scratch.mock(name, options));
}

/// Runs with the scratch folder on the library path, where bare default names are found.
fn with_libraries(scratch: &Scratch, words: &str) -> String {
    let path = std::env::join_paths([release_dir(), scratch.dir()]).unwrap();
    script(scratch, words)
        .env("LD_LIBRARY_PATH", path)
        .in_dir(scratch.dir())
        .ok()
        .quiet()
}

#[test]
fn with_no_variable_the_systems_drivers_are_listed_and_no_other_loader_starts() {
    let output = output(&Scratch::new(), "list open run report");
    let listed: Vec<&str> = output.lines().next().unwrap().split(", ").collect();
    for driver in [POCL, RUSTICL, CLOVER] {
        assert!(listed.contains(&driver.platform), "{output}");
    }
    assert!(output.contains("|0|is another ICD loader"), "{output}");
}

#[test]
fn the_standard_variables_work_in_both_dialects() {
    let scratch = Scratch::new();
    register(&scratch, "one", "a", &[]);
    register(&scratch, "one", "b", &["EXPORTS"]);
    register(&scratch, "two", "c", &["ICD2"]);
    for (variables, expected) in [
        ("OCL_ICD_VENDORS=@/one", "a, b"),
        ("OCL_ICD_VENDORS=@/two/:@/missing::@/one", "c, a, b"),
        ("OCL_ICD_VENDORS=@/one/b.icd", "b"),
        ("OCL_ICD_VENDORS=@/libc.so", "c"),
        ("OCL_ICD_VENDORS=pocl.icd", POCL.platform),
        ("OCL_ICD_VENDORS=libpocl.so.2", POCL.platform),
        ("OPENCL_VENDOR_PATH=@/two", "c"),
        ("OPENCL_VENDOR_PATH=@/one OCL_ICD_VENDORS=b.icd", "b"),
        ("OPENCL_VENDOR_PATH=@/one OCL_ICD_VENDORS=@/two", "c"),
        (
            "OPENCL_VENDOR_PATH=@/one OCL_ICD_FILENAMES=@/libc.so:@/libb.so",
            "c, b, a",
        ),
        (
            "OPENCL_VENDOR_PATH=@/one LIBOPENCL_SO_PATH=@/libc.so OCL_ICD_FILENAMES=@/liba.so",
            "c",
        ),
        ("OCL_ICD_VENDORS=@/missing", "error -1001, count 0"),
    ] {
        assert_eq!(
            output(&scratch, &format!("{variables} list")),
            expected,
            "{variables}"
        );
    }
    let listed = output(&scratch, "OCL_ICD_FILENAMES=@/libc.so list");
    assert!(listed.starts_with("c, ") && listed.contains(POCL.platform));
}

#[test]
fn platforms_are_sorted_by_their_devices_after_every_driver_is_open() {
    let scratch = Scratch::new();
    let all_open = "ON_DEVICES=if (!getenv(\"LAST_IS_OPEN\")) abort()";
    register(&scratch, "v", "a", &["CPUS=0", all_open]);
    register(&scratch, "v", "b", &[]);
    register(&scratch, "v", "c", &["CPUS=2"]);
    register(&scratch, "v", "d", &["GPUS=1", "CPUS=0"]);
    register(
        &scratch,
        "v",
        "e",
        &["ON_LOAD=setenv(\"LAST_IS_OPEN\", \"1\", 1)"],
    );
    for (variables, expected) in [
        ("", "d, c, b, e, a\nd"),
        ("OCL_ICD_PLATFORM_SORT=none", "a, b, c, d, e\na"),
        ("OCL_ICD_FILENAMES=@/liba.so", "a, d, c, b, e\na"),
        ("OCL_ICD_DEFAULT_PLATFORM=2", "d, c, b, e, a\nb"),
        ("OCL_ICD_DEFAULT_PLATFORM=5", "d, c, b, e, a\nd"),
    ] {
        assert_eq!(
            output(
                &scratch,
                &format!("OCL_ICD_VENDORS=@/v {variables} list default")
            ),
            expected
        );
    }
}

#[test]
fn a_lone_platform_is_not_asked_for_devices() {
    let scratch = Scratch::new();
    register(&scratch, "v", "a", &["ON_DEVICES=abort()"]);
    assert_eq!(output(&scratch, "OCL_ICD_VENDORS=@/v list"), "a");
}

#[test]
fn a_library_is_listed_once_and_no_bad_entry_hides_it() {
    let scratch = Scratch::new();
    register(&scratch, "v", "z", &[]);
    register(&scratch, "v", "none", &["PLATFORMS=0"]);
    register(&scratch, "v", "opaque", &["OPAQUE"]);
    std::os::unix::fs::symlink(scratch.path("libz.so"), scratch.path("link.so")).unwrap();
    scratch.write(
        "short.so",
        &fs::read(scratch.path("libz.so")).unwrap()[..2000],
    );
    let loader = drivers::ocl_icd();
    for (name, text) in [
        ("again", "../libz.so"),
        ("link", "../link.so"),
        ("short", "../short.so"),
        ("stale", "libgone.so"),
        ("empty", ""),
        ("us", release_dir().join("libOpenCL.so").to_str().unwrap()),
        ("loader", loader.to_str().unwrap()),
        ("huge", &"#".repeat(2 << 20)),
    ] {
        scratch.write(&format!("v/{name}.icd"), text);
    }
    scratch.path("v/folder.icd/file");
    Run::new("mkfifo").arg(scratch.path("v/pipe.icd")).ok();
    let output = output(&scratch, "OCL_ICD_VENDORS=@/v list report");
    assert!(output.starts_with("z\n"), "{output}");
    assert_eq!(
        output.matches("is the same library as").count(),
        2,
        "{output}"
    );
    assert!(output.contains("larger than 1 MiB") && output.contains("has no dispatch table"));
}

#[test]
fn an_icd_file_works_however_it_was_saved() {
    let scratch = Scratch::new();
    let messy = "\u{feff}# PoCL\r\n\r\n \tlibpocl.so.2  # the CPU\r\n\r\n";
    scratch.write("v/POCL.ICD", messy);
    assert_eq!(output(&scratch, "OCL_ICD_VENDORS=@/v list"), POCL.platform);
}

#[test]
fn a_driver_in_a_default_path_comes_first_or_serves_alone() {
    let scratch = Scratch::new();
    scratch.mock("front", &[]);
    fs::rename(
        scratch.mock("vendor", &["EXPORTS", "CPUS=0"]),
        scratch.path("libOpenCL.so"),
    )
    .unwrap();
    let listed = with_libraries(&scratch, "list");
    assert!(
        listed.starts_with("vendor, ") && listed.contains(POCL.platform),
        "{listed}"
    );
    assert_eq!(
        with_libraries(&scratch, "OCL_ICD_VENDORS=@/libfront.so list"),
        "front\n"
    );

    fs::rename(
        scratch.mock("opaque", &["OPAQUE"]),
        scratch.path("libOpenCL.so"),
    )
    .unwrap();
    assert_eq!(
        with_libraries(&scratch, "list loaded:libpocl"),
        "opaque\nnot loaded\n"
    );
    let listed = with_libraries(&scratch, "OCL_ICD_FILENAMES=@/libfront.so list");
    assert!(
        listed.starts_with("front, ") && !listed.contains("opaque"),
        "{listed}"
    );
}

#[test]
fn a_well_known_driver_needs_no_icd_file() {
    for name in [
        "libnvidia-opencl.so.1",
        "libmali.so.1",
        "libMaliOpenCL.so.1",
        "libVivanteOpenCL.so",
    ] {
        let scratch = Scratch::new();
        fs::rename(scratch.mock("gpu", &["GPUS=1"]), scratch.path(name)).unwrap();
        let listed = with_libraries(&scratch, "list");
        assert!(
            listed.starts_with("gpu, ") && listed.contains(POCL.platform),
            "{listed}"
        );
    }
}

#[test]
fn another_loader_is_the_last_resort() {
    let scratch = Scratch::new();
    // A copy of ocl-icd that was built for another registry, which is relative to the working folder.
    let mut loader = fs::read(drivers::ocl_icd()).unwrap();
    let registry = b"/etc/OpenCL/vendors\0";
    let at = loader.windows(registry.len()).position(|it| it == registry);
    loader[at.unwrap()] = b'.';
    scratch.write("libOpenCL.so", loader);
    register(&scratch, ".etc/OpenCL/vendors", "behind", &[]);
    assert!(!with_libraries(&scratch, "list").contains("behind"));

    hide_system_drivers(&scratch);
    assert_eq!(
        with_libraries(&scratch, "list context ask"),
        "behind\nbehind\n"
    );
}

#[test]
fn an_opaque_driver_is_listed_beside_others_if_it_has_the_best_devices() {
    let scratch = Scratch::new();
    register(&scratch, "gpu", "gpu", &["OPAQUE", "GPUS=1", "CPUS=0"]);
    register(&scratch, "empty", "empty", &["CPUS=0"]);
    register(&scratch, "cpu", "cpu", &[]);
    let beside_empty = "OCL_ICD_VENDORS=@/empty:@/gpu list context ask";
    assert_eq!(output(&scratch, beside_empty), "gpu\ngpu");
    let beside_cpu = "OCL_ICD_VENDORS=@/cpu:@/gpu list context context:1 ask";
    assert_eq!(output(&scratch, beside_cpu), "gpu, cpu\ngpu, cpu");
}

#[test]
fn a_driver_that_was_picked_earlier_does_not_pass_for_a_default() {
    // Its soname is libOpenCL.so.
    let runtime = drivers::OCLGRIND_RUNTIME.library;
    let listed = output(
        &Scratch::new(),
        &format!("LIBOPENCL_SO_PATH={runtime} list LIBOPENCL_SO_PATH= reset list"),
    );
    assert_eq!(listed.matches("Oclgrind").count(), 1, "{listed}");
}

#[test]
fn clinfo_raw_agrees_with_ocl_icd() {
    let scratch = Scratch::new();
    for (at, driver) in [POCL, RUSTICL, CLOVER, OCLGRIND_ICD].iter().enumerate() {
        scratch.write(&format!("v/{at}.icd"), driver.library);
    }
    let lines = |run: Run| {
        let run = run.arg("--raw").env("OCL_ICD_VENDORS", scratch.path("v"));
        // PoCL derives its limits from the free memory, unless it is given a figure.
        let output = run.env("POCL_MEMORY_LIMIT", "1").ok().quiet();
        let steady =
            |line: &&str| !line.contains("CL_ICDL_") && !line.contains("MAX_CLOCK_FREQUENCY");
        let mut lines: Vec<String> = output.lines().filter(steady).map(str::to_owned).collect();
        // ocl-icd leaves ties in the order of the folder's entries.
        lines.sort();
        (lines, output.contains("clstub"))
    };
    let ((ours, is_us), (theirs, is_us_too)) = (
        lines(Run::new("clinfo")),
        lines(Run::new("clinfo").system_loader()),
    );
    assert!(is_us && !is_us_too && ours.len() > 300);
    let differences: Vec<_> = ours
        .iter()
        .zip(&theirs)
        .filter(|(a, b)| a != b)
        .take(5)
        .collect();
    assert!(
        differences.is_empty() && ours.len() == theirs.len(),
        "{differences:#?}"
    );
}
