//! Projects that build the library themselves.

use super::*;
use std::fs;

/// Copies the source as it is now, with changes that are not committed.
fn copy_source(to: &Path) {
    fs::create_dir_all(to).unwrap();
    let entries = fs::read_dir(root())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let is_source = |path: &PathBuf| {
        !path.ends_with(".git") && !path.ends_with("target") && !release_dir().starts_with(path)
    };
    succeed(
        Command::new("cp")
            .arg("-R")
            .args(entries.filter(is_source))
            .arg(to),
    );
}

#[test]
fn fetch_content_builds_the_library_alone_from_a_git_url() {
    let repository = Scratch::outside();
    copy_source(repository.dir());
    for line in [
        "init -b main",
        "add .",
        "-c user.name=test -c user.email= -c commit.gpgsign=false commit -m test",
    ] {
        succeed(
            Command::new("git")
                .args(line.split(' '))
                .current_dir(repository.dir()),
        );
    }
    let project = CmakeProject::new(&format!(
        "include(FetchContent)
         FetchContent_Declare(clstub GIT_REPOSITORY \"file://{}\" GIT_TAG main)
         FetchContent_MakeAvailable(clstub){BOTH_PROGRAMS}",
        repository.dir().display()
    ));
    let (built, installed) = project.build(&["-GNinja"]);
    let release = library_of(&built.join("shared"))
        .unwrap()
        .with_file_name("");
    assert!(release.starts_with(built.canonicalize().unwrap()));
    assert!(!release.join("clstub").exists() && !release.join("libcllib.a").exists());
    assert_both_work(&built, &release);

    fs::remove_dir_all(built).unwrap();
    assert_both_work(&installed.join("bin"), &installed.join("lib/clstub"));
    assert_has_no_empty_run_path(&installed.join("bin/shared"));
}

/// The lines that stand after the change which docs/migration.md shows under `heading`.
fn migrated(heading: &str) -> String {
    let diff = manual_block("migration.md", heading, "diff");
    let kept = diff.lines().filter(|line| !line.starts_with('-'));
    kept.map(|line| format!("{}\n", &line[1..])).collect()
}

fn prepend(project: &CmakeProject, lines: &str) {
    let source = fs::read_to_string(project.0.path("main.c")).unwrap();
    project.0.write("main.c", format!("{lines}\n{source}"));
}

#[test]
fn a_project_of_the_c_stub_works_after_the_change_in_the_manual() {
    let project = CmakeProject::new(&format!("{}install(TARGETS app)", migrated("CMake")));
    copy_source(&project.0.path("clstub"));
    let old_names = "#include \"libopencl.h\"
        _Static_assert(CL_TARGET_OPENCL_VERSION == 120, \"\");
        f_clFinish finish = clFinish;
        void (*reset)(void) = stubOpenclReset;";
    prepend(&project, old_names);

    let (built, installed) = project.build(&["-GUnix Makefiles"]);
    assert_eq!(library_of(&built.join("app")), None);
    assert_runs_a_kernel(&built.join("app"));
    assert!(!project.0.path("clstub/target").exists());
    assert_eq!(files_in(&installed), ["bin/app"]);

    // A layer is built and installed once something links to it.
    let lines = fs::read_to_string(project.0.path("CMakeLists.txt")).unwrap();
    project.0.write(
        "CMakeLists.txt",
        lines + "\ntarget_link_libraries(app clstub::cache)",
    );
    layers::turn_on_the_cache(&project);
    let (built, installed) = project.build(&["-GUnix Makefiles"]);
    fs::remove_dir_all(built).unwrap();
    assert_eq!(
        files_in(&installed),
        ["bin/app", "lib/clstub/libclstub_cache.so"]
    );
    layers::assert_uses_the_cache(&installed.join("bin/app"));
}

/// That project links a static library of its own to the shared stub, in a folder below the top, and
/// installs its program into the prefix itself.
#[test]
fn a_project_of_rknn_model_zoo_keeps_the_shared_library_once_installed() {
    let project = CmakeProject::new(
        "add_subdirectory(gpu EXCLUDE_FROM_ALL)
         add_executable(app empty.c)
         target_link_libraries(app gpu_postprocess)
         install(TARGETS app DESTINATION .)",
    );
    project.0.write("empty.c", "");
    let lines = migrated("rknn_model_zoo");
    project.0.write(
        "gpu/CMakeLists.txt",
        format!("set(gpu_postprocessSRC ../main.c)\n{lines}"),
    );
    copy_source(&project.0.path("gpu/clstub"));
    let newer_names = "#include \"libopencl.h\"
        f_clImportMemoryARM import = clImportMemoryARM;
        cl_import_properties_arm dma_buf[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0};
        cl_queue_properties queue[] = {CL_QUEUE_PROPERTIES, 0, 0};
        void *of_2_2 = (void *)clSetProgramSpecializationConstant, *of_stdlib = (void *)setenv;";
    prepend(&project, newer_names);

    let (built, installed) = project.build(&["-GUnix Makefiles"]);
    fs::remove_dir_all(built).unwrap();
    assert_eq!(files_in(&installed), ["app", "lib/clstub/libOpenCL.so.1"]);
    assert_uses(&installed.join("app"), &installed.join("lib/clstub"));
}

#[test]
fn the_source_archive_builds_offline_and_holds_only_what_the_library_needs() {
    let scratch = Scratch::outside();
    let printed = succeed(&mut make(
        "source-archive",
        &[("ARCHIVE_DIR", scratch.dir())],
    ));
    let source = scratch.path("source");
    unpack(
        printed
            .lines()
            .find(|line| line.ends_with(".tar.gz"))
            .unwrap(),
        &source,
    );
    let offline = |line: &str| {
        let mut shell = build_tool("sh");
        shell
            .args(["-ec", line])
            .current_dir(&source)
            .env_remove("MAKEFLAGS");
        shell
            .env("CARGO_HOME", scratch.path("empty"))
            .env("CARGO_NET_OFFLINE", "true");
        succeed(shell.env_remove("CARGO_TARGET_DIR"))
    };

    let needed = offline("cargo tree --frozen --target all --edges no-dev --prefix none");
    for folder in fs::read_dir(source.join("VENDOR")).unwrap() {
        let name = folder.unwrap().file_name().into_string().unwrap();
        assert!(
            needed.contains(&format!("\n{name} v")),
            "{name} is not needed"
        );
    }
    offline(
        &manual_block("building.md", "Offline", "sh").replace("/usr/local", "\"$PWD/../prefix\""),
    );
    assert_pkg_config_works(&scratch.path("prefix"));
}

#[test]
fn the_crates_that_cargo_packages_build() {
    let source = Scratch::outside();
    copy_source(source.dir());
    let mut cargo = build_tool(env!("CARGO"));
    cargo.args([
        "package",
        "--workspace",
        "--exclude=clstub-testkit",
        "--target-dir=target",
    ]);
    succeed(
        cargo
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .current_dir(source.dir()),
    );
    let name = concat!(
        "target/package/clstub-",
        env!("CARGO_PKG_VERSION"),
        ".crate"
    );
    let files = succeed(Command::new("tar").arg("-tf").arg(source.path(name)));
    assert!(files.contains("/include/libopencl.h\n") && files.contains("/LICENSE-MIT\n"));
}
