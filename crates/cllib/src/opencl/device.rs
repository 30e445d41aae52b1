//! Devices, and what makes machine code for one unfit for another.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::{Api, Handle, c_text, check, list};
use crate::hash::Hasher;
use crate::{Digest, Result};
use clstub_link::oracle::Traits;
use clstub_link::version_number;

const PLATFORM_VERSION: u32 = 0x0901;
const PLATFORM_NAME: u32 = 0x0902;
const TYPE: u32 = 0x1000;
const VENDOR_ID: u32 = 0x1001;
const ADDRESS_BITS: u32 = 0x100D;
const IMAGE_SUPPORT: u32 = 0x1016;
const COMPILER_AVAILABLE: u32 = 0x1028;
const NAME: u32 = 0x102B;
const DRIVER_VERSION: u32 = 0x102D;
const PROFILE: u32 = 0x102E;
const VERSION: u32 = 0x102F;
const EXTENSIONS: u32 = 0x1030;
const PLATFORM: u32 = 0x1031;
const LINKER_AVAILABLE: u32 = 0x103E;
const OPENCL_C_FEATURES: u32 = 0x106F;
const TYPE_CPU: u64 = 1 << 1;
const TYPE_ALL: u64 = 0xFFFF_FFFF;

const POCL: &str = "Portable Computing Language";
const NVIDIA: &str = "NVIDIA CUDA";
const CACHING_PLATFORMS: [&str; 3] = [POCL, NVIDIA, "rusticl"];

/// Variables through which drivers add build options or choose another target.
const CODE_VARIABLES: [&str; 13] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "AMD_OCL_LINK_OPTIONS",
    "AMD_OCL_LINK_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "CLOVER_EXTRA_LINK_OPTIONS",
    "CL_CONFIG_CPU_TARGET_ARCH",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
    "POCL_KERNELLIB_NAME",
    "POCL_LLVM_CPU_NAME",
    "POCL_WORK_GROUP_METHOD",
];

#[derive(Clone, Debug)]
pub struct Device {
    pub(super) api: Api,
    pub(super) handle: Handle,
    pub(super) platform: Handle,
    name: String,
    driver: String,
    identity: Digest,
}

impl Device {
    /// Every device of every platform, in the library's order. A platform that fails has none.
    pub fn all(api: Api) -> Vec<Self> {
        let handles = |call: &dyn Fn(u32, *mut Handle, *mut u32) -> i32| {
            let mut count = 0;
            let counted = call(0, null_mut(), &raw mut count) == 0;
            let mut handles = vec![Handle::NULL; count as usize];
            if counted && count > 0 && call(count, handles.as_mut_ptr(), null_mut()) == 0 {
                handles
            } else {
                Vec::new()
            }
        };
        // SAFETY: `handles` passes a buffer with the room that it states.
        let platforms =
            handles(&|room, buffer, count| unsafe { (api.clGetPlatformIDs)(room, buffer, count) });
        let devices = platforms.into_iter().flat_map(|platform| {
            // SAFETY: as above, and the platform is one that the library gave.
            handles(&|room, buffer, count| unsafe {
                (api.clGetDeviceIDs)(platform, TYPE_ALL, room, buffer, count)
            })
        });
        // SAFETY: the device is one that the library gave.
        devices
            .filter_map(|device| unsafe { Self::from_raw(api, device.0) }.ok())
            .collect()
    }

