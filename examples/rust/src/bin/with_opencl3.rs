//! Builds a kernel with the `opencl3` crate on each driver that the arguments name, in one process.

use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::kernel::Kernel;
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    for driver in std::env::args_os().skip(1) {
        // SAFETY: no other thread is using the environment.
        unsafe { std::env::set_var("LIBOPENCL_SO_PATH", driver) };
        clstub::reset();
        let report = clstub::report();
        println!("{}", report[0]);
        if report[0].verdict != clstub::Verdict::Used {
            continue;
        }
        let platform = get_platforms()?[0];
        let device = Device::new(platform.get_devices(CL_DEVICE_TYPE_ALL)?[0]);
        let context = Context::from_device(&device)?;
        let source = "kernel void nothing(void) {}";
        let program = Program::create_and_build_from_source(&context, source, "")?;
        let kernel = Kernel::create(&program, "nothing")?;
        println!("built {} on {}", kernel.function_name()?, platform.name()?);
    }
    Ok(())
}
