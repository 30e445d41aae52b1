//! The test kernel. It needs only OpenCL 1.0 and integers, so the answer is exact on any device.

use super::facts::Check;
use super::opencl::{OpenCl, call, failure, text};
use clstub_api::types::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};

const ITEMS: usize = 256;
const SOURCE: &CStr = c"__kernel void check(__global uint *data) {
    uint i = get_global_id(0);
    data[i] = data[i] * 3u + i;
}";

fn input(index: usize) -> u32 {
    (index as u32 + 1).wrapping_mul(0x9e37_79b9)
}

fn expected(index: usize) -> u32 {
    input(index).wrapping_mul(3).wrapping_add(index as u32)
}

/// Builds and runs the kernel on a device that [`OpenCl::platform`] gave.
pub fn check(opencl: &OpenCl, platform: cl_platform_id, device: cl_device_id) -> Check {
    if opencl.device_number(device, CL_DEVICE_COMPILER_AVAILABLE) == Some(CL_FALSE) {
        return Check::NoCompiler;
    }
    let results = match run(opencl, platform, device) {
        Ok(results) => results,
        Err(check) => return check,
    };
    match (0..ITEMS).find(|&at| results[at] != expected(at)) {
        None => Check::Passed,
        Some(at) => Check::WrongResult {
            reason: format!("item {at} is {}, not {}", results[at], expected(at)),
        },
    }
}

fn succeeded(function: &str, code: cl_int) -> Result<(), Check> {
    match code {
        CL_SUCCESS => Ok(()),
        _ => Err(Check::CallFailed {
            reason: failure(function, code),
        }),
    }
}

/// An OpenCL object, and the function that releases it.
struct Object(Handle, unsafe extern "system" fn(Handle) -> cl_int);

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the object was made without an error, and this is its one reference.
        unsafe { self.1(self.0) };
    }
}

fn run(cl: &OpenCl, platform: cl_platform_id, device: cl_device_id) -> Result<[u32; ITEMS], Check> {
    macro_rules! create {
        ($name:ident($($argument:expr),*), $release:ident) => {{
            let mut code = CL_SUCCESS;
            let handle = call!(cl, $name($($argument,)* &raw mut code));
            succeeded(stringify!($name), code)?;
            Object(handle, cl.function(stringify!($release)))
        }};
    }
    macro_rules! attempt {
        ($name:ident $arguments:tt) => {
            succeeded(stringify!($name), call!(cl, $name $arguments))?
        };
    }

    let mut data: [u32; ITEMS] = std::array::from_fn(input);
    let (bytes, host) = (size_of_val(&data), data.as_mut_ptr().cast());
    let properties = [
        CL_CONTEXT_PLATFORM as _,
        platform as cl_context_properties,
        0,
    ];
    let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    // SAFETY: each handle comes from a call that succeeded and lives to the end of the block, each
    // pointer has the size that goes with it, and the read blocks until `data` is written.
    unsafe {
        let context = create!(
            clCreateContext(properties.as_ptr(), 1, &device, None, null_mut()),
            clReleaseContext
        );
        let queue = create!(
            clCreateCommandQueue(context.0, device, 0),
            clReleaseCommandQueue
        );
        let program = create!(
            clCreateProgramWithSource(context.0, 1, &mut SOURCE.as_ptr(), null()),
            clReleaseProgram
        );
        let code = call!(
            cl,
            clBuildProgram(program.0, 1, &device, c"".as_ptr(), None, null_mut())
        );
        if code != CL_SUCCESS {
            let name = CL_PROGRAM_BUILD_LOG;
            let log = text(|room, value, size| {
                call!(
                    cl,
                    clGetProgramBuildInfo(program.0, device, name, room, value, size)
                )
            });
            let reason = failure("clBuildProgram", code);
            return Err(Check::BuildFailed { reason, log });
        }
        let buffer = create!(
            clCreateBuffer(context.0, flags, bytes, host),
            clReleaseMemObject
        );
        let kernel = create!(
            clCreateKernel(program.0, c"check".as_ptr()),
            clReleaseKernel
        );
        let argument = (&raw const buffer.0).cast();
        attempt!(clSetKernelArg(kernel.0, 0, size_of::<cl_mem>(), argument));
        attempt!(clEnqueueNDRangeKernel(
            queue.0,
            kernel.0,
            1,
            null(),
            &ITEMS,
            null(),
            0,
            null(),
            null_mut()
        ));
        attempt!(clEnqueueReadBuffer(
            queue.0,
            buffer.0,
            CL_TRUE,
            0,
            bytes,
            host,
            0,
            null(),
            null_mut()
        ));
        attempt!(clFinish(queue.0));
    }
    Ok(data)
}
