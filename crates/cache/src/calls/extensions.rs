//! Extension functions that take a built program.
//!
//! A host looks these up and then calls the driver directly, with a program that a hit has left
//! unbuilt. So the lookup gives a wrapper, which passes the hidden program instead.

use super::arguments::text;
use crate::objects::Program;
use clstub_api::types::*;
use clstub_layer::below;
use clstub_opencl::query;
use std::ffi::CStr;

/// The function called `name` in the driver of `program`.
///
/// # Safety
/// `program` is NULL or a program.
unsafe fn function_for(program: cl_program, name: &CStr) -> Option<Function> {
    // SAFETY: the caller's promise, and `query` passes as much room as it states.
    unsafe {
        let devices = query::list("clGetProgramInfo", |room, value, size| {
            below().clGetProgramInfo(program, CL_PROGRAM_DEVICES, room, value, size)
        });
        let device = *devices.ok()?.first()?;
        let platform = query::value("clGetDeviceInfo", |room, value, size| {
            below().clGetDeviceInfo(device, CL_DEVICE_PLATFORM, room, value, size)
        });
        let function =
            below().clGetExtensionFunctionAddressForPlatform(platform.ok()?, name.as_ptr());
        (!function.is_null()).then_some(function.cast_const())
    }
}

/// Each function takes a device or a queue, then the program, and then the arguments in its row.
macro_rules! wrappers {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(unsafe extern "system" fn $name(
            first: Handle,
            program: cl_program,
            $($argument: $type),*
        ) -> cl_int {
            type Signature = unsafe extern "system" fn(Handle, cl_program, $($type),*) -> cl_int;
            let hit = Program::hit(program);
            let program = hit.as_ref().map_or(program, |hit| hit.hidden());
            // SAFETY: an identifier holds no NUL. The function of this name has this signature, and
            // gets the host's call, on its program or on the hidden one.
            unsafe {
                let name = concat!(stringify!($name), "\0").as_bytes();
                match function_for(program, CStr::from_bytes_with_nul_unchecked(name)) {
                    Some(found) => clstub_api::typed::<Signature>(found)(first, program, $($argument),*),
                    None => CL_INVALID_PROGRAM,
                }
            }
        })*

        fn wrapper(name: &CStr) -> Option<*mut c_void> {
            match name.to_str().ok()? {
                $(stringify!($name) => Some($name as *mut c_void),)*
                _ => None,
            }
        }
    };
}

type Text = *const c_char;
type Events = *const cl_event;

wrappers! {
    clGetDeviceFunctionPointerINTEL(name: Text, address: *mut cl_ulong);
    clGetDeviceGlobalVariablePointerINTEL(name: Text, size: *mut usize, address: *mut *mut c_void);
    clEnqueueReadGlobalVariableINTEL(name: Text, blocking: cl_bool, size: usize, offset: usize, data: *mut c_void, waits: cl_uint, wait_list: Events, event: *mut cl_event);
    clEnqueueWriteGlobalVariableINTEL(name: Text, blocking: cl_bool, size: usize, offset: usize, data: *const c_void, waits: cl_uint, wait_list: Events, event: *mut cl_event);
    clEnqueueReadHostPipeINTEL(name: Text, blocking: cl_bool, data: *mut c_void, size: usize, waits: cl_uint, wait_list: Events, event: *mut cl_event);
    clEnqueueWriteHostPipeINTEL(name: Text, blocking: cl_bool, data: *const c_void, size: usize, waits: cl_uint, wait_list: Events, event: *mut cl_event);
}

/// What the host gets for `name`, for which the loader has `found` this.
///
/// # Safety
/// `name` is NULL or a string.
unsafe fn wrapped(name: Text, found: *mut c_void) -> *mut c_void {
    // SAFETY: the caller's promise.
    let name = unsafe { text(name) }.filter(|_| !found.is_null());
    name.and_then(wrapper).unwrap_or(found)
}

pub unsafe extern "system" fn clGetExtensionFunctionAddress(name: Text) -> *mut c_void {
    // SAFETY: the host's call.
    unsafe { wrapped(name, below().clGetExtensionFunctionAddress(name)) }
}

pub unsafe extern "system" fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    name: Text,
) -> *mut c_void {
    // SAFETY: the host's call.
    unsafe {
        wrapped(
            name,
            below().clGetExtensionFunctionAddressForPlatform(platform, name),
        )
    }
}
