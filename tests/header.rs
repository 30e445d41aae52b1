//! `include/libopencl.h`: it is what cbindgen makes of the table, and it agrees with Khronos.

use clstub_api::{Slot, entry_points};
use clstub_testkit::{Scratch, root};
use std::fs;

macro_rules! typedefs {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        [$(($slot, stringify!($name), stringify!(fn($($type),*) -> $result))),*]
    };
}

/// Each name and signature. Vendors' own headers declare theirs, with types that we do not have.
fn typedefs() -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = entry_points!(typedefs).into_iter();
    all.filter(|row| row.0 <= Slot::clImportMemoryARM as usize)
        .map(|row| (row.1, row.2))
}

fn generate() -> String {
    // cbindgen skips what macros make, so it gets the table as plain source.
    let mut config = cbindgen::Config::from_file(root().join("cbindgen.toml")).unwrap();
    let mut source = String::new();
    for (name, signature) in typedefs() {
        source += &format!("pub type f_{name} = unsafe extern \"system\" {signature};\n");
        config.export.include.push(format!("f_{name}"));
    }
    let scratch = Scratch::new();
    let mut header = Vec::new();
    let builder = cbindgen::Builder::new()
        .with_config(config)
        .with_src(root().join("crates/api/src/callbacks.rs"))
        .with_src(root().join("crates/api/src/report.rs"))
        .with_src(root().join("src/c_api.rs"))
        .with_src(scratch.write("typedefs.rs", source));
    builder.generate().unwrap().write(&mut header);

    // cbindgen knows no calling conventions.
    String::from_utf8(header)
        .unwrap()
        .replace("(*f_cl", "(CL_API_CALL *f_cl")
        .replace("(*f_pfn", "(CL_CALLBACK *f_pfn")
        .replace("(*stubOpencl", "(CL_CALLBACK *stubOpencl")
}

#[test]
fn the_committed_header_is_current() {
    let (path, header) = (root().join("include/libopencl.h"), generate());
    if std::env::var_os("CLSTUB_WRITE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == header,
        "the header is stale: run `make header`"
    );
}

#[test]
fn it_compiles_as_c_and_cxx_at_every_target_version() {
    let scratch = Scratch::new();
    let uses: String = typedefs()
        .map(|(name, _)| format!("f_{name} p_{name};\n"))
        .collect();
    let check = "typedef char version[CL_TARGET_OPENCL_VERSION == EXPECTED ? 1 : -1];";
    let text = format!("#include <libopencl.h>\n{uses}f_pfn_notify notify;\n{check}\n");
    for (file, standard) in [("use.c", "-std=c99"), ("use.cpp", "-std=c++11")] {
        let source = scratch.write(file, &text);
        let compile = || {
            scratch
                .compile(&source, "use.o")
                .args(["-c", "-pedantic", standard])
        };
        compile().define(&["EXPECTED=120"]).build();
        for version in [100, 110, 120, 200, 210, 220, 300] {
            let target = format!("CL_TARGET_OPENCL_VERSION={version}");
            compile()
                .define(&[&target, &format!("EXPECTED={version}")])
                .build();
        }
    }
}

#[test]
fn each_typedef_is_the_type_of_the_khronos_prototype() {
    let scratch = Scratch::new();
    let mut text =
        "#include <libopencl.h>\n#include <CL/cl_egl.h>\n#include <CL/cl_ext.h>\n".to_owned();
    // Debian's headers stop at 3.0.
    for (name, _) in typedefs().filter(|row| row.0 != "clGetKernelSuggestedLocalWorkSize") {
        text += &format!("f_{name} p_{name} = {name};\n");
    }
    let compile = scratch.compile(scratch.write("assign.cpp", text), "assign.o");
    compile
        .args([
            "-c",
            "-Wno-deprecated-declarations",
            "-DCL_TARGET_OPENCL_VERSION=300",
            "-DCL_USE_DEPRECATED_OPENCL_1_0_APIS",
        ])
        .build();
}
