//! Tells a driver from a loader and from a stub, without calling any of them. The C stub can call
//! itself without end, and a loader that is listed in its own registry waits for itself.
//!
//! Both only pass calls on. Text alone, such as a variable's name in a help message, makes a library
//! neither: it must also import what the job takes, and lack the answers that every driver gives.

use super::icd::GET_PLATFORM_IDS;
use super::symbols::{Exports, LoadPointer, Symbols};
use crate::load;
use crate::os::{self, Module};
use crate::outcome::{Because, Outcome, Verdict};
use clstub_api::{Slot, typed, variables};
use std::fs;
use std::path::{Path, PathBuf};

/// Loaders and stubs are small. A larger file is a driver, and is not read.
const MAX_SCANNED_BYTES: u64 = 2 << 20;

/// How a library offers OpenCL.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Through the ICD interface alone.
    Icd,
    /// It exports the API.
    Exports,
    /// Through `loadOpenCLPointer`.
    Pixel,
    /// It is an ICD loader. A vendor may have built a driver into it.
    Loader,
    /// It is the loader ocl-icd, which has no driver built in.
    OclIcd,
}

impl Role {
    pub fn is_loader(self) -> bool {
        matches!(self, Self::Loader | Self::OclIcd)
    }
}

pub fn no_opencl() -> Outcome {
    Verdict::NoOpenCl.because(
        "is not an OpenCL driver: it has neither clGetPlatformIDs nor clIcdGetPlatformIDsKHR",
    )
}

/// The library's role, its functions, and for a loader its file.
pub fn examine(module: Module, exports: Exports) -> Result<(Role, Symbols, PathBuf), Outcome> {
    let mut symbols = Symbols::of(module, exports);
    if let Some(load) = module.symbol(c"loadOpenCLPointer")
        && module.symbol(c"enableOpenCL").is_some()
    {
        // SAFETY: the protocol gives this name its type.
        symbols.load_pointer = Some(unsafe { typed::<LoadPointer>(load) });
        return Ok((Role::Pixel, symbols, PathBuf::new()));
    }

    // The function may belong to a library that this one links to.
    let mut otherwise = Err(no_opencl());
    if let Some(function) = module.symbol(Slot::clGetPlatformIDs.name()) {
        let Some((owner, file)) = os::module_of(function) else {
            return Ok((Role::Exports, symbols, PathBuf::new()));
        };
        match (exporter_role(owner, &file), owner == module) {
            (_, true) if exports.slot_of(function).is_some() => return Err(load::itself()),
            (None, true) => return Err(Verdict::Stub.because("is another stub, not a driver")),
            (Some(role), true) | (Some(role @ Role::Exports), false) => {
                return Ok((role, symbols, file));
            }
            (Some(loader), false) => otherwise = Ok((loader, symbols, file)),
            (None, false) => {}
        }
        symbols.excluded = Some(owner);
    }
    let icd_entries = [Slot::clGetExtensionFunctionAddress.name(), GET_PLATFORM_IDS];
    match icd_entries
        .into_iter()
        .any(|name| symbols.get(name).is_some())
    {
        true => Ok((Role::Icd, symbols, PathBuf::new())),
        false => otherwise,
    }
}

/// The role of a library that exports the API. `None` is a stub.
fn exporter_role(module: Module, file: &Path) -> Option<Role> {
    let defines = |name| {
        let owner = module.symbol(name).and_then(os::module_of);
        owner.is_some_and(|(owner, _)| owner == module)
    };
    if defines(c"stubOpenclReset") || defines(c"_Z15stubOpenclResetv") {
        return None;
    }
    match defines(GET_PLATFORM_IDS) {
        true => Some(Role::Exports),
        false => role_by_content(&content(file)),
    }
}

/// The bytes of a library that is small enough to be a loader or a stub.
pub fn content(file: &Path) -> Vec<u8> {
    let small = fs::metadata(file).is_ok_and(|metadata| metadata.len() <= MAX_SCANNED_BYTES);
    small
        .then(|| fs::read(file).ok())
        .flatten()
        .unwrap_or_default()
}

fn role_by_content(bytes: &[u8]) -> Option<Role> {
    let has = |text: &str| os::contains(bytes, text.as_bytes());
    let has_any = |texts: &[&str]| texts.iter().any(|text| has(text));
    let is_string = |text: &str| {
        let mut strings = bytes.split(|byte| !(b' '..=b'~').contains(byte));
        has(text) && strings.any(|string| string == text.as_bytes())
    };
    let passes_calls_on = has_any(&["dlsym\0", "GetProcAddress\0"]);
    if !passes_calls_on || has_any(&["FULL_PROFILE\0", "EMBEDDED_PROFILE\0"]) {
        return Some(Role::Exports);
    }
    let has_version = has_any(&["OpenCL 1.", "OpenCL 2.", "OpenCL 3.", "OpenCL %"]);
    if !has_version && is_string(variables::SO_PATH) {
        return None;
    }
    let reads_registry = has_any(&["opendir", "scandir", "glob\0", "RegOpenKeyEx"])
        && has_any(&["OCL_ICD_VENDORS\0", "OpenCL/vendors", "OpenCL\\Vendors\0"]);
    Some(match reads_registry && has("clIcdGetPlatformIDsKHR\0") {
        true if has("\0OCL Icd free software\0") => Role::OclIcd,
        true => Role::Loader,
        false => Role::Exports,
    })
}
