//! The calls that a probe makes into our library.

use super::facts::{Candidate, Check, Device, DeviceKind, Platform};
use crate::library;
use anyhow::{Context, Result};
use clstub_api::report::{STUB_OPENCL_REPORT_PLAN, stubOpenclCandidate, stubOpenclReportCallback};
use clstub_api::types::*;
use libloading::os::unix::Library;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;

const MAX_DEVICES: cl_uint = 4096;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// Calls an OpenCL function by its name, with the type that the library's table gives it.
macro_rules! call {
    ($opencl:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $opencl.function::<clstub_api::signature::$name>(stringify!($name))($($argument),*)
    };
}
pub(super) use call;

type Report = unsafe extern "C" fn(cl_uint, stubOpenclReportCallback, *mut c_void) -> cl_int;
type Reported = Vec<(Candidate, Vec<cl_platform_id>)>;

pub struct OpenCl {
    library: &'static Library,
    report: Report,
}

impl OpenCl {
    pub fn open() -> Result<Self> {
        let library = library::open()?;
        // SAFETY: the header gives the function this type.
        let report = unsafe { library.get::<Report>("stubOpenclReport") };
        let file = library::find()?;
        let report = *report.with_context(|| format!("{} is not clstub's", file.display()))?;
        Ok(Self { library, report })
    }

    /// # Safety
    /// `F` is the type of the export `name`.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller's promise.
        *unsafe { self.library.get(name) }.expect("our library exports the whole API")
    }

    /// Each candidate, with the platforms that it adds.
    pub fn report(&self, plan: bool) -> Reported {
        unsafe extern "system" fn collect(candidate: *const stubOpenclCandidate, all: *mut c_void) {
            // SAFETY: `all` is the vector below, and the candidate is valid during this call.
            unsafe { (*all.cast::<Reported>()).push(copy(&*candidate)) };
        }
        let mut all = Reported::new();
        let flags = if plan { STUB_OPENCL_REPORT_PLAN } else { 0 };
        // SAFETY: `collect` accepts this pointer.
        unsafe { (self.report)(flags, Some(collect), (&raw mut all).cast()) };
        all
    }

    pub fn platform_ids(&self) -> Vec<cl_platform_id> {
        // SAFETY: `handles` passes room for as many as it says.
        handles(|room, ids, count| unsafe { call!(self, clGetPlatformIDs(room, ids, count)) })
            .unwrap_or_default()
    }

    /// Describes a platform that [`Self::report`] gave, and lists its devices.
    pub fn platform(&self, id: cl_platform_id) -> (Platform, Vec<cl_device_id>) {
        let info = |name| {
            // SAFETY: the platform is the library's, and `text` passes as much room as it says.
            text(|room, value, size| unsafe {
                call!(self, clGetPlatformInfo(id, name, room, value, size))
            })
        };
        // SAFETY: as above, for `handles`.
        let devices = handles(|room, ids, count| unsafe {
            call!(
                self,
                clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, room, ids, count)
            )
        });
        let error = devices
            .as_ref()
            .err()
            .filter(|&&code| code != CL_DEVICE_NOT_FOUND);
        let error = error.map(|&code| failure("clGetDeviceIDs", code));
        let devices = devices.unwrap_or_default();
        let platform = Platform {
            name: info(CL_PLATFORM_NAME),
            vendor: info(CL_PLATFORM_VENDOR),
            version: info(CL_PLATFORM_VERSION),
            index: None,
            devices: devices.iter().map(|&device| self.device(device)).collect(),
            error,
        };
        (platform, devices)
    }

    fn device(&self, id: cl_device_id) -> Device {
        let info = |name| {
            // SAFETY: the device is the library's, and `text` passes as much room as it says.
            text(|room, value, size| unsafe {
                call!(self, clGetDeviceInfo(id, name, room, value, size))
            })
        };
        let bits: cl_device_type = self.device_number(id, CL_DEVICE_TYPE).unwrap_or(0);
        let kinds = [
            (CL_DEVICE_TYPE_CPU, DeviceKind::Cpu),
            (CL_DEVICE_TYPE_GPU, DeviceKind::Gpu),
            (CL_DEVICE_TYPE_ACCELERATOR, DeviceKind::Accelerator),
        ];
        let kind = kinds.into_iter().find(|(bit, _)| bits & bit != 0);
        Device {
            name: info(CL_DEVICE_NAME),
            kind: kind.map_or(DeviceKind::Other, |(_, kind)| kind),
            driver_version: info(CL_DRIVER_VERSION),
            kernel: Check::NotRun,
            fails_only_together: false,
        }
    }

    /// A property of a device that [`Self::platform`] gave. `T` is an unsigned integer.
    pub fn device_number<T: From<u8>>(&self, id: cl_device_id, name: cl_device_info) -> Option<T> {
        let mut value = T::from(0);
        let (room, place) = (size_of::<T>(), (&raw mut value).cast());
        // SAFETY: the device is the library's, and `value` has that size.
        let code = unsafe { call!(self, clGetDeviceInfo(id, name, room, place, null_mut())) };
        (code == CL_SUCCESS).then_some(value)
    }
}

