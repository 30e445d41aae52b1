//! The routers: for each entry point, a function that applies its rule in full. They take the calls
//! that an export cannot forward by itself, lie below the layers, and fill the gaps in tables.
#![allow(unused_mut, clippy::too_many_arguments)]

use super::{By::*, own};
use crate::api::types::*;
use crate::api::{Slot, Table, signature, typed};

/// How a function with this result says that it failed.
trait Failure {
    /// # Safety
    /// `errcode_ret` is NULL or writable.
    unsafe fn of(code: cl_int, errcode_ret: *mut cl_int) -> Self;
}

impl Failure for cl_int {
    unsafe fn of(code: cl_int, _: *mut cl_int) -> Self {
        code
    }
}

impl Failure for () {
    unsafe fn of(_: cl_int, _: *mut cl_int) {}
}

impl Failure for Handle {
    unsafe fn of(code: cl_int, errcode_ret: *mut cl_int) -> Self {
        // SAFETY: the caller's promise.
        unsafe { own::store(errcode_ret, code) };
        std::ptr::null_mut()
    }
}

/// The argument named `errcode_ret`, or NULL. Takes each name twice: to match it, and to use it.
macro_rules! errcode_ret {
    () => { std::ptr::null_mut() };
    (errcode_ret $argument:ident) => { $argument };
    ($name:ident $argument:ident $($rest:ident)*) => { errcode_ret!($($rest)*) };
}

macro_rules! define {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        $(unsafe extern "system" fn $name($(mut $arg: $type),*) -> $result {
            // SAFETY: as for the export.
            unsafe {
                match $rule.resolve(Slot::$name) {
                    Ok(function) => typed::<signature::$name>(function)($($arg),*),
                    Err(code) => Failure::of(code, errcode_ret!($($arg $arg)*)),
                }
            }
        })*

        pub static ROUTE: Table = clstub_api::table_of!($($name)*);
    };
}
clstub_api::entry_points!(define);
