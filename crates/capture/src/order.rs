//! Lets a launch run alone, so that only its kernel changes memory between the two copies.
//!
//! That takes waiting for the device, which is not always safe. Commands may be held back by a user
//! event that the program has yet to set, and a driver's callback must not block.

use crate::support::lock;
use clstub_api::types::*;
use clstub_layer::below;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

/// The program's queues, with the references that it holds to each.
static QUEUES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
static UNSET_USER_EVENTS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

thread_local! {
    /// Whether this thread is in an event's callback, or already has the turn.
    static MUST_NOT_WAIT: Cell<bool> = const { Cell::new(false) };
}

pub fn may_wait() -> bool {
    !MUST_NOT_WAIT.get()
}

/// While one thread has the turn, no other launches a kernel or makes a user event, except in a
/// callback.
pub struct Turn(#[expect(dead_code)] MutexGuard<'static, ()>);

impl Turn {
    pub fn take() -> Option<Self> {
        static TURN: Mutex<()> = Mutex::new(());
        (!MUST_NOT_WAIT.replace(true)).then(|| Self(lock(&TURN)))
    }

    /// Finishes the commands of all queues. Returns false instead if they may need the program.
    pub fn finish_all(&self) -> bool {
        if !lock(&UNSET_USER_EVENTS).is_empty() {
            return false;
        }
        let known = lock(&QUEUES);
        let queues: Vec<_> = known.keys().map(|&queue| queue as Handle).collect();
        // SAFETY: a queue leaves the map before the program's last reference is released, so each
        // can be retained under the lock.
        unsafe {
            queues
                .iter()
                .for_each(|&queue| _ = below().clRetainCommandQueue(queue));
            drop(known);
            // One queue may be waiting for another.
            queues.iter().for_each(|&queue| _ = below().clFlush(queue));
            for queue in queues {
                below().clFinish(queue);
                below().clReleaseCommandQueue(queue);
            }
        }
        true
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        MUST_NOT_WAIT.set(false);
    }
}

fn hold(queue: cl_command_queue) -> cl_command_queue {
    if !queue.is_null() {
        *lock(&QUEUES).entry(queue as usize).or_default() += 1;
    }
    queue
}

type Notify = unsafe extern "system" fn(cl_event, cl_int, *mut c_void);

unsafe extern "system" fn call_back(event: cl_event, status: cl_int, callback: *mut c_void) {
    let outer = MUST_NOT_WAIT.replace(true);
    // SAFETY: `clSetEventCallback` made the box, and a driver calls a callback once.
    unsafe {
        let (notify, data) = *Box::from_raw(callback.cast::<(Notify, *mut c_void)>());
        notify(event, status, data);
    }
    MUST_NOT_WAIT.set(outer);
}

pub unsafe extern "system" fn clCreateCommandQueue(
    context: cl_context,
    device: cl_device_id,
    properties: cl_command_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the program's call.
    hold(unsafe { below().clCreateCommandQueue(context, device, properties, error) })
}

pub unsafe extern "system" fn clCreateCommandQueueWithProperties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
    error: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the program's call.
    hold(unsafe { below().clCreateCommandQueueWithProperties(context, device, properties, error) })
}

pub unsafe extern "system" fn clRetainCommandQueue(queue: cl_command_queue) -> cl_int {
    // SAFETY: the program's call.
    let code = unsafe { below().clRetainCommandQueue(queue) };
    if let (CL_SUCCESS, Some(count)) = (code, lock(&QUEUES).get_mut(&(queue as usize))) {
        *count += 1;
    }
    code
}

pub unsafe extern "system" fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int {
    let mut queues = lock(&QUEUES);
    if let Some(count @ 2..) = queues.remove(&(queue as usize)) {
        queues.insert(queue as usize, count - 1);
    }
    drop(queues);
    // SAFETY: the program's call.
    unsafe { below().clReleaseCommandQueue(queue) }
}

pub unsafe extern "system" fn clCreateUserEvent(
    context: cl_context,
    error: *mut cl_int,
) -> cl_event {
    let _turn = Turn::take();
    // SAFETY: the program's call.
    let event = unsafe { below().clCreateUserEvent(context, error) };
    if !event.is_null() {
        lock(&UNSET_USER_EVENTS).insert(event as usize);
    }
    event
}

pub unsafe extern "system" fn clSetUserEventStatus(event: cl_event, status: cl_int) -> cl_int {
    // Once it is set, another thread may release the event and get its address for a new one.
    if status <= CL_COMPLETE as cl_int {
        lock(&UNSET_USER_EVENTS).remove(&(event as usize));
    }
    // SAFETY: the program's call.
    unsafe { below().clSetUserEventStatus(event, status) }
}

pub unsafe extern "system" fn clSetEventCallback(
    event: cl_event,
    status: cl_int,
    notify: f_pfn_event,
    data: *mut c_void,
) -> cl_int {
    let Some(notify) = notify else {
        // SAFETY: the program's call.
        return unsafe { below().clSetEventCallback(event, status, None, data) };
    };
    let callback = Box::into_raw(Box::new((notify, data)));
    // SAFETY: the program's call. A driver that refuses the callback never calls it.
    unsafe {
        let code = below().clSetEventCallback(event, status, Some(call_back), callback.cast());
        if code != CL_SUCCESS {
            drop(Box::from_raw(callback));
        }
        code
    }
}
