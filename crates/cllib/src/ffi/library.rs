//! The calls that load and describe libraries.

use std::ffi::{CString, c_char, c_void};
use std::ptr::null;
use std::sync::{Arc, OnceLock};

use super::boundary::{self, array, c_string, new_handle, object, recount, required};
use super::types::{cl_int, cl_uint};
use crate::error::Result;
use crate::library::{Kind, Library};

/// Kernels, to make a program of.
pub const CLLIB_KIND_KERNELS: cl_uint = 1;
/// Functions and data for other libraries.
pub const CLLIB_KIND_DYNAMIC: cl_uint = 2;

/// For `cllibGetNameCount` and `cllibGetName`: the library's kernels, sorted.
pub const CLLIB_NAMES_KERNELS: cl_uint = 0;
/// The other functions and data that it defines for other libraries, sorted.
pub const CLLIB_NAMES_EXPORTS: cl_uint = 1;
/// The functions and data that it needs from other libraries, sorted.
pub const CLLIB_NAMES_IMPORTS: cl_uint = 2;
/// The install names of the libraries that it is linked against.
pub const CLLIB_NAMES_DEPENDENCIES: cl_uint = 3;
/// The name of the device of each slice.
pub const CLLIB_NAMES_SLICES: cl_uint = 4;

pub struct _cllib_library {
    pub(super) library: Library,
    install_name: Option<CString>,
    lists: OnceLock<[Vec<CString>; 5]>,
}

/// A library in memory. It never changes, and any thread may use it.
pub type cllib_library = *mut _cllib_library;

pub(super) fn handle(library: Library) -> cllib_library {
    let install_name = library
        .install_name()
        .map(|name| c_string(&name.to_string()));
    new_handle(_cllib_library {
        library,
        install_name,
        lists: OnceLock::new(),
    })
}

pub(super) unsafe fn list(
    start: *const cllib_library,
    count: cl_uint,
    name: &str,
) -> Result<Vec<Library>> {
    // SAFETY: the array has `count` handles, each null or live.
    unsafe {
        array(start, count as usize, name)?
            .iter()
            .map(|&entry| {
                Ok(required(entry, &format!("an entry of {name}"))?
                    .library
                    .clone())
            })
            .collect()
    }
}

/// Reads a `.cllib` file of either kind. Its dependencies are read each time that it is linked.
/// Here and in every other call, a path may be an install name: `@executable_path` and
/// `@loader_path` both mean the folder of the running program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLoadLibrary(
    path: *const c_char,
    errcode_ret: *mut cl_int,
) -> cllib_library {
    // SAFETY: each argument is null or valid.
    unsafe {
        object(errcode_ret, || {
            Library::open(&boundary::path(path)?).map(handle)
        })
    }
}

/// Reads `default.cllib` from the folder of the running program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLoadDefaultLibrary(errcode_ret: *mut cl_int) -> cllib_library {
    // SAFETY: each argument is null or valid.
    unsafe { cllibLoadLibrary(c"@executable_path/default.cllib".as_ptr(), errcode_ret) }
}

/// Reads the bytes of a `.cllib` file, which are copied. `loader_path` is the folder that
/// `@loader_path` means for its dependencies. It may be NULL if it has none of that sort, or if
/// they are all passed to `cllibLinkLibrary`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLoadLibraryFromData(
    data: *const c_void,
    size: usize,
    loader_path: *const c_char,
    errcode_ret: *mut cl_int,
) -> cllib_library {
    // SAFETY: each argument is null or valid.
    unsafe {
        object(errcode_ret, || {
            let library = Library::from_bytes(array(data.cast(), size, "data")?)?;
            Ok(handle(if loader_path.is_null() {
                library
            } else {
                library.loaded_from(&boundary::path(loader_path)?)?
            }))
        })
    }
}

/// Adds a reference. A new library has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibRetainLibrary(library: cllib_library) -> cl_int {
    // SAFETY: the handle is null or live.
    unsafe { recount(library, Arc::increment_strong_count) }
}

/// Drops a reference. Libraries and programs that were made from this one do not need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibReleaseLibrary(library: cllib_library) -> cl_int {
    // SAFETY: the handle is null or live, and the caller gives up a reference that it holds.
    unsafe { recount(library, Arc::decrement_strong_count) }
}

/// `CLLIB_KIND_KERNELS` or `CLLIB_KIND_DYNAMIC`, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibGetKind(library: cllib_library) -> cl_uint {
    // SAFETY: the handle is null or live.
    unsafe { library.as_ref() }.map_or(0, |handle| match handle.library.kind() {
        Kind::Kernels => CLLIB_KIND_KERNELS,
        Kind::Dynamic => CLLIB_KIND_DYNAMIC,
    })
}

/// A dynamic library's install name, or NULL. It lasts as long as the library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibGetInstallName(library: cllib_library) -> *const c_char {
    // SAFETY: the handle is null or live.
    unsafe { library.as_ref() }
        .and_then(|handle| handle.install_name.as_ref())
        .map_or(null(), |name| name.as_ptr())
}

unsafe fn names<'a>(library: cllib_library, which: cl_uint) -> &'a [CString] {
    // SAFETY: the handle is null or live.
    let Some(handle) = (unsafe { library.as_ref() }) else {
        return &[];
    };
    let make = || {
        let (library, names) = (&handle.library, handle.library.names());
        let dependencies = library
            .dependencies()
            .iter()
            .map(ToString::to_string)
            .collect();
        let devices = library
            .slices()
            .iter()
            .map(|slice| slice.device_name().to_owned())
            .collect();
        [
            &names.kernels,
            &names.exports,
            &names.imports,
            &dependencies,
            &devices,
        ]
        .map(|list| list.iter().map(|name| c_string(name)).collect())
    };
    let lists = handle
        .lists
        .get_or_init(|| std::panic::catch_unwind(make).unwrap_or_default());
    lists.get(which as usize).map_or(&[], Vec::as_slice)
}

/// How many names are in the list `which`, a `CLLIB_NAMES_` constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibGetNameCount(library: cllib_library, which: cl_uint) -> cl_uint {
    // SAFETY: the handle is null or live.
    unsafe { names(library, which) }.len() as cl_uint
}

/// One name from the list `which`, or NULL past its end. It lasts as long as the library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibGetName(
    library: cllib_library,
    which: cl_uint,
    index: cl_uint,
) -> *const c_char {
    // SAFETY: the handle is null or live.
    unsafe { names(library, which) }
        .get(index as usize)
        .map_or(null(), |name| name.as_ptr())
}
