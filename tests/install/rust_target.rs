//! The Rust target that follows from each toolchain. `make cross` builds with real ones.

use super::*;

/// `CMAKE_SYSTEM_NAME`, `CMAKE_SYSTEM_PROCESSOR`, the compiler's machine, other variables, and the
/// target. A `-` is empty.
const TOOLCHAINS: &str = "
Linux   arm     aarch64-linux-gnu        -                                    aarch64-unknown-linux-gnu
Linux   arm     arm-linux-gnueabihf      -                                    armv7-unknown-linux-gnueabihf
Linux   armv6l  arm-linux-gnueabihf      -                                    arm-unknown-linux-gnueabihf
Linux   arm     arm-poky-linux-gnueabi   CMAKE_C_FLAGS=-mfloat-abi=hard       armv7-unknown-linux-gnueabihf
Linux   arm     arm-linux-gnueabi        -                                    armv7-unknown-linux-gnueabi
Linux   aarch64 aarch64-linux-gnu        c_library=musl                       aarch64-unknown-linux-musl
Linux   arm     arm-linux-uclibcgnueabihf c_library=uclibc                    armv7-unknown-linux-uclibceabihf
Linux   x86_64  x86_64-linux-gnu         CMAKE_SIZEOF_VOID_P=4                i686-unknown-linux-gnu
Linux   riscv64 riscv64-linux-gnu        -                                    riscv64gc-unknown-linux-gnu
Linux   mips    mips-linux-gnu           -                                    -
Android aarch64 aarch64-none-linux-android21  -                               aarch64-linux-android
Android armv7-a armv7-none-linux-androideabi21 -                              armv7-linux-androideabi
Android i686    i686-none-linux-android21 CMAKE_SIZEOF_VOID_P=4               i686-linux-android
Windows AMD64   x86_64-w64-mingw32       -                                    x86_64-pc-windows-gnu
Windows AMD64   -                        MSVC=1,CMAKE_C_COMPILER_ARCHITECTURE_ID=ARM64 aarch64-pc-windows-msvc
Darwin  arm64   arm64-apple-darwin23     -                                    aarch64-apple-darwin
Darwin  arm64   arm64-apple-darwin23     CMAKE_OSX_ARCHITECTURES=x86_64       x86_64-apple-darwin
Darwin  arm64   arm64-apple-darwin23     CMAKE_OSX_ARCHITECTURES=arm64;x86_64 -
FreeBSD amd64   x86_64-unknown-freebsd14 -                                    -";

#[test]
fn the_rust_target_follows_from_the_toolchain() {
    let scratch = Scratch::new();
    let script = scratch.write(
        "print.cmake",
        r#"cmake_minimum_required(VERSION 3.16)
           include(dist/cmake/rust-target.cmake)
           clstub_rust_target(target "${machine}" "${c_library}")
           message(STATUS "${target}")"#,
    );
    for row in TOOLCHAINS.trim().lines() {
        let cells = row
            .split_whitespace()
            .map(|cell| if cell == "-" { "" } else { cell });
        let [system, processor, machine, others, target] =
            cells.collect::<Vec<_>>().try_into().unwrap();
        let variables = format!(
            "CMAKE_SYSTEM_NAME={system},CMAKE_SYSTEM_PROCESSOR={processor},machine={machine},c_library=gnu,{others}"
        );
        let mut cmake = build_tool("cmake");
        cmake.args(
            variables
                .split_terminator(',')
                .map(|variable| format!("-D{variable}")),
        );
        let printed = succeed(cmake.arg("-P").arg(&script).current_dir(root()));
        assert_eq!(printed, format!("-- {target}\n"), "{row}");
    }
}

/// uClibc's `features.h` defines `__GLIBC__` as well as its own macro.
#[test]
fn a_uclibc_compiler_is_refused() {
    let project = CmakeProject::new(&format!("add_subdirectory({:?} clstub)", root()));
    let output = project
        .configure(&["-DCMAKE_C_FLAGS=-D__UCLIBC__"])
        .output()
        .unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success());
    assert!(
        complaint.contains("The C compiler uses uClibc"),
        "{complaint}"
    );
}
