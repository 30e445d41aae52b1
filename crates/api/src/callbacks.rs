//! The callback types that entry points take. They appear in the header under these names.
#![allow(non_camel_case_types)]

use cl_sys::{cl_command_queue, cl_context, cl_event, cl_int, cl_mem, cl_program, cl_uint};
use core::ffi::{c_char, c_void};

pub type f_pfn_notify =
    Option<unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void)>;
pub type f_pfn_context = Option<unsafe extern "system" fn(cl_context, *mut c_void)>;
pub type f_pfn_event = Option<unsafe extern "system" fn(cl_event, cl_int, *mut c_void)>;
pub type f_pfn_mem = Option<unsafe extern "system" fn(cl_mem, *mut c_void)>;
pub type f_pfn_program = Option<unsafe extern "system" fn(cl_program, *mut c_void)>;
pub type f_pfn_native_kernel = Option<unsafe extern "system" fn(*mut c_void)>;
pub type f_pfn_svm_free =
    Option<unsafe extern "system" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;
