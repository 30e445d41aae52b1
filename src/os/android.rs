//! Android. An app's linker namespace is closed to most of the vendor's libraries. Those open in the
//! "sphal" namespace, where the system loads the graphics drivers.

use super::names::folders_in;
use super::unix::{self, Module};
use crate::outcome::Outcome;
use once_cell::race::OnceBox;
use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `android_load_sphal_library`.
type Sphal = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

/// Set once a library has needed it.
static SPHAL: OnceBox<Sphal> = OnceBox::new();

fn find_sphal() -> Option<&'static Sphal> {
    if SPHAL.get().is_none() {
        let library = unix::open_with("libvndksupport.so".as_ref(), 0).ok()?;
        let function = library.symbol(c"android_load_sphal_library")?;
        // SAFETY: the name gives the type.
        let function = unsafe { std::mem::transmute::<*const c_void, Sphal>(function) };
        SPHAL.get_or_init(|| Box::new(function));
    }
    SPHAL.get()
}

fn open_in(sphal: &Sphal, name: &Path, flags: c_int) -> Option<Module> {
    let name = CString::new(name.as_os_str().as_bytes()).ok()?;
    // SAFETY: it takes what `dlopen` takes.
    let handle = unsafe { sphal(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL | flags) };
    (!handle.is_null()).then_some(Module(handle))
}

/// Loads `name` in our own namespace, or else in the vendor's.
pub fn open(name: &Path, _: Option<&Path>) -> Result<Module, Outcome> {
    unix::open_with(name, 0).or_else(|outcome| {
        // Each failure there is an error in logcat, and most default paths do not exist.
        if name.is_absolute() && matches!(name.try_exists(), Ok(false)) {
            return Err(outcome);
        }
        open_for_vendor(name).ok_or(outcome)
    })
}

/// Loads `name` in the vendor's namespace.
pub fn open_for_vendor(name: &Path) -> Option<Module> {
    open_in(find_sphal()?, name, 0)
}

/// There is no `dlinfo` to ask.
pub fn file_of(_: Module) -> Option<PathBuf> {
    None
}

/// The loaded library that answers to `name`.
pub fn loaded(name: &Path) -> Option<Module> {
    unix::already_open(name).or_else(|| {
        let sphal = SPHAL.get().filter(|_| name.is_absolute())?;
        open_in(sphal, name, libc::RTLD_NOLOAD)
    })
}

/// The user's folders and the vendor's. An app's own folder is known only to the dynamic linker.
pub fn search_path() -> Vec<PathBuf> {
    let lib = if cfg!(target_pointer_width = "64") {
        "lib64"
    } else {
        "lib"
    };
    let vendor = Path::new("/vendor").join(lib);
    let mut folders = folders_in("LD_LIBRARY_PATH");
    folders.extend([
        Path::new("/odm").join(lib),
        vendor.clone(),
        vendor.join("egl"),
    ]);
    folders
}
