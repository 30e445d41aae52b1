//! The life of a program, and the queries that a hit would change.

use super::arguments::{list, text};
use crate::hit::{self, Hit};
use crate::objects::{Program, State};
use crate::request::Source;
use crate::{exit, settings};
use clstub_api::answer;
use clstub_api::types::*;
use clstub_layer::below;
use clstub_opencl::query;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

pub unsafe extern "system" fn clCreateProgramWithSource(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    code: *mut cl_int,
) -> cl_program {
    // SAFETY: the host's call.
    let handle =
        unsafe { below().clCreateProgramWithSource(context, count, strings, lengths, code) };
    if handle.is_null() || !settings::is_on() {
        return handle;
    }
    // SAFETY: the driver has accepted the lists. A string with no length ends in NUL.
    let parts: Vec<&[u8]> = unsafe {
        let lengths = list(lengths, count).iter().chain(std::iter::repeat(&0));
        let parts = list(strings, count).iter().zip(lengths);
        let part = |(&start, &length): (&*const c_char, &usize)| match length {
            _ if length == 0 || start.is_null() => text(start).map_or(&[][..], CStr::to_bytes),
            _ => std::slice::from_raw_parts(start.cast(), length),
        };
        parts.map(part).collect()
    };
    Program::add(Source {
        program: handle as usize,
        context: context as usize,
        text: parts.concat(),
        lengths: parts.iter().map(|part| part.len()).collect(),
    });
    handle
}

pub unsafe extern "system" fn clRetainProgram(handle: cl_program) -> cl_int {
    // SAFETY: the host's call.
    let code = unsafe { below().clRetainProgram(handle) };
    if let Some(program) = Program::find(handle).filter(|_| code == CL_SUCCESS) {
        program.retain();
    }
    code
}

pub unsafe extern "system" fn clReleaseProgram(handle: cl_program) -> cl_int {
    if let Some(program) = Program::find(handle) {
        // A hit keeps the program at exit, so the call would only disturb the driver.
        let is_kept = exit::has_begun() && matches!(program.state(), State::Hit(_));
        program.release();
        if is_kept {
            return CL_SUCCESS;
        }
    }
    // SAFETY: the host's call.
    unsafe { below().clReleaseProgram(handle) }
}

pub unsafe extern "system" fn clGetProgramInfo(
    handle: cl_program,
    name: cl_program_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the host's call, on its program or on the hidden one.
    let ask = |handle| unsafe { below().clGetProgramInfo(handle, name, room, value, size) };
    let Some(program) = Program::find(handle) else {
        return ask(handle);
    };
    match (name, program.state()) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => {
            let code = ask(handle);
            for hit in program.hits() {
                // Whatever the hidden program's kernels add to its count, they would have added to
                // the host's. The hit itself holds one reference to each of the two.
                // SAFETY: the hit holds the hidden program, and the host gave `value` for a count.
                unsafe {
                    let hidden = query::value("clGetProgramInfo", |room, value, size| {
                        below().clGetProgramInfo(hit.hidden(), name, room, value, size)
                    });
                    adjust_count(code, value, hidden.unwrap_or(1_i32) - 2);
                }
            }
            code
        }
        (
            CL_PROGRAM_CONTEXT
            | CL_PROGRAM_NUM_DEVICES
            | CL_PROGRAM_DEVICES
            | CL_PROGRAM_SOURCE
            | CL_PROGRAM_IL,
            _,
        ) => ask(handle),
        (CL_PROGRAM_BINARY_SIZES, State::Hit(hit)) => {
            let sizes = hit.binaries().into_iter().map(<[u8]>::len);
            let sizes: Vec<u8> = sizes.flat_map(usize::to_ne_bytes).collect();
            // SAFETY: they are the host's outputs.
            unsafe { answer(&sizes, room, value, size) }
        }
        // SAFETY: they are the host's outputs.
        (CL_PROGRAM_BINARIES, State::Hit(hit)) => unsafe { give_binaries(&hit, room, value, size) },
        (_, State::Hit(hit)) => ask(hit.hidden()),
        (CL_PROGRAM_BINARIES, State::Miss(miss)) => {
            let code = ask(handle);
            if code == CL_SUCCESS && !value.is_null() {
                miss.on_binaries();
            }
            code
        }
        _ => ask(handle),
    }
}

