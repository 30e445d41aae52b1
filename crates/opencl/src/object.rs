//! A handle, and the reference to it that we may hold.

use clstub_api::types::*;

use crate::error::{Error, Result, check};

pub type Release = unsafe extern "system" fn(Handle) -> cl_int;

/// Any OpenCL object. Dropping it gives up our reference, if we hold one.
#[derive(Debug)]
pub struct Object {
    pub handle: Handle,
    release: Option<Release>,
}

// SAFETY: OpenCL's objects may be used from any thread (appendix A.2 of its specification). The one
// exception is setting a kernel's arguments, which takes `&mut Kernel`.
unsafe impl Send for Object {}
// SAFETY: as above.
unsafe impl Sync for Object {}

impl Object {
    pub fn borrowed(handle: Handle) -> Self {
        Self {
            handle,
            release: None,
        }
    }

    /// # Safety
    /// The caller hands over a reference to `handle`, which `release` gives up.
    pub unsafe fn owned(handle: Handle, release: Release) -> Self {
        Self {
            handle,
            release: Some(release),
        }
    }

    /// Takes over the object that `create` makes. `create` gets the place for the error code.
    ///
    /// # Safety
    /// `release` is the release function for that kind of object.
    pub unsafe fn create(
        call: &str,
        release: Release,
        create: impl FnOnce(*mut cl_int) -> Handle,
    ) -> Result<Self> {
        let mut code = CL_SUCCESS;
        let handle = create(&raw mut code);
        // SAFETY: the caller's promise. Some calls return an object even when they fail.
        let object = (!handle.is_null()).then(|| unsafe { Self::owned(handle, release) });
        check(call, code)?;
        object.ok_or_else(|| Error::new(format!("{call} gave neither an object nor an error")))
    }

    /// Hands our reference to the caller.
    pub fn into_raw(mut self) -> Handle {
        self.release = None;
        self.handle
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: this gives up the one reference that `self` holds.
            unsafe { release(self.handle) };
        }
    }
}
