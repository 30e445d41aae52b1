//! Finds the libOpenCL that the host program uses, without depending on one at link time.

use std::ptr::null;

use clstub_api::types::Function;
use libloading::Library;

use crate::api::Api;
use crate::error::{Error, Result};

const LIBRARY_NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_vendor = "apple") {
    &[
        "libOpenCL.dylib",
        "/System/Library/Frameworks/OpenCL.framework/OpenCL",
    ]
} else {
    &["libOpenCL.so.1", "libOpenCL.so"]
};

impl Api {
    /// The functions that the program was linked with, or else those of the system's libOpenCL.
    /// Opening a library by name gives the copy that is already loaded, if there is one.
    pub fn of_host() -> Result<Self> {
        #[cfg(any(target_os = "linux", target_os = "android"))]
        // SAFETY: the linker bound each name to the function of that name, for the life of the process.
        if let Ok(api) = unsafe { Self::from_slots(linked::function) } {
            return Ok(api);
        }
        let mut reasons = Vec::new();
        for &name in LIBRARY_NAMES {
            // SAFETY: a libOpenCL is made to be loaded into any program.
            match unsafe { Library::new(name) } {
                Ok(library) => {
                    // Drivers do not survive being closed.
                    let library = std::mem::ManuallyDrop::new(library);
                    // SAFETY: a library of this name has OpenCL's functions.
                    return unsafe { Self::from_library(&library) };
                }
                Err(error) => reasons.push(
                    std::error::Error::source(&error)
                        .map_or_else(|| error.to_string(), ToString::to_string),
                ),
            }
        }
        let reasons = reasons.join("; ");
        Err(Error::new(format!(
            "no OpenCL library was found: {reasons}"
        )))
    }

    /// # Safety
    /// The `cl…` exports of `library` are OpenCL's functions, and it stays loaded.
    pub unsafe fn from_library(library: &Library) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            Self::from_slots(|slot| {
                library
                    .get::<Function>(slot.name())
                    .map_or(null(), |address| *address)
            })
        }
    }
}

/// Weak references reach a libOpenCL that is linked statically, whose names `dlsym` cannot see, and
/// are null where there is none. Stable Rust can make them only in assembly.
#[cfg(any(target_os = "linux", target_os = "android"))]
mod linked {
    use clstub_api::Slot;
    use clstub_api::types::Function;

    macro_rules! weak_table {
        ($($group:ident { $($name:ident)* })*) => {
            const SLOTS: &[Slot] = &[$($(Slot::$name,)*)*];
            // The table itself is weak, since two archives in one program may each hold a copy.
            std::arch::global_asm!(
                ".pushsection .data.rel.ro.clstub_linked_functions, \"aw\"",
                ".balign 8",
                ".weak clstub_linked_functions",
                ".hidden clstub_linked_functions",
                "clstub_linked_functions:",
                $($(concat!(".weak ", stringify!($name)), concat!(".dc.a ", stringify!($name)),)*)*
                ".popsection",
            );
        };
    }
    crate::api::with_functions!(weak_table);

    unsafe extern "C" {
        static clstub_linked_functions: [Function; SLOTS.len()];
    }

    pub fn function(slot: Slot) -> Function {
        let index = SLOTS.iter().position(|&known| known == slot);
        // SAFETY: the table has one address for each slot, and nothing writes to it after loading.
        index.map_or(std::ptr::null(), |index| unsafe {
            clstub_linked_functions[index]
        })
    }
}
