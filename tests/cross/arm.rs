//! Linux on ARM. The forwarding and chain tests run there too.

use super::*;
use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};

const AARCH64: &str = "aarch64-unknown-linux-gnu";
const ARMV7: &str = "armv7-unknown-linux-gnueabihf";

/// Runs a kernel on Debian's PoCL, swaps to its Oclgrind, and runs the kernels of both.
fn swap_between_real_drivers(target: Target) {
    let (scratch, name) = (Scratch::on(target), target.gnu_name().unwrap());
    // Some file operations escape qemu's `-L`. PoCL finds its files from its own path, so it gets the
    // real one, and Oclgrind does without its precompiled header.
    let pocl = real_driver(target, &format!("usr/lib/{name}/{}", POCL.library));
    let oclgrind = real_driver(target, &OCLGRIND_ICD.library[1..]);
    let libgcc = succeed(Command::new(format!("{name}-gcc")).arg("-print-libgcc-file-name"));
    let output = Run::on(
        Target::Host,
        format!("qemu-{}", name.split('-').next().unwrap()),
    )
    .arg("-L")
    .args([
        real_driver(target, ""),
        scratch.program("examples/swap.c"),
        pocl,
        oclgrind,
    ])
    .env("LD_LIBRARY_PATH", target.release_dir())
    .env("POCL_CACHE_DIR", scratch.path("cache"))
    // PoCL links each kernel with `ld`, which runs on the host.
    .env("COMPILER_PATH", format!("/usr/{name}/bin"))
    .env(
        "LIBRARY_PATH",
        format!("/usr/{name}/lib:{}", libgcc.trim_end_matches("libgcc.a\n")),
    )
    .env("OCLGRIND_DISABLE_PCH", "1")
    .ok();
    let sums = output
        .stdout
        .lines()
        .filter(|line| line.starts_with("added 256 numbers"));
    let platforms: Vec<&str> = sums
        .filter_map(|line| line.rsplit(['(', ')']).nth(1))
        .collect();
    assert_eq!(
        platforms,
        [POCL.platform, OCLGRIND_ICD.platform, POCL.platform]
    );
}

#[test]
fn aarch64_swaps_between_real_drivers() {
    swap_between_real_drivers(Target::Cross(AARCH64));
}

#[test]
fn armv7_swaps_between_real_drivers() {
    swap_between_real_drivers(Target::Cross(ARMV7));
}

#[test]
fn the_exports_have_versions_and_the_unwinder_is_not_loaded() {
    for target in [AARCH64, ARMV7] {
        let library = built(target, "libOpenCL.so");
        let dynamic = inspect("readelf -d", &library);
        assert!(
            dynamic.contains("soname: [libOpenCL.so.1]") && !dynamic.contains("libgcc"),
            "{dynamic}"
        );
        let symbols = inspect("readelf -W --dyn-syms", &library);
        for name in ENTRY_POINTS {
            assert!(symbols.contains(&format!(" {name}@@OPENCL_")), "{name}");
        }
    }
}

#[test]
fn an_aarch64_forwarder_jumps_and_calls_nothing() {
    let library = built(AARCH64, "libOpenCL.so");
    for name in [
        "clSetKernelArg",
        "clEnqueueNDRangeKernel",
        "clEnqueueReadBufferRect",
    ] {
        let listing = inspect(
            &format!("aarch64-linux-gnu-objdump --no-show-raw-insn --disassemble={name}"),
            &library,
        );
        let code: Vec<&str> = listing
            .lines()
            .filter_map(|line| line.split('\t').nth(1))
            .collect();
        assert!(code.contains(&"br") && code.len() <= 40, "{listing}");
        // It neither returns nor makes a stack frame.
        for absent in ["bl", "blr", "ret", "sub"] {
            assert!(!code.contains(&absent), "{listing}");
        }
    }
}
