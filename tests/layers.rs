//! Layers. Each test layer prints its name when a context is made.

mod common;

use clstub_testkit::drivers::{self, OCLGRIND_RUNTIME, POCL};
use clstub_testkit::{Scratch, release_dir};
use common::script;

fn layer(scratch: &Scratch, name: &str, options: &[&str]) {
    let compile = scratch
        .compile("tests/c/layer.c", &format!("{name}.so"))
        .shared();
    compile
        .define(options)
        .define(&[&format!("NAME=\"{name}\"")])
        .build();
}

fn output(scratch: &Scratch, words: &str) -> String {
    script(scratch, words)
        .no_system_drivers()
        .ok()
        .quiet()
        .trim_end()
        .replace('\n', "; ")
}

#[test]
fn a_layer_works_over_every_kind_of_driver_and_across_resets() {
    let scratch = Scratch::new();
    layer(&scratch, "L", &[]);
    let mut words = "OPENCL_LAYERS=@/L.so".to_owned();
    for kind in ["EXPORTS", "ICD", "OPAQUE", "ICD2"] {
        words += &format!(
            " LIBOPENCL_SO_PATH={} reset context",
            scratch.mock(kind, &[kind]).display()
        );
    }
    for driver in [POCL, OCLGRIND_RUNTIME] {
        words += &format!(" LIBOPENCL_SO_PATH={} reset open", driver.library);
    }
    let expected = format!(
        "{}EXPORTS, ICD, OPAQUE, ICD2; {}, Oclgrind",
        "L; ".repeat(6),
        POCL.platform
    );
    assert_eq!(output(&scratch, &(words + " ask run close")), expected);
}

#[test]
fn the_last_layer_to_be_loaded_is_called_first() {
    let scratch = Scratch::new();
    scratch.mock("m", &[]);
    for (name, options) in [
        ("a", &[][..]),
        ("b", &["WITH_PROPERTIES"]),
        ("c", &[]),
        ("d", &[]),
    ] {
        layer(&scratch, name, options);
    }
    scratch.write("layers/2.lay", "../b.so\r\n");
    scratch.write("layers/1.lay", "../a.so");
    scratch.write("layers/3.txt", "../d.so");
    let words = "OCL_ICD_VENDORS=@/libm.so OPENCL_LAYER_PATH=@/layers \
                 OPENCL_LAYERS=@/c.so::@/a.so:@/d.so context ask";
    assert_eq!(output(&scratch, words), "d; c; b; a; m");
}

#[test]
fn a_reset_takes_up_a_new_list_of_layers() {
    let scratch = Scratch::new();
    scratch.mock("m", &[]);
    layer(&scratch, "a", &[]);
    layer(&scratch, "b", &[]);
    let lists = ["", "@/a.so:@/b.so", "@/b.so:@/a.so", "@/b.so", ""];
    let steps = lists
        .map(|list| format!("OPENCL_LAYERS={list} reset context list"))
        .join(" ");
    let output = output(&scratch, &format!("LIBOPENCL_SO_PATH=@/libm.so {steps}"));
    assert_eq!(output, "m; b; a; m; a; b; m; b; m; m");
}

#[test]
fn a_layer_that_another_loader_starts_too_sees_each_call_once() {
    let scratch = Scratch::new();
    scratch.mock("m", &[]);
    layer(&scratch, "L", &[]);
    let loader = format!(
        "OCL_ICD_VENDORS=libpocl.so.2 LIBOPENCL_SO_PATH={}",
        drivers::ocl_icd().display()
    );
    let mock = "LIBOPENCL_SO_PATH=@/libm.so";
    let words =
        format!("OPENCL_LAYERS=@/L.so {mock} context {loader} reset open {mock} reset list run");
    assert_eq!(
        output(&scratch, &words),
        format!("L; L; m; {}", POCL.platform)
    );
}

#[test]
fn a_layer_with_both_start_functions_prints_its_summary() {
    let scratch = Scratch::new();
    scratch.mock("m", &[]);
    layer(&scratch, "L", &["SUMMARY=\"summary\""]);
    let words = "LIBOPENCL_SO_PATH=@/libm.so OPENCL_LAYERS=@/L.so context reset context";
    assert_eq!(output(&scratch, words), "L; L; summary");
}

#[test]
fn our_own_layers_are_found_beside_us_and_stay_or_else_are_missed_aloud() {
    let scratch = Scratch::new();
    scratch.mock("m", &[]);
    let folder = scratch.path("lib/libOpenCL.so.1").with_file_name("");
    std::fs::copy(
        release_dir().join("libOpenCL.so"),
        folder.join("libOpenCL.so.1"),
    )
    .unwrap();
    layer(&scratch, "cache", &[]);
    std::fs::rename(scratch.path("cache.so"), folder.join("libclstub_cache.so")).unwrap();
    let words = "LIBOPENCL_SO_PATH=@/libm.so LIBOPENCL_CACHE=1 context \
                 LIBOPENCL_CACHE= LIBOPENCL_TRACE=1 reset context";
    let preloaded = script(&scratch, words).system_loader();
    let output = preloaded
        .env("LD_PRELOAD", folder.join("libOpenCL.so.1"))
        .ok();
    assert_eq!(output.stdout, "cache\ncache\n");
    assert_eq!(
        output.stderr,
        "clstub: LIBOPENCL_TRACE libclstub_trace.so: not found\n"
    );
}

#[test]
fn a_bad_layer_is_passed_over_with_the_reason() {
    let scratch = Scratch::new();
    layer(&scratch, "future", &["API_VERSION=200"]);
    layer(&scratch, "good", &[]);
    let words = "OPENCL_LAYERS=@/future.so:@/libm.so:@/missing.so:@/good.so context";
    let output = script(&scratch, words).driver(scratch.mock("m", &[])).ok();
    assert_eq!(output.stdout, "good\n");
    let reasons: Vec<_> = output
        .stderr
        .lines()
        .map(|line| line.split_once(".so: ").unwrap().1)
        .collect();
    assert_eq!(
        reasons,
        [
            "has layer API version 200, not 100",
            "is no layer: it has no clGetLayerInfo"
        ]
    );
}