    /// # Safety
    /// `device` must be a `cl_device_id` of `api`, and outlive the result.
    pub unsafe fn from_raw(api: Api, device: *mut c_void) -> Result<Self> {
        let mut device = Self {
            api,
            handle: Handle(device),
            platform: Handle::NULL,
            name: String::new(),
            driver: String::new(),
            identity: Digest::of(&[]),
        };
        device.platform = device.scalar(PLATFORM, Handle::NULL)?;
        device.name = device.text(NAME)?;
        let (platform, version) = (
            device.platform_text(PLATFORM_NAME)?,
            device.text(DRIVER_VERSION)?,
        );
        device.driver = if version.starts_with(&platform) {
            version
        } else {
            format!("{platform} {version}")
        };
        let mut hasher = Hasher::default();
        hasher.value(&(
            &device.name,
            &device.driver,
            device.platform_text(PLATFORM_VERSION)?,
        ));
        for name in [VERSION, PROFILE, EXTENSIONS] {
            hasher.value(&device.text(name)?);
        }
        for name in [VENDOR_ID, ADDRESS_BITS, IMAGE_SUPPORT] {
            hasher.value(&device.scalar(name, 0u32)?);
        }
        if device.scalar(TYPE, 0u64)? & !1 == TYPE_CPU {
            hasher.value(host_features());
        }
        for (name, value) in CODE_VARIABLES
            .iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)))
        {
            hasher.value(name).bytes(value.as_encoded_bytes());
        }
        device.identity = hasher.finish();
        Ok(device)
    }

    fn scalar<T: Copy>(&self, name: u32, mut value: T) -> Result<T> {
        // SAFETY: the device is valid, and the buffer has the size that is stated.
        let code = unsafe {
            (self.api.clGetDeviceInfo)(
                self.handle,
                name,
                size_of::<T>(),
                (&raw mut value).cast(),
                null_mut(),
            )
        };
        check("clGetDeviceInfo", code).map(|()| value)
    }

    fn bytes(&self, name: u32) -> Result<Vec<u8>> {
        // SAFETY: the device is valid, and `list` passes a buffer with the room that it states.
        list("clGetDeviceInfo", 0, &|room, buffer, size| unsafe {
            (self.api.clGetDeviceInfo)(self.handle, name, room, buffer, size)
        })
    }

    fn text(&self, name: u32) -> Result<String> {
        self.bytes(name).map(|bytes| c_text(&bytes))
    }

    fn platform_text(&self, name: u32) -> Result<String> {
        // SAFETY: the platform is the device's, and `list` passes a buffer with the room that it states.
        let bytes = list("clGetPlatformInfo", 0, &|room, buffer, size| unsafe {
            (self.api.clGetPlatformInfo)(self.platform, name, room, buffer, size)
        })?;
        Ok(c_text(&bytes))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The platform's name and the driver's version.
    pub fn driver(&self) -> &str {
        &self.driver
    }

    /// Equal for two devices only if they can run each other's machine code.
    pub fn identity(&self) -> Digest {
        self.identity
    }

    /// The first of each kind of device in `devices`.
    pub fn distinct(devices: &[Self]) -> impl Iterator<Item = &Self> {
        let mut seen = foldhash::HashSet::default();
        devices
            .iter()
            .filter(move |device| seen.insert(device.identity))
    }

    /// Linking needs only a compiler, since libraries can be built as one source.
    pub fn supports_dynamic_libraries(&self) -> bool {
        self.scalar(COMPILER_AVAILABLE, 0u32)
            .is_ok_and(|available| available != 0)
    }

    /// Whether it can compile objects and link them, which came with OpenCL 1.2.
    pub fn has_linker(&self) -> bool {
        let callable = self.api.clCompileProgram.is_some() && self.api.clLinkProgram.is_some();
        callable
            && self.version() >= 120
            && self
                .scalar(LINKER_AVAILABLE, 0u32)
                .is_ok_and(|available| available != 0)
    }

    /// Whether the driver keeps what it builds from source. Its linker bypasses that cache, and is
    /// then many times slower than building a joined source again.
    pub fn caches_source_builds(&self) -> bool {
        CACHING_PLATFORMS
            .iter()
            .any(|platform| self.driver.starts_with(platform))
    }

    fn version(&self) -> i64 {
        self.text(VERSION)
            .ok()
            .and_then(|text| version_number(text.strip_prefix("OpenCL ")?))
            .unwrap_or(100)
    }

    pub(crate) fn traits(&self) -> Traits {
        let mut features: Vec<String> = self
            .text(EXTENSIONS)
            .unwrap_or_default()
            .split_whitespace()
            .map(Into::into)
            .collect();
        if self
            .scalar(IMAGE_SUPPORT, 0u32)
            .is_ok_and(|images| images != 0)
        {
            features.push("__IMAGE_SUPPORT__".into());
        }
        let version = self.version();
        // Each entry is a version in 4 bytes, and a name in 64.
        let c_features = (version >= 300).then(|| self.bytes(OPENCL_C_FEATURES).ok());
        let c_features = c_features.flatten().unwrap_or_default();
        features.extend(c_features.chunks_exact(68).map(|entry| c_text(&entry[4..])));
        if self.driver.starts_with(NVIDIA) {
            features.push("__NV_CL_C_VERSION".into());
        }
        // The specification says 1.2 at most, but these two take their newest.
        let default_standard = if [POCL, NVIDIA]
            .iter()
            .any(|platform| self.driver.starts_with(platform))
        {
            version
        } else {
            version.min(120)
        };
        Traits {
            version,
            default_standard,
            features: Some(features),
        }
    }
}

/// The instruction sets of this processor. CPU drivers compile for them, and do not all say so.
fn host_features() -> &'static Vec<u64> {
    static FEATURES: OnceLock<Vec<u64>> = OnceLock::new();
    FEATURES.get_or_init(|| {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            macro_rules! detected {
                ($($feature:tt)*) => { vec![$(u64::from(std::arch::is_x86_feature_detected!($feature))),*] };
            }
            detected!(
                "sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt" "movbe" "bmi1" "bmi2" "tbm"
                "adx" "f16c" "fma" "gfni" "avx" "avx2" "avxvnni" "avx512f" "avx512cd" "avx512bw"
                "avx512dq" "avx512vl" "avx512ifma" "avx512vbmi" "avx512vbmi2" "avx512vnni"
                "avx512bitalg" "avx512vpopcntdq" "avx512bf16" "avx512fp16"
            )
        }
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        {
            // The kernel's AT_HWCAP and AT_HWCAP2, where it offers them.
            let vector = std::fs::read("/proc/self/auxv").unwrap_or_default();
            let words: Vec<usize> = vector.as_chunks().0.iter().map(|word| usize::from_ne_bytes(*word)).collect();
            words.chunks_exact(2).filter(|pair| matches!(pair[0], 16 | 26)).map(|pair| pair[1] as u64).collect()
        }
    })
}
