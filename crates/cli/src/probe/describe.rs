//! What a platform and its devices say of themselves.

use super::facts::{self, Check, DeviceKind};
use clstub_api::types::*;
use clstub_opencl::{Device, Platform};

/// Describes `platform`, and adds its devices to `all`. A query that fails gives an empty text.
pub fn platform(
    platform: &Platform,
    index: Option<usize>,
    all: &mut Vec<Device>,
) -> facts::Platform {
    let text = |name| platform.text(name).unwrap_or_default();
    let devices = Device::of(platform);
    all.extend(devices.iter().flatten().cloned());
    facts::Platform {
        name: text(CL_PLATFORM_NAME),
        vendor: text(CL_PLATFORM_VENDOR),
        version: text(CL_PLATFORM_VERSION),
        index,
        devices: devices.iter().flatten().map(device).collect(),
        error: devices.err().map(|error| error.message),
    }
}

fn device(device: &Device) -> facts::Device {
    let bits: cl_device_type = device.value(CL_DEVICE_TYPE).unwrap_or(0);
    let kinds = [
        (CL_DEVICE_TYPE_CPU, DeviceKind::Cpu),
        (CL_DEVICE_TYPE_GPU, DeviceKind::Gpu),
        (CL_DEVICE_TYPE_ACCELERATOR, DeviceKind::Accelerator),
    ];
    let kind = kinds.into_iter().find(|(bit, _)| bits & bit != 0);
    facts::Device {
        name: device.name().into(),
        kind: kind.map_or(DeviceKind::Other, |(_, kind)| kind),
        driver_version: device.text(CL_DRIVER_VERSION).unwrap_or_default(),
        uuid: uuid(device),
        kernel: Check::NotRun,
        fails_only_together: false,
    }
}

fn uuid(device: &Device) -> Option<String> {
    let extensions = device.text(CL_DEVICE_EXTENSIONS).ok()?;
    let ask = || device.list::<u8>(CL_DEVICE_UUID_KHR).ok();
    let bytes = extensions.contains("cl_khr_device_uuid").then(ask)??;
    Some(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
