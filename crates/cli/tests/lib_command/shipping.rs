//! The commands' part in load options, exports, combined libraries and libraries without source.

use crate::project::Project;
use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};
use std::fs;

const KERNEL: &str = "#include <tile.h>\nkernel void k(global int *out) { *out = tile(); }";

/// `k.cllib` over `libtile.cllib`, which needs `TILE` from its host.
fn tiled() -> Project {
    let project = Project::new(OCLGRIND_ICD);
    project.folder.write("api/tile.h", "int tile(void);");
    project.folder.write(
        "tile.cl",
        "#ifndef TILE\n#error TILE is not set\n#endif\nint tile(void) { return TILE; }",
    );
    project.folder.write("k.cl", KERNEL);
    project.refuses(
        "build --dynamic tile.cl -o libtile.cllib",
        &["TILE is not set"],
    );
    project
        .lib("build --dynamic tile.cl --header api/tile.h --variant -DTILE=1 -o libtile.cllib")
        .ok()
        .quiet();
    project
        .lib("build k.cl -ltile --variant -DTILE=1 -o k.cllib")
        .ok()
        .quiet();
    project
}

#[test]
fn native_makes_a_slice_for_each_variant() {
    let project = tiled();
    project
        .lib("native k.cllib --variant -DTILE=8 --variant '-cl-mad-enable -D TILE=16'")
        .ok();
    let slices = project.slices("k.cllib");
    assert!(
        slices[0].ends_with("with -DTILE=8") && slices[1].ends_with("-cl-mad-enable"),
        "{slices:?}"
    );
    let host = project.host("host");
    for (options, result) in [
        ("-DTILE=8", "8 from a slice\n"),
        ("-DTILE=16 -cl-mad-enable", "16 from a slice\n"),
        ("-DTILE=16", "16 from source\n"),
    ] {
        assert_eq!(
            project
                .run(host.clone())
                .args(["k.cllib", options])
                .ok()
                .quiet(),
            result
        );
    }
    project.refuses(
        "native k.cllib --variant -DTILE=oops",
        &["-DTILE=oops", "tile.cl:4"],
    );
}

#[test]
fn a_file_without_source_serves_only_its_devices() {
    let project = tiled();
    let strip = "lipo k.cllib --strip-source -o closed.cllib";
    project.refuses(strip, &["neither source nor a slice"]);
    project.lib("native k.cllib --variant -DTILE=8").ok();
    project.folder.write(
        "tile.cl",
        "int tile(void) { return TILE + 1; /* trade secret */ }",
    );
    project
        .lib("build --dynamic tile.cl --no-compile -o libtile.cllib")
        .ok();
    project.refuses(strip, &["Oclgrind", "is stale"]);
    project.refuses(
        "lipo libtile.cllib --strip-source -o x.cllib",
        &["is a dynamic library"],
    );
    project.lib("native k.cllib --variant -DTILE=8").ok();
    project.lib(strip).ok().quiet();
    fs::remove_file(project.folder.path("libtile.cllib")).unwrap();

    assert!(!String::from_utf8_lossy(&project.read("closed.cllib")).contains("trade secret"));
    let info = project.lib("info closed.cllib").ok().quiet();
    assert!(
        info.contains("only machine code") && info.contains("kernels:      k\n"),
        "{info}"
    );
    let host = project.host("host");
    let load = || project.run(host.clone()).args(["closed.cllib", "-DTILE=8"]);
    assert_eq!(load().ok().quiet(), "9 from a slice\n");
    let refusal = load().driver(POCL.library).output().stderr;
    assert!(
        refusal.contains("has no source") && refusal.contains("Oclgrind Simulator"),
        "{refusal}"
    );
    project.refuses("native closed.cllib", &["has no source"]);
    project.refuses(
        "lipo closed.cllib --strip -o closed.cllib",
        &["neither source nor a slice"],
    );
    project.refuses(
        "lipo closed.cllib k.cllib -o x.cllib",
        &["only one holds its source"],
    );
}

#[test]
fn a_combined_default_library_is_found_beside_the_program() {
    let project = Project::built(OCLGRIND_ICD);
    project
        .folder
        .write("k.cl", "kernel void k(global int *out) { *out = N; }");
    project.lib("build k.cl -DN=5 -o k.cllib").ok().quiet();
    let host = project.host("bin/host");
    let missing = project.run(host.clone()).output().stderr;
    assert!(missing.contains("bin/default.cllib"), "{missing}");
    let note = project
        .lib("build ramp.cllib k.cllib -o bin/default.cllib")
        .ok()
        .stderr;
    assert!(
        note.contains("will need @loader_path/libshading.cllib"),
        "{note}"
    );
    fs::rename(
        project.folder.path("libshading.cllib"),
        project.folder.path("bin/libshading.cllib"),
    )
    .unwrap();
    let info = project.lib("info bin/default.cllib").ok().quiet();
    assert!(
        info.contains("kernels:      k\n              ramp\n"),
        "{info}"
    );
    for path in [
        &[][..],
        &["@executable_path/default.cllib"],
        &["@loader_path/../k.cllib"],
    ] {
        assert_eq!(
            project.run(host.clone()).args(path).ok().quiet(),
            "5 from source\n"
        );
    }
}

#[test]
fn only_the_listed_names_are_exported() {
    let project = Project::new(OCLGRIND_ICD);
    let warning = project
        .lib("build --dynamic shading.cl --export shade,shaed -o libshading.cllib")
        .ok()
        .stderr;
    assert!(
        warning.contains("--export shaed") && !warning.contains("--export shade"),
        "{warning}"
    );
    assert!(
        project
            .lib("info libshading.cllib")
            .ok()
            .quiet()
            .contains("exports:      shade\nimports")
    );
    project.folder.write(
        "k.cl",
        "#include \"shading.h\"\nkernel void k(global int *out) { *out = curve(1); }",
    );
    project.refuses(
        "build k.cl -lshading -o k.cllib",
        &["missing symbol 'curve'"],
    );
    // The host's own curve() no longer reaches shade().
    project
        .lib("build ramp.cl -lshading -o ramp.cllib")
        .ok()
        .quiet();
    let ramps = project.run(project.shared_example()).ok().stdout;
    assert!(ramps.contains("replaced: 0 100 200 255"), "{ramps}");
}
