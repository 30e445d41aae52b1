//! The test kernel. It needs only OpenCL 1.0 and integers, so the answer is exact on any device.

use super::facts::Check;
use clstub_api::types::*;
use clstub_opencl::{Context, Device, Error, Kernel, Program};
use std::hash::{BuildHasher, RandomState};

const ITEMS: u32 = 256;

/// Builds and runs the kernel. Its source holds a random number that shows in the results, so no
/// cache can have its code, and no code from a cache can pass.
pub fn check(device: &Device) -> Check {
    if device.value(CL_DEVICE_COMPILER_AVAILABLE).ok() == Some(CL_FALSE) {
        return Check::NoCompiler;
    }
    let number = RandomState::new().hash_one(()) as u32;
    let source = format!(
        "__kernel void check(__global uint *data) {{
    uint i = get_global_id(0);
    data[i] = (data[i] * 3u + i) ^ {number}u;
}}"
    );
    let input = |i: u32| (i + 1).wrapping_mul(0x9e37_79b9);
    let expected = |i| input(i).wrapping_mul(3).wrapping_add(i) ^ number;
    let mut data: Vec<_> = (0..ITEMS).map(input).collect();
    if let Err(failure) = run(device, &source, &mut data) {
        return failure;
    }
    match (0..).zip(data).find(|&(i, result)| result != expected(i)) {
        None => Check::Passed,
        Some((i, result)) => Check::WrongResult {
            reason: format!("item {i} is {result}, not {}", expected(i)),
        },
    }
}

fn run(device: &Device, source: &str, data: &mut [u32]) -> Result<(), Check> {
    let call_failed = |error: Error| Check::CallFailed {
        reason: error.message,
    };
    let build_failed = |error: Error| Check::BuildFailed {
        reason: error.message,
        log: error.log,
    };
    let context = Context::new(device).map_err(call_failed)?;
    let program = Program::from_source(&context, source.as_bytes()).map_err(call_failed)?;
    program
        .build(context.devices(), c"")
        .map_err(build_failed)?;
    let mut kernel = Kernel::new(&program, c"check").map_err(call_failed)?;
    // SAFETY: each work item touches only its own element.
    unsafe { kernel.run_over(&context, data) }.map_err(call_failed)
}
