//! A kernel, and the simplest way to run one.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use clstub_api::types::*;

use crate::api::optional;
use crate::context::Context;
use crate::error::{Result, check};
use crate::object::Object;
use crate::program::Program;

#[derive(Debug)]
pub struct Kernel(Object);

impl Kernel {
    pub fn new(program: &Program, name: &CStr) -> Result<Self> {
        let api = program.api;
        // SAFETY: the program is held.
        let object = unsafe {
            Object::create("clCreateKernel", api.clReleaseKernel, |code| {
                (api.clCreateKernel)(program.as_raw(), name.as_ptr(), code)
            })
        };
        object.map(Self)
    }

    pub fn as_raw(&self) -> cl_kernel {
        self.0.handle
    }

    /// Runs one work item for each element of `data` on the context's first device, and reads
    /// `data` back. It takes only OpenCL 1.0.
    ///
    /// # Safety
    /// The kernel belongs to `context`. Its one argument is a buffer, and it stays within it.
    pub unsafe fn run_over(&mut self, context: &Context, data: &mut [u32]) -> Result<()> {
        let (api, kernel) = (context.api, self.0.handle);
        macro_rules! call {
            ($name:ident $arguments:tt) => { check(stringify!($name), optional!(api, $name) $arguments)? };
        }
        macro_rules! create {
            ($name:ident($($argument:expr),*), $release:ident) => {{
                let create = optional!(api, $name);
                Object::create(stringify!($name), optional!(api, $release), |code| create($($argument,)* code))?
            }};
        }
        let (context, device) = (context.as_raw(), context.devices()[0].as_raw());
        let (items, bytes, host) = (data.len(), size_of_val(data), data.as_mut_ptr().cast());
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        // SAFETY: every object lives to the end of the block, each pointer has the size that goes
        // with it, and the read blocks until `data` is written.
        unsafe {
            let held = (
                create!(
                    clCreateBuffer(context, flags, bytes, host),
                    clReleaseMemObject
                ),
                create!(
                    clCreateCommandQueue(context, device, 0),
                    clReleaseCommandQueue
                ),
            );
            let (buffer, queue) = (held.0.handle, held.1.handle);
            call!(clSetKernelArg(
                kernel,
                0,
                size_of::<cl_mem>(),
                (&raw const buffer).cast()
            ));
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                &items,
                null(),
                0,
                null(),
                null_mut()
            ));
            call!(clEnqueueReadBuffer(
                queue,
                buffer,
                CL_TRUE,
                0,
                bytes,
                host,
                0,
                null(),
                null_mut()
            ));
            call!(clFinish(queue));
        }
        Ok(())
    }
}