/// # Safety
/// The arguments are those of a query for `CL_PROGRAM_BINARIES`.
unsafe fn give_binaries(hit: &Hit, room: usize, value: *mut c_void, size: *mut usize) -> cl_int {
    let binaries = hit.binaries();
    let needed = binaries.len() * size_of::<*mut u8>();
    if !value.is_null() && room < needed {
        return CL_INVALID_VALUE;
    }
    // SAFETY: `value` is NULL or lists a place for each binary, which is NULL or has room for it.
    unsafe {
        clstub_api::store(size, needed);
        let places = list(value.cast::<*mut u8>(), binaries.len() as cl_uint);
        for (place, binary) in places.iter().zip(binaries).filter(|it| !it.0.is_null()) {
            place.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
        }
    }
    CL_SUCCESS
}

/// Changes the reference count that a query which returned `code` has put in `value`.
///
/// # Safety
/// `value` is that query's output.
unsafe fn adjust_count(code: cl_int, value: *mut c_void, change: i32) {
    if code == CL_SUCCESS && !value.is_null() {
        let count = value.cast::<cl_uint>();
        // SAFETY: the driver has just written a count there.
        unsafe { count.write_unaligned(count.read_unaligned().saturating_add_signed(change)) };
    }
}

pub unsafe extern "system" fn clGetProgramBuildInfo(
    handle: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the host's call, on its program or on the hidden one, or a query for just the size.
    let ask = |handle, room, value, size| unsafe {
        below().clGetProgramBuildInfo(handle, device, name, room, value, size)
    };
    let Some(hit) = Program::hit(handle) else {
        return ask(handle, room, value, size);
    };
    let mut devices = hit.request.devices().iter();
    let index = devices.position(|it| it.as_raw() == device);
    // Some drivers take any device, or NULL, to mean the program's first.
    let accepted = || ask(hit.hidden(), 0, null_mut(), &mut 0) == CL_SUCCESS;
    match hit.answer((name, index.unwrap_or(0) as cl_uint)) {
        Some(stored) if is_build_property(name) && (index.is_some() || accepted()) => {
            // SAFETY: they are the host's outputs.
            unsafe { stored.give(room, value, size) }
        }
        _ => ask(hit.hidden(), room, value, size),
    }
}

fn is_build_property(name: cl_program_build_info) -> bool {
    (CL_PROGRAM_BUILD_STATUS..=CL_PROGRAM_BINARY_TYPE).contains(&name)
}

pub unsafe extern "system" fn clGetContextInfo(
    context: cl_context,
    name: cl_context_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the host's call.
    let code = unsafe { below().clGetContextInfo(context, name, room, value, size) };
    if name == CL_CONTEXT_REFERENCE_COUNT && code == CL_SUCCESS && !exit::has_begun() {
        let hidden = hit::count_in(context) as i32;
        // SAFETY: the driver has accepted the context, and `value` is this query's output.
        unsafe {
            if hidden > 0 && counts_programs(context) {
                adjust_count(code, value, -hidden);
            }
        }
    }
    code
}

/// Whether a program adds to its context's reference count. PoCL's do, and Intel's do not.
///
/// # Safety
/// `context` is a context.
unsafe fn counts_programs(context: cl_context) -> bool {
    // SAFETY: the caller's promise, and the program that is made here is released here.
    unsafe {
        let count = || {
            let count = query::value::<cl_uint>("clGetContextInfo", |room, value, size| {
                below().clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, room, value, size)
            });
            count.ok()
        };
        let (before, source) = (count(), &mut c" ".as_ptr());
        let trial = below().clCreateProgramWithSource(context, 1, source, null(), null_mut());
        let after = count();
        if !trial.is_null() {
            below().clReleaseProgram(trial);
        }
        after > before
    }
}
