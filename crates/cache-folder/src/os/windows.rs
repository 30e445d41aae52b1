//! Windows, where an access control list says who may write to a file.

use std::ffi::{OsStr, c_void};
use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::SystemTime;
use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_WRITE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW,
    GetNamedSecurityInfoW, SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation, INHERIT_ONLY_ACE,
    OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, FILE_APPEND_DATA, FILE_WRITE_ATTRIBUTES, FILE_WRITE_DATA, WRITE_DAC,
    WRITE_OWNER,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// The system, its administrators, its installer service, and "the owner", who is checked apart.
const TRUSTED: [&str; 4] = [
    "S-1-5-18",
    "S-1-5-32-544",
    "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464",
    "S-1-3-4",
];

const WRITING: u32 =
    FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
const ALLOWING_RULE: u8 = 0;
const DENYING_RULE: u8 = 1;

/// Memory that a system call has allocated.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is NULL or came from `LocalAlloc`.
        unsafe { LocalFree(self.0) };
    }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn check(succeeded: i32) -> io::Result<()> {
    match succeeded {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// # Safety
/// `account` is a valid security identifier.
unsafe fn account_name(account: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: the caller's promise. The call gives a string that ends in NUL.
    unsafe {
        check(ConvertSidToStringSidW(account, &raw mut text))?;
        let _owned = Local(text.cast());
        let length = (0..).take_while(|&index| *text.add(index) != 0).count();
        let units = std::slice::from_raw_parts(text, length);
        Ok(String::from_utf16_lossy(units))
    }
}

fn current_user() -> io::Result<String> {
    // Room for a `TOKEN_USER` and the longest identifier.
    let (mut raw, mut buffer, mut size) = (null_mut(), [0u64; 16], 0);
    let (room, user) = (size_of_val(&buffer) as u32, buffer.as_mut_ptr().cast());
    // SAFETY: each output has room, the token is ours to close, and the call fills the buffer.
    unsafe {
        let process = GetCurrentProcess();
        check(OpenProcessToken(process, TOKEN_QUERY, &raw mut raw))?;
        let token = OwnedHandle::from_raw_handle(raw);
        let token = token.as_raw_handle();
        check(GetTokenInformation(token, TokenUser, user, room, &mut size))?;
        account_name((*user.cast::<TOKEN_USER>()).User.Sid)
    }
}

/// The accounts that can change the file, or `None` if its rules do not limit them.
fn writers(path: &Path) -> io::Result<Option<Vec<String>>> {
    let (mut owner, mut rules, mut descriptor) = (null_mut(), null_mut(), Local(null_mut()));
    // SAFETY: the name ends in NUL, and each output has room.
    let code = unsafe {
        GetNamedSecurityInfoW(
            wide(path).as_ptr(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
            &raw mut owner,
            null_mut(),
            &raw mut rules,
            null_mut(),
            &raw mut descriptor.0,
        )
    };
    if code != 0 {
        return Err(io::Error::from_raw_os_error(code as i32));
    }
    if owner.is_null() || rules.is_null() {
        return Ok(None);
    }
    // SAFETY: the owner and the rules lie in `descriptor`. Every rule starts with a header and a
    // mask, and in an allowing rule the account follows them.
    unsafe {
        let mut accounts = vec![account_name(owner)?];
        for index in 0..(*rules).AceCount {
            let mut rule = null_mut();
            check(GetAce(rules, index.into(), &raw mut rule))?;
            let rule = rule.cast::<ACCESS_ALLOWED_ACE>();
            let applies = u32::from((*rule).Header.AceFlags) & INHERIT_ONLY_ACE == 0;
            match (*rule).Header.AceType {
                DENYING_RULE => {}
                _ if !applies || (*rule).Mask & WRITING == 0 => {}
                ALLOWING_RULE => accounts.push(account_name((&raw mut (*rule).SidStart).cast())?),
                _ => return Ok(None),
            }
        }
        Ok(Some(accounts))
    }
}

pub fn usual_folder() -> Option<PathBuf> {
    let local = PathBuf::from(std::env::var_os("LOCALAPPDATA")?);
    local.is_absolute().then(|| local.join(r"clstub\cache"))
}

pub fn check_trust(path: &Path, _: &Metadata) -> io::Result<()> {
    let user = current_user()?;
    let is_trusted = |account: &String| *account == user || TRUSTED.contains(&account.as_str());
    match writers(path)? {
        Some(accounts) if accounts.iter().all(is_trusted) => Ok(()),
        _ => Err(io::Error::other(
            "other users can write to it, so it is not trusted",
        )),
    }
}

pub fn create_private(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    // Full access for the user and the system, handed down to files, and nothing from the parent.
    let user = current_user()?;
    let rules = wide(format!("D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)"));
    let mut descriptor = Local(null_mut());
    // SAFETY: both strings end in NUL, and the descriptor outlives the calls.
    let created = unsafe {
        check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rules.as_ptr(),
            SDDL_REVISION_1,
            &raw mut descriptor.0,
            null_mut(),
        ))?;
        let attributes = SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor.0,
            bInheritHandle: 0,
        };
        check(CreateDirectoryW(wide(path).as_ptr(), &attributes))
    };
    // Another process may have been first.
    if path.is_dir() { Ok(()) } else { created }
}

pub fn open(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn own_file() -> OpenOptions {
    File::options()
}

pub fn touch(path: &Path, _: &File) -> io::Result<()> {
    let file = File::options()
        .access_mode(FILE_WRITE_ATTRIBUTES)
        .open(path);
    file?.set_modified(SystemTime::now())
}

/// Windows has no limit on a file's size that ends a process.
pub fn check_file_size(_: u64) -> io::Result<()> {
    Ok(())
}
