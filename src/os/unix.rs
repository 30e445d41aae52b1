//! What every Unix does alike.

use super::dlerror;
use super::names::{Address, from_bytes};
use crate::outcome::Outcome;
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
use std::ffi::{CStr, c_int, c_void};
use std::fs::Metadata;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A library that stays loaded.
#[derive(Clone, Copy, PartialEq)]
pub struct Module(pub(super) *mut c_void);

// SAFETY: the dynamic linker's handles may be used from any thread.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    /// Finds `name` in the library, or in one that it links to.
    pub fn symbol(self, name: &CStr) -> Option<Address> {
        // SAFETY: the handle is open and stays so, and the symbol is taken as a mere address.
        let address = unsafe {
            *ManuallyDrop::new(Library::from_raw(self.0))
                .get::<Address>(name)
                .ok()?
        };
        (!address.is_null()).then_some(address)
    }

    /// Whether the exported symbol that `address` lies in, if any, is this library's.
    #[cfg(target_os = "android")]
    pub(super) fn defines_symbol_at(self, address: Address) -> Option<bool> {
        let place = place_of(address).filter(|place| !place.dli_sname.is_null())?;
        // SAFETY: `dladdr` gives NULL or a string.
        let name = unsafe { CStr::from_ptr(place.dli_sname) };
        Some(self.symbol(name) == Some(place.dli_saddr.cast_const()))
    }
}

fn dlopen(name: &Path, flags: c_int) -> Result<Module, String> {
    // SAFETY: running a driver's constructors is what we are asked to do.
    match unsafe { Library::open(Some(name), flags | RTLD_LOCAL) } {
        Ok(library) => Ok(Module(library.into_raw())),
        Err(libloading::Error::DlOpen { source }) => Err(source.to_string()),
        Err(_) => Err(String::new()),
    }
}

/// Binds every symbol at once, unless `flags` asks for lazy binding.
pub fn open_with(name: &Path, flags: c_int) -> Result<Module, Outcome> {
    let binding = if flags & RTLD_LAZY == 0 { RTLD_NOW } else { 0 };
    dlopen(name, flags | binding).map_err(|error| dlerror::explain(name, &error))
}

/// The loaded library that answers to `name`. Asking does not keep it loaded: it may be a plug-in
/// that we are linked into.
pub fn already_open(name: &Path) -> Option<Module> {
    let module = dlopen(name, RTLD_LAZY | libc::RTLD_NOLOAD).ok()?;
    // SAFETY: this gives back the reference that was just taken.
    drop(unsafe { Library::from_raw(module.0) });
    Some(module)
}

fn place_of(address: Address) -> Option<libc::Dl_info> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` takes any address, and NULL is a valid value of each field.
    unsafe { (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| info.assume_init()) }
}

/// The file of the library that `address` lies in.
pub fn file_at(address: Address) -> Option<PathBuf> {
    let name = place_of(address)?.dli_fname;
    // SAFETY: `dladdr` gives NULL or a string.
    (!name.is_null()).then(|| from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()).into())
}

/// Returns when no other thread is loading a library, since `dladdr` takes the linker's lock.
pub fn wait_for_linker() {
    file_at(std::ptr::null());
}

/// What a new library's reference to `name` is bound to, ahead of its own definition.
pub fn global_symbol(name: &CStr) -> Option<Address> {
    Module(libc::RTLD_DEFAULT).symbol(name)
}

pub type FileId = (u64, u64);

pub fn file_id(_: &Path, metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}
