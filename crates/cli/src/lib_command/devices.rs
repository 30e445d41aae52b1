//! The devices that `build` and `native` compile for.

use super::labels;
use anyhow::Result;
use cllib::{Api, Device, DeviceFacts};

pub fn label(device: &Device) -> String {
    labels::device(device.name(), device.driver())
}

/// Through our library, so that its variables pick the driver, or else through the system's.
fn api() -> clstub_opencl::Result<Api> {
    match crate::library::open() {
        // SAFETY: our library exports OpenCL's functions, and is never closed.
        Ok(library) => unsafe {
            Api::from_lookup(|name| {
                library
                    .get(name)
                    .map_or(std::ptr::null_mut(), |address| *address)
            })
        },
        Err(_) => Api::of_host(),
    }
}

/// One of each kind of device that matches `wanted`, or without that of the first driver.
/// The list is empty only when there is no device at all, and none was asked for.
pub fn select(wanted: Option<&str>) -> Result<Vec<Device>> {
    let mut all = api().map(Device::all).unwrap_or_default();
    all.retain(Device::supports_dynamic_libraries);
    if let Some(part) = wanted {
        labels::require_match("device", &all.iter().map(label).collect::<Vec<_>>(), part)?;
    }
    let chosen = |device: &&Device| match wanted {
        Some(part) => labels::has(&label(device), part),
        None => device.driver() == all[0].driver(),
    };
    Ok(Device::distinct(&all).filter(chosen).cloned().collect())
}
