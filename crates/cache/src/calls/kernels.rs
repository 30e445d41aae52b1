//! The life of a kernel, and the queries that a hit would change.

use super::arguments::list;
use crate::answers::Question;
use crate::descriptions::ATTRIBUTES;
use crate::kernel::{HostKernel, WHOLE_KERNEL};
use crate::objects::{Kernel, Program, State};
use clstub_api::types::*;
use clstub_layer::below;

/// The program that kernels of the host's program `handle` come from.
fn maker(handle: cl_program, kernel: Option<&Kernel>) -> cl_program {
    match kernel.map(|kernel| &kernel.origin) {
        Some(State::Hit(hit)) => hit.hidden(),
        _ => handle,
    }
}

/// Takes note of the kernels that a call has created.
///
/// # Safety
/// Each handle is NULL or a kernel.
unsafe fn adopt(kernel: Option<Kernel>, handles: &[cl_kernel]) {
    let Some(kernel) = kernel else { return };
    let handles = handles.iter().filter(|handle| !handle.is_null());
    // SAFETY: the caller's promise.
    let created: Vec<_> = handles.map(|&it| unsafe { HostKernel::new(it) }).collect();
    created.iter().for_each(|it| kernel.add(it.as_raw()));
    if let State::Miss(miss) = &kernel.origin {
        miss.on_kernels(&created);
        for &created in created.iter().filter(|_| miss.is_filling) {
            kernel.descriptions.record_all(miss, created);
        }
    }
}

pub unsafe extern "system" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    code: *mut cl_int,
) -> cl_kernel {
    let kernel = Program::find(program).map(Program::kernel);
    // SAFETY: the host's call, on its program or on the hidden one.
    unsafe {
        let handle = below().clCreateKernel(maker(program, kernel.as_ref()), name, code);
        adopt(kernel, &[handle]);
        handle
    }
}

pub unsafe extern "system" fn clCreateKernelsInProgram(
    program: cl_program,
    room: cl_uint,
    handles: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    let kernel = Program::find(program).map(Program::kernel);
    let (maker, mut own_count) = (maker(program, kernel.as_ref()), 0);
    let needs_count = count.is_null() && !handles.is_null();
    let count = if needs_count {
        &raw mut own_count
    } else {
        count
    };
    // SAFETY: the host's call, on its program or on the hidden one. It has filled in the list.
    unsafe {
        let code = below().clCreateKernelsInProgram(maker, room, handles, count);
        if code == CL_SUCCESS && !handles.is_null() {
            adopt(kernel, list(handles, room.min(*count)));
        }
        code
    }
}

pub unsafe extern "system" fn clCloneKernel(original: cl_kernel, code: *mut cl_int) -> cl_kernel {
    // SAFETY: the host's call.
    unsafe {
        let handle = below().clCloneKernel(original, code);
        adopt(Kernel::find(original), &[handle]);
        handle
    }
}

pub unsafe extern "system" fn clRetainKernel(handle: cl_kernel) -> cl_int {
    Kernel::retain(handle);
    // SAFETY: the host's call.
    unsafe { below().clRetainKernel(handle) }
}

pub unsafe extern "system" fn clReleaseKernel(handle: cl_kernel) -> cl_int {
    let _forgotten = Kernel::release(handle);
    // SAFETY: the host's call.
    unsafe { below().clReleaseKernel(handle) }
}

pub unsafe extern "system" fn clGetKernelInfo(
    handle: cl_kernel,
    name: cl_kernel_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the host's call. If it succeeds for `CL_KERNEL_PROGRAM`, `value` has room for one.
    unsafe {
        let ask = || below().clGetKernelInfo(handle, name, room, value, size);
        if name == CL_KERNEL_ATTRIBUTES {
            return describe(handle, ATTRIBUTES, (room, value, size), ask);
        }
        let code = ask();
        if (name, code, value.is_null()) == (CL_KERNEL_PROGRAM, CL_SUCCESS, false)
            && let Some(kernel) = Kernel::find(handle)
        {
            let program = kernel.program.source.program as cl_program;
            value.cast::<cl_program>().write_unaligned(program);
        }
        code
    }
}

pub unsafe extern "system" fn clGetKernelArgInfo(
    handle: cl_kernel,
    index: cl_uint,
    name: cl_kernel_arg_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // No kernel has either of the last two indices, so the driver refuses both alike.
    let question = (name, index.min(WHOLE_KERNEL - 1));
    // SAFETY: the host's call.
    unsafe {
        let ask = || below().clGetKernelArgInfo(handle, index, name, room, value, size);
        describe(handle, question, (room, value, size), ask)
    }
}

/// Answers a question that only a kernel from source can answer. `ask` puts it to the driver.
///
/// # Safety
/// The arguments are those of the host's query.
unsafe fn describe(
    handle: cl_kernel,
    question: Question,
    (room, value, size): (usize, *mut c_void, *mut usize),
    ask: impl FnOnce() -> cl_int,
) -> cl_int {
    let Some(kernel) = Kernel::find(handle) else {
        return ask();
    };
    // SAFETY: it is a kernel that the host has not released.
    let handle = unsafe { HostKernel::new(handle) };
    match &kernel.origin {
        State::Hit(hit) => match kernel.descriptions.answer(hit, handle, question) {
            // SAFETY: the caller's promise.
            Some(answer) => unsafe { answer.give(room, value, size) },
            None => ask(),
        },
        State::Miss(miss) => {
            kernel.descriptions.record(miss, handle, question);
            ask()
        }
        _ => ask(),
    }
}
