//! Statically linked programs that bring their own layers.

use super::*;
use std::fs;

/// Puts the manual's line of code at the start of `main`.
pub fn turn_on_the_cache(project: &CmakeProject) {
    let line = manual_block("install.md", "Layers", "c");
    let start = format!("main(void) {{ const char *dir = \"cached\"; {line}");
    let source = fs::read_to_string(project.0.path("main.c")).unwrap();
    project
        .0
        .write("main.c", source.replace("main(void) {", &start));
}

fn on_pocl(program: &Path, folder: &Scratch) -> Run {
    let run = Run::new(program).system_loader().driver(POCL.library);
    run.in_dir(folder.dir())
}

#[track_caller]
pub fn assert_uses_the_cache(program: &Path) {
    let folder = Scratch::new();
    on_pocl(program, &folder)
        .env("LIBOPENCL_CACHE_FILL", "1")
        .ok();
    let log = on_pocl(program, &folder)
        .env("LIBOPENCL_DEBUG", "1")
        .ok()
        .stderr;
    assert!(log.contains("cache: hit"), "{log}");
    assert!(folder.path("cached").is_dir());
}

#[track_caller]
fn assert_can_be_traced(program: &Path) {
    let folder = Scratch::new();
    on_pocl(program, &folder)
        .env("LIBOPENCL_TRACE", "calls")
        .ok();
    let files = files_in(folder.dir());
    assert!(
        files.iter().any(|file| file.starts_with("calls")),
        "{files:?}"
    );
}

/// The layers reach the program as private needs of a static library, under `--as-needed`.
#[test]
fn cmake_targets_bring_the_layers() {
    let scratch = Scratch::outside();
    let prefix = install(&scratch);
    let project = CmakeProject::new(
        "cmake_policy(VERSION 3.17)
         find_package(clstub REQUIRED cache trace)
         add_link_options(-Wl,--as-needed)
         add_library(inner STATIC main.c)
         target_link_libraries(inner PRIVATE clstub::OpenCL_static clstub::cache clstub::trace)
         add_executable(app empty.c)
         target_link_libraries(app inner)
         install(TARGETS app)",
    );
    project.0.write("empty.c", "");
    turn_on_the_cache(&project);
    let (_, installed) = project.build(&[format!("-DCMAKE_PREFIX_PATH={}", prefix.display())]);
    assert_uses_the_cache(&installed.join("bin/app"));
    assert_can_be_traced(&installed.join("bin/app"));
}

#[test]
fn pkg_config_modules_bring_the_layers() {
    let scratch = Scratch::outside();
    let (prefix, program) = (install(&scratch), scratch.path("app"));
    let modules = "clstub-static clstub-cache clstub-trace";
    link_with_pkg_config(&prefix, "examples/static.c", modules, &program);
    assert_can_be_traced(&program);
}
