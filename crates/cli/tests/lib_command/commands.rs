//! Each command's usual work, and the C example that loads the result.

use crate::project::{Project, RAMPS};
use clstub_testkit::drivers::{Driver, OCLGRIND_ICD, OCLGRIND_RUNTIME, POCL, RUSTICL};
use clstub_testkit::{Run, release_dir, root};
use std::fs;
use std::path::PathBuf;

fn build_native_and_load(driver: Driver) {
    let project = Project::built(driver);
    let example = project.shared_example();
    let run = || project.run(example.clone()).ok().quiet();
    assert_eq!(
        run(),
        format!("{RAMPS}that was compiled, and is now stored\n")
    );
    assert_eq!(run(), format!("{RAMPS}that was stored machine code\n"));

    project
        .lib("lipo ramp.cllib --strip -o ramp.cllib")
        .ok()
        .quiet();
    project.folder.write(
        "negative.cl",
        "int curve(int value) { return 255 - value; }",
    );
    project
        .lib("build --dynamic negative.cl -o libnegative.cllib")
        .ok()
        .quiet();
    let progress = project
        .lib("native ramp.cllib --insert libnegative.cllib")
        .ok()
        .stderr;
    assert!(
        progress.contains(driver.platform) && progress.contains("generating machine code... "),
        "{progress}"
    );
    project.lib("native ramp.cllib").ok();
    project.lib("native libshading.cllib").ok();
    assert_eq!(project.slices("libshading.cllib").len(), 1);
    let slices = project.slices("ramp.cllib");
    assert!(
        slices.len() == 2 && slices[0].ends_with("with @loader_path/libnegative.cllib inserted"),
        "{slices:?}"
    );
    assert_eq!(run(), format!("{RAMPS}that was stored machine code\n"));

    project.folder.write(
        "shading.cl",
        "int curve(int v) { return v; } int shade(int v) { return curve(v) + 1; }",
    );
    project
        .lib("build --dynamic shading.cl -o libshading.cllib")
        .ok()
        .quiet();
    assert!(project.slices("ramp.cllib")[1].ends_with("stale: a library or cllib has changed"));
    assert!(run().starts_with(
        "as built: 1 51 101 151\nwith curve() replaced: 256 206 156 106\nthat was compiled"
    ));
    project.lib("native ramp.cllib").ok();
    assert!(!project.slices("ramp.cllib").concat().contains("stale"));

    project.folder.write(
        "inc/bad.h",
        "\nstatic int bad(void) { return unknown_name; }\n",
    );
    project.folder.write(
        "bad.cl",
        "#include <bad.h>\n\nint f(void) { return bad() + also_unknown; }\n",
    );
    project.refuses(
        "build --dynamic bad.cl -Iinc -o bad.cllib",
        &["inc/bad.h:2:31", "unknown_name", "bad.cl:3:30"],
    );
    assert!(!project.folder.path("bad.cllib").exists());
}

#[test]
fn build_native_and_load_on_pocl() {
    build_native_and_load(POCL);
}

#[test]
fn build_native_and_load_on_oclgrind() {
    build_native_and_load(OCLGRIND_ICD);
}

#[test]
fn build_native_and_load_on_rusticl() {
    build_native_and_load(RUSTICL);
}

#[test]
fn pocl_compiles_ahead_for_a_given_work_group_size() {
    let project = Project::built(POCL);
    for (options, variant) in [
        ("2,3", "/ramp/2-3-1-goffs0-smallgrid/"),
        ("5 --wide-grid", "/ramp/5-1-1-goffs0/"),
    ] {
        project
            .lib(&format!("native ramp.cllib --work-group-size {options}"))
            .ok();
        assert!(
            String::from_utf8_lossy(&project.read("ramp.cllib")).contains(variant),
            "{variant}"
        );
    }
}

#[test]
fn any_libopencl_serves_the_shared_and_static_library() {
    let project = Project::built(OCLGRIND_ICD);
    let shows_ramps = |run: Run| assert!(run.ok().quiet().starts_with(RAMPS));
    // A run path to the build folder would bring our libOpenCL too.
    fs::copy(
        release_dir().join("libcllib.so"),
        project.folder.path("libcllib.so"),
    )
    .unwrap();
    let library = |name: &str| {
        project
            .example()
            .args([release_dir().join(name), "-Wl,-rpath,$ORIGIN".into()])
    };
    let by_icd = |example: PathBuf| {
        Run::new(example)
            .in_dir(project.folder.dir())
            .system_loader()
            .env("OCL_ICD_VENDORS", project.driver)
    };
    for name in ["libcllib.so", "libcllib.a"] {
        // A static loader is the only one that knows this driver, so cllib must have found that one.
        // Two static libraries from Rust each have its standard library.
        let flags = ["-lm", "-Wl,--allow-multiple-definition"];
        let example = library(name).link_ours_statically().args(flags).build();
        shows_ramps(
            project
                .run(example)
                .system_loader()
                .driver(OCLGRIND_RUNTIME.library),
        );
        shows_ramps(by_icd(library(name).args(["-lOpenCL", "-lm"]).build()));
    }
}

