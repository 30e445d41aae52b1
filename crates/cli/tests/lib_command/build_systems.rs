//! `build` as a compiler in Make, Ninja and CMake.

use crate::project::{HOST, Project};
use clstub_testkit::drivers::OCLGRIND_ICD;
use clstub_testkit::{Run, Scratch, release_dir, root};
use std::fs;
use std::time::{Duration, SystemTime};

#[test]
fn compiler_flags_are_stored_in_their_order() {
    let project = Project::new(OCLGRIND_ICD);
    project.lib("build --dynamic --no-compile -DA -UA -g shading.cl -U B --options '-DB=2' -Werror -w -DC -o x.cllib").ok().quiet();
    let info = project.lib("info x.cllib").ok().quiet();
    let words = info.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.contains("options: -DA -UA -UB -DB=2 -DC -g -Werror -w source"),
        "{info}"
    );
}

#[test]
fn no_folder_of_the_build_machine_is_stored() {
    let build = || {
        let (project, elsewhere) = (Project::new(OCLGRIND_ICD), Scratch::outside());
        let source = project.folder.write("src/k.cl", "#include <sub/a.h>\n#include <own.h>\nkernel void k(global int *out) { *out = sizeof __FILE__; }");
        project.folder.write("inc/own.h", "");
        elsewhere.write("inc/sub/a.h", "#include \"b.h\"");
        elsewhere.write("inc/sub/b.h", "");
        let others = ["a/util.cl", "b/util.cl"].map(|name| elsewhere.write(name, ""));
        let folders = [elsewhere.path("inc"), project.folder.path("inc")];
        let run = project.lib("build -o k.cllib").arg(source).args(others);
        run.args(folders.map(|folder| format!("-I{}", folder.display())))
            .ok()
            .quiet();
        let info = project.lib("info k.cllib").ok().quiet();
        (
            project.read("k.cllib"),
            info.split_whitespace().collect::<Vec<_>>().join(" "),
        )
    };
    let (bytes, info) = build();
    assert!(
        info.contains("sources: src/k.cl util.cl 2/util.cl headers: sub/a.h inc/own.h sub/b.h"),
        "{info}"
    );
    assert!(bytes == build().0);
}

/// Sources of a kernel over `libmid` over `libbase`, which gives 111.
fn layered() -> Project {
    let project = Project {
        folder: Scratch::outside(),
        driver: OCLGRIND_ICD.library,
    };
    for (name, text) in [
        (
            "base.cl",
            "#include \"base.h\"\nint base(void) { return BASE; }",
        ),
        ("base.h", "#define BASE 1"),
        (
            "mid.cl",
            "int base(void); int mid(void) { return base() + 10; }",
        ),
        (
            "k.cl",
            "#include <own.h>\nint mid(void); kernel void k(global int *out) { *out = mid() + OWN; }",
        ),
        ("my inc/own.h", "#define OWN 100"),
    ] {
        project.folder.write(name, text);
    }
    project
}

/// Edits each kind of input, and checks which libraries `build` then makes again. It prints `marks`
/// for base, mid and k. `value` runs the result.
fn check_rebuilds(
    project: &Project,
    build: impl Fn() -> Run,
    marks: [&str; 3],
    value: impl Fn() -> String,
) {
    let rebuilt = || {
        let log = build().ok().stdout;
        marks.map(|mark| log.contains(mark))
    };
    let edit = |name: &str, text: &str| {
        // A file's time is coarse, and must differ from that of the last output.
        std::thread::sleep(Duration::from_millis(20));
        let file = fs::File::open(project.folder.write(name, text)).unwrap();
        file.set_modified(SystemTime::now()).unwrap();
    };
    let check = |libraries, result: i32| {
        assert_eq!(rebuilt(), libraries, "on the way to {result}");
        assert_eq!(rebuilt(), [false; 3], "after {result}");
        assert!(value().starts_with(&format!("{result} ")), "{}", value());
    };
    check([true; 3], 111);
    edit("my inc/own.h", "#include \"new.h\"");
    edit("my inc/new.h", "#define OWN 200");
    check([false, false, true], 211);
    edit("my inc/new.h", "#define OWN 300");
    check([false, false, true], 311);
    edit("base.h", "#define BASE 2");
    check([true; 3], 312);
    edit("my inc/own.h", "#define OWN 400");
    fs::remove_file(project.folder.path("my inc/new.h")).unwrap();
    check([false, false, true], 412);
}

