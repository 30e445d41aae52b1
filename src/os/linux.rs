//! Linux.

pub use super::unix::already_open as loaded;

use super::names;
use super::unix::Module;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;

// The libc crate lacks it for musl, which has it.
unsafe extern "C" {
    fn dlinfo(handle: *mut c_void, request: c_int, info: *mut c_void) -> c_int;
}

pub fn file_of(module: Module) -> Option<PathBuf> {
    const RTLD_DI_LINKMAP: c_int = 2;

    /// The start of `struct link_map`.
    #[repr(C)]
    struct LinkMap {
        base: usize,
        name: *const c_char,
    }

    let mut map: *const LinkMap = std::ptr::null();
    // SAFETY: this request stores a pointer to the library's link map, which has a name.
    unsafe {
        dlinfo(module.0, RTLD_DI_LINKMAP, (&raw mut map).cast());
        Some(names::from_bytes(CStr::from_ptr(map.as_ref()?.name).to_bytes()).into())
    }
}

/// The folders where the dynamic linker looks for a bare name, apart from its cache.
#[cfg(target_env = "gnu")]
pub fn search_path() -> Vec<PathBuf> {
    use libloading::os::unix::{Library, RTLD_LAZY};
    use std::ffi::c_uint;
    use std::path::Path;

    /// `Dl_serinfo`. The strings follow its array.
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Info {
        size: usize,
        count: c_uint,
        folders: [Folder; 0],
    }

    /// `Dl_serpath`.
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Folder {
        name: *const c_char,
        flags: c_uint,
    }

    // SAFETY: this loads nothing.
    let Ok(program) = (unsafe { Library::open(None::<&Path>, RTLD_LAZY) }) else {
        return Vec::new();
    };
    let program = program.into_raw();
    let mut header = Info {
        size: 0,
        count: 0,
        folders: [],
    };
    // SAFETY: the first request gives the size of the buffer that the second one fills.
    unsafe {
        if dlinfo(program, libc::RTLD_DI_SERINFOSIZE, (&raw mut header).cast()) != 0 {
            return Vec::new();
        }
        let mut buffer = vec![header; header.size.div_ceil(size_of::<Info>())];
        let info = buffer.as_mut_ptr();
        if dlinfo(program, libc::RTLD_DI_SERINFO, info.cast()) != 0 {
            return Vec::new();
        }
        let first = (&raw const (*info).folders).cast::<Folder>();
        let folders = std::slice::from_raw_parts(first, header.count as usize).iter();
        folders
            .map(|folder| names::from_bytes(CStr::from_ptr(folder.name).to_bytes()).into())
            .collect()
    }
}

#[cfg(not(target_env = "gnu"))]
pub fn search_path() -> Vec<PathBuf> {
    let mut folders = names::folders_in("LD_LIBRARY_PATH");
    folders.extend(["/lib", "/usr/local/lib", "/usr/lib"].map(PathBuf::from));
    folders
}