#[test]
fn info_shows_the_whole_library() {
    let project = Project::built(OCLGRIND_ICD);
    project.folder.write(
        "more.cl",
        "#include \"shading.h\"\nconstant int gain = GAIN;\nint more(int v) { return shade(v); }",
    );
    project.lib("build --dynamic more.cl libshading.cllib -DGAIN=2 -cl-mad-enable --options -w --install-name /opt/libmore.cllib -o more.cllib").ok().quiet();
    let info = project.lib("info more.cllib").ok().quiet();
    let lines: Vec<&str> = info
        .lines()
        .filter(|line| !line.starts_with("source hash:"))
        .collect();
    let expected = "\
kind:         dynamic library
install name: /opt/libmore.cllib
dependencies: @loader_path/libshading.cllib
sources:      more.cl
headers:      shading.h
options:      -DGAIN=2
              -cl-mad-enable
              -w
kernels:      none
exports:      gain
              more
imports:      shade
slices:       none";
    assert_eq!(lines.join("\n"), expected);
    fs::remove_file(project.folder.path("libshading.cllib")).unwrap();
    let info = project.lib("info ramp.cllib").ok().quiet();
    assert!(
        info.contains("kernels:      ramp\n")
            && info.contains("needs @loader_path/libshading.cllib: cannot read"),
        "{info}"
    );
}

#[test]
fn lipo_merges_and_thins() {
    let project = Project::built(OCLGRIND_ICD);
    let drivers = [
        ("pocl", POCL),
        ("oclgrind", OCLGRIND_ICD),
        ("rusticl", RUSTICL),
    ];
    for (name, driver) in drivers {
        project
            .lib(&format!("native ramp.cllib -o {name}.cllib"))
            .driver(driver.library)
            .ok();
    }
    project
        .lib("lipo pocl.cllib oclgrind.cllib ramp.cllib rusticl.cllib pocl.cllib -o fat.cllib")
        .ok()
        .quiet();
    assert_eq!(project.slices("fat.cllib").len(), 3);
    let example = project.shared_example();
    for (name, driver) in drivers {
        project
            .lib(&format!("lipo fat.cllib --thin {name} -o thin.cllib"))
            .ok()
            .quiet();
        assert!(
            project.read("thin.cllib") == project.read(&format!("{name}.cllib")),
            "{name}"
        );
        assert!(
            project
                .run(example.clone())
                .arg("fat.cllib")
                .driver(driver.library)
                .ok()
                .quiet()
                .starts_with(RAMPS)
        );
        project
            .lib("lipo pocl.cllib oclgrind.cllib rusticl.cllib -o fat.cllib")
            .ok()
            .quiet();
    }
    project
        .lib("lipo fat.cllib --remove pocl --remove llvmpipe -o thin.cllib")
        .ok()
        .quiet();
    assert!(project.read("thin.cllib") == project.read("oclgrind.cllib"));
    project.refuses(
        "lipo fat.cllib --thin mali -o thin.cllib",
        &["no slice matches 'mali'", "Oclgrind Simulator"],
    );
    project
        .lib("build ramp.cl -lshading -DOTHER -o other.cllib")
        .ok()
        .quiet();
    project.refuses(
        "lipo fat.cllib other.cllib -o out.cllib",
        &["different source or options"],
    );
}

#[test]
fn without_a_driver_the_file_is_still_written() {
    let with_driver = Project::built(OCLGRIND_ICD);
    let mut project = Project::new(OCLGRIND_ICD);
    project.driver = "";
    let stderr = project
        .lib("build --dynamic shading.cl -o libshading.cllib")
        .ok()
        .stderr;
    assert!(stderr.contains("no OpenCL driver"), "{stderr}");
    assert!(project.read("libshading.cllib") == with_driver.read("libshading.cllib"));
    project.refuses(
        "build ramp.cl -o ramp.cllib",
        &["missing symbol 'shade'", "ramp.cl:4"],
    );
    project.refuses("native libshading.cllib", &["no OpenCL driver"]);
}

