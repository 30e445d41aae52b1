//! Asks our library for the report of its search, and copies the answers out.

use super::facts::{Candidate, Stage, Verdict};
use crate::text::lossy;
use anyhow::{Context, Result};
use clstub_api::report::*;
use clstub_api::types::*;
use libloading::Library;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

type Report = unsafe extern "C" fn(cl_uint, stubOpenclReportCallback, *mut c_void) -> cl_int;
type Receiver<'a> = &'a mut dyn FnMut(Candidate, &[cl_platform_id]);

/// Each candidate, with the platforms that it adds. With `plan`, nothing is loaded. Otherwise
/// `attempt` hears what the search is about to do, and to which candidate.
pub fn candidates(
    library: &Library,
    plan: bool,
    mut attempt: impl FnMut(Stage, Candidate),
) -> Result<Vec<(Candidate, Vec<cl_platform_id>)>> {
    // SAFETY: the header gives the function this type.
    let report = unsafe { library.get::<Report>("stubOpenclReport") };
    let report = report.context("the libOpenCL.so of this command is not clstub's")?;
    let mut all = Vec::new();
    let mut receiver: Receiver = &mut |candidate, platforms| match candidate.verdict {
        Verdict::Opening => attempt(Stage::Loading, candidate),
        Verdict::Starting => attempt(Stage::Starting, candidate),
        _ => all.push((candidate, platforms.to_vec())),
    };
    let flags = if plan {
        STUB_OPENCL_REPORT_PLAN
    } else {
        STUB_OPENCL_REPORT_ATTEMPTS
    };
    // SAFETY: `receive` accepts this pointer.
    let code = unsafe { report(flags, Some(receive), (&raw mut receiver).cast()) };
    clstub_opencl::check("stubOpenclReport", code)?;
    Ok(all)
}

/// # Safety
/// `candidate` and its pointers are valid, and `receiver` points to a [`Receiver`].
unsafe extern "system" fn receive(candidate: *const stubOpenclCandidate, receiver: *mut c_void) {
    // SAFETY: the caller's promise.
    let (candidate, receiver) = unsafe { (&*candidate, &mut *receiver.cast::<Receiver>()) };
    // SAFETY: as above.
    let string = |text| OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes());
    let platforms = match candidate.num_platforms {
        0 => &[],
        // SAFETY: as above.
        count => unsafe { std::slice::from_raw_parts(candidate.platforms, count as usize) },
    };
    let copy = Candidate {
        step: candidate.step,
        kind: candidate.kind,
        verdict: candidate.verdict,
        source: lossy(string(candidate.source)),
        name: string(candidate.name).into(),
        library: string(candidate.library).into(),
        file: string(candidate.file).into(),
        reason: lossy(string(candidate.reason)),
        detail: lossy(string(candidate.detail)),
        platforms: Vec::new(),
    };
    receiver(copy, platforms);
}
