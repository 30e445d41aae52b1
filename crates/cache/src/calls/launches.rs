//! Launches, which are watched while a folder is filled, since PoCL compiles for each new shape.

use super::arguments::list;
use crate::kernel::HostKernel;
use crate::objects::{Kernel, State};
use clstub_api::types::*;
use clstub_layer::below;
use clstub_opencl::query;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

/// PoCL has other code for a grid that is at least this wide.
const WIDE_GRID: usize = 65_535;

/// A launch may wait for something that the host does only after the call returns, such as setting
/// a user event. So the wait for it has an end, which comes soon if it does not start.
const TO_START: Duration = Duration::from_secs(1);
const TO_FINISH: Duration = Duration::from_secs(600);

/// # Safety
/// `event` is that of a command on `queue`.
unsafe fn wait(queue: cl_command_queue, event: cl_event) {
    // SAFETY: the caller's promise.
    unsafe { below().clFlush(queue) };
    let start = Instant::now();
    loop {
        // SAFETY: the caller's promise, and `query` passes as much room as it states.
        let status = query::value("clGetEventInfo", |room, value, size| unsafe {
            below().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, room, value, size)
        });
        let limit = match status.unwrap_or(CL_COMPLETE) {
            CL_QUEUED => TO_START,
            CL_SUBMITTED | CL_RUNNING => TO_FINISH,
            _ => return,
        };
        if start.elapsed() > limit {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Makes the call `enqueue`, which takes the place for its event.
///
/// # Safety
/// `enqueue` launches `kernel` on `queue`, and `event` is NULL or writable.
unsafe fn launch(
    queue: cl_command_queue,
    kernel: cl_kernel,
    event: *mut cl_event,
    enqueue: impl FnOnce(*mut cl_event) -> cl_int,
    shape: impl FnOnce() -> Vec<usize>,
) -> cl_int {
    let origin = Kernel::find(kernel).map(|kernel| kernel.origin);
    let miss = match origin {
        Some(State::Miss(miss)) if miss.follows_launches() => miss,
        _ => return enqueue(event),
    };
    let mut own = null_mut();
    let event = if event.is_null() { &raw mut own } else { event };
    let code = enqueue(event);
    if code == CL_SUCCESS {
        // SAFETY: the caller's promise, and the driver has written the event.
        unsafe {
            miss.on_launch(HostKernel::new(kernel), &shape(), || wait(queue, *event));
            if !own.is_null() {
                below().clReleaseEvent(own);
            }
        }
    }
    code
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
    // SAFETY: the host's call. Once it has succeeded, each size is NULL or has that many dimensions.
    unsafe {
        let enqueue = |event| {
            below().clEnqueueNDRangeKernel(
                queue, kernel, dimensions, offset, global, local, waits, wait_list, event,
            )
        };
        launch(queue, kernel, event, enqueue, || {
            let [offset, global, local] = [offset, global, local].map(|it| list(it, dimensions));
            let has_offset = offset.iter().any(|&offset| offset != 0);
            let is_wide = global.iter().any(|&size| size >= WIDE_GRID);
            // With no local size, the driver chooses one from the global size.
            let sizes = if local.is_empty() { global } else { local };
            let traits = [has_offset, is_wide, local.is_empty()].map(usize::from);
            [&traits, sizes].concat()
        })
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
        let enqueue = |event| below().clEnqueueTask(queue, kernel, waits, wait_list, event);
        launch(queue, kernel, event, enqueue, Vec::new)
    }
}
