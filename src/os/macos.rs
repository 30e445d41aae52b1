//! macOS.

pub use super::unix::already_open as loaded;

use super::names::{Address, folders_in, is_bare};
use super::unix::{self, Module};
use crate::outcome::{Because, Outcome, Verdict};
use std::ffi::{c_int, c_uint};
use std::fs::File;
use std::path::{Path, PathBuf};

/// Loads `name`. `file` is the file that it is expected to lead to, if that is known.
pub fn open(name: &Path, file: Option<&Path>) -> Result<Module, Outcome> {
    // Drivers and layers keep pointers into us, so take a handle that is never closed.
    if let Some(this) = unix::file_at(open as _) {
        let _ = unix::open_with(&this, libc::RTLD_NOLOAD);
    }
    if !is_bare(name) {
        return unix::open_with(name, 0);
    }
    // dyld would look for a bare name in the working folder.
    let open_in = |folder: &str| unix::open_with(&Path::new(folder).join(name), 0);
    match file {
        Some(file) => unix::open_with(file, 0),
        // What is in /usr/lib exists only in dyld's cache.
        None => open_in("@rpath").or_else(|outcome| open_in("/usr/lib").or(Err(outcome))),
    }
}

/// dyld checks a file before it maps it, and says what is wrong.
pub fn vet(file: &Path) -> Result<(), Outcome> {
    match File::open(file)?.metadata()?.len() {
        0 => Err(Verdict::NotALibrary.because("is empty")),
        _ => Ok(()),
    }
}

pub fn search_path() -> Vec<PathBuf> {
    let variables = ["DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"];
    let listed = variables.into_iter().flat_map(folders_in);
    // Package managers give /usr/local to an ordinary user.
    let local = (!clstub_host::is_privileged()).then(|| "/usr/local/lib".into());
    listed.chain(local).collect()
}

/// There is no `dlinfo` to ask.
pub fn file_of(_: Module) -> Option<PathBuf> {
    None
}

/// Whether the word at `address` can be read. The kernel tries for us.
pub fn is_readable(address: Address) -> bool {
    unsafe extern "C" {
        safe static mach_task_self_: c_uint;
        fn mach_vm_read_overwrite(
            task: c_uint,
            from: u64,
            size: u64,
            to: u64,
            read: &mut u64,
        ) -> c_int;
    }

    let mut found = 0_usize;
    let (from, to) = (
        address.addr() as u64,
        (&raw mut found).expose_provenance() as u64,
    );
    // SAFETY: `found` has room for the word.
    let status = unsafe {
        mach_vm_read_overwrite(mach_task_self_, from, size_of::<usize>() as u64, to, &mut 0)
    };
    status == libc::KERN_SUCCESS
}
