//! The two structs of the C API, filled from Rust values.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use cllib::ffi::*;

use crate::host::*;
use crate::opencl::Object;

/// Files, each a name and a text.
type Texts<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone, Copy, Default)]
pub struct Plan<'a> {
    pub path: Option<&'a str>,
    pub library: Option<&'a Lib>,
    pub sources: Texts<'a>,
    pub headers: Texts<'a>,
    pub options: Option<&'a str>,
    pub libraries: &'a [&'a Lib],
    pub inserted: &'a [&'a Lib],
    pub install_name: Option<&'a str>,
    pub exports: Option<&'a [&'a str]>,
    pub load_options: &'a str,
}

/// Keeps C strings alive for a call.
#[derive(Default)]
struct Strings(Vec<CString>);

impl Strings {
    fn add(&mut self, text: Option<&str>) -> *const c_char {
        self.0.extend(text.map(c));
        text.and(self.0.last()).map_or(null(), |text| text.as_ptr())
    }

    fn texts(&mut self, files: Texts) -> Vec<cllib_text> {
        let text = |&(name, text)| cllib_text {
            name: self.add(Some(name)),
            text: self.add(Some(text)),
        };
        files.iter().map(text).collect()
    }
}

impl Plan<'_> {
    pub fn create(&self, context: Object) -> Result<Lib, Failure> {
        let (mut strings, libraries) = (Strings::default(), handles(self.libraries));
        let [sources, headers] = [self.sources, self.headers].map(|files| strings.texts(files));
        let exports = self.exports.unwrap_or_default().iter();
        let exports: Vec<_> = exports.map(|name| strings.add(Some(name))).collect();
        let info = cllib_library_info {
            size: size_of::<cllib_library_info>(),
            num_sources: sources.len() as u32,
            sources: sources.as_ptr(),
            num_headers: headers.len() as u32,
            headers: headers.as_ptr(),
            options: strings.add(self.options),
            num_libraries: libraries.len() as u32,
            libraries: libraries.as_ptr(),
            install_name: strings.add(self.install_name),
            num_exports: exports.len() as u32,
            exports: self.exports.map_or(null(), |_| exports.as_ptr()),
            load_options: strings.add(Some(self.load_options)),
        };
        // SAFETY: all that the fields point to is alive.
        outcome(|code| unsafe { cllibCreateLibraryWithInfo(context, &info, code) }).map(Lib)
    }

    /// What the fields point to is freed when `call` returns.
    pub fn with_program_info<T>(&self, call: impl FnOnce(&cllib_program_info) -> T) -> T {
        let mut strings = Strings::default();
        let [sources, headers] = [self.sources, self.headers].map(|files| strings.texts(files));
        let [libraries, inserted] = [self.libraries, self.inserted].map(handles);
        call(&cllib_program_info {
            size: size_of::<cllib_program_info>(),
            path: strings.add(self.path),
            library: self.library.map_or(null_mut(), |library| library.0),
            num_sources: sources.len() as u32,
            sources: sources.as_ptr(),
            num_headers: headers.len() as u32,
            headers: headers.as_ptr(),
            options: strings.add(self.options),
            num_libraries: libraries.len() as u32,
            libraries: libraries.as_ptr(),
            num_inserted: inserted.len() as u32,
            inserted: inserted.as_ptr(),
            load_options: strings.add(Some(self.load_options)),
        })
    }

    pub fn link(&self, host: &Host) -> Result<Linked, Failure> {
        // SAFETY: all that the fields point to is alive.
        let create =
            |info: &_| outcome(|code| unsafe { cllibCreateProgram(host.context(), info, code) });
        self.with_program_info(create).map(Linked)
    }
}

/// The bytes from a call that ends in `ToData`.
pub fn data(save: impl FnOnce(*mut usize, *mut i32) -> *mut c_void) -> Vec<u8> {
    let mut size = 0;
    let start = outcome(|code| save(&raw mut size, code)).unwrap();
    // SAFETY: the call gave that many bytes, which are freed once.
    unsafe {
        let bytes = std::slice::from_raw_parts(start.cast(), size).to_vec();
        cllibFreeData(start, size);
        bytes
    }
}