#[test]
fn libraries_are_found_before_they_are_installed() {
    let project = Project::new(OCLGRIND_ICD);
    project.folder.write(
        "stage/mid.cl",
        "int shade(int); int mid(int v) { return shade(v); }",
    );
    project.lib("build --dynamic shading.cl --install-name @executable_path/cl/libshading.cllib -o stage/libshading.cllib").ok().quiet();
    project
        .lib("build --dynamic stage/mid.cl -lshading -o stage/libmid.cllib")
        .ok()
        .quiet();
    let note = project
        .lib("build ramp.cl -L stage -lmid -o ramp.cllib")
        .ok()
        .stderr;
    assert!(
        note.contains("will need @loader_path/libmid.cllib"),
        "{note}"
    );
    project.refuses("native ramp.cllib", &["needs @loader_path/libmid.cllib"]);
    project.lib("native ramp.cllib -Lstage").ok();
    fs::rename(
        project.folder.path("stage/libmid.cllib"),
        project.folder.path("libmid.cllib"),
    )
    .unwrap();
    fs::rename(project.folder.path("stage"), project.folder.path("cl")).unwrap();
    assert!(!project.slices("ramp.cllib")[0].contains("stale"));
    assert!(
        project
            .run(project.shared_example())
            .ok()
            .quiet()
            .starts_with(RAMPS)
    );
}

#[test]
fn mistakes_are_named_and_nothing_is_overwritten() {
    let project = Project::built(OCLGRIND_ICD);
    let before = ["libshading.cllib", "shading.h"].map(|name| project.read(name));
    project
        .folder
        .write("top.cl", "int top(void) { return 1; }");
    project.folder.write("wide.cl", [0xFF, 0xFE, b'i', 0]);
    project
        .lib("build --dynamic top.cl -lshading -o libtop.cllib")
        .ok()
        .quiet();
    for (arguments, words) in [
        (
            "build --dynamic shading.cl -ltop -o libshading.cllib",
            &["cycle", "libtop.cllib"][..],
        ),
        (
            "build --dynamic shading.cl -o shading.h",
            &["would replace the input shading.h"],
        ),
        (
            "build ramp.cl -Lnowhere -lmissing -o x.cllib",
            &["cannot find -lmissing", "nowhere/libmissing.cllib"],
        ),
        ("build absent.cl -o x.cllib", &["cannot read absent.cl"]),
        ("build wide.cl -o x.cllib", &["wide.cl", "UTF-16"]),
        (
            "build --dynamic ramp.cl ramp.cllib -o x.cllib",
            &["ramp.cllib is a kernel library"],
        ),
        (
            "build ramp.cl -lshading -L. -o no/folder/x.cllib",
            &["no/folder/x.cllib"],
        ),
        (
            "build ramp.cl -lshading --device mali -o x.cllib",
            &["no device matches 'mali'", "Oclgrind"],
        ),
        (
            "build --dynamic shading.cl --install-name plain.cllib -o x.cllib",
            &["must be an absolute path"],
        ),
        ("info ramp.cl", &["ramp.cl: not a .cllib library"]),
    ] {
        project.refuses(arguments, words);
    }
    assert!(before == ["libshading.cllib", "shading.h"].map(|name| project.read(name)));
    assert!(!project.folder.path("x.cllib").exists());
}

#[test]
fn the_first_header_s_declarations_still_hold() {
    let project = Project::built(OCLGRIND_ICD);
    let first = root().join("crates/cli/tests/lib_command/c/first_api.h");
    let example = project.example().define(&["CL_TARGET_OPENCL_VERSION=120"]);
    let example = example.args(["-include".into(), first, release_dir().join("libcllib.so")]);
    assert!(
        project
            .run(example.link_ours().build())
            .ok()
            .quiet()
            .starts_with(RAMPS)
    );
}

#[test]
fn native_replaces_the_slice_that_an_earlier_cllib_made() {
    let project = Project::new(OCLGRIND_ICD);
    for name in ["k.cllib", "libutil.cllib"] {
        let fixture = root().join("crates/cllib/tests/fixtures/v1").join(name);
        project.folder.write(name, fs::read(fixture).unwrap());
    }
    assert!(project.slices("k.cllib")[0].contains("stale"));
    let progress = project.lib("native k.cllib").ok().stderr;
    // The old slice stays for its own release of the driver, if this is another.
    let others = usize::from(!progress.contains("(Oclgrind 21.10)"));
    let slices = project.slices("k.cllib");
    assert!(
        slices.len() == others + 1 && !slices[others].contains("stale"),
        "{slices:?}"
    );
    // A current slice stays beside one for other driver settings.
    project
        .lib("native k.cllib")
        .env("OCLGRIND_BUILD_OPTIONS", "-DA")
        .ok();
    assert_eq!(project.slices("k.cllib").len(), others + 2);
}
