//! The host's side of OpenCL: a context with every device, and running a kernel on each.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use clstub_api::types::*;
use clstub_api::{Slot, Table};

pub type Object = *mut c_void;

/// Names the libOpenCL that a child process opens.
pub const LOADER_VARIABLE: &str = "CLLIB_TEST_LOADER";

/// The functions of that libOpenCL.
pub static CL: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::EMPTY;
    // SAFETY: the variable names a libOpenCL, which stays open, and an address is only read.
    unsafe {
        let loader = libloading::Library::new(std::env::var_os(LOADER_VARIABLE).unwrap());
        let loader = std::mem::ManuallyDrop::new(loader.unwrap());
        for &slot in Slot::ALL {
            table[slot] = loader.get(slot.name()).map_or(null(), |address| *address);
        }
    }
    table
});

fn created(what: &str, create: impl FnOnce(*mut cl_int) -> Object) -> Object {
    let mut code = 0;
    let object = create(&raw mut code);
    assert_eq!(code, 0, "creating {what}");
    object
}

/// A context with every device of the first platform, and a queue on each.
pub struct Session {
    pub devices: Vec<Object>,
    pub context: Object,
    queues: Vec<Object>,
}

impl Session {
    pub fn open() -> Self {
        let (mut platform, mut devices, mut count) = (null_mut(), vec![null_mut(); 8], 0);
        // SAFETY: each list has the room that is stated, and each handle is checked before its use.
        unsafe {
            assert_eq!(
                CL.clGetPlatformIDs(1, &mut platform, null_mut()),
                0,
                "no platform"
            );
            let list = devices.as_mut_ptr();
            assert_eq!(
                CL.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, list, &mut count),
                0,
                "no device"
            );
            let context = created("a context", |code| {
                CL.clCreateContext(null(), count, list, None, null_mut(), code)
            });
            devices.truncate(count as usize);
            let queue = |&device| {
                created("a queue", |code| {
                    CL.clCreateCommandQueue(context, device, 0, code)
                })
            };
            Self {
                queues: devices.iter().map(queue).collect(),
                devices,
                context,
            }
        }
    }

    /// Builds a program without cllib. The error is the first device's log.
    pub fn build(&self, source: &str, options: &str) -> Result<Object, String> {
        let [source, options] = [source, options].map(|text| CString::new(text).unwrap());
        let mut log = vec![0u8; 1 << 16];
        // SAFETY: both strings end with a NUL, and the log's buffer has the room that is stated.
        unsafe {
            let program = created("a program", |code| {
                CL.clCreateProgramWithSource(self.context, 1, &mut source.as_ptr(), null(), code)
            });
            if CL.clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()) == 0 {
                return Ok(program);
            }
            CL.clGetProgramBuildInfo(
                program,
                self.devices[0],
                CL_PROGRAM_BUILD_LOG,
                log.len(),
                log.as_mut_ptr().cast(),
                null_mut(),
            );
        }
        Err(String::from_utf8_lossy(&log).trim_end_matches('\0').into())
    }

    /// Runs one group of `items` work-items of a kernel whose one argument is a buffer of `length` zeroed ints.
    pub fn run_on(
        &self,
        device: usize,
        program: Object,
        kernel: &str,
        items: usize,
        length: usize,
    ) -> Vec<i32> {
        let (queue, name) = (self.queues[device], CString::new(kernel).unwrap());
        let mut values = vec![0i32; length];
        let (size, host) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
        // SAFETY: each handle is checked before its use, and the read blocks until `values` is written.
        unsafe {
            let buffer = created("a buffer", |code| {
                CL.clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size, host, code)
            });
            let kernel = created(kernel, |code| {
                CL.clCreateKernel(program, name.as_ptr(), code)
            });
            let codes = [
                CL.clSetKernelArg(kernel, 0, size_of::<Object>(), (&raw const buffer).cast()),
                CL.clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &items,
                    &items,
                    0,
                    null(),
                    null_mut(),
                ),
                CL.clEnqueueReadBuffer(
                    queue,
                    buffer,
                    CL_TRUE,
                    0,
                    size,
                    host,
                    0,
                    null(),
                    null_mut(),
                ),
                CL.clReleaseKernel(kernel),
                CL.clReleaseMemObject(buffer),
            ];
            assert_eq!(codes, [0; 5]);
        }
        values
    }
}
