//! The calls that save libraries and programs, to files and to memory.

use std::ffi::{c_char, c_void};

use clstub_opencl::Device;

use super::boundary::{self, object, required, status};
use super::host::held;
use super::library::cllib_library;
use super::program::cllib_program;
use super::types::{cl_context, cl_int};
use crate::error::Result;
use crate::graph::Graph;
use crate::library::Library;
use crate::program::native;
use crate::resolve::Linkage;
use crate::slice::Slice;

/// A slice of `library` for each kind of device in `context`, which may be null.
unsafe fn compile(library: &Library, context: cl_context) -> Result<Vec<Slice>> {
    if context.is_null() {
        return Ok(Vec::new());
    }
    // SAFETY: the context is the host's.
    let context = unsafe { held(context) }?;
    let graph = Graph::resolve(library, &Linkage::default())?;
    let devices = Device::distinct(context.devices());
    let slices = devices.map(|device| native(device, &graph, &|_| {}));
    slices.filter_map(Result::transpose).collect()
}

/// Hands the bytes of the library that `make` gives to the host.
unsafe fn to_data(
    size_ret: *mut usize,
    errcode_ret: *mut cl_int,
    make: impl FnOnce() -> Result<Library>,
) -> *mut c_void {
    // SAFETY: each pointer is null or valid.
    unsafe {
        object(errcode_ret, || {
            required(size_ret, "size_ret")?;
            size_ret.write(0);
            let bytes = make()?.to_bytes()?.into_boxed_slice();
            size_ret.write(bytes.len());
            Ok(Box::into_raw(bytes).cast())
        })
    }
}

/// Writes `library` to `path` in one step. With a `context` it is first compiled into a slice for
/// each of the context's devices, which can take a minute. Slices that others have
/// added to the file are then kept. With NULL it is written as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibSaveLibrary(
    library: cllib_library,
    context: cl_context,
    path: *const c_char,
) -> cl_int {
    // SAFETY: each argument is null or valid.
    status(|| unsafe {
        let (library, path) = (
            &required(library, "library")?.library,
            boundary::path(path)?,
        );
        match context.is_null() {
            true => library.save(&path),
            false => library.save_adding(compile(library, context)?, &path),
        }
    })
}

/// `cllibSaveLibrary` to memory. Gives the bytes of the file, and their number in `size_ret`. Free
/// them with `cllibFreeData`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibSaveLibraryToData(
    library: cllib_library,
    context: cl_context,
    size_ret: *mut usize,
    errcode_ret: *mut cl_int,
) -> *mut c_void {
    // SAFETY: each argument is null or valid.
    unsafe {
        to_data(size_ret, errcode_ret, || {
            let library = &required(library, "library")?.library;
            Ok(library.adding(compile(library, context)?))
        })
    }
}

/// Writes the program's kernel library to `path` in one step, with its machine code as a slice for
/// each device. Call it after the kernels have run: some drivers finish compiling only then. It can
/// take a minute. The slice is for the same inserted libraries and load options. Slices that others
/// have added to the file are kept, and it is an error if the file was rebuilt since it was read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibSaveProgram(program: cllib_program, path: *const c_char) -> cl_int {
    status(|| {
        // SAFETY: each argument is null or valid.
        let (handle, path) = unsafe { (required(program, "program")?, boundary::path(path)?) };
        let program = &handle.program;
        program.library().save_adding(program.slices()?, &path)
    })
}

/// `cllibSaveProgram` to memory. Gives the bytes of the file, and their number in `size_ret`. Free
/// them with `cllibFreeData`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibSaveProgramToData(
    program: cllib_program,
    size_ret: *mut usize,
    errcode_ret: *mut cl_int,
) -> *mut c_void {
    // SAFETY: each argument is null or valid.
    unsafe {
        to_data(size_ret, errcode_ret, || {
            let program = &required(program, "program")?.program;
            Ok(program.library().adding(program.slices()?))
        })
    }
}

/// Frees the bytes from a call that ends in `ToData`. `size` is the one that it gave. `data` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibFreeData(data: *mut c_void, size: usize) {
    if !data.is_null() {
        // SAFETY: `to_data` gave up a box of this size.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(data.cast::<u8>(), size)) });
    }
}
