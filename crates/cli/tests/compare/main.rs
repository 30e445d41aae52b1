//! `clstub run --each --kernels` on real drivers. PoCL is always the reference.

use clstub_testkit::drivers::{self, Driver, OCLGRIND_ICD, POCL, RUSTICL};
use clstub_testkit::{Run, Scratch, release_dir, root};
use std::fs;

/// `cases.c` and its kernels, with PoCL and one more driver, which is called "other".
struct Machine(Scratch);

impl Machine {
    fn with(other: Driver) -> Self {
        let (scratch, folder) = (Scratch::new(), root().join("crates/cli/tests/compare"));
        let compile = scratch.compile(folder.join("cases.c"), "cases");
        compile.args([drivers::ocl_icd()]).build();
        fs::copy(folder.join("kernels.cl"), scratch.path("kernels.cl")).unwrap();
        scratch.register("first", "pocl", POCL.library);
        scratch.register("second", "other", other.library);
        Self(scratch)
    }

    fn command(&self, words: &str) -> Run {
        let run = Run::new(release_dir().join("clstub")).system_loader();
        let folders = ["first", "second"].map(|name| self.0.path(name));
        run.env("OCL_ICD_VENDORS", std::env::join_paths(folders).unwrap())
            .in_dir(self.0.dir())
            .args("run --each --kernels --expect-same".split(' '))
            .args(words.split_whitespace())
    }

    /// Runs one of the cases. Any options come before the `--` in `words`.
    #[track_caller]
    fn check(&self, words: &str, status: i32, parts: &[&str]) -> String {
        let (options, case) = words.split_once("-- ").unwrap_or(("", words));
        let run = self.command(&format!("{options} -- ./cases kernels.cl {case}"));
        expect(run, status, parts)
    }
}

/// Returns the output, with single spaces for all white space.
#[track_caller]
fn expect(run: Run, status: i32, parts: &[&str]) -> String {
    let output = run.output();
    let all = format!("{}{}", output.stdout, output.stderr);
    assert_eq!(output.status.code(), Some(status), "{all}");
    let text = all.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{all}");
    }
    text
}

/// What `count` gives when its elements from 250 on are wrong.
const LAST_SIX: &str = "result argument 0 (int* out) \
    element 250 is -250 on pocl and -251 on other 6 of 256 elements differ";

#[test]
fn a_missing_barrier_is_found_at_its_launch() {
    let machine = Machine::with(RUSTICL);
    let parts = [
        "same differ at launch 2",
        "Results first differ on other and pocl at launch 2: kernel sum, global size 256, local size 64",
        "result argument 1 (float* sums) element 0 is ",
        "The kernel had the same input on both drivers.",
    ];
    machine.check("barrier", 1, &parts);
    let parts = ["reference 3 launches", "same in 3 launches"];
    machine.check("barrier -DBARRIER", 0, &parts);
}

#[test]
fn floats_have_a_tolerance_also_near_zero() {
    let machine = Machine::with(OCLGRIND_ICD);
    machine.check("waves", 0, &["same in 1 launch"]);
    let parts = ["element 0 is 0.0 on pocl and 1e-7 on other"];
    machine.check("--tolerance 1e-8 -- waves", 1, &parts);
    machine.check(
        "slope",
        1,
        &["element 1 is 100.0 on pocl and 150.0", "1 of 256"],
    );
    machine.check("--tolerance 2 -- waves", 2, &["from 0 up to"]);
}

#[test]
fn typedefs_vectors_and_structs_are_compared_by_their_numbers() {
    let machine = Machine::with(OCLGRIND_ICD);
    let parts = [
        "differ at launch 2",
        "argument 1 (real3* points) element 3.z is 2.0 on pocl and 3.0 on other 1 of 256",
        "element 5.hits[1] is 1073741824 on pocl and 1073741825 on other 1 of 256",
    ];
    let report = machine.check("types", 1, &parts);
    assert!(!report.contains("numbers") && !report.contains("unknown"));
    let parts = [
        "0x0000000a on pocl and 0x0000000b on other",
        "Not compared in full: opaque, argument 0 (void* out): its type is unknown",
    ];
    machine.check("opaque", 1, &parts);
}

#[test]
fn a_kernel_is_not_blamed_for_what_it_did_not_write() {
    let machine = Machine::with(OCLGRIND_ICD);
    machine.check("unwritten", 0, &["same in 2 launches"]);
    let parts = [
        "input argument 0 (int* in) element 7 is 40 on pocl and 41 on other",
        "The input already differed",
    ];
    machine.check("mapped_input", 1, &parts);
}

