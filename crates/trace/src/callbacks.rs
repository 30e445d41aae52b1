//! Stands between the driver and the program's callbacks, so that the tracer knows when one runs.

use crate::call::{Call, address, pointer};
use crate::thread;
use clstub_api::types::*;
use clstub_api::{Slot, typed};

/// The program's function and its data.
struct Callback(Function, Handle);

/// Defines a stand-in for callbacks that run once. Their first parameter is an object.
macro_rules! stand_ins {
    ($($name:ident($($arg:ident: $type:ty),*);)*) => {$(
        unsafe extern "system" fn $name(object: Handle, $($arg: $type,)* data: *mut c_void) {
            type Original = unsafe extern "system" fn(Handle, $($type,)* *mut c_void);
            // SAFETY: `run_with_stand_in` made the box, and the driver calls this once.
            let Callback(function, data) = *unsafe { Box::from_raw(data.cast()) };
            // SAFETY: it is the function that the program gave for this purpose.
            thread::in_callback(address(object), || unsafe {
                typed::<Original>(function)(object, $($arg,)* data)
            });
        }
    )*};
}

stand_ins! {
    on_event(status: cl_int);
    on_destruction();
    on_svm_free(count: cl_uint, pointers: *mut *mut c_void);
}

/// Runs a call that takes a callback right before its `data`, and passes a stand-in in its place.
pub fn run_with_stand_in(call: &mut Call) {
    let stand_in = match call.plan.entry.slot {
        Slot::clSetEventCallback => on_event as Function,
        Slot::clEnqueueSVMFree => on_svm_free as Function,
        _ => on_destruction as Function,
    };
    let Some((function, data)) = given(call) else {
        return call.run();
    };
    let callback = Box::into_raw(Box::new(Callback(function, data)));
    // SAFETY: the stand-in has the callback's type, and a call that failed never runs it.
    unsafe {
        run_with(call, stand_in, callback);
        if call.error.is_some() {
            drop(Box::from_raw(callback));
        }
    }
}

/// The callback and the data that `call` was given, if it was given one.
pub fn given(call: &Call) -> Option<(Function, Handle)> {
    let index = call.plan.entry.position("data")?;
    let [function, data] = [index - 1, index].map(|index| pointer::<c_void>(call.at(index)));
    (!function.is_null()).then_some((function, data))
}

/// # Safety
/// `function` has the type of the call's callback, and can take `data`.
pub unsafe fn run_with<T>(call: &mut Call, function: Function, data: *const T) {
    let Some(index) = call.plan.entry.position("data") else {
        return call.run();
    };
    // SAFETY: the caller's promise.
    unsafe {
        call.with(index - 1, address(function), |call| {
            call.with(index, address(data), Call::run)
        });
    }
}
