//! The types of `stubOpenclReport`. cbindgen copies them, with their comments, into
//! `include/libopencl.h`.
#![allow(non_camel_case_types)]

use crate::types::{cl_platform_id, cl_uint};
use core::ffi::{c_char, c_void};

/// The step of the search that a candidate belongs to.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum stubOpenclStep {
    /// `LIBOPENCL_SO_PATH`, `_2`, `_3` or `_4`.
    Chain,
    /// `OCL_ICD_FILENAMES`.
    Filenames,
    /// `OCL_ICD_VENDORS` or `OPENCL_VENDOR_PATH`.
    Vendors,
    /// One of this system's default paths.
    Default,
    /// The system's registry of drivers.
    Registry,
    /// A driver that is often installed but not registered.
    WellKnown,
    /// A layer.
    Layer,
    /// No library: a variable that has no effect.
    Setting,
    /// The registry of a conda environment, of pyopencl's wheel or of Flatpak. These come just
    /// after the system's, but are opened before it.
    Environment,
}

/// How a library offers OpenCL.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum stubOpenclKind {
    /// It was not opened, or it is no driver.
    Unknown,
    /// It has only the ICD interface.
    Icd,
    /// It exports the API.
    Exports,
    /// It exports the API, and its objects have no dispatch table.
    Opaque,
    /// It gives its functions through `loadOpenCLPointer`, as on Pixel phones.
    Pixel,
    /// It is another ICD loader.
    Loader,
    /// It is a vendor's ICD loader, which has a driver built in.
    VendorLoader,
}

/// Whether a candidate is used, or else why not.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum stubOpenclVerdict {
    /// Its platforms are listed. For a layer: it sees the calls.
    Used,
    /// The search did not come to it.
    Untried,
    /// A variable that has no effect.
    Ignored,
    /// There is no such file.
    Missing,
    /// The file cannot be read.
    Unreadable,
    /// An `.icd` or `.lay` file that holds no name.
    BadEntry,
    /// An `.icd` or `.lay` file that names a library which does not exist.
    StaleEntry,
    /// A folder, or a file that is no shared library.
    NotALibrary,
    /// The file is cut short, or was overwritten while it was loaded.
    Damaged,
    /// It was built for another processor.
    WrongArchitecture,
    /// A library that it needs is not installed.
    MissingDependency,
    /// A library that it needs is too old.
    OldDependency,
    /// It cannot share this process with a library that is loaded.
    Conflict,
    /// The system refused to load it for another reason.
    LoadFailed,
    /// It is no OpenCL driver. For a layer: it is no layer, or it failed to start.
    NoOpenCl,
    /// It is a driver, and has no platform here.
    NoPlatform,
    /// It is this library, or another stub.
    Stub,
    /// It is another ICD loader, where only drivers are taken.
    Loader,
    /// An earlier candidate is the same library, or has the same platforms.
    Duplicate,
    /// Its objects have no dispatch table, so it cannot be listed beside other drivers.
    Opaque,
    /// Only with `STUB_OPENCL_REPORT_ATTEMPTS`: it is about to be loaded.
    Opening,
    /// Only with `STUB_OPENCL_REPORT_ATTEMPTS`: it is about to be asked for its platforms or devices.
    Starting,
}

/// One place that the search looks at. Its pointers are valid until the callback returns.
#[repr(C)]
pub struct stubOpenclCandidate {
    pub step: stubOpenclStep,
    pub kind: stubOpenclKind,
    pub verdict: stubOpenclVerdict,
    pub num_platforms: cl_uint,
    /// The platforms that it adds to the list.
    pub platforms: *const cl_platform_id,
    /// The variable that named it, or a few words such as "default path".
    pub source: *const c_char,
    /// The path, library name, `.icd` file or `.lay` file, as the source gave it.
    pub name: *const c_char,
    /// The library that `name` stands for, or "" if it names none.
    pub library: *const c_char,
    /// The file that the library was found in, or "" if that is not known.
    pub file: *const c_char,
    /// The verdict in words, on one line.
    pub reason: *const c_char,
    /// What `reason` is about, or "": the dependency that is missing or too old, the library that
    /// it conflicts with, or the `name` of the candidate that it duplicates.
    pub detail: *const c_char,
}

/// Receives one candidate, and the `user_data` that `stubOpenclReport` was given.
pub type stubOpenclReportCallback =
    Option<unsafe extern "system" fn(*const stubOpenclCandidate, *mut c_void)>;

/// A flag of `stubOpenclReport`: load nothing, and list what a search would try now.
pub const STUB_OPENCL_REPORT_PLAN: cl_uint = 1;

/// A flag of `stubOpenclReport`: if this call has to search, also report each attempt just before it
/// is made. The last one then names a driver that crashes or hangs. During those calls the callback
/// must not call OpenCL.
pub const STUB_OPENCL_REPORT_ATTEMPTS: cl_uint = 2;
