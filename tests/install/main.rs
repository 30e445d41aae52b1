//! Each way to take the library up, from outside the checkout, as far as a kernel on PoCL.

mod from_source;
mod installed;
mod layers;
mod packages;
mod rust_target;
mod unedited;

use clstub_testkit::drivers::POCL;
use clstub_testkit::{
    CmakeProject, Run, Scratch, build_tool, manual_block, release_dir, root, succeed,
};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The lines of a project that links the program `shared` one way, and `static` the other.
const BOTH_PROGRAMS: &str = "
add_executable(shared main.c)
target_link_libraries(shared clstub::OpenCL)
add_executable(static main.c)
target_link_libraries(static clstub::OpenCL_static)
install(TARGETS shared static)
";

fn make(goal: &str, variables: &[(&str, &Path)]) -> Command {
    release_dir();
    let mut make = build_tool("make");
    make.current_dir(root()).arg(goal).env_remove("MAKEFLAGS");
    make.args(
        variables
            .iter()
            .map(|(name, path)| format!("{name}={}", path.display())),
    );
    make
}

fn install(scratch: &Scratch) -> PathBuf {
    let prefix = scratch.path("prefix");
    succeed(&mut make("install", &[("PREFIX", &prefix)]));
    prefix
}

fn files_in(folder: &Path) -> Vec<String> {
    let listing = succeed(
        Command::new("find")
            .arg(folder)
            .args(["!", "-type", "d", "-printf", "%P\n"]),
    );
    let mut files: Vec<String> = listing.lines().map(str::to_owned).collect();
    files.sort();
    files
}

fn unpack(tarball: &str, folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    let args = ["-xf", tarball, "--strip-components=1", "-C"];
    succeed(Command::new("tar").args(args).arg(folder));
}

/// The system's loader would find no driver here.
#[track_caller]
fn assert_runs_a_kernel(program: &Path) {
    let output = Run::new(program).system_loader().driver(POCL.library).ok();
    assert!(output.quiet().ends_with(&format!("({})\n", POCL.platform)));
}

/// The libOpenCL that `program` gets, if it needs one.
fn library_of(program: &Path) -> Option<PathBuf> {
    let libraries = succeed(build_tool("ldd").arg(program));
    let (_, rest) = libraries.split_once("libOpenCL.so.1 => ")?;
    Some(
        Path::new(rest.split(" (0x").next()?)
            .canonicalize()
            .unwrap(),
    )
}

/// Checks the programs of [`BOTH_PROGRAMS`] in `folder`.
#[track_caller]
fn assert_both_work(folder: &Path, libraries: &Path) {
    assert_uses(&folder.join("shared"), libraries);
    assert_eq!(library_of(&folder.join("static")), None);
    assert_runs_a_kernel(&folder.join("static"));
}

/// Checks that `program` runs a kernel through the shared library in the folder `libraries`.
#[track_caller]
fn assert_uses(program: &Path, libraries: &Path) {
    let ours = libraries.join("libOpenCL.so.1").canonicalize().unwrap();
    assert_eq!(library_of(program), Some(ours), "{program:?}");
    assert_runs_a_kernel(program);
}

/// An empty entry would make the program take libraries from the working folder.
#[track_caller]
fn assert_has_no_empty_run_path(program: &Path) {
    let dynamic = succeed(Command::new("readelf").arg("-d").arg(program));
    let has_empty = ["[:", "::", ":]"].iter().any(|it| dynamic.contains(it));
    assert!(dynamic.contains("PATH") && !has_empty, "{dynamic}");
}

fn assert_find_package_works(prefix: &Path) {
    let project = CmakeProject::new(&format!("find_package(clstub 0.1 REQUIRED){BOTH_PROGRAMS}"));
    let (built, installed) = project.build(&[format!("-DCMAKE_PREFIX_PATH={}", prefix.display())]);
    assert_both_work(&built, &prefix.join("lib/clstub"));
    assert_both_work(&installed.join("bin"), &prefix.join("lib/clstub"));
    assert_has_no_empty_run_path(&installed.join("bin/shared"));
}

/// Compiles `source` as a Makefile would, with the flags of pkg-config's `modules`.
fn link_with_pkg_config(prefix: &Path, source: &str, modules: &str, program: &Path) {
    let mut shell = build_tool("sh");
    let line = r#"flags=$(pkg-config --cflags --libs $3) && eval 'cc -Wl,--as-needed "$1" -o "$2"' "$flags""#;
    shell
        .args(["-c", line, "sh"])
        .arg(root().join(source))
        .arg(program)
        .arg(modules);
    succeed(shell.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")));
}

fn assert_pkg_config_works(prefix: &Path) {
    let scratch = Scratch::outside();
    for (name, module) in [("shared", "clstub"), ("static", "clstub-static")] {
        link_with_pkg_config(prefix, "examples/static.c", module, &scratch.path(name));
    }
    assert_both_work(scratch.dir(), &prefix.join("lib/clstub"));
}
