//! What differs by system. Nothing here knows of OpenCL. Each system provides:
//!
//! | Item | Job |
//! |---|---|
//! | `Module` | A loaded library, and its symbols |
//! | `open`, `vet` | Load a library for good; refuse a file that is unsafe to load |
//! | `loaded`, `file_of`, `file_at`, `global_symbol` | Ask about what is loaded already |
//! | `search_path` | The folders where a bare name is looked for |
//! | `FileId`, `file_id`, `Witness` | Tell a file from its replacement, and notice that it was overwritten |
//! | `is_readable` | Test an address that may be no pointer at all |

#[cfg(target_os = "android")]
mod android;
#[cfg(unix)]
mod dlerror;
#[cfg(any(target_os = "linux", target_os = "android"))]
#[cfg_attr(
    target_os = "android",
    expect(dead_code, reason = "only Linux reads dependencies")
)]
pub mod elf;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux_kernel;
#[cfg(target_os = "macos")]
mod macos;
mod names;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
#[cfg(unix)]
mod witness;

#[cfg(target_os = "android")]
pub use android::*;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
pub use names::{Address, contains, from_bytes, is_bare};
#[cfg(windows)]
pub use windows::*;
#[cfg(any(target_os = "linux", target_os = "android"))]
pub use {elf::vet, linux_kernel::is_readable};
#[cfg(unix)]
pub use {unix::*, witness::Witness};

#[cfg(not(any(
    target_os = "linux",
    target_os = "android",
    target_os = "macos",
    windows
)))]
compile_error!("clstub runs on Linux, Android, macOS and Windows");

use std::path::PathBuf;

/// The library that `address` lies in, and its file.
pub fn module_of(address: Address) -> Option<(Module, PathBuf)> {
    let file = file_at(address)?;
    #[cfg(target_os = "android")]
    let module = loaded_at(&file, address);
    #[cfg(not(target_os = "android"))]
    let module = loaded(&file);
    Some((module?, file))
}

/// The word at `address`, which may be any value. It costs a system call.
pub fn read_word(address: Address) -> Option<usize> {
    let address = address.cast::<usize>();
    // SAFETY: the word is aligned, so it lies in one page, and that page can be read.
    (address.is_aligned() && is_readable(address.cast()))
        .then(|| unsafe { address.read_volatile() })
}

/// Only Android has a second place to load a library in.
#[cfg(not(target_os = "android"))]
pub fn open_for_vendor(_: &std::path::Path) -> Option<Module> {
    None
}
