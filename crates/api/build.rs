//! cl-sys asks the linker for `-lOpenCL`. We take only its types, so an empty archive answers that.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV")? == "msvc";
    let name = if is_msvc { "OpenCL.lib" } else { "libOpenCL.a" };
    fs::write(out.join(name), "!<arch>\n")?;
    // Zig looks only for a shared library, and takes an empty file as a linker script. No other build
    // gets one, since `cargo run` shows this folder to the dynamic linker.
    if env::var("RUSTC_LINKER").is_ok_and(|linker| linker.contains("zig")) {
        fs::write(out.join("libOpenCL.so"), "")?;
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    Ok(())
}
