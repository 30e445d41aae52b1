//! One ready-made archive, on the oldest C library that it claims. `.ci/test-archives` unpacks each
//! archive and runs this, with the forwarding and chain tests.

use clstub_testkit::{
    CmakeProject, Run, Scratch, Target, build_tool, manual_block, release_dir, succeed,
    unedited_project,
};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SIZE_LIMIT: u64 = 200_000;
const OLDEST_GLIBC: u32 = 17;

/// Prints the name of the first platform, and links to no libOpenCL but ours.
const PROGRAM: &str = r#"
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
void stubOpenclReset(void);
int main(void) {
    cl_platform_id platform;
    char name[256];
    stubOpenclReset();
    return clGetPlatformIDs(1, &platform, NULL) ||
           clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) || puts(name) < 0;
}"#;

fn prefix() -> &'static Path {
    release_dir().ancestors().nth(2).unwrap()
}

fn is_windows() -> bool {
    Target::current().is_windows()
}

fn shared_library() -> PathBuf {
    release_dir().join(if is_windows() {
        "OpenCL.dll"
    } else {
        "libOpenCL.so.1"
    })
}

fn executable(name: &str) -> String {
    format!("{name}{}", if is_windows() { ".exe" } else { "" })
}

fn size(file: &Path) -> u64 {
    fs::metadata(file).unwrap().len()
}

/// A tool of the target's binutils.
fn inspect(tool: &str, option: &str, file: &Path) -> String {
    let tool = format!("{}-{tool}", Target::current().gnu_name().unwrap());
    succeed(Command::new(tool).arg(option).arg(file))
}

/// A shell on a machine without Rust.
fn shell(project: &Scratch, commands: &str) -> Command {
    let mut shell = build_tool("sh");
    shell.args(["-ec", commands]).current_dir(project.dir());
    shell.env("PATH", "/usr/bin:/bin");
    shell
}

/// Writes the toolchain files `board.cmake` and `board.ini`, and `main.c`.
fn prepare(project: &Scratch) {
    let compiler = Target::current().c_compiler();
    let system = if is_windows() { "Windows" } else { "Linux" };
    let cmake = format!("set(CMAKE_SYSTEM_NAME {system})\nset(CMAKE_C_COMPILER {compiler:?})");
    let name = Target::current().gnu_name().unwrap();
    let processor = name.split('-').next().unwrap();
    let meson = format!(
        "[binaries]\nc = '{}'\npkgconfig = 'pkg-config'\n[properties]\nneeds_exe_wrapper = true\n\
         [host_machine]\nsystem = '{}'\ncpu_family = '{processor}'\ncpu = '{processor}'\nendian = 'little'",
        compiler.display(),
        system.to_lowercase()
    );
    project.write("board.cmake", cmake);
    project.write("board.ini", meson);
    project.write("main.c", PROGRAM);
}

fn on_a_mock(scratch: &Scratch, program: &Path) -> Run {
    if is_windows() {
        fs::copy(shared_library(), program.with_file_name("OpenCL.dll")).unwrap();
    }
    Run::new(program).driver(scratch.mock("a", &[]))
}

fn link_with_pkg_config(scratch: &Scratch, modules: &str, flags: &[&str]) -> PathBuf {
    let mut pkg_config = Command::new("pkg-config");
    pkg_config.env("PKG_CONFIG_PATH", prefix().join("lib/pkgconfig"));
    let given = succeed(pkg_config.args(["--cflags", "--libs", modules]));
    let source = scratch.write("main.c", PROGRAM);
    let compile = scratch.compile(source, &executable(&modules.replace(' ', "+")));
    compile.args(flags).args(given.split_whitespace()).build()
}

#[test]
fn the_library_is_small_and_adds_as_little_to_a_static_program() {
    let scratch = Scratch::new();
    let [shared, fixed] = ["clstub", "clstub-static"].map(|module| {
        let program = link_with_pkg_config(&scratch, module, &["-s"]);
        assert_eq!(on_a_mock(&scratch, &program).ok().quiet(), "a\n");
        size(&program)
    });
    let sizes = [size(&shared_library()), fixed - shared];
    println!(
        "the library has {} bytes, and adds {} when it is static",
        sizes[0], sizes[1]
    );
    assert!(sizes.iter().all(|&size| size <= SIZE_LIMIT), "{sizes:?}");
}

#[test]
fn neither_form_needs_an_unwinder() {
    let scratch = Scratch::new();
    let program = link_with_pkg_config(&scratch, "clstub-static", &[]);
    for file in [&program, &shared_library()] {
        let headers = inspect("objdump", "-p", file);
        assert!(!headers.contains("libgcc_s"), "{headers}");
    }
    let symbols = inspect("nm", "-g", &program);
    assert!(symbols.contains("clGetPlatformIDs") && !symbols.contains("_Unwind_"));
}

#[test]
fn no_file_needs_a_newer_glibc() {
    let find = ["-type", "f", "-perm", "-100"];
    let files = succeed(Command::new("find").arg(prefix()).args(find));
    assert!(files.contains("OpenCL"));
    for file in files.lines() {
        let headers = inspect("objdump", "-p", file.as_ref());
        for version in headers.split(" GLIBC_2.").skip(1) {
            let minor = version.split(['.', '\n']).next().unwrap();
            assert!(
                minor.parse::<u32>().unwrap() <= OLDEST_GLIBC,
                "{file} needs 2.{minor}"
            );
        }
    }
}

#[test]
fn find_package_gives_both_forms() {
    let CmakeProject(project) = CmakeProject::new(
        "find_package(clstub REQUIRED)
         foreach(library OpenCL OpenCL_static)
           add_executable(with_${library} main.c)
           target_link_libraries(with_${library} clstub::${library})
         endforeach()",
    );
    prepare(&project);
    let commands = "cmake -B . -DCMAKE_TOOLCHAIN_FILE=board.cmake && cmake --build .";
    succeed(shell(&project, commands).env("CMAKE_PREFIX_PATH", prefix()));
    for name in ["with_OpenCL", "with_OpenCL_static"] {
        let run = on_a_mock(&project, &project.path(&executable(name)));
        assert_eq!(run.ok().quiet(), "a\n");
    }
}

#[test]
fn on_linux_an_unedited_project_is_cross_built_as_the_manual_says() {
    let project = unedited_project();
    prepare(&project);
    let device = Scratch::new();
    fs::copy(shared_library(), device.path("libOpenCL.so.1")).unwrap();
    let commands = manual_block("install.md", "In a cross build", "sh")
        .replace("/opt/clstub", prefix().to_str().unwrap())
        .replace("/usr/local/lib/clstub", device.dir().to_str().unwrap())
        + r#"cmake --build by-cmake && cmake --install by-cmake --prefix "$PWD/installed"
             meson install -C by-meson --destdir "$PWD/installed""#;
    succeed(&mut shell(&project, &commands));
    for name in ["installed/bin/app", "installed/usr/local/bin/app"] {
        let program = project.path(name);
        let headers = inspect("objdump", "-p", &program);
        let run_path = headers.split_once("PATH ").unwrap().1.trim_start();
        assert!(
            run_path.starts_with(device.dir().to_str().unwrap()),
            "{headers}"
        );
        assert_eq!(
            on_a_mock(&project, &program).system_loader().ok().quiet(),
            "a\n"
        );
    }
}
