//! The registries of conda and of pyopencl's wheel, and what those need of every registry.

mod common;

use clstub_testkit::Scratch;
use clstub_testkit::drivers::{self, POCL};
use common::script;
use std::fs;
use std::os::unix::fs::symlink;

const CONDA_REGISTRY: &str = "conda/etc/OpenCL/vendors";

fn output(scratch: &Scratch, words: &str) -> String {
    script(scratch, words).ok().quiet()
}

#[test]
fn their_drivers_are_listed_beside_the_systems_unless_a_list_is_given() {
    let scratch = Scratch::new();
    scratch.register(CONDA_REGISTRY, "a", scratch.mock("conda", &["GPUS=1"]));
    // The wheel's files hold bare names, with the library beside them.
    fs::rename(
        scratch.mock("pip", &["GPUS=2"]),
        scratch.path("wheel/.libs/libpocl-1a2b.so"),
    )
    .unwrap();
    scratch.register("wheel/.libs", "pocl", "libpocl-1a2b.so");
    let system = output(&scratch, "list");
    let both = "CONDA_PREFIX=@/conda PYOPENCL_HOME=@/wheel";
    assert_eq!(
        output(&scratch, &format!("{both} list")),
        format!("pip, conda, {system}")
    );
    let explicit = format!("{both} OCL_ICD_VENDORS=@/wheel/.libs list");
    assert_eq!(output(&scratch, &explicit), "pip\n");
}

#[test]
fn of_two_pocls_the_environments_wins_if_it_loads() {
    let scratch = Scratch::new();
    let pocl = scratch
        .compile_mock("conda", &["GPUS=1"])
        .args(["-Wl,-soname,libpocl.so.2"]);
    let file = scratch.path("conda/lib/libpocl.so.2");
    fs::rename(pocl.build(), &file).unwrap();
    scratch.path("conda/lib/pocl/its-modules");
    scratch.register(CONDA_REGISTRY, "pocl", &file);
    // As the package ocl-icd-system does. Its name comes before "pocl".
    let link = scratch.path(&format!("{CONDA_REGISTRY}/ocl-icd-system"));
    symlink("/etc/OpenCL/vendors", link).unwrap();

    let words = "CONDA_PREFIX=@/conda list report";
    let with_it = output(&scratch, words);
    let list = with_it.lines().next().unwrap();
    assert!(list.starts_with("conda, ") && list.contains(drivers::RUSTICL.platform));
    assert!(!list.contains(POCL.platform), "{with_it}");
    assert_eq!(with_it.matches("the other PoCL").count(), 1, "{with_it}");

    fs::write(&file, "broken").unwrap();
    assert!(
        output(&scratch, words)
            .lines()
            .next()
            .unwrap()
            .contains(POCL.platform)
    );
}

#[test]
fn a_linked_folder_is_read_a_plain_one_is_not_and_a_loop_ends() {
    let scratch = Scratch::new();
    for (folder, name) in [("v", "z"), ("elsewhere", "a"), ("v/disabled", "off")] {
        scratch.register(folder, name, scratch.mock(name, &[]));
    }
    for (target, link) in [
        ("../elsewhere", "v/link"),
        ("../v", "elsewhere/back"),
        (".", "v/here"),
        ("knot", "v/knot"),
    ] {
        symlink(target, scratch.path(link)).unwrap();
    }
    let output = output(&scratch, "OCL_ICD_VENDORS=@/v list plan");
    assert!(
        output.starts_with("z, a\n") && output.lines().count() == 3,
        "{output}"
    );
}
