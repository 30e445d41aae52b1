//! Our own C interface. cbindgen copies it, with its comments, into `include/libopencl.h`.

use crate::api::types::{CL_INVALID_VALUE, CL_SUCCESS};
use crate::api::types::{cl_int, cl_platform_id, cl_uint};
use crate::discovery::Settings;
use crate::report::types::*;
use crate::report::{Entry, Report};
use crate::state;
use std::ffi::{CString, c_void};
use std::path::Path;

/// Drops the selection. The next call that takes no object reads the environment again. Objects
/// that exist keep working on the driver that made them. Safe at any time, from any thread.
#[unsafe(no_mangle)]
pub extern "C" fn stubOpenclReset() {
    state::reset();
}

/// The name that C++ programs import if they were built with the C stub's header.
/// cbindgen:ignore
#[unsafe(export_name = "_Z15stubOpenclResetv")]
pub extern "C" fn reset_for_cxx() {
    state::reset();
}

/// Calls `callback` for each candidate in search order, on this thread, before it returns.
///
/// With `flags` 0 it reports how the current selection came about, and selects first if need be.
/// Returns `CL_SUCCESS`, or `CL_INVALID_VALUE` for a NULL callback or an unknown flag.
///
/// # Safety
/// `callback` must accept `user_data`. It may make any OpenCL call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stubOpenclReport(
    flags: cl_uint,
    callback: stubOpenclReportCallback,
    user_data: *mut c_void,
) -> cl_int {
    let (Some(callback), 0 | STUB_OPENCL_REPORT_PLAN) = (callback, flags) else {
        return CL_INVALID_VALUE;
    };
    let entries = match flags {
        STUB_OPENCL_REPORT_PLAN => Report::plan(&Settings::from_environment()),
        _ => state::report().map_or_else(Vec::new, |report| report.entries()),
    };
    for entry in &entries {
        // SAFETY: the caller's promise, and the candidate outlives the call.
        with_c_view(entry, |candidate| unsafe { callback(candidate, user_data) });
    }
    CL_SUCCESS
}

fn with_c_view(entry: &Entry, visit: impl FnOnce(&stubOpenclCandidate)) {
    let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let path = |path: &Path| text(path.as_os_str().as_encoded_bytes());
    let source = text(entry.candidate.source.as_bytes());
    let (name, library, file) = (
        path(&entry.candidate.name),
        path(&entry.library),
        path(&entry.file),
    );
    let reason = text(entry.outcome.reason.as_bytes());
    let ids: Vec<cl_platform_id> = entry.platforms.iter().map(|platform| platform.id).collect();
    visit(&stubOpenclCandidate {
        step: entry.candidate.step,
        kind: entry.kind,
        verdict: entry.outcome.verdict,
        num_platforms: ids.len() as cl_uint,
        platforms: ids.as_ptr(),
        source: source.as_ptr(),
        name: name.as_ptr(),
        library: library.as_ptr(),
        file: file.as_ptr(),
        reason: reason.as_ptr(),
        detail: c"".as_ptr(),
    });
}
