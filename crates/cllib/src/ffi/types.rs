//! OpenCL's types, and cllib's own error codes.

use std::ffi::c_void;

// The header takes these from OpenCL's own.
pub type cl_int = i32;
pub type cl_uint = u32;
pub type cl_bool = u32;
pub type cl_context = *mut c_void;
pub type cl_device_id = *mut c_void;
pub type cl_program = *mut c_void;

/// A file could not be found, read or written.
pub const CLLIB_FILE_ERROR: cl_int = -7001;
/// The bytes are not a library, are damaged, or come from a later format version.
pub const CLLIB_INVALID_LIBRARY: cl_int = -7002;
/// The input is past one of the limits in the manual.
pub const CLLIB_LIMIT_EXCEEDED: cl_int = -7003;
/// There is no OpenCL library, or no slice for a device and no source or compiler to do without.
pub const CLLIB_UNAVAILABLE: cl_int = -7004;
/// A fault in cllib itself. The log says where.
pub const CLLIB_INTERNAL_ERROR: cl_int = -7005;
