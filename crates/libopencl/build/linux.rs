//! The linker's arguments on Linux: symbol versions, and the lld that they need.

use crate::folder::symlink;
use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// `out` is a folder for files that the arguments name.
pub fn arguments(out: &Path, version_script: &str) -> Result<Vec<String>> {
    let mut arguments = for_linker("--version-script", version_script).to_vec();

    // Zig refuses the linker options that it does not know. It needs none of those below, since it
    // has lld and an unwinder built in.
    let probe = out.join("probe.so").display().to_string();
    let links = |flag| compiler_accepts(&["-shared", "-nostdlib", "-o", &probe, flag]);
    if !links("-Wl,--defsym=probe=0") && links("-Wl,-z,nodelete") {
        return Ok(arguments);
    }

    // rustc passes a version script too, and only lld takes two.
    arguments.extend(use_lld(out)?);
    arguments.push("-Wl,--icf=all".into());
    if env::var("CARGO_CFG_TARGET_ENV")? == "musl" {
        // rustc asks for libgcc_s, which we do not use and which Debian's musl-gcc lacks. This
        // folder is searched last.
        for name in ["libgcc_s.so", "libgcc_s.so.1"] {
            fs::write(out.join(name), "!<arch>\n")?;
        }
        arguments.extend(for_linker("-L", &out.to_string_lossy()));
    }
    Ok(arguments)
}

/// Unlike `-Wl`, this leaves a comma in a path alone.
fn for_linker(option: &str, path: &str) -> [String; 4] {
    ["-Xlinker", option, "-Xlinker", path].map(String::from)
}

/// The C compiler through which rustc links. Its flags win over cargo's setting.
fn compiler() -> OsString {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut flags = flags.rsplit('\x1f');
    let named = flags.find_map(|flag| flag.trim_start_matches("-C").strip_prefix("linker="));
    let named = named.map(OsString::from).or(env::var_os("RUSTC_LINKER"));
    named.unwrap_or("cc".into())
}

/// Whether the compiler succeeds with `flags` on an empty C file.
fn compiler_accepts(flags: &[&str]) -> bool {
    let mut compiler = Command::new(compiler());
    let probe = compiler.args(flags).args(["-xc", "-"]).output();
    probe.is_ok_and(|probe| probe.status.success())
}

fn use_lld(out: &Path) -> Result<Vec<String>> {
    let lld = find_lld()?;
    let folder = lld.parent().ok_or("lld has no folder")?;
    if !compiler_accepts(&["-E", "-fuse-ld=lld"]) && compiler_accepts(&["-E"]) {
        // GCC knows that option from version 9 on, and boards come with older ones.
        symlink(&lld, &out.join("ld"))?;
        return Ok(vec![format!("-B{}", out.display())]);
    }
    Ok(vec![
        "-fuse-ld=lld".into(),
        format!("-B{}", folder.display()),
    ])
}

/// The Rust toolchain's own, or else the system's.
fn find_lld() -> Result<PathBuf> {
    let sysroot = Command::new(env::var("RUSTC")?)
        .arg("--print=sysroot")
        .output()?
        .stdout;
    let tools = Path::new(str::from_utf8(&sysroot)?.trim()).join("lib/rustlib");
    let bundled = tools.join(env::var("HOST")?).join("bin/gcc-ld");
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = std::iter::once(bundled).chain(env::split_paths(&path));
    let name = format!("ld.lld{}", env::consts::EXE_SUFFIX);
    let lld = folders
        .map(|folder| folder.join(&name))
        .find(|file| file.is_file());
    Ok(lld.ok_or("symbol versions need lld: install it, or use a Rust toolchain from rustup")?)
}
