//! The functions that this crate calls. They are found at run time, so any libOpenCL will do.

use std::ffi::{CStr, c_void};

use clstub_api::types::Function;
use clstub_api::{Slot, Table, signature, typed};

use crate::error::{Error, Result};

/// Passes the one list of functions to `$user`. A library that lacks a required one is refused. The
/// optional ones came with OpenCL 1.2, or serve only to run a kernel.
macro_rules! with_functions {
    ($user:ident) => {
        $user! {
            required {
                clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo
                clCreateContext clRetainContext clReleaseContext clGetContextInfo
                clCreateProgramWithSource clCreateProgramWithBinary clBuildProgram
                clGetProgramInfo clGetProgramBuildInfo clReleaseProgram
                clCreateKernel clReleaseKernel
            }
            optional {
                clCompileProgram clLinkProgram
                clCreateCommandQueue clReleaseCommandQueue clCreateBuffer clReleaseMemObject
                clSetKernelArg clEnqueueNDRangeKernel clEnqueueReadBuffer clFinish
            }
        }
    };
}
#[cfg(all(feature = "locate", any(target_os = "linux", target_os = "android")))]
pub(crate) use with_functions;

/// The optional function `$name` of `$api`. Returns an error from the caller if there is none.
macro_rules! optional {
    ($api:expr, $name:ident) => {
        $api.$name
            .ok_or_else(|| $crate::error::Error::no_function(stringify!($name)))?
    };
}
pub(crate) use optional;

macro_rules! declare_api {
    (required { $($required:ident)* } optional { $($optional:ident)* }) => {
        /// The functions of one libOpenCL.
        #[derive(Clone, Copy, Debug)]
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub(crate) $required: signature::$required,)*
            $(pub(crate) $optional: Option<signature::$optional>,)*
        }

        impl Api {
            /// # Safety
            /// `find` gives null or the slot's function, which stays valid while the result is in use.
            pub(crate) unsafe fn from_slots(mut find: impl FnMut(Slot) -> Function) -> Result<Self> {
                let mut find = |slot| Some(find(slot)).filter(|function| !function.is_null());
                Ok(Self {
                    $($required: match find(Slot::$required) {
                        // SAFETY: the caller's promise.
                        Some(function) => unsafe { typed(function) },
                        None => return Err(Error::no_function(stringify!($required))),
                    },)*
                    // SAFETY: as above.
                    $($optional: find(Slot::$optional).map(|function| unsafe { typed(function) }),)*
                })
            }
        }
    };
}
with_functions!(declare_api);

impl Api {
    /// Takes the functions from `table`, such as the one below a layer.
    ///
    /// # Safety
    /// Each slot is null or holds its function, which stays valid while the result is in use.
    pub unsafe fn from_table(table: &Table) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::from_slots(|slot| table[slot]) }
    }

    /// Takes the functions from `lookup`, which gives null for a name that it lacks.
    ///
    /// # Safety
    /// Each address is that OpenCL function's, and stays valid while the result is in use.
    pub unsafe fn from_lookup(mut lookup: impl FnMut(&CStr) -> *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::from_slots(|slot| lookup(slot.name())) }
    }
}
