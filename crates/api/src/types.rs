//! OpenCL's types and constants: those of `cl-sys`, and the ones that it lacks.
#![allow(non_camel_case_types)]

pub use crate::callbacks::*;
pub use cl_sys::*;
pub use core::ffi::{c_char, c_uchar, c_void};

pub type cl_GLsync = *mut c_void;
pub type cl_device_partition_property_ext = cl_ulong;
pub type cl_import_properties_arm = isize;
pub type cl_mem_properties = cl_ulong;

pub const CL_INVALID_SPEC_ID: cl_int = -71;
pub const CL_MAX_SIZE_RESTRICTION_EXCEEDED: cl_int = -72;

pub const CL_PLATFORM_ICD_SUFFIX_KHR: cl_platform_info = 0x0920;
pub const CL_DEVICE_UUID_KHR: cl_device_info = 0x106A;
pub const CL_DRIVER_UUID_KHR: cl_device_info = 0x106B;
pub const CL_DEVICE_OPENCL_C_ALL_VERSIONS: cl_device_info = 0x1066;
pub const CL_DEVICE_OPENCL_C_FEATURES: cl_device_info = 0x106F;
pub const CL_DEVICE_PCI_BUS_INFO_KHR: cl_device_info = 0x410F;
pub const CL_QUEUE_PROPERTIES_ARRAY: cl_command_queue_info = 0x1098;
pub const CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: cl_program_info = 0x116A;
pub const CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: cl_program_info = 0x116B;

pub const CL_LAYER_API_VERSION: cl_uint = 0x4240;
pub const CL_LAYER_NAME: cl_uint = 0x4241;
pub const CL_LAYER_API_VERSION_100: cl_uint = 100;

/// Any OpenCL object.
pub type Handle = *mut c_void;

/// The address of a function whose type its slot or its name gives.
pub type Function = *const c_void;
