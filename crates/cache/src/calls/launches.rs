//! Launches, which are watched while a folder is filled, since PoCL compiles for each new shape.

use super::arguments::list;
use crate::kernel::HostKernel;
use crate::objects::{Kernel, State};
use clstub_api::types::*;
use clstub_layer::below;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A launch may then wait for something that the host does only after the call returns.
static HAS_USER_EVENTS: AtomicBool = AtomicBool::new(false);

/// PoCL has other code for a grid that is at least this wide.
const WIDE_GRID: usize = 65_535;

pub unsafe extern "system" fn clCreateUserEvent(
    context: cl_context,
    code: *mut cl_int,
) -> cl_event {
    HAS_USER_EVENTS.store(true, Relaxed);
    // SAFETY: the host's call.
    unsafe { below().clCreateUserEvent(context, code) }
}

/// # Safety
/// `kernel` has just been enqueued on `queue`.
unsafe fn launched(queue: cl_command_queue, kernel: cl_kernel, shape: &[usize]) {
    if let Some(State::Miss(miss)) = Kernel::find(kernel).map(|kernel| kernel.origin) {
        // SAFETY: the caller's promise.
        unsafe {
            miss.on_launch(HostKernel::new(kernel), shape, || {
                if !HAS_USER_EVENTS.load(Relaxed) {
                    below().clFinish(queue);
                }
            });
        }
    }
}

pub unsafe extern "system" fn clEnqueueNDRangeKernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the host's call. If it succeeds, each size is NULL or has that many dimensions.
    unsafe {
        let code = below().clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, waits, wait_list, event,
        );
        if code == CL_SUCCESS {
            let [offset, global, local] = [offset, global, local].map(|it| list(it, dimensions));
            let has_offset = offset.iter().any(|&offset| offset != 0);
            let is_wide = global.iter().any(|&size| size >= WIDE_GRID);
            // With no local size, the driver chooses one from the global size.
            let sizes = if local.is_empty() { global } else { local };
            let traits = [has_offset, is_wide, local.is_empty()].map(usize::from);
            launched(queue, kernel, &[&traits, sizes].concat());
        }
        code
    }
}

pub unsafe extern "system" fn clEnqueueTask(
    queue: cl_command_queue,
    kernel: cl_kernel,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the host's call.
    unsafe {
        let code = below().clEnqueueTask(queue, kernel, waits, wait_list, event);
        if code == CL_SUCCESS {
            launched(queue, kernel, &[]);
        }
        code
    }
}
