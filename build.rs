//! Writes what a linker must know about the exports, from the table of entry points. Cargo hands the
//! files' paths to `crates/libopencl`, which does the linking, as `DEP_CLSTUB_*`.

use clstub_api::entry_points;
use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

macro_rules! rows {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        [$(($version, stringify!($name), &[$(stringify!($type)),*])),*]
    };
}

/// The ELF version, the name and the argument types of each entry point.
const ENTRY_POINTS: &[(&str, &str, &[&str])] = &entry_points!(rows);

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for (key, name, text) in [
        ("VERSION_SCRIPT", "versions.map", version_script()),
        ("STDCALL_NAMES", "stdcall.def", stdcall_names()),
    ] {
        let file = out.join(name);
        fs::write(&file, text)?;
        println!("cargo::metadata={key}={}", file.display());
    }
    Ok(())
}

/// A node for each OpenCL version, which inherits from the one before.
fn version_script() -> String {
    let mut nodes: BTreeMap<&str, String> = BTreeMap::new();
    for &(version, name, _) in ENTRY_POINTS {
        *nodes.entry(version).or_default() += &format!("    {name};\n");
    }
    // Zig uses this script in place of rustc's, which is the one that hides Rust's own symbols.
    let mut hidden = "  local: _ZN*; _R*; rust_*; __*;\n";
    let (mut script, mut parent) = (String::new(), String::new());
    for (version, names) in nodes {
        let node = format!("OPENCL_{version}");
        script += &format!("{node} {{\n  global:\n{names}{hidden}}} {parent};\n");
        (parent, hidden) = (node, "");
    }
    script
}

/// A 32-bit program refers to a stdcall function as `name@bytes`. Microsoft's linker puts that symbol
/// into the import library by itself, and MinGW's has to be told.
fn stdcall_names() -> String {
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
    text
}
