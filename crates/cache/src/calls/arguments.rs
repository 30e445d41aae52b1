//! The host's pointers, as Rust's types.

use std::ffi::{CStr, c_char};

/// A list that the host gave, which is empty if it is NULL.
///
/// # Safety
/// `items` is NULL or has `count` items.
pub unsafe fn list<'a, T>(items: *const T, count: u32) -> &'a [T] {
    match items.is_null() {
        true => &[],
        // SAFETY: the caller's promise.
        false => unsafe { std::slice::from_raw_parts(items, count as usize) },
    }
}

/// # Safety
/// `text` is NULL or a string that ends in NUL.
pub unsafe fn text<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}
