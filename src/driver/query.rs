//! The questions that we put to a driver.

use crate::outcome::{Because, Outcome, Verdict};
use clstub_api::types::*;
use clstub_api::{Slot, signature, typed};
use std::ffi::CStr;
use std::ptr::null_mut;

const MAX_PLATFORMS: cl_uint = 4096;
const MAX_INFO_BYTES: usize = 1 << 20;

/// The two ways to look up an extension function. A driver from before OpenCL 1.2 has only the second.
pub const LOOKUPS: [Slot; 2] = [
    Slot::clGetExtensionFunctionAddressForPlatform,
    Slot::clGetExtensionFunctionAddress,
];

/// What a driver answers for `name`, through the first of its [`LOOKUPS`] that it has.
///
/// # Safety
/// `lookups` are the functions in those slots for the platform `id`.
pub unsafe fn extension_address(
    lookups: [Option<Function>; 2],
    id: cl_platform_id,
    name: &CStr,
) -> Option<Function> {
    type ForPlatform = signature::clGetExtensionFunctionAddressForPlatform;
    type ForAny = signature::clGetExtensionFunctionAddress;
    // SAFETY: the caller's promise, and the slots give the types.
    let address = unsafe {
        match lookups {
            [Some(lookup), _] => typed::<ForPlatform>(lookup)(id, name.as_ptr()),
            [None, lookup] => typed::<ForAny>(lookup?)(name.as_ptr()),
        }
    };
    (!address.is_null()).then_some(address)
}

/// # Safety
/// `list` is a `clGetPlatformIDs` or a `clIcdGetPlatformIDsKHR`.
pub unsafe fn platform_ids(list: Function) -> Result<Vec<cl_platform_id>, Outcome> {
    let none = |reason: String| Err(Verdict::NoPlatform.because(reason));
    // SAFETY: the caller's promise, and each output is NULL or has room.
    let ask =
        |room, ids, count| unsafe { typed::<signature::clGetPlatformIDs>(list)(room, ids, count) };
    let mut count = 0;
    let mut status = ask(0, null_mut(), &raw mut count);
    if status == CL_SUCCESS && count > MAX_PLATFORMS {
        return none(format!(
            "claims {count} platforms; the limit is {MAX_PLATFORMS}"
        ));
    }
    let mut ids = vec![
        null_mut();
        if status == CL_SUCCESS {
            count as usize
        } else {
            0
        }
    ];
    if !ids.is_empty() {
        status = ask(count, ids.as_mut_ptr(), null_mut());
    }
    match status {
        CL_SUCCESS if ids.is_empty() => none("has no platform".into()),
        CL_SUCCESS => Ok(ids),
        code => none(format!("has no platform (error {code})")),
    }
}

/// Asks a platform about itself through a `clGetPlatformInfo`. An answer that fails is empty.
pub struct Info(pub Option<Function>, pub cl_platform_id);

impl Info {
    pub fn text(&self, name: cl_platform_info) -> Vec<u8> {
        let Self(Some(get), id) = *self else {
            return Vec::new();
        };
        // SAFETY: this is the function's type, and each output has room.
        unsafe {
            let get = typed::<signature::clGetPlatformInfo>(get);
            let mut size = 0;
            if get(id, name, 0, null_mut(), &mut size) != CL_SUCCESS || size > MAX_INFO_BYTES {
                return Vec::new();
            }
            let mut text = vec![0; size];
            get(id, name, size, text.as_mut_ptr().cast(), null_mut());
            text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(size));
            text
        }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        let extensions = self.text(CL_PLATFORM_EXTENSIONS);
        let mut words = extensions.split(u8::is_ascii_whitespace);
        words.any(|word| word == name.as_bytes())
    }

    /// From "OpenCL 3.0 …". A driver that does not say is taken for 1.2.
    pub fn version(&self) -> (u8, u8) {
        match self.text(CL_PLATFORM_VERSION).strip_prefix(b"OpenCL ") {
            Some(&[major @ b'0'..=b'9', b'.', minor @ b'0'..=b'9', ..]) => {
                (major - b'0', minor - b'0')
            }
            _ => (1, 2),
        }
    }
}
