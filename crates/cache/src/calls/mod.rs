//! The OpenCL functions that the cache intercepts.
//!
//! Each takes what the specification says that it takes, and "the host's call" in a comment on
//! safety means that it passes those arguments on.
#![allow(non_snake_case, clippy::too_many_arguments)]

mod arguments;
mod building;
mod extensions;
mod kernels;
mod launches;
mod programs;

use crate::{exit, settings};
use building::*;
use clstub_api::{Slot, Table, table_of};
use extensions::*;
use kernels::*;
use launches::*;
use programs::*;

static FILLING: Table = table_of!(
    clCreateProgramWithSource clRetainProgram clReleaseProgram
    clGetProgramInfo clGetProgramBuildInfo clGetContextInfo
    clBuildProgram clCompileProgram clLinkProgram
    clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel
    clGetKernelInfo clGetKernelArgInfo
    clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform
    clEnqueueNDRangeKernel clEnqueueTask
);

/// Except when a folder is being filled, launches do not pass through the cache.
static USUAL: Table = {
    let mut table = Table(FILLING.0);
    table.0[Slot::clEnqueueNDRangeKernel as usize] = std::ptr::null();
    table.0[Slot::clEnqueueTask as usize] = std::ptr::null();
    table
};

pub fn table() -> &'static Table {
    // The thread that starts OpenCL is the one most likely to call `exit`.
    exit::has_begun();
    match settings::is_filling() {
        true => &FILLING,
        false => &USUAL,
    }
}
