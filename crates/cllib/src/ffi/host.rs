//! The calls that concern the process: which OpenCL to use, the log, and what a device supports.

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

use clstub_opencl::{Api, Context, Device};

use super::boundary::{self, attempt, status};
use super::types::{cl_bool, cl_context, cl_device_id, cl_int};
use crate::driver::DeviceFacts;
use crate::error::{Result, fail};

static API: Mutex<Option<Api>> = Mutex::new(None);

fn chosen_api() -> std::sync::MutexGuard<'static, Option<Api>> {
    API.lock().unwrap_or_else(PoisonError::into_inner)
}

fn api() -> Result<Api> {
    let chosen = *chosen_api();
    match chosen {
        Some(api) => Ok(api),
        // No lock is held while a library is opened: its constructors may call back.
        None => Ok(Api::of_host().map(|found| *chosen_api().get_or_insert(found))?),
    }
}

pub(super) unsafe fn held(context: cl_context) -> Result<Context> {
    // SAFETY: the context is null or the host's.
    Ok(unsafe { Context::from_raw(api()?, context) }?)
}

/// Gives the address of the OpenCL function `name`, or NULL if there is none.
pub type cllib_lookup =
    Option<unsafe extern "C" fn(name: *const c_char, user_data: *mut c_void) -> *mut c_void>;

/// The text that goes with this thread's last call that returned a status or set `errcode_ret`,
/// other than a retain or release: the cause of a failure, or warnings and notes. Never NULL. It
/// lasts until the thread's next such call.
#[unsafe(no_mangle)]
pub extern "C" fn cllibGetLog() -> *const c_char {
    boundary::log()
}

/// Whether libraries can be linked for `device`. That takes a compiler, but no linker. A device
/// without a compiler can still load a kernel library that has a slice for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibSupportsDynamicLibraries(device: cl_device_id) -> cl_bool {
    if device.is_null() {
        return false.into();
    }
    // SAFETY: the device is the host's.
    let device = attempt(|| Ok(unsafe { Device::borrow_raw(api()?, device) }?));
    device
        .is_ok_and(|device| device.supports_dynamic_libraries())
        .into()
}

/// Makes later calls use the OpenCL functions that `lookup` gives. It is called only during this
/// call. Needed only by a program that opens an OpenCL library by a path of its own: by default
/// cllib uses the one that the program is linked with, or else the system's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibUseOpenCL(lookup: cllib_lookup, user_data: *mut c_void) -> cl_int {
    status(|| {
        let Some(lookup) = lookup else {
            fail!(Invalid, "lookup is NULL")
        };
        // SAFETY: the host vouches for its function and for the addresses that it gives.
        let api = unsafe { Api::from_lookup(|name| lookup(name.as_ptr(), user_data)) }?;
        *chosen_api() = Some(api);
        Ok(())
    })
}
