//! The calls that link libraries into programs. Each is a short form of `cllibCreateProgram`.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::ptr::{null, null_mut};

use clstub_api::types::CL_OUT_OF_HOST_MEMORY;
use clstub_opencl::Context;

use super::boundary::{self, attempt, object, required, set_log, sized, status};
use super::create::{cllib_library_info, cllib_text, load_options, unnamed};
use super::host::held;
use super::library::{cllib_library, list};
use super::program::{cllib_program, handle};
use super::types::{cl_context, cl_int, cl_program, cl_uint};
use crate::error::{Error, ErrorKind, Result, fail};
use crate::graph::Graph;
use crate::library::Library;
use crate::load_options::LoadOptions;
use crate::program::Program;
use crate::resolve::Linkage;

/// Drivers' compilers run on the calling thread, and expect a main thread's stack.
const COMPILER_STACK_BYTES: usize = 64 << 20;

/// Receives the result of a call that ends in `Async`, on another thread. It owns `program`, which is
/// NULL unless `status` is `CL_SUCCESS`. `log` lasts until it returns.
pub type cllib_callback = Option<
    unsafe extern "C" fn(
        program: cllib_program,
        status: cl_int,
        log: *const c_char,
        user_data: *mut c_void,
    ),
>;

/// What to make a program of. Set `size` and one of `path`, `library` and `sources`, and leave the
/// fields that you do not need zero.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct cllib_program_info {
    /// `sizeof(cllib_program_info)`.
    pub size: usize,
    /// The file of a kernel library.
    pub path: *const c_char,
    /// A kernel library.
    pub library: cllib_library,
    pub num_sources: cl_uint,
    /// Each is compiled as a file of its own.
    pub sources: *const cllib_text,
    pub num_headers: cl_uint,
    /// For `sources`. `#include` looks here first, then on disk, and last in `libraries`.
    pub headers: *const cllib_text,
    /// For `sources` only, as `clBuildProgram` takes them.
    pub options: *const c_char,
    pub num_libraries: cl_uint,
    /// What `sources` are linked against. For a kernel library, each stands in for the dependency
    /// that has its install name.
    pub libraries: *const cllib_library,
    pub num_inserted: cl_uint,
    /// Their definitions win over all others. Of two, the earlier wins.
    pub inserted: *const cllib_library,
    /// `-D`, `-U` and driver options for the source of every library in the program, after its own.
    /// A slice is used only if it was made for the same ones.
    pub load_options: *const c_char,
}

impl cllib_program_info {
    fn new() -> Self {
        Self {
            size: size_of::<Self>(),
            ..Self::default()
        }
    }
}

enum Root {
    File(PathBuf),
    Library(Library),
}

/// A link whose arguments have been copied, so that any thread can do it.
struct Request {
    context: Context,
    root: Root,
    linkage: Linkage,
    options: LoadOptions,
}

impl Request {
    unsafe fn new(context: cl_context, info: *const cllib_program_info) -> Result<Self> {
        // SAFETY: each argument and field is null or valid.
        unsafe {
            let info = sized(info)?;
            let mut linkage = Linkage {
                inserted: list(info.inserted, info.num_inserted, "inserted")?,
                ..Linkage::default()
            };
            if info.num_sources == 0 {
                linkage.supplied = list(info.libraries, info.num_libraries, "libraries")?;
            }
            Ok(Self {
                context: held(context)?,
                root: Self::root(info)?,
                linkage,
                options: load_options(info.load_options)?,
            })
        }
    }

    unsafe fn root(info: &cllib_program_info) -> Result<Root> {
        let sources = cllib_library_info {
            num_sources: info.num_sources,
            sources: info.sources,
            num_headers: info.num_headers,
            headers: info.headers,
            options: info.options,
            num_libraries: info.num_libraries,
            libraries: info.libraries,
            load_options: info.load_options,
            ..Default::default()
        };
        // SAFETY: each field is null or valid.
        unsafe {
            match (
                info.path.is_null(),
                info.library.is_null(),
                info.num_sources,
            ) {
                (true, true, 1..) => Ok(Root::Library(sources.library()?)),
                (true, true, 0) => fail!(
                    Invalid,
                    "the path or library is NULL, and there is no source"
                ),
                (false, false, _) | (_, _, 1..) => {
                    fail!(Invalid, "only one of path, library and sources may be set")
                }
                _ if info.num_headers > 0 || !info.options.is_null() => fail!(
                    Invalid,
                    "headers and options are only for sources; a library takes load_options"
                ),
                (true, ..) => Ok(Root::Library(
                    required(info.library, "library")?.library.clone(),
                )),
                // The working folder may change before another thread reads the file.
                (false, ..) => boundary::path(info.path)
                    .map(|path| Root::File(std::path::absolute(&path).unwrap_or(path))),
            }
        }
    }

    fn link(self) -> Result<Program> {
        let root = match self.root {
            Root::File(path) => Library::open(&path)?,
            Root::Library(library) => library,
        };
        let graph = Graph::resolve(&root, &self.linkage)?.with_options(self.options);
        let program = Program::link(self.context, graph)?;
        set_log(program.log());
        Ok(program)
    }
}

