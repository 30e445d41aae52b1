//! Windows.

mod load;
mod module;
mod pe;
mod text;

pub use load::{open, search_path, system_folder};
pub use module::{Module, file_at, file_of, loaded};
pub use pe::vet;

use super::names::Address;
use std::ffi::CStr;
use std::fs::{File, Metadata};
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle,
};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// Each import names its DLL, so no library can capture another's references.
pub fn global_symbol(_: &CStr) -> Option<Address> {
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

/// Windows lets nothing write into a DLL that is loaded.
pub struct Witness;

impl Witness {
    pub fn of(_: &Path, _: &Metadata) -> Option<Self> {
        None
    }

    pub fn is_intact(&self, _: &Path, _: &Metadata) -> bool {
        true
    }
}

/// Whether the word at `address` can be read. The kernel tries for us.
pub fn is_readable(address: Address) -> bool {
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
    read != 0
}