fn check_dependency_files(tool: &str, file: &str, rules: &str) {
    let project = layered();
    // CMake cannot pass such a name on, but Make and Ninja can read it.
    project
        .folder
        .write("my inc/own.h", "#include \"odd #$: name.h\"");
    project
        .folder
        .write("my inc/odd #$: name.h", "#define OWN 100");
    let command = release_dir().join("clstub");
    project.folder.write(
        file,
        rules.replace("BUILD", &format!("'{}' lib build", command.display())),
    );
    let host = project.host("host");
    let value = || project.run(host.clone()).arg("k.cllib").ok().stdout;
    let marks = ["-o libbase.cllib", "-o libmid.cllib", "-o k.cllib"];
    check_rebuilds(
        &project,
        || project.run(tool.into()).env("MAKEFLAGS", ""),
        marks,
        value,
    );
}

#[test]
fn make_reads_the_dependency_file() {
    let rules = "\
k.cllib: k.cl | libmid.cllib
\tBUILD k.cl -I'my inc' -lmid -o $@ -MF $@.d
libmid.cllib: mid.cl | libbase.cllib
\tBUILD --dynamic mid.cl -lbase -o $@ -MF $@.d
libbase.cllib: base.cl
\tBUILD --dynamic base.cl -o $@ -MF $@.d
-include *.d
";
    check_dependency_files("make", "Makefile", rules);
}

#[test]
fn ninja_reads_the_dependency_file() {
    let rules = "\
rule cllib
  command = BUILD $in $flags -o $out -MF $out.d
  depfile = $out.d
  deps = gcc
build libbase.cllib: cllib base.cl
  flags = --dynamic
build libmid.cllib: cllib mid.cl || libbase.cllib
  flags = --dynamic -lbase
build k.cllib: cllib k.cl || libmid.cllib
  flags = -I'my inc' -lmid
";
    check_dependency_files("ninja", "build.ninja", rules);
}

fn check_cmake(generator: &str) {
    let project = layered();
    let (root, built) = (root().display(), release_dir().display());
    let lists = format!(
        r#"cmake_minimum_required(VERSION 3.16)
project(user C)
include("{root}/dist/cmake/kernel-library.cmake")
add_subdirectory(sub)
clstub_add_kernel_library(mid DYNAMIC SOURCES mid.cl LINK base EXPORTS mid OPTIONS -cl-std=CL1.2)
add_executable(host "{root}/{HOST}")
set_target_properties(host PROPERTIES KERNEL_FOLDERS "${{CMAKE_SOURCE_DIR}}/my inc;/none")
clstub_add_kernel_library(k NATIVE VARIANTS "" "-DA -DB" SOURCES k.cl LINK mid DEFINITIONS "TEXT=\"a, b\"" ${{MORE}}
  INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:host,KERNEL_FOLDERS>" "$<$<CONFIG:Never>:/never>")
clstub_embed_kernel_library(host k)
target_compile_definitions(host PRIVATE EMBEDDED)
target_compile_options(host PRIVATE -Wall -Wextra -Werror)
target_include_directories(host PRIVATE "{root}/include")
target_link_libraries(host "{built}/libcllib.so" "{built}/libOpenCL.so")
"#
    );
    project.folder.write("CMakeLists.txt", lists);
    let base = "clstub_add_kernel_library(base DYNAMIC SOURCES ../base.cl INSTALL_NAME /not/installed/libbase.cllib)";
    project.folder.write("sub/CMakeLists.txt", base);
    let cmake = |arguments: &[&str]| project.run("cmake".into()).args(arguments);
    let command = format!("-DCLSTUB_EXECUTABLE={built}/clstub");
    cmake(&["-S.", "-Bbuild", "-Werror=dev", "-G", generator, &command]).ok();
    let build = || cmake(&["--build", "build"]);
    let value = || project.run(project.folder.path("build/host")).ok().stdout;
    let marks = ["base", "mid", "k"].map(|name| format!("Building kernel library {name}"));
    check_rebuilds(&project, build, marks.each_ref().map(String::as_str), value);

    cmake(&["-Bbuild", "-DMORE=mid=base"]).ok();
    build().ok();
    // Oclgrind notes the working folder in its machine code.
    project
        .lib("lipo build/k.cllib --strip -o build/k.cllib")
        .ok();
    let folder = project.folder.dir().file_name().unwrap().to_str().unwrap();
    for file in [
        "build/k.cllib",
        "build/libmid.cllib",
        "build/sub/libbase.cllib",
    ] {
        assert!(
            !String::from_utf8_lossy(&project.read(file)).contains(folder),
            "{file}"
        );
        fs::remove_file(project.folder.path(file)).unwrap();
    }
    assert_eq!(value(), "402 from a slice\n");
}

#[test]
fn cmake_with_make_rebuilds_what_changed_and_embeds_it() {
    check_cmake("Unix Makefiles");
}

#[test]
fn cmake_with_ninja_rebuilds_what_changed_and_embeds_it() {
    check_cmake("Ninja");
}
