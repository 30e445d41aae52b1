//! Our own C interface. cbindgen copies it, with its comments, into `include/libopencl.h`.
#![allow(non_snake_case)]

use crate::discovery::Settings;
use crate::exports::DISPATCHER;
use crate::search::{Entry, Report};
use clstub_api::report::*;
use clstub_api::types::{CL_INVALID_VALUE, CL_SUCCESS, cl_int, cl_platform_id, cl_uint};
use std::ffi::{CString, c_void};
use std::path::Path;

/// Drops the selection. The next call that takes no object reads the environment again. Objects
/// that exist keep working on the driver that made them. Safe at any time, from any thread.
#[unsafe(no_mangle)]
pub extern "C" fn stubOpenclReset() {
    DISPATCHER.reset();
}

/// The name that C++ programs import if they were built with the C stub's header.
/// cbindgen:ignore
#[unsafe(export_name = "_Z15stubOpenclResetv")]
pub extern "C" fn reset_for_cxx() {
    DISPATCHER.reset();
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
    let Some(callback) = callback else {
        return CL_INVALID_VALUE;
    };
    // SAFETY: the caller's promise, and the candidate outlives the call.
    let tell = |entry: &Entry| with_c_view(entry, |it| unsafe { callback(it, user_data) });
    let entries = match flags {
        0 => DISPATCHER.report(None),
        STUB_OPENCL_REPORT_ATTEMPTS => DISPATCHER.report(Some(&tell)),
        STUB_OPENCL_REPORT_PLAN => Report::plan(&Settings::from_environment()),
        _ => return CL_INVALID_VALUE,
    };
    entries.iter().for_each(tell);
    CL_SUCCESS
}

fn with_c_view(entry: &Entry, visit: impl FnOnce(&stubOpenclCandidate)) {
    let Entry {
        candidate, outcome, ..
    } = entry;
    let (source, reason) = (Path::new(candidate.source), Path::new(&outcome.reason));
    let texts = [
        source,
        &candidate.name,
        &entry.library,
        &entry.file,
        reason,
        &outcome.detail,
    ];
    let texts =
        texts.map(|text| CString::new(text.as_os_str().as_encoded_bytes()).unwrap_or_default());
    let [source, name, library, file, reason, detail] = texts.each_ref().map(|text| text.as_ptr());
    let ids: Vec<cl_platform_id> = entry.platforms.iter().map(|platform| platform.id).collect();
    visit(&stubOpenclCandidate {
        step: candidate.step,
        kind: entry.kind,
        verdict: outcome.verdict,
        num_platforms: ids.len() as cl_uint,
        platforms: ids.as_ptr(),
        source,
        name,
        library,
        file,
        reason,
        detail,
    });
}
