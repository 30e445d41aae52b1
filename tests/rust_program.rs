//! `examples/rust`, built outside the checkout.

use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};
use clstub_testkit::{Run, Scratch, build_tool, root, succeed};
use std::fs;
use std::path::Path;

#[test]
fn programs_on_ocl_and_opencl3_run_through_us_with_no_libopencl() {
    let (scratch, example) = (Scratch::outside(), root().join("examples/rust"));
    let manifest = fs::read_to_string(example.join("Cargo.toml")).unwrap();
    scratch.write(
        "Cargo.toml",
        manifest.replace("\"../..\"", &format!("{:?}", root())),
    );
    for file in ["src/bin/with_ocl.rs", "src/bin/with_opencl3.rs"] {
        scratch.write(file, fs::read(example.join(file)).unwrap());
    }
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rust-example");
    for job in ["fmt --check", "clippy -q -- -D warnings", "build -q"] {
        let mut cargo = build_tool(env!("CARGO"));
        cargo.args(job.split(' ')).current_dir(scratch.dir());
        succeed(cargo.env("CARGO_TARGET_DIR", &target));
    }
    let run = |name| {
        let program = target.join("debug").join(name);
        assert!(!succeed(build_tool("ldd").arg(&program)).contains("OpenCL"));
        Run::new(program).system_loader()
    };

    for driver in [POCL, OCLGRIND_ICD] {
        let output = run("with_ocl").driver(driver.library).ok().stdout;
        assert_eq!(output, format!("[1, 4, 9, 16] on {}\n", driver.platform));
    }
    let drivers = [POCL.library, "/missing.so", OCLGRIND_ICD.library];
    let output = run("with_opencl3").args(drivers).no_system_drivers().ok();
    assert_eq!(
        output.stdout.lines().collect::<Vec<_>>(),
        [
            "LIBOPENCL_SO_PATH libpocl.so.2: used",
            "built nothing on Portable Computing Language",
            "LIBOPENCL_SO_PATH /missing.so: not found",
            &format!("LIBOPENCL_SO_PATH {}: used", OCLGRIND_ICD.library),
            "built nothing on Oclgrind",
        ]
    );
}
