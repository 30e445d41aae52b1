//! `stubOpenclReset`: what changes, and what keeps working.

mod common;

use clstub_testkit::drivers::{self, OCLGRIND_ICD, POCL};
use clstub_testkit::{Run, Scratch, release_dir};
use common::{script, script_program};
use std::fs;

const NONE: &str = "error -1001, count 0";

fn lines(run: Run) -> Vec<String> {
    run.no_system_drivers()
        .ok()
        .quiet()
        .lines()
        .map(str::to_owned)
        .collect()
}

fn script_with_asan(scratch: &Scratch) -> Run {
    let program = scratch
        .compile("tests/c/script.c", "asan")
        .args(["-fsanitize=address"])
        .link_ours();
    // The drivers' compilers leak.
    Run::new(program.build()).env("ASAN_OPTIONS", "detect_leaks=0")
}

fn pick(driver: &str) -> String {
    format!("LIBOPENCL_SO_PATH={driver} reset")
}

#[test]
fn old_and_new_objects_run_kernels_for_every_ordered_pair_of_drivers() {
    let scratch = Scratch::new();
    for first in drivers::ALL {
        for second in drivers::ALL.into_iter().filter(|&second| second != first) {
            let [a, b, none] = [first.library, second.library, ""].map(pick);
            let words = format!("{a} open run {b} list open run {none} list run close");
            let both = format!("{}, {}", first.platform, second.platform);
            assert_eq!(
                lines(script(&scratch, &words)),
                [first.platform, second.platform, &both, NONE, &both]
            );
        }
    }
}

#[test]
fn objects_made_through_another_loader_outlive_it() {
    let (loader, oclgrind) = (
        pick(drivers::ocl_icd().to_str().unwrap()),
        pick(OCLGRIND_ICD.library),
    );
    let words = format!("OCL_ICD_VENDORS=libpocl.so.2 {loader} open {oclgrind} open run close");
    assert_eq!(
        lines(script(&Scratch::new(), &words)),
        [format!("{}, Oclgrind", POCL.platform)]
    );
}

#[test]
fn objects_of_every_kind_of_driver_keep_their_driver() {
    let scratch = Scratch::new();
    let kinds = ["ICD", "EXPORTS", "OPAQUE", "ICD2", "BOUND"];
    for kind in kinds {
        scratch.mock(kind, &[kind]);
    }
    for first in 0..kinds.len() {
        let order = [&kinds[first..], &kinds[..first]].concat();
        let steps = order
            .iter()
            .map(|kind| format!("{} context ask", pick(&format!("@/lib{kind}.so"))));
        let words = format!(
            "{} {} list ask close",
            steps.collect::<Vec<_>>().join(" "),
            pick("")
        );
        let mut expected: Vec<_> = (1..=order.len())
            .map(|held| order[..held].join(", "))
            .collect();
        expected.extend([NONE.into(), order.join(", ")]);
        assert_eq!(lines(script(&scratch, &words)), expected);
    }
}

#[test]
fn an_opaque_handle_goes_to_the_opaque_library_that_is_selected() {
    let scratch = Scratch::new();
    scratch.mock("a", &["OPAQUE"]);
    scratch.mock("b", &["OPAQUE"]);
    let (a, b) = (pick("@/liba.so"), pick("@/libb.so"));
    let words = format!("{a} context ask {b} list {a} ask close");
    assert_eq!(lines(script(&scratch, &words)), ["a", "b", "a"]);
}

#[test]
fn the_variable_may_be_set_after_the_reset_even_with_calls_on_objects_between() {
    let scratch = Scratch::new();
    scratch.mock("a", &["EXPORTS"]);
    scratch.mock("b", &[]);
    let words = "reset reset list default reset LIBOPENCL_SO_PATH=@/liba.so context \
                 reset ask LIBOPENCL_SO_PATH=@/libb.so default list";
    assert_eq!(
        lines(script(&scratch, words)),
        [NONE, "error -32", "a", "b", "b"]
    );
}

#[test]
fn a_replaced_file_is_loaded_anew() {
    let scratch = Scratch::new();
    let path = std::env::join_paths([release_dir(), scratch.dir()]).unwrap();
    for value in ["@/libdriver.so", "libdriver.so"] {
        let mut words = format!("LIBOPENCL_SO_PATH={value}");
        for build in ["one", "two", "three", "four"] {
            scratch
                .compile_mock(build, &[])
                .args(["-Wl,-soname,libdriver.so"])
                .build();
            words += &format!(" mv:@/lib{build}.so:@/libdriver.so reset context reset list");
        }
        let run = script(&scratch, &(words + " ask close")).env("LD_LIBRARY_PATH", &path);
        assert_eq!(
            lines(run),
            ["one", "two", "three", "four", "one, two, three, four"]
        );
    }
}

#[test]
fn a_replaced_real_driver_runs_beside_its_old_self() {
    let scratch = Scratch::new();
    for name in ["driver.so", "rebuilt.so"] {
        fs::copy(OCLGRIND_ICD.library, scratch.path(name)).unwrap();
    }
    let words =
        "LIBOPENCL_SO_PATH=@/driver.so open mv:@/rebuilt.so:@/driver.so reset open run close";
    assert_eq!(lines(script(&scratch, words)), ["Oclgrind, Oclgrind"]);
}

