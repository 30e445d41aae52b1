//! The layer behind `clstub run --each --kernels`. It copies a kernel's memory before and after
//! each launch, and records both for the command to compare.
//!
//! A function with an entry point's name takes that entry point's place, and relies on its caller
//! as the entry point does. The `SAFETY` comments call this "the program's call".
#![allow(non_snake_case)]

mod copy;
mod journal;
mod kernels;
mod launch;
mod memory;
mod order;
mod recording;
mod support;
mod types;

use clstub_api::{Table, table_of};
use journal::*;
use kernels::*;
use launch::{clEnqueueNDRangeKernel, clEnqueueNativeKernel, clEnqueueTask};
use memory::*;
use order::*;
use std::sync::LazyLock;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    if !recording::is_requested() {
        return Table::EMPTY;
    }
    table_of!(
        clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel

        clBuildProgram clCompileProgram clCreateKernel clCreateKernelsInProgram clCloneKernel
        clReleaseKernel clSetKernelArg clSetKernelArgSVMPointer clSetKernelExecInfo

        clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clCreateImage clCreateImage2D
        clCreateImage3D clCreateImageWithProperties clGetMemObjectInfo
        clSVMAlloc clSVMFree clEnqueueSVMFree

        clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue
        clReleaseCommandQueue clCreateUserEvent clSetUserEventStatus clSetEventCallback

        clFinish clWaitForEvents clGetEventInfo clEnqueueReadBuffer clEnqueueReadBufferRect
        clEnqueueReadImage clEnqueueMapBuffer clEnqueueSVMMap clReleaseEvent clReleaseMemObject
    )
});

clstub_layer::export!(c"clstub capture", || &TABLE);
