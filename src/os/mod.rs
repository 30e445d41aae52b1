//! What differs by system. Each one provides:
//!
//! | Item | Job |
//! |---|---|
//! | `Module` | A loaded library: its symbols and its file |
//! | `open`, `vet` | Load a library for good; refuse a file that is unsafe to load |
//! | `loaded`, `module_of`, `global_symbol` | Ask about what is loaded already |
//! | `search_path` | The folders where a bare name is looked for |
//! | `FileId`, `file_id` | Tell a file from its replacement |
//! | `holds` | Compare a word at an address that may not be readable |
//! | `is_privileged`, `print`, `from_bytes`, `contains` | Small services |

#[cfg(target_os = "android")]
mod android;
#[cfg(unix)]
mod dlerror;
#[cfg(any(target_os = "linux", target_os = "android"))]
#[cfg_attr(
    target_os = "android",
    expect(dead_code, reason = "only Linux reads dependencies")
)]
mod elf;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux_kernel;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "android")]
pub use android::*;
pub use clstub_host::{is_privileged, print};
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
#[cfg(any(target_os = "linux", target_os = "android"))]
pub use {elf::vet, linux_kernel::*};

#[cfg(not(any(
    target_os = "linux",
    target_os = "android",
    target_os = "macos",
    windows
)))]
compile_error!("clstub runs on Linux, Android, macOS and Windows");

/// The folders that a variable lists. A privileged process obeys none.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn folders_in(variable: &str) -> Vec<std::path::PathBuf> {
    let value = std::env::var_os(variable).filter(|_| !is_privileged());
    value.iter().flat_map(std::env::split_paths).collect()
}
