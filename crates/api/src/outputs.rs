//! How a function that answers for OpenCL writes its outputs.

use crate::types::*;

/// Writes an optional output.
///
/// # Safety
/// `output` is NULL or writable.
#[inline]
pub unsafe fn store<T>(output: *mut T, value: T) {
    if !output.is_null() {
        // SAFETY: the caller's promise.
        unsafe { output.write(value) };
    }
}

/// Answers a `clGet…Info` call with `bytes`.
///
/// # Safety
/// `value` is NULL or has room for `value_size` bytes, and `size_ret` is NULL or writable.
pub unsafe fn answer(
    bytes: &[u8],
    value_size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    if !value.is_null() && value_size < bytes.len() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the caller's promise.
    unsafe {
        store(size_ret, bytes.len());
        if !value.is_null() {
            value.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
        }
    }
    CL_SUCCESS
}
