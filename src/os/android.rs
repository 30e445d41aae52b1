//! Android. An app's linker namespace is closed to most of the vendor's libraries. Those open in the
//! "sphal" namespace, where the system loads the graphics drivers.

use super::names::{Address, folders_in};
use super::unix::{self, Module};
use crate::outcome::{Because, Outcome, Verdict};
use once_cell::race::OnceRef;
use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// `android_load_sphal_library`.
type Sphal = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

/// Set once a library has needed it.
static SPHAL: OnceRef<Sphal> = OnceRef::new();

fn find_sphal() -> Option<&'static Sphal> {
    if SPHAL.get().is_none() {
        let library = unix::open_with("libvndksupport.so".as_ref(), 0).ok()?;
        let function = library.symbol(c"android_load_sphal_library")?;
        // SAFETY: the name gives the type.
        let function = unsafe { std::mem::transmute::<*const c_void, Sphal>(function) };
        SPHAL.get_or_init(|| Box::leak(Box::new(function)));
    }
    SPHAL.get()
}

fn open_in(sphal: &Sphal, name: &Path, flags: c_int) -> Option<Module> {
    let name = CString::new(name.as_os_str().as_bytes()).ok()?;
    // SAFETY: it takes what `dlopen` takes.
    let handle = unsafe { sphal(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL | flags) };
    (!handle.is_null()).then_some(Module(handle))
}

/// Whether `file` came with the phone, and not with an app.
fn is_preinstalled(file: &Path) -> bool {
    let partitions = ["/vendor", "/odm", "/system"];
    partitions.iter().any(|it| file.starts_with(it))
}

/// Loads `name` in our own namespace, or else in the vendor's. `file` is what it should find.
pub fn open(name: &Path, file: Option<&Path>) -> Result<Module, Outcome> {
    unix::open_with(name, 0).or_else(|outcome| {
        // Each failure there is an error in logcat, and most default paths do not exist.
        if name.is_absolute() && matches!(name.try_exists(), Ok(false)) {
            return Err(outcome);
        }
        open_for_vendor(name).ok_or_else(|| explain_refusal(file.unwrap_or(name), outcome))
    })
}

/// The linker says that a path is closed to the app. Of a name it says only that it is not found.
fn explain_refusal(file: &Path, outcome: Outcome) -> Outcome {
    let is_hidden = outcome.verdict == Verdict::Missing && file.exists();
    let is_refused = is_hidden
        || outcome
            .reason
            .contains("is not accessible for the namespace");
    let Some(name) = file
        .file_name()
        .filter(|_| is_refused && is_preinstalled(file))
    else {
        return outcome;
    };
    let reason = format!(
        "is closed to this app by Android's linker. If the phone lists it as public, add \
         <uses-native-library android:name=\"{}\" android:required=\"false\" /> to the manifest",
        name.display()
    );
    Verdict::LoadFailed.because(reason).about(name)
}

/// Loads `name` in the vendor's namespace.
pub fn open_for_vendor(name: &Path) -> Option<Module> {
    // The linker would refuse an app's own library there, and say so on standard error.
    let may_open = !name.is_absolute() || is_preinstalled(name);
    open_in(may_open.then(find_sphal)??, name, 0)
}

/// There is no `dlinfo` to ask.
pub fn file_of(_: Module) -> Option<PathBuf> {
    None
}

/// The loaded library that answers to `name`.
pub fn loaded(name: &Path) -> Option<Module> {
    unix::already_open(name).or_else(|| loaded_for_vendor(name))
}

fn loaded_for_vendor(file: &Path) -> Option<Module> {
    let sphal = SPHAL.get().filter(|_| is_preinstalled(file))?;
    open_in(sphal, file, libc::RTLD_NOLOAD)
}

/// The library that `address` lies in, whose file is `file`. That may be loaded in both namespaces.
pub fn loaded_at(file: &Path, address: Address) -> Option<Module> {
    let holds_it = |module: &Module| module.defines_symbol_at(address).unwrap_or(true);
    let own = unix::already_open(file);
    own.filter(holds_it)
        .or_else(|| loaded_for_vendor(file))
        .or(own)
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
