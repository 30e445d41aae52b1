//! Gives the shared library the name, and on Linux the symbol versions, that programs ask for.

use clstub_api::entry_points;
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SONAME: &str = "libOpenCL.so.1";

/// What Rust's runtime takes from libgcc_s in order to panic. Loading that library would double what
/// we add to the start of a process, so the shared library does without.
const UNWINDER: [&str; 12] = [
    "_Unwind_Backtrace",
    "_Unwind_DeleteException",
    "_Unwind_GetDataRelBase",
    "_Unwind_GetIP",
    "_Unwind_GetIPInfo",
    "_Unwind_GetLanguageSpecificData",
    "_Unwind_GetRegionStart",
    "_Unwind_GetTextRelBase",
    "_Unwind_RaiseException",
    "_Unwind_Resume",
    "_Unwind_SetGR",
    "_Unwind_SetIP",
];

/// The same for 32-bit ARM, which has an unwinding ABI of its own.
const ARM_UNWINDER: [&str; 6] = [
    "_Unwind_VRS_Get",
    "_Unwind_VRS_Set",
    "__aeabi_unwind_cpp_pr0",
    "__aeabi_unwind_cpp_pr1",
    "__aeabi_unwind_cpp_pr2",
    "__gnu_unwind_frame",
];

macro_rules! rows {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        [$(($version, stringify!($name), &[$(stringify!($type)),*])),*]
    };
}

/// The ELF version, the name and the argument types of each entry point.
const ENTRY_POINTS: &[(&str, &str, &[&str])] = &entry_points!(rows);

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "linux" => {
            link_for_linux(&out)?;
            link_soname(&out)?;
        }
        "android" => link_for_android(),
        "macos" => link_for_macos(),
        _ if env::var("TARGET")?.starts_with("i686-pc-windows-gnu") => decorate_imports(&out)?,
        _ => {}
    }
    Ok(())
}

fn link_argument(argument: &str) {
    println!("cargo::rustc-cdylib-link-arg={argument}");
}

fn link_elf(soname: &str) {
    link_argument(&format!("-Wl,-soname,{soname}"));
    // Drivers and layers keep pointers into us.
    link_argument("-Wl,-z,nodelete");
}

fn link_for_android() {
    link_elf("libOpenCL.so");
    link_argument("-Wl,-z,max-page-size=16384");
    // Our table of exports must hold our own functions, also where the vendor's came first.
    link_argument("-Wl,-Bsymbolic");
}

fn link_for_macos() {
    link_argument("-Wl,-install_name,@rpath/libOpenCL.dylib");
    // cl-sys asks for Apple's framework, which must load only if the search comes to it.
    link_argument("-Wl,-dead_strip_dylibs");
}

/// A 32-bit program refers to a stdcall function as `name@bytes`. Microsoft's linker puts that symbol
/// into the import library by itself, and MinGW's has to be told.
fn decorate_imports(out: &Path) -> Result<()> {
    let bytes = |&name: &&str| match name {
        "cl_device_type" | "cl_command_queue_properties" => 8,
        _ if name.starts_with("cl_") && name.ends_with("_flags") => 8,
        _ => 4,
    };
    let mut text = "EXPORTS\n".to_owned();
    for (_, name, types) in ENTRY_POINTS {
        text += &format!(
            "{name}@{} == {name}\n",
            types.iter().map(bytes).sum::<u32>()
        );
    }
    let file = out.join("stdcall.def");
    fs::write(&file, text)?;
    link_argument(&file.to_string_lossy());
    Ok(())
}

fn link_for_linux(out: &Path) -> Result<()> {
    link_elf(SONAME);
    let script = out.join("versions.map");
    fs::write(&script, version_script())?;
    link_argument("-Xlinker");
    link_argument(&format!("--version-script={}", script.display()));
    // rustc passes a version script too, and only lld takes two.
    use_lld(out)?;

    let is_arm = env::var("CARGO_CFG_TARGET_ARCH")? == "arm";
    for name in UNWINDER
        .iter()
        .chain(ARM_UNWINDER.iter().filter(|_| is_arm))
    {
        link_argument(&format!("-Wl,--defsym={name}=clstub_no_unwinder"));
    }
    link_argument("-Wl,--icf=all");
    Ok(())
}

fn use_lld(out: &Path) -> Result<()> {
    let lld = find_lld()?;
    let folder = lld.parent().ok_or("lld has no folder")?;
    let compiler = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let accepts = |flags: &[&str]| {
        let probe = Command::new(&compiler)
            .args(flags)
            .args(["-E", "-xc", "-"])
            .output();
        probe.is_ok_and(|probe| probe.status.success())
    };
    if !accepts(&["-fuse-ld=lld"]) && accepts(&[]) {
        // GCC knows that option from version 9 on, and boards come with older ones.
        symlink(&lld, &out.join("ld"))?;
        link_argument(&format!("-B{}", out.display()));
    } else {
        link_argument("-fuse-ld=lld");
        link_argument(&format!("-B{}", folder.display()));
    }
    Ok(())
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

/// A node for each OpenCL version, which inherits from the one before.
fn version_script() -> String {
    let mut nodes: BTreeMap<&str, String> = BTreeMap::new();
    for &(version, name, _) in ENTRY_POINTS {
        *nodes.entry(version).or_default() += &format!("    {name};\n");
    }
    let (mut script, mut parent) = (String::new(), String::new());
    for (version, names) in nodes {
        let node = format!("OPENCL_{version}");
        script += &format!("{node} {{\n  global:\n{names}}} {parent};\n");
        parent = node;
    }
    script
}

/// Programs ask for the soname at run time. If the build folder lacked it, they would quietly get
/// the system's loader.
fn link_soname(out: &Path) -> Result<()> {
    // `OUT_DIR` is <profile>/build/<package>/out.
    let link = out
        .ancestors()
        .nth(3)
        .ok_or("OUT_DIR is not in a build folder")?
        .join(SONAME);
    symlink("libOpenCL.so".as_ref(), &link)
}

/// Makes no link on Windows, where that takes a privilege.
#[cfg_attr(not(unix), expect(unused_variables))]
fn symlink(target: &Path, link: &Path) -> Result<()> {
    #[cfg(unix)]
    if fs::read_link(link).ok().as_deref() != Some(target) {
        // It is fine if there is nothing to remove.
        let _ = fs::remove_file(link);
        std::os::unix::fs::symlink(target, link)?;
    }
    Ok(())
}
