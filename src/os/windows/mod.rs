//! Windows.

mod load;
mod module;
mod pe;

pub use load::{open, search_path, system_folder};
pub use module::{Module, loaded, module_of};
pub use pe::vet;

use crate::api::types::Function;
use std::ffi::{CStr, OsStr, OsString, c_void};
use std::fs::{File, Metadata};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle,
};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The path that `fill` writes into a buffer with the given capacity. It returns the length.
fn path_from(fill: impl FnOnce(*mut u16, u32) -> u32) -> Option<PathBuf> {
    const LONGEST_PATH: u32 = 1 << 15;
    let mut buffer = vec![0; LONGEST_PATH as usize];
    let length = fill(buffer.as_mut_ptr(), LONGEST_PATH);
    let path = buffer
        .get(..length as usize)
        .filter(|path| !path.is_empty())?;
    Some(OsString::from_wide(path).into())
}

/// Each import names its DLL, so no library can capture another's references.
pub fn global_symbol(_: &CStr) -> Option<Function> {
    None
}

pub type FileId = (u64, u64);

/// The volume, and the index on it. For a file that cannot be opened, its age and size.
pub fn file_id(file: &Path, metadata: &Metadata) -> FileId {
    let mut info = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and `info` is writable.
    let ask = |file: File| unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut info) };
    if File::open(file).map_or(0, ask) == 0 {
        return (metadata.creation_time(), metadata.file_size());
    }
    let index = u64::from(info.nFileIndexHigh) << 32 | u64::from(info.nFileIndexLow);
    (info.dwVolumeSerialNumber.into(), index)
}

/// Whether the word at `address` is `word`. Any address is safe, because the kernel reads it.
pub fn holds(address: *const c_void, word: usize) -> bool {
    let mut found = 0_usize;
    let to = (&raw mut found).cast();
    // SAFETY: `found` has room for the word.
    let read = unsafe {
        ReadProcessMemory(
            GetCurrentProcess(),
            address,
            to,
            size_of::<usize>(),
            null_mut(),
        )
    };
    read != 0 && found == word
}

pub fn from_bytes(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
