//! Squares four numbers with the `ocl` crate, on the driver that `LIBOPENCL_SO_PATH` names.

// A program that calls nothing of clstub's still has to name it, or Rust leaves it out.
use clstub as _;

const SOURCE: &str =
    "kernel void square(global int *it) { it[get_global_id(0)] *= it[get_global_id(0)]; }";

fn main() -> ocl::Result<()> {
    let mut numbers = vec![1, 2, 3, 4];
    let queue = ocl::ProQue::builder().src(SOURCE).dims(4).build()?;
    let buffer = queue.buffer_builder().copy_host_slice(&numbers).build()?;
    let kernel = queue.kernel_builder("square").arg(&buffer).build()?;
    // SAFETY: the kernel stays inside its buffer.
    unsafe { kernel.enq()? };
    buffer.read(&mut numbers).enq()?;
    println!("{numbers:?} on {}", ocl::Platform::default().name()?);
    Ok(())
}
