//! What makes a library a standard layer (`cl_loader_layers`), under our loader or any other.
//!
//! A layer's crate calls [`export!`] once, and [`link`] from its build script. Its functions pass
//! calls on through [`below`].

pub use clstub_api::Table;
pub use clstub_host::{is_privileged, print, variable};

use clstub_api::ICD_SLOTS;
use clstub_api::types::*;
use std::ffi::CStr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

static NOTHING: Table = Table::EMPTY;
static BELOW: AtomicPtr<Table> = AtomicPtr::new((&raw const NOTHING).cast_mut());

/// The functions of the next layer or of the loader. A slot that the loader does not know is NULL,
/// and then the loader does not call this layer's function for it either.
#[inline(always)]
pub fn below() -> &'static Table {
    // SAFETY: only tables that are never freed are stored.
    unsafe { &*BELOW.load(Acquire) }
}

/// Defines the layer's exports. `$start` is a `fn() -> &'static Table`, which gives the functions
/// that the layer intercepts and NULL for the rest. It runs when [`below`] has been set, and again
/// whenever a loader gives the layer another place.
#[macro_export]
macro_rules! export {
    ($name:literal, $start:expr) => {
        /// # Safety
        /// As `cl_loader_layers` specifies.
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn clGetLayerInfo(
            name: u32,
            value_size: usize,
            value: *mut ::std::ffi::c_void,
            size_ret: *mut usize,
        ) -> i32 {
            // SAFETY: the caller's promise.
            unsafe { $crate::describe($name, name, value_size, value, size_ret) }
        }

        /// # Safety
        /// As `cl_loader_layers` specifies.
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn clInitLayer(
            count: u32,
            target: *const *const ::std::ffi::c_void,
            count_ret: Option<&mut u32>,
            table_ret: Option<&mut *const $crate::Table>,
        ) -> i32 {
            // SAFETY: the caller's promise.
            unsafe { $crate::init($start, count, target, count_ret, table_ret) }
        }

        /// Today's Khronos loader passes over a layer that lacks this. There is no `clDeinitLayer`,
        /// since the layer stays loaded for good.
        ///
        /// # Safety
        /// As `cl_loader_layers` specifies.
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn clInitLayerWithProperties(
            count: u32,
            target: *const *const ::std::ffi::c_void,
            count_ret: Option<&mut u32>,
            table_ret: Option<&mut *const $crate::Table>,
            _properties: *const u64,
        ) -> i32 {
            // SAFETY: the caller's promise.
            unsafe { $crate::init($start, count, target, count_ret, table_ret) }
        }
    };
}

/// # Safety
/// As for `clGetLayerInfo`.
#[doc(hidden)]
pub unsafe fn describe(
    layer: &CStr,
    name: cl_uint,
    value_size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    let bytes = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => layer.to_bytes_with_nul(),
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the caller's promise.
    unsafe { clstub_api::answer(bytes, value_size, value, size_ret) }
}

/// # Safety
/// `target` is NULL or has `count` entries.
#[doc(hidden)]
pub unsafe fn init(
    start: fn() -> &'static Table,
    count: cl_uint,
    target: *const Function,
    count_ret: Option<&mut cl_uint>,
    table_ret: Option<&mut *const Table>,
) -> cl_int {
    let (false, Some(count_ret), Some(table_ret)) = (target.is_null(), count_ret, table_ret) else {
        return CL_INVALID_VALUE;
    };
    let count = ICD_SLOTS.min(count as usize);
    let mut copy = Table::EMPTY;
    // SAFETY: the caller's promise.
    copy.0[..count].copy_from_slice(unsafe { std::slice::from_raw_parts(target, count) });
    // Other threads may still be reading the table that this one replaces.
    BELOW.store(Box::leak(Box::new(copy)), Release);
    (*count_ret, *table_ret) = (count as cl_uint, start());
    CL_SUCCESS
}

/// For a layer's build script: gives the library `name` its soname, and keeps it loaded for good,
/// since drivers hold its callbacks.
pub fn link(name: &str) {
    println!("cargo::rerun-if-changed=build.rs");
    let elf = format!("-Wl,-soname,lib{name}.so,-z,nodelete");
    let argument = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => elf,
        Ok("android") => elf + ",-z,max-page-size=16384",
        // cl-sys asks for Apple's framework, which a layer does not use.
        Ok("macos") => format!("-Wl,-install_name,@rpath/lib{name}.dylib,-dead_strip_dylibs"),
        _ => return,
    };
    println!("cargo::rustc-cdylib-link-arg={argument}");
}
