//! Gives the shared library the name, and on Linux the symbol versions, that programs ask for.

mod folder;
mod linux;

use clstub_api::entry_points;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

macro_rules! rows {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        [$(($version, stringify!($name), &[$(stringify!($type)),*])),*]
    };
}

/// The ELF version, the name and the argument types of each entry point.
const ENTRY_POINTS: &[(&str, &str, &[&str])] = &entry_points!(rows);

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "linux" => {
            link_elf("libOpenCL.so.1");
            let versions = ENTRY_POINTS
                .iter()
                .map(|&(version, name, _)| (version, name));
            for argument in linux::arguments(&out, versions)? {
                link_argument(&argument);
            }
            folder::furnish(&out)?;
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
