//! Linux on ARM. The forwarding and chain tests run there too.

use super::*;
use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};

const AARCH64: &str = "aarch64-unknown-linux-gnu";
const ARMV7: &str = "armv7-unknown-linux-gnueabihf";

/// Runs `program` where it can use Debian's PoCL and Oclgrind.
fn with_real_drivers(target: Target, program: &Path) -> Run {
    let name = target.gnu_name().unwrap();
    let libgcc = succeed(Command::new(format!("{name}-gcc")).arg("-print-libgcc-file-name"));
    let gcc_folder = libgcc.trim_end_matches("libgcc.a\n");
    let qemu = format!("qemu-{}", name.split('-').next().unwrap());
    Run::on(Target::Host, qemu)
        .arg("-L")
        .args([&real_driver(target, ""), program])
        .env("LD_LIBRARY_PATH", target.release_dir())
        .env("POCL_CACHE_DIR", program.with_file_name("pocl"))
        // PoCL links each kernel with `ld`, which runs on the host.
        .env("COMPILER_PATH", format!("/usr/{name}/bin"))
        .env("LIBRARY_PATH", format!("/usr/{name}/lib:{gcc_folder}"))
        // Oclgrind's search for its precompiled header escapes qemu's `-L`.
        .env("OCLGRIND_DISABLE_PCH", "1")
}

/// Runs a kernel on PoCL, swaps to Oclgrind, and runs the kernels of both. Then tries the layers.
fn run_on_real_drivers(target: Target) {
    let (scratch, name) = (Scratch::on(target), target.gnu_name().unwrap());
    // PoCL finds its files from its own path, so it gets the real one.
    let pocl = real_driver(target, &format!("usr/lib/{name}/{}", POCL.library));
    let oclgrind = real_driver(target, &OCLGRIND_ICD.library[1..]);
    let swap = with_real_drivers(target, &scratch.program("examples/swap.c"));
    let output = swap.args([&pocl, &oclgrind]).ok().stdout;
    let sums = output.lines().filter(|line| line.starts_with("added 256"));
    let platforms: Vec<&str> = sums
        .filter_map(|line| line.rsplit(['(', ')']).nth(1))
        .collect();
    assert_eq!(
        platforms,
        [POCL.platform, OCLGRIND_ICD.platform, POCL.platform]
    );

    let script = scratch.program("tests/c/script.c");
    assert_the_layers_work(&scratch, || {
        let run = with_real_drivers(target, &script).driver(&oclgrind);
        run.args(["open", "run", "close"])
    });
}

#[test]
fn aarch64_runs_on_real_drivers() {
    run_on_real_drivers(Target::Cross(AARCH64));
}

#[test]
fn armv7_runs_on_real_drivers() {
    run_on_real_drivers(Target::Cross(ARMV7));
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
