//! The calls that we answer ourselves, because no one driver can. Each takes the arguments of the
//! OpenCL function of its name, and needs them to follow that function's rules.
#![allow(non_snake_case)]

use super::dispatcher::Dispatcher;
use super::rule::By;
use crate::driver::{LOOKUPS, Platform, extension_address};
use clstub_api::types::*;
use clstub_api::{Slot, answer, signature, store, typed};
use std::ffi::CStr;
use std::ptr::null_mut;

pub unsafe fn clGetPlatformIDs(
    dispatcher: &Dispatcher,
    capacity: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    let invalid = if platforms.is_null() {
        count.is_null()
    } else {
        capacity == 0
    };
    if invalid {
        return CL_INVALID_VALUE;
    }
    dispatcher.with_selection(|selection| {
        let ids = &selection.ids;
        // SAFETY: the caller's outputs are NULL or writable, and `platforms` has room for `capacity`.
        unsafe {
            store(count, ids.len() as cl_uint);
            if !platforms.is_null() {
                platforms.copy_from_nonoverlapping(ids.as_ptr(), ids.len().min(capacity as usize));
            }
        }
        if ids.is_empty() {
            CL_PLATFORM_NOT_FOUND_KHR
        } else {
            CL_SUCCESS
        }
    })
}

/// A hint that always succeeds. Only a library that exports the API can be given it.
pub unsafe fn clUnloadCompiler(dispatcher: &Dispatcher) -> cl_int {
    match dispatcher.with_selection(|it| it.exporter()?.function(Slot::clUnloadCompiler)) {
        // SAFETY: the slot gives the type.
        Some(function) => unsafe { typed::<signature::clUnloadCompiler>(function)() },
        None => CL_SUCCESS,
    }
}

pub unsafe fn clGetExtensionFunctionAddress(
    dispatcher: &Dispatcher,
    name: *const c_char,
) -> *mut c_void {
    let ask_drivers = |name: &CStr| {
        dispatcher.with_selection(|selection| {
            let platforms = || selection.platforms.iter().copied();
            let has_suffix =
                |it: &&Platform| !it.suffix.is_empty() && name.to_bytes().ends_with(&it.suffix);
            let by_lookup = platforms()
                .find(has_suffix)
                .or(selection.exporter())
                .and_then(|it| {
                    let lookup = it.function(Slot::clGetExtensionFunctionAddress);
                    // SAFETY: it is this platform's.
                    it.repair_answer(unsafe { extension_address([None, lookup], it.id, name) }?)
                });
            by_lookup.or_else(|| platforms().find_map(|it| vendor_export(it, name)))
        })
    };
    // SAFETY: the caller's name is NULL or a string.
    unsafe { look_up(dispatcher, name, &ask_drivers) }
}

pub unsafe fn clGetExtensionFunctionAddressForPlatform(
    dispatcher: &Dispatcher,
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let ask_driver = |name: &CStr| {
        let mut id = platform;
        // SAFETY: the caller's platform is NULL or live.
        let by_lookup = unsafe {
            let lookups = LOOKUPS.map(|slot| By::Platform(&mut id).resolve(slot, dispatcher).ok());
            extension_address(lookups, id, name)
        };
        // Opaque drivers may use the same handles, so the selected platforms come first.
        let selected = dispatcher
            .current()
            .into_iter()
            .flat_map(|it| it.platforms.iter().copied());
        let mut all = selected.chain(dispatcher.routes.all().filter_map(|it| it.platform));
        let Some(platform) = all.find(|it| it.id == id) else {
            return by_lookup;
        };
        by_lookup
            .and_then(|it| platform.repair_answer(it))
            .or_else(|| vendor_export(platform, name))
    };
    // SAFETY: the caller's name is NULL or a string.
    unsafe { look_up(dispatcher, name, &ask_driver) }
}

/// Older Adreno's lookup does not know the vendor's functions that it exports. `dlsym` also finds the
/// C library's, such as `close`, and the standard's are to be called through us.
fn vendor_export(platform: &Platform, name: &CStr) -> Option<Function> {
    let is_opencl = matches!(name.to_bytes(), [b'c', b'l', b'A'..=b'Z', ..]);
    (is_opencl && standard_slot(name).is_none()).then(|| platform.export(name))?
}

fn standard_slot(name: &CStr) -> Option<Slot> {
    Slot::ALL
        .iter()
        .copied()
        .find(|it| it.is_standard() && it.name() == name)
}

/// Finds an extension function: ours if the standard's table has it, since ours takes any driver's
/// objects. A vendor's comes from the driver, because programs take its presence for support.
///
/// # Safety
/// `name` is NULL or a string.
unsafe fn look_up(
    dispatcher: &Dispatcher,
    name: *const c_char,
    ask_driver: &dyn Fn(&CStr) -> Option<Function>,
) -> *mut c_void {
    if name.is_null() {
        return null_mut();
    }
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    match standard_slot(name) {
        Some(slot) if slot.is_extension() => dispatcher.exports[slot].cast_mut(),
        _ if name == c"clGetICDLoaderInfoOCLICD" => clGetICDLoaderInfoOCLICD as _,
        // These are for loaders. With them, another loader would take us for a driver.
        _ if name.to_bytes().starts_with(b"clIcd") => null_mut(),
        _ => ask_driver(name).map_or(null_mut(), Function::cast_mut),
    }
}

unsafe extern "system" fn clGetICDLoaderInfoOCLICD(
    name: cl_uint,
    value_size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    let text = match name {
        1 => "OpenCL 3.1\0",
        2 => concat!(env!("CARGO_PKG_VERSION"), "\0"),
        3 => "clstub\0",
        4 => "The clstub project\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the caller's outputs are NULL or writable.
    unsafe { answer(text.as_bytes(), value_size, value, size_ret) }
}