#[test]
fn sub_buffers_images_and_programs_from_binaries_are_compared() {
    for driver in [OCLGRIND_ICD, RUSTICL] {
        let machine = Machine::with(driver);
        machine.check("hidden_part", 1, &[LAST_SIX]);
        machine.check("binary", 1, &[LAST_SIX]);
        let parts = ["element (3, 2).y is 0 on pocl and 255 on other 1 of 320"];
        machine.check("image -DIMAGES", 1, &parts);
    }
}

/// Of Debian's drivers only PoCL has it, so the script makes both runs on PoCL.
#[test]
fn shared_virtual_memory_is_compared() {
    let machine = Machine::with(OCLGRIND_ICD);
    let script = format!(
        "mkdir ran 2>&- || export OTHER=1; exec \"$0\" run -d {} ./cases kernels.cl shared",
        POCL.library
    );
    let run = machine.command("-- sh -c").arg(script);
    expect(run.arg(release_dir().join("clstub")), 1, &[LAST_SIX]);
}

#[test]
fn launches_that_wait_for_the_host_or_come_from_a_callback_do_not_hang() {
    for driver in [OCLGRIND_ICD, RUSTICL] {
        let machine = Machine::with(driver);
        for case in ["gated", "callback"] {
            machine.check(case, 1, &["differ at launch 2", LAST_SIX]);
        }
    }
}

#[test]
fn threads_and_processes_may_take_their_turns_in_any_order() {
    let machine = Machine::with(OCLGRIND_ICD);
    machine.check("threads", 0, &["same in 6 launches"]);
    let both = |last: &str| {
        let script = format!(
            "mkdir ran 2>&- && set many {last} || {{ rmdir ran; set {last} many; }}
             for case; do ./cases kernels.cl $case; done"
        );
        machine.command("-- sh -c").arg(script)
    };
    expect(both("waves"), 0, &["same in 51 launches"]);
    expect(both("hidden_part"), 1, &["differ at launch 51", LAST_SIX]);
}

#[test]
fn it_says_when_the_launches_themselves_differ() {
    let machine = Machine::with(OCLGRIND_ICD);
    for (case, part) in [
        (
            "other_kernel",
            "the kernel is count on pocl and waves on other",
        ),
        (
            "one_more",
            "count on other, and makes no such launch on pocl",
        ),
        (
            "refused",
            "success on pocl and CL_INVALID_WORK_GROUP_SIZE on other",
        ),
        ("fitted", "the global size is 256 on pocl and 128 on other"),
        (
            "fitted",
            "results agree: count, launch 1: the local size is 64 on pocl and 32",
        ),
    ] {
        machine.check(case, 1, &["The launches themselves differ", part]);
    }
}

#[test]
fn the_comparison_goes_on_after_a_buffer_that_fits_the_device() {
    let parts = [
        "the size of argument 0 (int* out) is 1024 bytes on pocl and 2048 bytes on other",
        "It left out 1 launch in all, and found 1 launch the same.",
        "Results first differ on other and pocl at launch 3",
        LAST_SIX,
    ];
    Machine::with(OCLGRIND_ICD).check("detour", 1, &parts);
}

#[test]
fn what_was_not_compared_is_not_called_the_same() {
    let machine = Machine::with(OCLGRIND_ICD);
    let parts = ["Launch 1, of kernel count, had not finished on other"];
    machine.check("abandoned", 1, &parts);
    let parts = [
        "at most 20.0 KiB each, 40.0 KiB in all",
        "same in the first 1",
        "raise it with --disk-limit",
    ];
    machine.check("--disk-limit 20K -- many", 1, &parts);
    expect(
        machine.command("true"),
        1,
        &["No kernel launch was recorded"],
    );
    let alone = machine.command("true");
    let alone = alone.env("OCL_ICD_VENDORS", machine.0.path("first"));
    expect(alone, 1, &["only one driver"]);
}

#[test]
fn a_recording_leaves_no_file_and_stores_unchanged_memory_once() {
    let machine = Machine::with(OCLGRIND_ICD);
    let temporary = machine.0.path("tmp/file").with_file_name("");
    // All copies together are 150 KiB, of which a third is new.
    let run = machine.command("--disk-limit 80K -- ./cases kernels.cl many");
    expect(run.env("TMPDIR", &temporary), 0, &["same in 50 launches"]);
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}
