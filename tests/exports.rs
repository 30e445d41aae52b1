//! The shared library as the dynamic linker sees it.

use clstub_api::Slot;
use clstub_testkit::{Run, Scratch, drivers, release_dir};
use std::collections::BTreeSet;
use std::path::Path;

fn tool(name: &str, flags: &[&str], file: &Path) -> String {
    Run::new(name).args(flags).arg(file).ok().quiet()
}

fn exports(file: &Path) -> BTreeSet<String> {
    let symbols = tool("nm", &["-D", "--defined-only"], file);
    let names = symbols.lines().filter_map(|line| line.split(' ').nth(2));
    names
        .filter(|name| !name.starts_with("OPENCL_"))
        .map(str::to_owned)
        .collect()
}

#[test]
fn it_exports_what_ocl_icd_does_at_the_same_versions_and_little_else() {
    let mut expected = exports(&drivers::ocl_icd());
    let more = [
        "clGetKernelSuggestedLocalWorkSize@@OPENCL_3.1",
        "stubOpenclReport",
        "stubOpenclReset",
        "_Z15stubOpenclResetv",
    ];
    let vendors = Slot::ALL.iter().filter(|slot| !slot.is_standard());
    expected.extend(vendors.map(|slot| format!("{slot:?}@@OPENCL_1.2")));
    expected.extend(more.map(str::to_owned));
    assert_eq!(exports(&release_dir().join("libOpenCL.so")), expected);
}

#[test]
fn it_has_the_loaders_soname_stays_mapped_and_needs_only_the_c_library() {
    let dynamic = tool("readelf", &["-d"], &release_dir().join("libOpenCL.so.1"));
    assert!(dynamic.contains("soname: [libOpenCL.so.1]") && dynamic.contains("NODELETE"));
    for line in dynamic.lines().filter(|line| line.contains("NEEDED")) {
        let parts_of_libc = ["[libc.so", "[ld-linux", "[libdl.so", "[libpthread.so"];
        assert!(
            parts_of_libc.iter().any(|name| line.contains(name)),
            "{line}"
        );
    }
}

#[test]
fn stripped_it_weighs_less_than_460_000_bytes() {
    let scratch = Scratch::new();
    let stripped = scratch.path("stripped.so");
    let flags = ["-o", stripped.to_str().unwrap()];
    tool("strip", &flags, &release_dir().join("libOpenCL.so"));
    let bytes = stripped.metadata().unwrap().len();
    assert!(bytes < 460_000, "{bytes} bytes");
}

#[test]
fn it_cannot_start_a_process() {
    let imports = tool("nm", &["-Du"], &release_dir().join("libOpenCL.so"));
    let names: Vec<_> = imports.split([' ', '@', '\n']).collect();
    assert!(names.contains(&"dlopen"));
    for name in [
        "fork",
        "vfork",
        "clone",
        "posix_spawn",
        "posix_spawnp",
        "system",
    ] {
        assert!(!names.contains(&name), "{name}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn every_export_is_a_jump_that_makes_no_call_and_uses_no_stack() {
    let library = release_dir().join("libOpenCL.so");
    let code = tool("objdump", &["-d", "--no-show-raw-insn"], &library);
    let is_export = |function: &&str| {
        function
            .lines()
            .next()
            .is_some_and(|it| it.contains(" <cl") && !it.contains("clstub"))
    };
    let forwarders: Vec<&str> = code.split("\n\n").filter(is_export).collect();
    assert_eq!(forwarders.len(), Slot::ALL.len());
    for forwarder in forwarders {
        assert!(forwarder.contains("\tjmp"), "{forwarder}");
        for unwanted in ["\tcall", "\tpush", "\tlock", "\tret", "%rsp"] {
            assert!(!forwarder.contains(unwanted), "{forwarder}");
        }
    }
}
