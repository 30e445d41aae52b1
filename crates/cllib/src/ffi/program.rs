//! The calls that describe a linked program.

use std::ptr::null_mut;
use std::sync::Arc;

use super::boundary::{new_handle, recount};
use super::types::{cl_int, cl_program, cl_uint};
use crate::compile::Route;
use crate::program::Program;

/// For `cllibGetRoute`: from a slice of the kernel library. Nothing was compiled.
pub const CLLIB_ROUTE_SLICE: cl_uint = 1;
/// By building all the libraries as one source.
pub const CLLIB_ROUTE_JOINED: cl_uint = 2;
/// By the driver's linker, from each library's source.
pub const CLLIB_ROUTE_LINKED: cl_uint = 3;
/// By the driver's linker, with the slice of at least one dynamic library.
pub const CLLIB_ROUTE_LINKED_SLICES: cl_uint = 4;

pub struct _cllib_program {
    pub(super) program: Program,
}

/// A built `cl_program` together with the libraries that it was made from, so that it can be saved.
pub type cllib_program = *mut _cllib_program;

pub(super) fn handle(program: Program) -> cllib_program {
    new_handle(_cllib_program { program })
}

/// The built `cl_program`, or NULL for NULL. It lasts as long as `program`, unless you call
/// `clRetainProgram` or make a kernel from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibGetProgram(program: cllib_program) -> cl_program {
    // SAFETY: the handle is null or live.
    unsafe { program.as_ref() }.map_or(null_mut(), |handle| handle.program.as_raw())
}

/// How `program` was made: a `CLLIB_ROUTE_` constant, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibGetRoute(program: cllib_program) -> cl_uint {
    // SAFETY: the handle is null or live.
    unsafe { program.as_ref() }.map_or(0, |handle| match handle.program.route() {
        Route::Slice => CLLIB_ROUTE_SLICE,
        Route::Joined => CLLIB_ROUTE_JOINED,
        Route::Linked => CLLIB_ROUTE_LINKED,
        Route::LinkedSlices => CLLIB_ROUTE_LINKED_SLICES,
    })
}

/// Adds a reference. A new program has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibRetainProgram(program: cllib_program) -> cl_int {
    // SAFETY: the handle is null or live.
    unsafe { recount(program, Arc::increment_strong_count) }
}

/// Drops a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibReleaseProgram(program: cllib_program) -> cl_int {
    // SAFETY: the handle is null or live, and the caller gives up a reference that it holds.
    unsafe { recount(program, Arc::decrement_strong_count) }
}
