//! A project with a toolchain file, which builds the library for the same platform.

use super::*;
use clstub_testkit::CmakeProject;
use std::os::unix::fs::PermissionsExt;

fn script(scratch: &Scratch, name: &str, text: &str) -> PathBuf {
    let file = scratch.write(name, text);
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o755)).unwrap();
    file
}

/// Builds a project with `compiler`, and runs its programs on a mock driver.
fn check(target: &'static str, system: &str, compiler: &Path) {
    let target = Target::Cross(target);
    let project = CmakeProject::new(&format!(
        "add_subdirectory({root:?} clstub)
         foreach(library OpenCL OpenCL_static)
           add_executable(with_${{library}} {script:?})
           target_link_libraries(with_${{library}} clstub::${{library}})
           install(TARGETS with_${{library}})
         endforeach()
         if(WIN32)
           install(FILES $<TARGET_FILE:clstub::OpenCL> DESTINATION bin)
         endif()",
        root = root(),
        script = root().join("tests/c/script.c"),
    ));
    let toolchain = format!(
        "set(CMAKE_SYSTEM_NAME {system})
         set(CMAKE_C_COMPILER {compiler:?})
         set(CMAKE_FIND_ROOT_PATH /usr/{})
         set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
         set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)",
        target.gnu_name().unwrap()
    );
    let toolchain = project.0.write("toolchain.cmake", toolchain);
    let rust = std::env::var("CLSTUB_CROSS_RUST").expect("run `make cross`");
    let (_, installed) = project.build(&[
        format!("-DCMAKE_TOOLCHAIN_FILE={}", toolchain.display()),
        format!("-DCLSTUB_CARGO={rust}/bin/cargo"),
    ]);

    let scratch = Scratch::on(target);
    let driver = scratch.mock("a", &[]);
    for name in ["with_OpenCL", "with_OpenCL_static"] {
        let mut program = installed.join("bin").join(name);
        program.set_extension(if target.is_windows() { "exe" } else { "" });
        let run = Run::on(target, program).system_loader().driver(&driver);
        assert_eq!(run.args(["context", "ask"]).ok().quiet(), "a\n");
    }
}

#[test]
fn aarch64_linux() {
    check(
        "aarch64-unknown-linux-gnu",
        "Linux",
        "aarch64-linux-gnu-gcc".as_ref(),
    );
}

#[test]
fn armv7_linux_with_a_gcc_that_does_not_know_lld() {
    let scratch = Scratch::new();
    let text = "#!/bin/sh\ncase \"$*\" in *-fuse-ld=lld*) exit 1 ;; esac\nexec arm-linux-gnueabihf-gcc \"$@\"\n";
    let compiler = script(&scratch, "gcc", text);
    check("armv7-unknown-linux-gnueabihf", "Linux", &compiler);
}

#[test]
fn windows() {
    check(
        "x86_64-pc-windows-gnu",
        "Windows",
        "x86_64-w64-mingw32-gcc".as_ref(),
    );
}

/// As with Yocto's SDKs, this toolchain's programs ask for a dynamic linker that the host lacks.
#[test]
fn a_sysroot_for_the_hosts_own_processor() {
    let sysroot = Scratch::new();
    for (target, link) in [
        ("/usr", "usr"),
        ("/lib", "lib"),
        ("/lib64", "lib64"),
        ("/lib64/ld-linux-x86-64.so.2", "board/ld.so"),
    ] {
        std::os::unix::fs::symlink(target, sysroot.path(link)).unwrap();
    }
    let text = "#!/bin/sh\nexec cc -Wl,-dynamic-linker,/board/ld.so \"$@\"\n";
    let compiler = script(&sysroot, "gcc", text);
    let project = CmakeProject::new(&format!(
        "add_subdirectory({:?} clstub)
         add_executable(app {:?})
         target_link_libraries(app clstub::OpenCL)
         install(TARGETS app)",
        root(),
        root().join("tests/c/script.c"),
    ));
    let (_, installed) = project.build(&[
        "-DCMAKE_SYSTEM_NAME=Linux".to_owned(),
        format!("-DCMAKE_C_COMPILER={}", compiler.display()),
        format!("-DCMAKE_SYSROOT={}", sysroot.dir().display()),
    ]);

    let app = installed.join("bin/app");
    assert!(Command::new(&app).output().is_err());
    let qemu = Run::new("qemu-x86_64").arg("-L").arg(sysroot.dir());
    let run = qemu.arg(app).system_loader().driver(sysroot.mock("a", &[]));
    assert_eq!(run.args(["context", "ask"]).ok().quiet(), "a\n");
}
