//! The calls that make libraries from source text.

use std::collections::BTreeSet;
use std::ffi::c_char;

use clstub_link::Options;

use super::boundary::{array, bytes, object, optional_text, set_log, sized, text};
use super::host::held;
use super::library::{cllib_library, handle, list};
use super::types::{cl_context, cl_int, cl_uint};
use crate::error::Result;
use crate::gather::Source;
use crate::graph::Graph;
use crate::library::Library;
use crate::load_options::LoadOptions;
use crate::program::check;
use crate::recipe::Recipe;
use crate::resolve::Linkage;

/// A source file or a header in memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cllib_text {
    /// What `#include` and messages call it, such as `util/colour.h`.
    pub name: *const c_char,
    pub text: *const c_char,
}

/// What to make a library of. Set `size`, and leave the fields that you do not need zero.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct cllib_library_info {
    /// `sizeof(cllib_library_info)`.
    pub size: usize,
    pub num_sources: cl_uint,
    /// Each is compiled as a file of its own.
    pub sources: *const cllib_text,
    pub num_headers: cl_uint,
    /// `#include` looks here first, then on disk, and last in `libraries`. All are stored, so the
    /// library's users can include them too.
    pub headers: *const cllib_text,
    /// For `sources`, as `clBuildProgram` takes them. They are stored.
    pub options: *const c_char,
    pub num_libraries: cl_uint,
    /// Dynamic libraries to link against, and kernel libraries to combine with the sources.
    pub libraries: *const cllib_library,
    /// With one it is a dynamic library, and with NULL a kernel library.
    pub install_name: *const c_char,
    pub num_exports: cl_uint,
    /// Unless NULL, the only functions and data of `sources` that other libraries can use or override.
    pub exports: *const *const c_char,
    /// Load options to check the source under. They are not stored.
    pub load_options: *const c_char,
}

/// The one source of the calls that take it without a name.
pub(super) fn unnamed(text: *const c_char) -> cllib_text {
    let name = c"<source>".as_ptr();
    cllib_text { name, text }
}

unsafe fn texts<'a>(
    start: *const cllib_text,
    count: cl_uint,
    what: &str,
) -> Result<Vec<Source<'a>>> {
    // SAFETY: the array has `count` entries, whose strings are null or valid.
    let source = |entry: &cllib_text| unsafe {
        Ok(Source::Text {
            name: text(entry.name, &format!("the name of a {what}"))?,
            text: bytes(entry.text, &format!("the text of a {what}"))?,
        })
    };
    // SAFETY: as above.
    let entries = unsafe { array(start, count as usize, &format!("{what}s")) }?;
    entries.iter().map(source).collect()
}

pub(super) unsafe fn load_options(text: *const c_char) -> Result<LoadOptions> {
    // SAFETY: the string is null or valid.
    LoadOptions::parse(unsafe { optional_text(text, "load_options") }?.unwrap_or_default())
}

impl cllib_library_info {
    unsafe fn exports(&self) -> Result<BTreeSet<String>> {
        // SAFETY: the array has as many strings as is stated, each null or valid.
        unsafe {
            let names = array(self.exports, self.num_exports as usize, "exports")?.iter();
            names
                .map(|&name| Ok(text(name, "an entry of exports")?.into()))
                .collect()
        }
    }

    /// Copies all that the fields point to, and reads the headers on disk.
    pub(super) unsafe fn library(&self) -> Result<Library> {
        let has_exports = self.num_exports > 0 || !self.exports.is_null();
        // SAFETY: each field is null or valid.
        let recipe = unsafe {
            Recipe {
                sources: &texts(self.sources, self.num_sources, "source")?,
                headers: &texts(self.headers, self.num_headers, "header")?,
                options: Options::parse(
                    optional_text(self.options, "options")?.unwrap_or_default(),
                )?,
                exports: has_exports.then(|| self.exports()).transpose()?,
                install_name: optional_text(self.install_name, "install_name")?
                    .map(|name| name.to_owned().try_into())
                    .transpose()?,
                libraries: &list(self.libraries, self.num_libraries, "libraries")?,
                variants: &[load_options(self.load_options)?],
            }
            .build()
        };
        Ok(recipe?.0)
    }
}

/// Makes a library from source text, linked against `libraries`. With an `install_name` it is a
/// dynamic library, and with NULL a kernel library. `options` may be NULL. Headers are read now,
/// from the working folder, the `-I` folders and `libraries`. With a `context` the source is compiled to find
/// its errors; with NULL only its symbols are checked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibCreateLibrary(
    context: cl_context,
    source: *const c_char,
    options: *const c_char,
    install_name: *const c_char,
    num_libraries: cl_uint,
    libraries: *const cllib_library,
    errcode_ret: *mut cl_int,
) -> cllib_library {
    let info = cllib_library_info {
        size: size_of::<cllib_library_info>(),
        num_sources: 1,
        sources: &unnamed(source),
        options,
        num_libraries,
        libraries,
        install_name,
        ..Default::default()
    };
    // SAFETY: each argument is null or valid.
    unsafe { cllibCreateLibraryWithInfo(context, &info, errcode_ret) }
}

/// `cllibCreateLibrary` with several source files, headers from memory, or a list of exports. With
/// no sources it only combines the kernel libraries in `libraries`, each with its own options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cllibCreateLibraryWithInfo(
    context: cl_context,
    info: *const cllib_library_info,
    errcode_ret: *mut cl_int,
) -> cllib_library {
    // SAFETY: each argument is null or valid.
    unsafe {
        object(errcode_ret, || {
            let info = sized(info)?;
            let library = info.library()?;
            let graph = Graph::resolve(&library, &Linkage::default())?;
            let graph = graph.with_options(load_options(info.load_options)?);
            let context = (!context.is_null()).then(|| held(context)).transpose()?;
            set_log(&check(context.as_ref(), &graph)?);
            Ok(handle(library))
        })
    }
}
