//! What every C function does on its way in and out: arguments, error codes, the log, and panics.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use clstub_api::types::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_VALUE, CL_LINK_PROGRAM_FAILURE};

use super::types::*;
use crate::error::{ErrorKind, Result, fail};
use crate::install_name;

thread_local! {
    static LOG: RefCell<CString> = RefCell::default();
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

pub(super) fn set_log(text: &str) {
    // A call from a thread's destructors has no log to keep.
    let _ = LOG.try_with(|log| log.replace(c_string(text)));
}

pub(super) fn log() -> *const c_char {
    LOG.try_with(|log| log.borrow().as_ptr())
        .unwrap_or(c"".as_ptr())
}

/// Runs a call that can fail. A failure, or a panic, becomes a code and this thread's log.
pub(super) fn attempt<T>(call: impl FnOnce() -> Result<T>) -> std::result::Result<T, cl_int> {
    let (code, message) = match catch_unwind(AssertUnwindSafe(|| {
        set_log("");
        call()
    })) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => {
            let code = match error.kind() {
                ErrorKind::Invalid => CL_INVALID_VALUE,
                ErrorKind::File => CLLIB_FILE_ERROR,
                ErrorKind::Damaged => CLLIB_INVALID_LIBRARY,
                ErrorKind::Limit => CLLIB_LIMIT_EXCEEDED,
                ErrorKind::Compile => CL_BUILD_PROGRAM_FAILURE,
                ErrorKind::Link => CL_LINK_PROGRAM_FAILURE,
                ErrorKind::NoOpenCl => CLLIB_UNAVAILABLE,
                ErrorKind::Driver(code) => code,
            };
            (code, error.to_string())
        }
        Err(panic) => {
            let cause = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            (
                CLLIB_INTERNAL_ERROR,
                format!("internal error in cllib: {}", cause.unwrap_or("unknown")),
            )
        }
    };
    set_log(&message);
    Err(code)
}

/// For a function that returns a status.
pub(super) fn status(call: impl FnOnce() -> Result<()>) -> cl_int {
    attempt(call).err().unwrap_or(0)
}

/// For a function that returns an object, or null with a code in `errcode_ret`.
pub(super) unsafe fn object<T>(
    errcode_ret: *mut cl_int,
    call: impl FnOnce() -> Result<*mut T>,
) -> *mut T {
    let result = attempt(call);
    // SAFETY: the pointer is null or valid.
    if let Some(errcode) = unsafe { errcode_ret.as_mut() } {
        *errcode = result.err().unwrap_or(0);
    }
    result.unwrap_or(std::ptr::null_mut())
}

/// A handle with one reference.
pub(super) fn new_handle<T>(value: T) -> *mut T {
    Arc::into_raw(Arc::new(value)).cast_mut()
}

pub(super) unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the pointer is null or valid.
    let Some(value) = (unsafe { pointer.as_ref() }) else {
        fail!(Invalid, "{name} is NULL")
    };
    Ok(value)
}

/// Adds or drops a reference with `count`, which is one of `Arc`'s two functions for that.
/// The log stays as it is, so that a program can clean up before it prints it.
pub(super) unsafe fn recount<T>(handle: *mut T, count: unsafe fn(*const T)) -> cl_int {
    if handle.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: a live handle came from `new_handle`.
    unsafe { count(handle) };
    0
}

pub(super) unsafe fn bytes<'a>(text: *const c_char, name: &str) -> Result<&'a [u8]> {
    // SAFETY: a string that is not null ends in NUL.
    unsafe { required(text, name).map(|_| CStr::from_ptr(text).to_bytes()) }
}

fn utf8<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str> {
    let Ok(text) = str::from_utf8(bytes) else {
        fail!(Invalid, "{name} is not UTF-8")
    };
    Ok(text)
}

pub(super) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's contract is `bytes`'s.
    utf8(unsafe { bytes(text, name) }?, name)
}

pub(super) unsafe fn optional_text<'a>(
    start: *const c_char,
    name: &str,
) -> Result<Option<&'a str>> {
    // SAFETY: the caller's contract is `bytes`'s.
    (!start.is_null())
        .then(|| unsafe { text(start, name) })
        .transpose()
}

/// A path, or an install name as the path that it stands for.
pub(super) unsafe fn path(path: *const c_char) -> Result<PathBuf> {
    // SAFETY: the caller's contract is `bytes`'s.
    let bytes = unsafe { bytes(path, "path") }?;
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes);
    #[cfg(not(unix))]
    let path = utf8(bytes, "path")?;
    install_name::expand(path.into())
}

/// A struct whose first field is its size, by which a later cllib will know which fields it has.
pub(super) unsafe fn sized<'a, T>(info: *const T) -> Result<&'a T> {
    // SAFETY: a struct that is not null has its first field, whatever its size.
    let size = *unsafe { required(info.cast::<usize>(), "info") }?;
    if size != size_of::<T>() {
        fail!(
            Invalid,
            "info->size is {size}, and must be the struct's size, {}",
            size_of::<T>()
        );
    }
    // SAFETY: it has every field.
    Ok(unsafe { &*info })
}

pub(super) unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: an array that is not null has `count` elements.
    unsafe { required(start, name).map(|_| std::slice::from_raw_parts(start, count)) }
}