/// The short way: loads a kernel library and its dependencies, and returns a program that is built
/// for every device of `context`. Release it with `clReleaseProgram`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLoadProgram(
    context: cl_context,
    path: *const c_char,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // SAFETY: each argument is null or valid.
    unsafe { cllibLoadProgramWithOptions(context, path, null(), errcode_ret) }
}

/// `cllibLoadProgram` with `-D`, `-U` and driver options for the kernel library and all of its
/// dependencies. `load_options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLoadProgramWithOptions(
    context: cl_context,
    path: *const c_char,
    load_options: *const c_char,
    errcode_ret: *mut cl_int,
) -> cl_program {
    let info = cllib_program_info {
        path,
        load_options,
        ..cllib_program_info::new()
    };
    // SAFETY: each argument is null or valid.
    unsafe {
        object(errcode_ret, || {
            Ok(Request::new(context, &info)?.link()?.into_raw())
        })
    }
}

/// Builds the program that `info` describes, for every device of `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibCreateProgram(
    context: cl_context,
    info: *const cllib_program_info,
    errcode_ret: *mut cl_int,
) -> cllib_program {
    // SAFETY: each argument is null or valid.
    unsafe {
        object(errcode_ret, || {
            Request::new(context, info)?.link().map(handle)
        })
    }
}

/// `cllibCreateProgram` on a new thread, which also reads the libraries' files. The arguments may be
/// freed or released once it returns. If it returns `CL_SUCCESS`, `callback` is called exactly once;
/// otherwise never. Wait for the callback before the process exits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibCreateProgramAsync(
    context: cl_context,
    info: *const cllib_program_info,
    callback: cllib_callback,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        let Some(callback) = callback else {
            fail!(Invalid, "callback is NULL")
        };
        // SAFETY: each argument is null or valid.
        let request = unsafe { Request::new(context, info) }?;
        let user_data = user_data.expose_provenance();
        let finish = move || {
            let result = attempt(|| request.link().map(handle));
            // SAFETY: the log is this thread's own, and the host vouches for its callback.
            // The copy outlasts any cllib call that the callback makes.
            unsafe {
                let log = CStr::from_ptr(boundary::log()).to_owned();
                callback(
                    result.unwrap_or(null_mut()),
                    result.err().unwrap_or(0),
                    log.as_ptr(),
                    std::ptr::with_exposed_provenance_mut(user_data),
                );
            }
        };
        let thread = std::thread::Builder::new()
            .name("cllib".into())
            .stack_size(COMPILER_STACK_BYTES)
            .spawn(finish);
        thread.map(drop).map_err(|cause| {
            Error::new(
                ErrorKind::Driver(CL_OUT_OF_HOST_MEMORY),
                format!("cannot start a thread: {cause}"),
            )
        })
    })
}

/// Builds a kernel library for every device of `context`. Each of `libraries` stands in for the
/// dependency that has its install name; the others are read from their files. The definitions in
/// `inserted` win over all others, also for calls inside other libraries. Of two, the earlier wins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLinkLibrary(
    context: cl_context,
    library: cllib_library,
    num_libraries: cl_uint,
    libraries: *const cllib_library,
    num_inserted: cl_uint,
    inserted: *const cllib_library,
    errcode_ret: *mut cl_int,
) -> cllib_program {
    let info = cllib_program_info {
        library,
        num_libraries,
        libraries,
        num_inserted,
        inserted,
        ..cllib_program_info::new()
    };
    // SAFETY: each argument is null or valid.
    unsafe { cllibCreateProgram(context, &info, errcode_ret) }
}

fn one_source(
    source: &cllib_text,
    options: *const c_char,
    (num_libraries, libraries): (cl_uint, *const cllib_library),
    (num_inserted, inserted): (cl_uint, *const cllib_library),
) -> cllib_program_info {
    cllib_program_info {
        num_sources: 1,
        sources: source,
        options,
        num_libraries,
        libraries,
        num_inserted,
        inserted,
        ..cllib_program_info::new()
    }
}

/// Builds source text against `libraries` and `inserted`, for every device of `context`. `options`
/// may be NULL, and apply to this source only. The source can include the headers of `libraries`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLinkSource(
    context: cl_context,
    source: *const c_char,
    options: *const c_char,
    num_libraries: cl_uint,
    libraries: *const cllib_library,
    num_inserted: cl_uint,
    inserted: *const cllib_library,
    errcode_ret: *mut cl_int,
) -> cllib_program {
    let source = unnamed(source);
    let info = one_source(
        &source,
        options,
        (num_libraries, libraries),
        (num_inserted, inserted),
    );
    // SAFETY: each argument is null or valid.
    unsafe { cllibCreateProgram(context, &info, errcode_ret) }
}

/// `cllibLinkSource` on a new thread, under the rules of `cllibCreateProgramAsync`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibLinkSourceAsync(
    context: cl_context,
    source: *const c_char,
    options: *const c_char,
    num_libraries: cl_uint,
    libraries: *const cllib_library,
    num_inserted: cl_uint,
    inserted: *const cllib_library,
    callback: cllib_callback,
    user_data: *mut c_void,
) -> cl_int {
    let source = unnamed(source);
    let info = one_source(
        &source,
        options,
        (num_libraries, libraries),
        (num_inserted, inserted),
    );
    // SAFETY: each argument is null or valid.
    unsafe { cllibCreateProgramAsync(context, &info, callback, user_data) }
}
