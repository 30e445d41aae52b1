//! The DLLs that are loaded.

use super::text::{path_from, wide};
use crate::os::names::Address;
use libloading::os::windows::Library;
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS as BY_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN,
    GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT as UNCOUNTED, GetModuleFileNameW,
    GetModuleHandleExW,
};

/// A library that stays loaded.
#[derive(Clone, Copy, PartialEq)]
pub struct Module(pub(super) isize);

impl Module {
    pub fn symbol(self, name: &CStr) -> Option<Address> {
        // SAFETY: the handle is open and stays so, and the symbol is taken as a mere address.
        unsafe {
            Some(
                *ManuallyDrop::new(Library::from_raw(self.0))
                    .get::<Address>(name)
                    .ok()?,
            )
        }
    }
}

pub fn file_of(module: Module) -> Option<PathBuf> {
    // SAFETY: the buffer has that capacity.
    path_from(|buffer, capacity| unsafe { GetModuleFileNameW(module.0 as _, buffer, capacity) })
}

/// Finds a library that is loaded.
///
/// # Safety
/// `key` is what `flags` says: a name that ends with a NUL, or any address.
unsafe fn find(flags: u32, key: *const u16) -> Option<Module> {
    let mut handle = null_mut();
    // SAFETY: the caller's promise.
    let found = unsafe { GetModuleHandleExW(flags, key, &mut handle) };
    (found != 0).then_some(Module(handle as isize))
}

/// Keeps us loaded for good, because drivers and layers keep pointers into us.
pub(super) fn pin_this() {
    // SAFETY: with this flag the key is an address, which is not read.
    unsafe { find(BY_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, pin_this as _) };
}

/// The loaded library that answers to `name`.
pub fn loaded(name: &Path) -> Option<Module> {
    // SAFETY: the name ends with a NUL.
    unsafe { find(UNCOUNTED, wide(name).as_ptr()) }
}

/// The file of the library that `address` lies in.
pub fn file_at(address: Address) -> Option<PathBuf> {
    // NULL would stand for the program.
    if address.is_null() {
        return None;
    }
    // SAFETY: with this flag the key is an address, which is not read.
    file_of(unsafe { find(BY_ADDRESS | UNCOUNTED, address.cast()) }?)
}
