//! What compiling needs of a driver: facts about its devices, and programs whose logs name the
//! user's own files.

use std::ffi::{CStr, CString};

use clstub_api::types::*;
use clstub_link::oracle::Traits;
use clstub_link::{DriverOptions, Translation};
use clstub_opencl::{Context, Device, Kernel, Program, query};

use crate::error::{Error, Result};

const POCL: &str = "Portable Computing Language";
const NVIDIA: &str = "NVIDIA CUDA";
const RUSTICL: &str = "rusticl";

fn is_on(device: &Device, platforms: &[&str]) -> bool {
    let driver = device.driver();
    platforms.iter().any(|name| driver.starts_with(name))
}

pub trait DeviceFacts {
    /// Linking needs only a compiler, since libraries can be built as one source.
    fn supports_dynamic_libraries(&self) -> bool;

    /// Whether the driver keeps what it builds from source. Its linker bypasses that cache, and is
    /// then many times slower than building a joined source again.
    fn caches_source_builds(&self) -> bool;

    /// What suggests the macros that its compiler defines.
    fn traits(&self) -> Traits;
}

impl DeviceFacts for Device {
    fn supports_dynamic_libraries(&self) -> bool {
        self.flag(CL_DEVICE_COMPILER_AVAILABLE)
    }

    fn caches_source_builds(&self) -> bool {
        is_on(self, &[POCL, NVIDIA, RUSTICL])
    }

    fn traits(&self) -> Traits {
        let extensions = self.text(CL_DEVICE_EXTENSIONS).unwrap_or_default();
        let mut features: Vec<String> = extensions.split_whitespace().map(Into::into).collect();
        if self.flag(CL_DEVICE_IMAGE_SUPPORT) {
            features.push("__IMAGE_SUPPORT__".into());
        }
        let version = self.version();
        if version >= 300 {
            // Each entry is a version in 4 bytes, and a name in 64.
            let list: Vec<u8> = self.list(CL_DEVICE_OPENCL_C_FEATURES).unwrap_or_default();
            features.extend(
                list.chunks_exact(68)
                    .map(|entry| query::c_text(&entry[4..])),
            );
        }
        if is_on(self, &[NVIDIA]) {
            features.push("__NV_CL_C_VERSION".into());
        }
        // The specification says 1.2 at most, but these two take their newest.
        let default_standard = match is_on(self, &[POCL, NVIDIA]) {
            true => version,
            false => version.min(120),
        };
        Traits {
            version,
            default_standard,
            features: Some(features),
            built_ins_are_macros: is_on(self, &[POCL]),
        }
    }
}

#[derive(Debug)]
pub(crate) struct RawProgram {
    pub program: Program,
    /// What it was made from, to read its log by. Empty unless that was source.
    source: Translation,
}

impl RawProgram {
    fn from_source(context: &Context, source: Translation) -> Result<Self> {
        let program = Program::from_source(context, &source.source)?;
        Ok(Self { program, source })
    }

    fn without_source(program: Program) -> Self {
        let source = Translation::default();
        Self { program, source }
    }

    pub fn build_source(
        context: &Context,
        devices: &[Device],
        source: Translation,
    ) -> Result<Self> {
        Self::from_source(context, source)?
            .with_options(|program, text| program.build(devices, text))
    }

    pub fn compile_source(context: &Context, source: Translation) -> Result<Self> {
        Self::from_source(context, source)?
            .with_options(|program, text| program.compile(context.devices(), text))
    }

    /// `binaries` has one for each of the context's devices. Drivers crash on damaged ones.
    pub fn from_binaries(context: &Context, binaries: &[&[u8]]) -> Result<Self> {
        let program = Program::from_binaries(context, context.devices(), binaries)?;
        Ok(Self::without_source(program))
    }

    pub fn link(context: &Context, objects: &[Self]) -> Result<Self> {
        let objects = objects.iter().map(|object| &object.program);
        Ok(Self::without_source(Program::link(context, objects)?))
    }

    /// Builds a program that was made from binaries.
    pub fn build(mut self, devices: &[Device], options: &DriverOptions) -> Result<Self> {
        self.source.options = options.clone();
        self.with_options(|program, text| program.build(devices, text))
    }

    fn with_options(
        self,
        call: impl FnOnce(&Program, &CStr) -> clstub_opencl::Result<()>,
    ) -> Result<Self> {
        let text = CString::new(self.source.option_string()).expect("options hold no NUL");
        call(&self.program, &text).map_err(|error| {
            Error::from(clstub_opencl::Error {
                message: format!("{error} with the options {text:?}"),
                log: self.source.translate_log(&error.log),
                code: error.code,
            })
        })?;
        Ok(self)
    }

    pub fn log(&self, devices: &[Device]) -> String {
        self.source.translate_log(&self.program.log(devices))
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        CString::new(name).is_ok_and(|name| Kernel::new(&self.program, &name).is_ok())
    }
}
