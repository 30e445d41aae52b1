//! Gives the shared library the name, and on Linux the symbol versions, that programs ask for.

mod folder;
mod linux;

use std::env;
use std::error::Error;
use std::path::PathBuf;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "linux" => {
            link_elf("libOpenCL.so.1");
            for argument in linux::arguments(&out, &env::var("DEP_CLSTUB_VERSION_SCRIPT")?)? {
                link_argument(&argument);
            }
            folder::furnish(&out)?;
        }
        "android" => link_for_android(),
        "macos" => link_for_macos(),
        _ if env::var("TARGET")?.starts_with("i686-pc-windows-gnu") => {
            link_argument(&env::var("DEP_CLSTUB_STDCALL_NAMES")?)
        }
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
