//! A context, with its devices.

use std::ptr::null_mut;
use std::sync::Arc;

use clstub_api::types::*;

use crate::api::Api;
use crate::device::Device;
use crate::error::{Error, Result, check};
use crate::object::Object;
use crate::query;

#[derive(Clone, Debug)]
pub struct Context {
    pub(crate) api: Api,
    object: Arc<Object>,
    devices: Vec<Device>,
}

impl Context {
    /// A new context with one device.
    pub fn new(device: &Device) -> Result<Self> {
        let (api, platform) = (device.platform().api, device.platform().as_raw());
        let properties = [
            CL_CONTEXT_PLATFORM as _,
            platform as cl_context_properties,
            0,
        ];
        // SAFETY: the list of properties ends in 0, and the device is valid.
        let object = unsafe {
            Object::create("clCreateContext", api.clReleaseContext, |code| {
                (api.clCreateContext)(
                    properties.as_ptr(),
                    1,
                    &device.as_raw(),
                    None,
                    null_mut(),
                    code,
                )
            })
        };
        Ok(Self {
            api,
            object: Arc::new(object?),
            devices: vec![device.clone()],
        })
    }

    /// Retains the host's context, until the result and all clones of its devices are dropped.
    ///
    /// # Safety
    /// `context` is null or a `cl_context` of `api`.
    pub unsafe fn from_raw(api: Api, context: cl_context) -> Result<Self> {
        if context.is_null() {
            return Err(Error::returned("clRetainContext", CL_INVALID_CONTEXT));
        }
        // SAFETY: the caller's promise, and the object takes the new reference.
        unsafe {
            check("clRetainContext", (api.clRetainContext)(context))?;
            Self::with_devices(api, Object::owned(context, api.clReleaseContext))
        }
    }

    /// Wraps the host's context, and leaves its reference count alone.
    ///
    /// # Safety
    /// `context` is a `cl_context` of `api`. It outlives the result and all clones of its devices.
    pub unsafe fn borrow_raw(api: Api, context: cl_context) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::with_devices(api, Object::borrowed(context)) }
    }

    /// # Safety
    /// `object` is a context of `api`.
    unsafe fn with_devices(api: Api, object: Object) -> Result<Self> {
        let object = Arc::new(object);
        // SAFETY: the caller's promise, and `query` passes as much room as it states.
        let ids = query::list("clGetContextInfo", |room, value, size| unsafe {
            (api.clGetContextInfo)(object.handle, CL_CONTEXT_DEVICES, room, value, size)
        })?;
        if ids.is_empty() {
            return Err(Error::returned("clGetContextInfo", CL_INVALID_CONTEXT));
        }
        // SAFETY: a context's devices live as long as it does.
        let wrap = |id| unsafe { Device::owned_by(api, id, Some(object.clone())) };
        let devices = ids.into_iter().map(wrap).collect::<Result<_>>()?;
        Ok(Self {
            api,
            object,
            devices,
        })
    }

    pub fn as_raw(&self) -> cl_context {
        self.object.handle
    }

    pub fn devices(&self) -> &[Device] {
        &self.devices
    }
}
