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
fn inspect(tool: &str, options: &str, file: &Path) -> String {
    let tool = format!("{}-{tool}", Target::current().gnu_name().unwrap());
    succeed(Command::new(tool).args(options.split(' ')).arg(file))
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
    assert!(symbols.contains("clGetPlatformIDs"));
    // MinGW links its few functions for unwinding into the program.
    assert!(is_windows() || !symbols.contains("_Unwind_"));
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

#[test]
fn on_linux_both_forms_offer_the_api_and_nothing_of_rusts_runtime() {
    for (options, file) in [
        ("--dynamic --defined-only", shared_library()),
        (
            "--extern-only --defined-only",
            release_dir().join("libOpenCL.a"),
        ),
    ] {
        let names = inspect("nm", options, &file);
        let is_ours = |line: &str| line.contains(" T cl") || line.contains("stubOpencl");
        let mut symbols = names.lines().filter(|line| line.contains(' '));
        assert!(
            names.contains("clFinish") && symbols.all(is_ours),
            "{names}"
        );
    }
}

/// The layers must load under the static library too, on the oldest C library.
#[test]
#[ignore = "needs an archive that holds more than the library"]
fn the_layers_load() {
    let scratch = Scratch::new();
    for modules in ["clstub", "clstub-static clstub-cache clstub-trace"] {
        let program = link_with_pkg_config(&scratch, modules, &[]);
        for layer in ["clstub_cache.dll", "clstub_trace.dll"]
            .iter()
            .filter(|_| is_windows())
        {
            fs::copy(release_dir().join(layer), scratch.path(layer)).unwrap();
        }
        let run = on_a_mock(&scratch, &program).env("LIBOPENCL_DEBUG", "1");
        let run = run.env("LIBOPENCL_CACHE", scratch.path("cache"));
        let log = run.env("LIBOPENCL_TRACE", "1").ok().stderr;
        let is_used = |line: &str| line.contains("LIBOPENCL_CACHE") && line.contains(": used");
        assert!(
            log.lines().any(is_used) && log.contains("Trace of "),
            "{log}"
        );
    }
}

#[test]
#[ignore = "needs an archive that holds the command and cllib"]
fn the_tools_start() {
    let settings = Run::new(prefix().join("bin/clstub"))
        .arg("env")
        .ok()
        .quiet();
    assert!(
        settings.contains(release_dir().to_str().unwrap()),
        "{settings}"
    );
    let scratch = Scratch::new();
    let source = "#include <cllib.h>\nint main(void) { return 0; }";
    let compile = scratch.compile(scratch.write("cllib.c", source), "cllib");
    let libraries = ["libcllib.so", "libclstub_capture.so"].map(|name| release_dir().join(name));
    let program = compile.args(["-Wl,--no-as-needed"]).args(libraries).build();
    assert_eq!(Run::new(program).env("LD_BIND_NOW", "1").ok().quiet(), "");
}