/// # Safety
/// The pointers in `candidate` are valid.
unsafe fn copy(candidate: &stubOpenclCandidate) -> (Candidate, Vec<cl_platform_id>) {
    // SAFETY: the caller's promise.
    let string = |text| OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes());
    // SAFETY: as above.
    let platform = |at| unsafe { *candidate.platforms.add(at) };
    let copy = Candidate {
        step: candidate.step,
        kind: candidate.kind,
        verdict: candidate.verdict,
        source: crate::text::lossy(string(candidate.source)),
        name: string(candidate.name).into(),
        library: string(candidate.library).into(),
        file: string(candidate.file).into(),
        reason: crate::text::lossy(string(candidate.reason)),
        platforms: Vec::new(),
    };
    (
        copy,
        (0..candidate.num_platforms as usize)
            .map(platform)
            .collect(),
    )
}

/// Asks `list` for a count, and then for that many handles.
fn handles(
    list: impl Fn(cl_uint, *mut Handle, *mut cl_uint) -> cl_int,
) -> Result<Vec<Handle>, cl_int> {
    let mut count = 0;
    let mut code = list(0, null_mut(), &raw mut count);
    let mut handles = vec![null_mut(); count.min(MAX_DEVICES) as usize];
    if code == CL_SUCCESS && count > 0 {
        code = list(handles.len() as cl_uint, handles.as_mut_ptr(), null_mut());
    }
    if code == CL_SUCCESS {
        Ok(handles)
    } else {
        Err(code)
    }
}

/// Asks `query` for a size, and then for a string of that size. A failure gives "".
pub fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    let mut size = 0;
    query(0, null_mut(), &raw mut size);
    let mut bytes = vec![0_u8; size.min(MAX_TEXT_BYTES) + 1];
    query(bytes.len() - 1, bytes.as_mut_ptr().cast(), null_mut());
    let string = CStr::from_bytes_until_nul(&bytes).unwrap_or_default();
    string.to_string_lossy().trim().into()
}

/// "clFinish returned CL_OUT_OF_RESOURCES (-5)".
pub fn failure(function: &str, code: cl_int) -> String {
    macro_rules! name_among {
        ($($name:ident)*) => { match code { $($name => stringify!($name),)* _ => "an error" } };
    }
    let name = name_among!(
        CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE
        CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
        CL_BUILD_PROGRAM_FAILURE CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_INVALID_VALUE
        CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT CL_INVALID_COMMAND_QUEUE
        CL_INVALID_MEM_OBJECT CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM
        CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME CL_INVALID_KERNEL
        CL_INVALID_WORK_GROUP_SIZE CL_INVALID_OPERATION
    );
    format!("{function} returned {name} ({code})")
}
