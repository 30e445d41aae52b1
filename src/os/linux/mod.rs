//! Linux.

mod clang;
mod load;
mod rehearsal;
mod search_path;

pub use super::unix::already_open as loaded;
pub use load::open;
pub use search_path::search_path;

use super::unix::{self, Module};
use std::ffi::{CStr, c_char};
use std::path::PathBuf;

impl Module {
    pub fn file(self) -> Option<PathBuf> {
        /// The start of `struct link_map`.
        #[repr(C)]
        struct LinkMap {
            base: usize,
            name: *const c_char,
        }

        let mut map: *const LinkMap = std::ptr::null();
        // SAFETY: this request stores a pointer to the library's link map, which has a name.
        unsafe {
            libc::dlinfo(self.0, libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
            Some(unix::from_bytes(CStr::from_ptr(map.as_ref()?.name).to_bytes()).into())
        }
    }
}
