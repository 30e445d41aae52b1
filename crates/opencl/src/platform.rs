//! Platforms, which live as long as the process does.

use clstub_api::types::*;

use crate::api::Api;
use crate::error::Result;
use crate::object::Object;
use crate::query;

#[derive(Debug)]
pub struct Platform {
    pub(crate) api: Api,
    object: Object,
}

impl Platform {
    /// Every platform, in the library's order.
    pub fn all(api: Api) -> Result<Vec<Self>> {
        // SAFETY: `query` passes as much room as it states, and the library's own handles.
        unsafe {
            let list = |room, ids, count| (api.clGetPlatformIDs)(room, ids, count);
            let ids = query::handles("clGetPlatformIDs", list)?;
            Ok(ids.into_iter().map(|id| Self::from_raw(api, id)).collect())
        }
    }

    /// # Safety
    /// `platform` is a `cl_platform_id` of `api`.
    pub unsafe fn from_raw(api: Api, platform: cl_platform_id) -> Self {
        let object = Object::borrowed(platform);
        Self { api, object }
    }

    pub fn as_raw(&self) -> cl_platform_id {
        self.object.handle
    }

    pub fn text(&self, name: cl_platform_info) -> Result<String> {
        // SAFETY: the platform is valid, and `query` passes as much room as it states.
        query::text("clGetPlatformInfo", |room, value, size| unsafe {
            (self.api.clGetPlatformInfo)(self.as_raw(), name, room, value, size)
        })
    }
}
