//! Devices, and what they say of themselves.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use clstub_api::types::*;
use clstub_store::Digest;

use crate::api::Api;
use crate::error::Result;
use crate::identity;
use crate::object::Object;
use crate::platform::Platform;
use crate::query::{self, Plain};

/// A device. Clones share it, and what has been asked of it.
#[derive(Clone, Debug)]
pub struct Device(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    object: Object,
    platform: Platform,
    /// The context that it was found in. A sub-device lives only as long as something uses it.
    _owner: Option<Arc<Object>>,
    name: OnceLock<String>,
    driver: OnceLock<String>,
    identity: OnceLock<Digest>,
}

impl Device {
    /// Every device of every platform, in the library's order. A platform that fails has none.
    pub fn all(api: Api) -> Vec<Self> {
        let platforms = Platform::all(api).unwrap_or_default();
        platforms.iter().flat_map(Self::of).flatten().collect()
    }

    /// The devices of `platform`, which may be none.
    pub fn of(platform: &Platform) -> Result<Vec<Self>> {
        let (api, id) = (platform.api, platform.as_raw());
        // SAFETY: the platform is valid, and `query` passes as much room as it states.
        let devices = query::handles("clGetDeviceIDs", |room, ids, count| unsafe {
            (api.clGetDeviceIDs)(id, CL_DEVICE_TYPE_ALL, room, ids, count)
        });
        // SAFETY: a platform's own devices live as long as it does.
        let wrap = |device| unsafe { Self::new(api, id, device, None) };
        match devices {
            Err(error) if error.code == Some(CL_DEVICE_NOT_FOUND) => Ok(Vec::new()),
            devices => Ok(devices?.into_iter().map(wrap).collect()),
        }
    }

    /// Wraps the host's device, and leaves its reference count alone.
    ///
    /// # Safety
    /// `device` is a `cl_device_id` of `api`. It outlives the result and every clone of it.
    pub unsafe fn borrow_raw(api: Api, device: cl_device_id) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::owned_by(api, device, None) }
    }

    /// # Safety
    /// `device` is a `cl_device_id` of `api`. It outlives `owner`, or else the result and its clones.
    pub(crate) unsafe fn owned_by(
        api: Api,
        device: cl_device_id,
        owner: Option<Arc<Object>>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise, and `query` passes as much room as it states.
        unsafe {
            let platform = query::value("clGetDeviceInfo", |room, value, size| {
                (api.clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, room, value, size)
            })?;
            Ok(Self::new(api, platform, device, owner))
        }
    }

    /// # Safety
    /// As for [`Self::owned_by`], and `platform` is the device's.
    unsafe fn new(
        api: Api,
        platform: cl_platform_id,
        device: cl_device_id,
        owner: Option<Arc<Object>>,
    ) -> Self {
        Self(Arc::new(Shared {
            object: Object::borrowed(device),
            // SAFETY: the caller's promise.
            platform: unsafe { Platform::from_raw(api, platform) },
            _owner: owner,
            name: OnceLock::new(),
            driver: OnceLock::new(),
            identity: OnceLock::new(),
        }))
    }

    pub fn as_raw(&self) -> cl_device_id {
        self.0.object.handle
    }

    pub fn platform(&self) -> &Platform {
        &self.0.platform
    }

    fn info(&self, name: cl_device_info) -> impl Fn(usize, *mut c_void, *mut usize) -> cl_int {
        let info = self.platform().api.clGetDeviceInfo;
        // SAFETY: the device is valid, and `query` passes as much room as it states.
        move |room, value, size| unsafe { info(self.as_raw(), name, room, value, size) }
    }

    pub fn value<T: Plain>(&self, name: cl_device_info) -> Result<T> {
        query::value("clGetDeviceInfo", self.info(name))
    }

    pub fn list<T: Plain>(&self, name: cl_device_info) -> Result<Vec<T>> {
        query::list("clGetDeviceInfo", self.info(name))
    }

    pub fn text(&self, name: cl_device_info) -> Result<String> {
        query::text("clGetDeviceInfo", self.info(name))
    }

    /// Whether the device answers a `cl_bool` query with yes.
    pub fn flag(&self, name: cl_device_info) -> bool {
        self.value::<cl_bool>(name).is_ok_and(|flag| flag != 0)
    }

    /// Empty if the driver does not say.
    pub fn name(&self) -> &str {
        let ask = || self.text(CL_DEVICE_NAME).unwrap_or_default();
        self.0.name.get_or_init(ask)
    }

    /// The platform's name and the driver's version.
    pub fn driver(&self) -> &str {
        self.0.driver.get_or_init(|| {
            let platform = self.platform().text(CL_PLATFORM_NAME).unwrap_or_default();
            match self.text(CL_DRIVER_VERSION).unwrap_or_default() {
                version if version.starts_with(&platform) => version,
                version => format!("{platform} {version}"),
            }
        })
    }

    /// The device's version of OpenCL: 120 for 1.2.
    pub fn version(&self) -> i64 {
        let text = self.text(CL_DEVICE_VERSION).unwrap_or_default();
        match text.as_bytes().strip_prefix(b"OpenCL ") {
            Some([major @ b'0'..=b'9', b'.', minor @ b'0'..=b'9', ..]) => {
                i64::from(major - b'0') * 100 + i64::from(minor - b'0') * 10
            }
            _ => 100,
        }
    }

    /// Whether it can compile objects and link them, which came with OpenCL 1.2.
    pub fn has_linker(&self) -> bool {
        let api = &self.platform().api;
        let callable = api.clCompileProgram.is_some() && api.clLinkProgram.is_some();
        callable && self.version() >= 120 && self.flag(CL_DEVICE_LINKER_AVAILABLE)
    }

    /// Equal for two devices only if they can run each other's machine code. It is the same in every
    /// run, and for the same model and driver on another machine.
    pub fn identity(&self) -> Digest {
        let ask = || identity::of(self.platform(), &|name| self.list(name).ok());
        *self.0.identity.get_or_init(ask)
    }

    /// The first of each kind of device in `devices`.
    pub fn distinct(devices: &[Self]) -> impl Iterator<Item = &Self> {
        let mut seen = HashSet::new();
        let is_new = move |device: &&Self| devices.len() == 1 || seen.insert(device.identity());
        devices.iter().filter(is_new)
    }
}

pub(crate) fn raw_list(devices: &[Device]) -> Vec<cl_device_id> {
    devices.iter().map(Device::as_raw).collect()
}
