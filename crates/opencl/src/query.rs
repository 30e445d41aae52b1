//! OpenCL's two-step query: first for the size, and then for the value.
//!
//! Each function takes the name of the OpenCL function, for errors, and a closure that makes the
//! call. The closure gets the call's last three arguments: the room in bytes, a buffer that has that
//! room or is null, and a place for the size or null.

use std::ptr::null_mut;

use clstub_api::types::*;

use crate::error::{Error, Result, check};

/// A driver that states a larger size has answered with rubbish.
const MAX_BYTES: usize = 1 << 30;

/// A type that a driver can write into a buffer.
///
/// # Safety
/// Every pattern of bits is a value of it.
pub unsafe trait Plain: Copy {
    const ZERO: Self;
}

macro_rules! plain {
    ($($type:ty)*) => {$(
        // SAFETY: an integer or a pointer has no invalid value.
        unsafe impl Plain for $type {
            const ZERO: Self = 0 as _;
        }
    )*};
}
plain!(u8 u32 i32 u64 usize isize Handle);

/// A value of fixed size, which takes one call.
pub fn value<T: Plain>(
    call: &str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<T> {
    let mut value = T::ZERO;
    check(
        call,
        query(size_of::<T>(), (&raw mut value).cast(), null_mut()),
    )?;
    Ok(value)
}

pub fn list<T: Plain>(
    call: &str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>> {
    let mut size = 0;
    check(call, query(0, null_mut(), &raw mut size))?;
    let mut values: Vec<T> = buffer(call, size)?;
    if size > 0 {
        check(call, query(size, values.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(values)
}

/// Room for the `size` in bytes that `call` stated.
pub(crate) fn buffer<T: Plain>(call: &str, size: usize) -> Result<Vec<T>> {
    if size > MAX_BYTES {
        return Err(Error::new(format!(
            "{call} gave a size of {size} bytes; the limit is {MAX_BYTES}"
        )));
    }
    Ok(vec![T::ZERO; size.div_ceil(size_of::<T>())])
}

/// A string, as [`c_text`] gives it.
pub fn text(
    call: &str,
    query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<String> {
    list(call, query).map(|bytes| c_text(&bytes))
}

/// The text before the first NUL, without the spaces around it.
pub fn c_text(bytes: &[u8]) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}

/// For `clGetPlatformIDs` and `clGetDeviceIDs`, which count handles instead of bytes.
pub(crate) fn handles(
    call: &str,
    query: impl Fn(cl_uint, *mut Handle, *mut cl_uint) -> cl_int,
) -> Result<Vec<Handle>> {
    let mut count = 0;
    check(call, query(0, null_mut(), &raw mut count))?;
    let mut handles = buffer(call, size_of::<Handle>().saturating_mul(count as usize))?;
    if count > 0 {
        check(call, query(count, handles.as_mut_ptr(), null_mut()))?;
    }
    Ok(handles)
}
