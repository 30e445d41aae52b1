//! Queries of a kernel that someone else holds.

use crate::answers::{Answer, Question};
use clstub_api::types::*;
use clstub_layer::below;
use clstub_opencl::query;
use std::ffi::{CStr, CString};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HostKernel(cl_kernel);

/// The index in a question about the kernel itself, and not about one of its arguments.
pub const WHOLE_KERNEL: cl_uint = cl_uint::MAX;

impl HostKernel {
    /// # Safety
    /// `kernel` is a kernel, and outlives the result.
    pub unsafe fn new(kernel: cl_kernel) -> Self {
        Self(kernel)
    }

    pub fn as_raw(self) -> cl_kernel {
        self.0
    }

    pub fn ask(self, (name, index): Question) -> Result<Answer, String> {
        // SAFETY: the kernel is held, and `query` passes as much room as it states.
        let answer = query::list("a query of a kernel", |room, value, size| unsafe {
            match index {
                WHOLE_KERNEL => below().clGetKernelInfo(self.0, name, room, value, size),
                _ => below().clGetKernelArgInfo(self.0, index, name, room, value, size),
            }
        });
        Answer::of(answer)
    }

    pub fn name(self) -> Option<CString> {
        let answer = self.ask((CL_KERNEL_FUNCTION_NAME, WHOLE_KERNEL)).ok()?;
        Some(CStr::from_bytes_until_nul(&answer.bytes).ok()?.to_owned())
    }

    pub fn argument_count(self) -> Option<cl_uint> {
        let answer = self.ask((CL_KERNEL_NUM_ARGS, WHOLE_KERNEL)).ok()?;
        Some(cl_uint::from_ne_bytes(answer.bytes.try_into().ok()?))
    }
}
