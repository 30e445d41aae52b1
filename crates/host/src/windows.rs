//! Windows. An elevated process inherits variables that any of the user's processes can set.

use std::io::Write;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::ptr::null_mut;
use windows_sys::Win32::Security::{
    GetTokenInformation, TOKEN_ELEVATION, TOKEN_QUERY, TokenElevation,
};
use windows_sys::Win32::System::Diagnostics::Debug::OutputDebugStringW;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Whether the process is elevated. Wine says that of every process, and none has more rights.
pub fn is_privileged() -> bool {
    is_elevated() && !is_wine()
}

fn is_wine() -> bool {
    // SAFETY: both names are strings, and every process has ntdll loaded.
    unsafe {
        let ntdll = GetModuleHandleA(c"ntdll.dll".as_ptr().cast());
        GetProcAddress(ntdll, c"wine_get_version".as_ptr().cast()).is_some()
    }
}

/// A process that cannot tell is taken to be.
fn is_elevated() -> bool {
    let (mut token, mut elevation) = (null_mut(), TOKEN_ELEVATION { TokenIsElevated: 1 });
    let size = size_of::<TOKEN_ELEVATION>() as u32;
    // SAFETY: each output has room, and the token is ours to close.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) != 0 {
            GetTokenInformation(
                token,
                TokenElevation,
                (&raw mut elevation).cast(),
                size,
                &mut 0,
            );
            drop(OwnedHandle::from_raw_handle(token));
        }
    }
    elevation.TokenIsElevated != 0
}

/// Also writes to the debugger, for a program with no console.
pub fn print(text: &str) {
    let line = format!("clstub: {text}\n");
    // There is nowhere to report a failure.
    let _ = std::io::stderr().write_all(line.as_bytes());
    let wide: Vec<u16> = line.encode_utf16().chain([0]).collect();
    // SAFETY: the text ends with a NUL.
    unsafe { OutputDebugStringW(wide.as_ptr()) };
}
