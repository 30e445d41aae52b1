//! What every part of the layer uses.

use clstub_api::types::cl_uint;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A list that the program passed, which is empty if it is null.
///
/// # Safety
/// `start` is null, or points to `count` items that outlive the result.
pub unsafe fn list<'a, T>(start: *const T, count: cl_uint) -> &'a [T] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(start, count as usize) }
}

/// The answer to a `clGet*Info` query, if there is one, as `clstub_opencl::query::$kind` gives it.
/// It needs an `unsafe` block, in which the objects are valid.
macro_rules! ask {
    ($kind:ident $(<$type:ty>)?, $call:ident($($argument:expr),*)) => {
        clstub_opencl::query::$kind$(::<$type>)?(stringify!($call), |room, value, size| {
            clstub_layer::below().$call($($argument,)* room, value, size)
        })
        .ok()
    };
}
pub(crate) use ask;
