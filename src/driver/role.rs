//! Tells a driver from a loader and from a stub, without calling any of them. Calling a loader
//! starts all of its drivers, and calling the C stub can make it call itself without end.

use super::icd::GET_PLATFORM_IDS;
use super::symbols::{LoadPointer, Symbols};
use crate::api::{Slot, typed};
use crate::os::{self, Module};
use crate::report::Because;
use crate::report::{Kind, Outcome, Verdict};
use crate::{exports, library};
use std::fs;
use std::path::Path;

/// Loaders and stubs are small. A larger file is a driver, and is not read.
const MAX_SCANNED_BYTES: u64 = 2 << 20;
const STUB_MARKS: &[&str] = &["LIBOPENCL_SO_PATH"];
const LOADER_MARKS: &[&str] = &[
    "OCL_ICD_VENDORS",
    "OpenCL/vendors",
    "OpenCL\\Vendors",
    "clGetICDLoaderInfoOCLICD",
];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Driver,
    Loader,
    Stub,
}

pub fn no_opencl() -> Outcome {
    Verdict::NoOpenCl.because(
        "is not an OpenCL driver: it has neither clGetPlatformIDs nor clIcdGetPlatformIDsKHR",
    )
}

pub fn examine(module: Module) -> Result<(Kind, Symbols), Outcome> {
    let mut symbols = Symbols::of(module);
    if let (Some(enable), Some(load)) = (
        module.symbol(c"enableOpenCL"),
        module.symbol(c"loadOpenCLPointer"),
    ) {
        // SAFETY: the protocol gives these names their types.
        unsafe {
            typed::<unsafe extern "C" fn()>(enable)();
            symbols.load_pointer = Some(typed::<LoadPointer>(load));
        }
        return Ok((Kind::Pixel, symbols));
    }

    // The function may belong to a library that this one links to.
    let mut links_to_loader = false;
    if let Some(function) = module.symbol(Slot::clGetPlatformIDs.name()) {
        let Some((owner, file)) = os::module_of(function) else {
            return Ok((Kind::Exports, symbols));
        };
        match (role(owner, &file), owner == module) {
            (_, true) if exports::slot_of(function).is_some() => return Err(library::itself()),
            (Role::Driver, _) => return Ok((Kind::Exports, symbols)),
            (Role::Loader, true) => return Ok((Kind::Loader, symbols)),
            (Role::Stub, true) => {
                return Err(Verdict::Stub.because("is another stub, not a driver"));
            }
            (role, false) => {
                (symbols.foreign, links_to_loader) = (Some(owner), role == Role::Loader)
            }
        }
    }
    let icd_entries = [Slot::clGetExtensionFunctionAddress.name(), GET_PLATFORM_IDS];
    if icd_entries
        .into_iter()
        .any(|name| symbols.get(name).is_some())
    {
        Ok((Kind::Icd, symbols))
    } else if links_to_loader {
        Ok((Kind::Loader, Symbols::of(module)))
    } else {
        Err(no_opencl())
    }
}

/// The role of a library that exports the API. Loaders and stubs hold the names of their settings.
fn role(module: Module, file: &Path) -> Role {
    let defines = |name| {
        module
            .symbol(name)
            .and_then(os::module_of)
            .is_some_and(|(owner, _)| owner == module)
    };
    if defines(c"stubOpenclReset") || defines(c"_Z15stubOpenclResetv") {
        return Role::Stub;
    }
    let small = fs::metadata(file).is_ok_and(|metadata| metadata.len() <= MAX_SCANNED_BYTES);
    if !small || defines(GET_PLATFORM_IDS) {
        return Role::Driver;
    }
    let bytes = fs::read(file).unwrap_or_default();
    let holds = |mark: &&str| os::contains(&bytes, mark.as_bytes());
    match (STUB_MARKS.iter().any(holds), LOADER_MARKS.iter().any(holds)) {
        (true, _) => Role::Stub,
        (false, true) => Role::Loader,
        (false, false) => Role::Driver,
    }
}
