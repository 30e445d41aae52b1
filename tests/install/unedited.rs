//! `clstub env`, with projects that know nothing of clstub.

use super::*;
use clstub_testkit::unedited_project;

/// Runs `commands` in the project's folder, after the settings of the command `clstub`.
fn build_with(clstub: &Path, project: &Scratch, commands: &str) -> String {
    let mut shell = build_tool("sh");
    let script = format!("eval \"$(\"$0\" env)\"\n{commands}");
    shell.args(["-ec", &script]).arg(clstub);
    succeed(shell.current_dir(project.dir()))
}

#[test]
fn cmake_and_meson_link_to_ours_and_keep_it_when_they_install() {
    let scratch = Scratch::outside();
    let prefix = install(&scratch);
    let project = unedited_project();
    let commands = r#"
        cmake -B cmake && cmake --build cmake && cmake --install cmake --prefix "$PWD/by-cmake"
        meson setup meson --prefix "$PWD/by-meson" && meson install -C meson
        grep OpenCL_LIBRARY: cmake/CMakeCache.txt"#;
    let printed = build_with(&prefix.join("bin/clstub"), &project, commands);
    assert!(printed.ends_with("/lib/clstub/libOpenCL.so\n"), "{printed}");
    for program in [
        "cmake/app",
        "by-cmake/bin/app",
        "meson/app",
        "by-meson/bin/app",
    ] {
        assert_uses(&project.path(program), &prefix.join("lib/clstub"));
    }
    assert_has_no_empty_run_path(&project.path("by-cmake/bin/app"));
    assert_has_no_empty_run_path(&project.path("by-meson/bin/app"));
}

#[test]
fn command_lines_link_to_ours_from_a_prefix_or_from_the_build_folder() {
    let scratch = Scratch::outside();
    let prefix = install(&scratch);
    for (clstub, libraries) in [
        (prefix.join("bin/clstub"), prefix.join("lib/clstub")),
        (release_dir().join("clstub"), release_dir().to_owned()),
    ] {
        let project = unedited_project();
        let commands = r#"
            cc main.c -lOpenCL -o bare
            eval "cc main.c $(pkg-config --cflags --libs 'OpenCL >= 1.2') -Wl,-rpath,/other -o module"
            make main LDLIBS='-lOpenCL -Wl,-rpath,/other'"#;
        build_with(&clstub, &project, commands);
        for program in ["bare", "module", "main"] {
            assert_uses(&project.path(program), &libraries);
        }
    }
}

#[test]
fn the_settings_keep_the_users_own_and_may_be_applied_twice() {
    let commands = r#"
        export LDFLAGS='-L"/a b"' PKG_CONFIG_PATH=/mine
        eval "$("$0" env)"
        once=$(env)
        eval "$("$0" env)"
        [ "$once" = "$(env)" ]
        echo "${LDFLAGS#*-rpath,* -} ${PKG_CONFIG_PATH#*:}""#;
    let printed = build_with(&release_dir().join("clstub"), &Scratch::new(), commands);
    assert_eq!(printed, "L\"/a b\" /mine\n");
}

#[test]
fn a_folder_that_no_run_path_can_hold_is_refused() {
    let scratch = Scratch::outside();
    let moved = scratch.path("a,b");
    std::fs::rename(install(&scratch), &moved).unwrap();
    let output = Run::new(moved.join("bin/clstub")).arg("env").output();
    assert_eq!((output.status.code(), &*output.stdout), (Some(1), ""));
    assert!(
        output
            .stderr
            .contains("cannot go into a program's run path")
    );
}
