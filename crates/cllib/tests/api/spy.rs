//! Stands between cllib and the real driver, to count its calls and to make faults.
#![allow(non_snake_case)]

use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard};

use clstub_api::types::*;
use clstub_api::{Slot, Table, table_of};

use crate::opencl::CL;

#[derive(Default)]
pub struct Spy {
    /// Each source that the driver was given.
    pub sources: Vec<String>,
    /// How many programs were made from binaries.
    pub binaries: usize,
    pub links: usize,
    pub no_compiler: bool,
    pub no_linker: bool,
    pub linker_fails: bool,
    pub binaries_rejected: bool,
    /// The first letter of this device property changes.
    pub altered_property: Option<u32>,
}

pub fn spy() -> MutexGuard<'static, Spy> {
    static SPY: std::sync::LazyLock<Mutex<Spy>> = std::sync::LazyLock::new(Mutex::default);
    SPY.lock().unwrap()
}

/// Forgets the calls and the faults.
pub fn reset() {
    *spy() = Spy::default();
}

unsafe fn refuse(code: *mut cl_int, error: cl_int) -> cl_program {
    // SAFETY: cllib always asks for the code.
    unsafe { *code = error };
    std::ptr::null_mut()
}

unsafe extern "system" fn clCreateProgramWithSource(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    code: *mut cl_int,
) -> cl_program {
    // SAFETY: the arguments are cllib's. It passes one string, with a NUL.
    unsafe {
        spy()
            .sources
            .push(CStr::from_ptr(*strings).to_string_lossy().into_owned());
        CL.clCreateProgramWithSource(context, count, strings, lengths, code)
    }
}

unsafe extern "system" fn clCreateProgramWithBinary(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
    code: *mut cl_int,
) -> cl_program {
    spy().binaries += 1;
    // SAFETY: the arguments are cllib's.
    unsafe {
        if spy().binaries_rejected {
            return refuse(code, CL_INVALID_BINARY);
        }
        CL.clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, code)
    }
}

unsafe extern "system" fn clLinkProgram(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    inputs: cl_uint,
    objects: *const cl_program,
    notify: f_pfn_program,
    data: *mut c_void,
    code: *mut cl_int,
) -> cl_program {
    spy().links += 1;
    // SAFETY: the arguments are cllib's.
    unsafe {
        if spy().linker_fails {
            return refuse(code, CL_LINK_PROGRAM_FAILURE);
        }
        CL.clLinkProgram(
            context, count, devices, options, inputs, objects, notify, data, code,
        )
    }
}

unsafe extern "system" fn clGetDeviceInfo(
    device: cl_device_id,
    name: cl_device_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the arguments are cllib's.
    let code = unsafe { CL.clGetDeviceInfo(device, name, room, value, size) };
    let spy = spy();
    let denied = (name == CL_DEVICE_COMPILER_AVAILABLE && spy.no_compiler)
        || (name == CL_DEVICE_LINKER_AVAILABLE && spy.no_linker);
    // SAFETY: a buffer that is not null has just been filled, with at least one byte.
    match unsafe { value.cast::<u8>().as_mut() } {
        Some(first) if denied => *first = 0,
        Some(first) if spy.altered_property == Some(name) => *first ^= 1,
        _ => {}
    }
    code
}

/// For `cllibUseOpenCL`.
pub unsafe extern "C" fn lookup(name: *const c_char, _: *mut c_void) -> *mut c_void {
    let own: Table = table_of!(clCreateProgramWithSource clCreateProgramWithBinary clLinkProgram clGetDeviceInfo);
    // SAFETY: cllib passes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    let slot = *Slot::ALL.iter().find(|slot| slot.name() == name).unwrap();
    let table = if own[slot].is_null() { &CL } else { &own };
    table[slot].cast_mut().cast()
}