#[test]
fn a_file_that_was_overwritten_in_place_is_refused() {
    let scratch = Scratch::new();
    // Without start files, the ruined mapping has no destructor to run at exit.
    for name in ["old", "new"] {
        scratch
            .compile_mock(name, &[])
            .args(["-nostartfiles", "-Wl,--build-id"])
            .build();
    }
    fs::copy(scratch.path("libold.so"), scratch.path("same.so")).unwrap();
    let run = |change: &str| {
        fs::copy(scratch.path("same.so"), scratch.path("libold.so")).unwrap();
        let words = format!("LIBOPENCL_SO_PATH=@/libold.so list {change}:@/libold.so reset list");
        script(&scratch, &words).no_system_drivers().output()
    };
    for change in ["patch:@/libnew.so", "cp:@/libnew.so", "cp:@/same.so"] {
        let output = run(change);
        assert_eq!(output.stdout, format!("old\n{NONE}\n"), "{change}");
        assert!(
            output
                .stderr
                .contains("was overwritten while it was loaded")
        );
    }
    // This changes only the file's date.
    assert_eq!(run("patch:@/same.so").quiet(), "old\nold\n");
}

#[test]
fn a_second_pocl_is_refused_with_the_reason() {
    let scratch = Scratch::new();
    fs::copy(
        drivers::system_library(POCL.library),
        scratch.path("libpocl.so.2"),
    )
    .unwrap();
    scratch.path("pocl/its-modules");
    let words = format!(
        "{} open {} list run",
        pick(POCL.library),
        pick("@/libpocl.so.2")
    );
    let output = script(&scratch, &words).no_system_drivers().ok();
    assert_eq!(output.stdout, format!("{NONE}\n{}\n", POCL.platform));
    assert!(
        output
            .stderr
            .contains("cannot share a process with the other PoCL")
    );
}

/// The steps that pick a driver which, like PoCL 7, makes its Clang global when asked for devices.
/// That Clang aborts if another driver's compiler reaches it.
fn mock_with_global_clang(scratch: &Scratch, name: &str) -> String {
    let source = "#include <stdlib.h>\nvoid _ZN5clang19getClangFullVersionB5cxx11Ev(void) {}\n\
                  void _ZN5clang16CompilerInstance13ExecuteActionERNS_14FrontendActionE(void) { abort(); }";
    let clang = scratch
        .compile(scratch.write("clang.c", source), "libclang-cpp.so.99")
        .shared()
        .build();
    let load = format!("ON_DEVICES=void *dlopen(const char *, int); dlopen({clang:?}, 0x102)");
    let mock = scratch
        .compile_mock(name, &[&load])
        .args(["-Wl,--no-as-needed"])
        .args([clang]);
    pick(mock.build().to_str().unwrap())
}

#[test]
fn a_foreign_global_clang_is_kept_apart_or_the_driver_refused() {
    let scratch = Scratch::new();
    let global = mock_with_global_clang(&scratch, "global");
    let words = format!("{global} context {} list", pick(OCLGRIND_ICD.library));
    assert_eq!(
        lines(script(&scratch, &format!("{words} open run"))),
        ["Oclgrind", "Oclgrind"]
    );

    let with_asan = script_with_asan(&scratch).args(words.split(' '));
    let output = with_asan.no_system_drivers().ok();
    assert_eq!(output.stdout.trim(), NONE);
    assert!(
        output
            .stderr
            .contains("libclang-cpp.so.99 is global in this process"),
        "{output:?}"
    );
}

#[test]
fn swaps_are_clean_under_valgrind() {
    let scratch = Scratch::new();
    let mut run = Run::new("valgrind").args(["-q", "--error-exitcode=9", "--leak-check=full"]);
    run = run
        .arg("--show-possibly-lost=no")
        .arg("--errors-for-leak-kinds=definite")
        .arg(script_program());
    for kind in ["ICD", "EXPORTS", "ICD2", "BOUND"] {
        let driver = format!(
            "LIBOPENCL_SO_PATH={}",
            scratch.mock(kind, &[kind]).display()
        );
        run = run.args([&driver, "reset", "context", "report"]);
    }
    assert_eq!(
        lines(run.args(["ask", "close"])).last().unwrap(),
        "ICD, EXPORTS, ICD2, BOUND"
    );
}

#[test]
fn swaps_between_real_drivers_are_clean_under_address_sanitizer() {
    let scratch = Scratch::new();
    let mut run = script_with_asan(&scratch);
    for driver in drivers::ALL {
        run = run.args(pick(driver.library).split(' ')).arg("open");
    }
    assert_eq!(
        lines(run.args(["run", "close"])),
        [drivers::ALL.map(|it| it.platform).join(", ")]
    );
}

#[test]
fn a_path_that_only_the_dynamic_linker_can_expand_works_again_after_a_reset() {
    let run = script(
        &Scratch::new(),
        "LIBOPENCL_SO_PATH=/usr/$LIB/libpocl.so.2 list reset list",
    );
    assert_eq!(lines(run), [POCL.platform; 2]);
}

/// Mesa is bound lazily, so its calls to Clang are still open when such a PoCL arrives.
#[test]
fn a_pocl_that_makes_its_clang_global_does_not_capture_an_earlier_driver() {
    let scratch = Scratch::new();
    let pocl = mock_with_global_clang(&scratch, "pocl");
    scratch.path("pocl/its-modules");
    let mesa = pick(drivers::RUSTICL.library);
    let words = format!("{mesa} list {pocl} context {mesa} open run");
    let run = script(&scratch, &words).env("MESA_SHADER_CACHE_DISABLE", "true");
    assert_eq!(lines(run), ["rusticl", "rusticl"]);
}
