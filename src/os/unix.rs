//! What every Unix does alike.

use super::dlerror;
use crate::api::types::Function;
use crate::report::Outcome;
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
use std::ffi::{CStr, OsStr, OsString, c_int, c_void};
use std::fs::Metadata;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::unix::ffi::OsStrExt;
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
    pub fn symbol(self, name: &CStr) -> Option<Function> {
        // SAFETY: the handle is open and stays so, and the symbol is taken as a mere address.
        let address = unsafe {
            *ManuallyDrop::new(Library::from_raw(self.0))
                .get::<Function>(name)
                .ok()?
        };
        (!address.is_null()).then_some(address)
    }

    /// Only Linux has `dlinfo`. Elsewhere a function that the library defines tells its file.
    #[cfg(not(target_os = "linux"))]
    pub fn file(self) -> Option<PathBuf> {
        const NAMES: [&CStr; 4] = [
            c"clGetPlatformIDs",
            c"clGetExtensionFunctionAddress",
            c"loadOpenCLPointer",
            c"clGetLayerInfo",
        ];
        NAMES.into_iter().find_map(|name| {
            let (owner, file) = module_of(self.symbol(name)?)?;
            (owner == self).then_some(file)
        })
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
pub(super) fn open_with(name: &Path, flags: c_int) -> Result<Module, Outcome> {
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

/// The library that `address` lies in, and its file.
pub fn module_of(address: Function) -> Option<(Module, PathBuf)> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` takes any address, and on success gives NULL or a string.
    let file = unsafe {
        let found = libc::dladdr(address, info.as_mut_ptr()) != 0;
        let name = info.assume_init().dli_fname;
        (found && !name.is_null())
            .then(|| PathBuf::from(from_bytes(CStr::from_ptr(name).to_bytes())))?
    };
    Some((super::loaded(&file)?, file))
}

/// What a new library's reference to `name` is bound to, ahead of its own definition.
pub fn global_symbol(name: &CStr) -> Option<Function> {
    Module(libc::RTLD_DEFAULT).symbol(name)
}

pub type FileId = (u64, u64);

pub fn file_id(_: &Path, metadata: &Metadata) -> FileId {
    (metadata.dev(), metadata.ino())
}

pub fn from_bytes(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).into()
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    // SAFETY: both slices are readable for their lengths.
    let found = unsafe {
        libc::memmem(
            bytes.as_ptr().cast(),
            bytes.len(),
            part.as_ptr().cast(),
            part.len(),
        )
    };
    !found.is_null()
}
