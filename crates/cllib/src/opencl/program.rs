//! A `cl_program`, and the calls that make one.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use super::{Api, Context, Device, Handle, c_text, check, list};
use crate::error::{Error, ErrorKind, Result, fail};
use clstub_link::DriverOptions;
use clstub_link::translate_log;

const PROGRAM_DEVICES: u32 = 0x1163;
const PROGRAM_BINARY_SIZES: u32 = 0x1165;
const PROGRAM_BINARIES: u32 = 0x1166;
const PROGRAM_BUILD_LOG: u32 = 0x1183;
const BUILD_PROGRAM_FAILURE: i32 = -11;
const COMPILE_PROGRAM_FAILURE: i32 = -15;

#[derive(Debug)]
pub(crate) struct RawProgram {
    api: Api,
    handle: Handle,
    /// What it was made from, to read its log by. Empty unless that was source.
    source: Vec<u8>,
}

fn handles(devices: &[Device]) -> Vec<Handle> {
    devices.iter().map(|device| device.handle).collect()
}

fn option_string(options: &DriverOptions) -> CString {
    CString::new(options.words().join(" ")).expect("options hold only printable characters")
}

impl RawProgram {
    /// Takes over what a call returned. Some calls return a program even when they fail.
    fn adopt(
        context: &Context,
        call: &str,
        create: impl FnOnce(*mut i32) -> Handle,
    ) -> Result<Self> {
        let mut code = 0;
        let handle = create(&raw mut code);
        if handle == Handle::NULL {
            check(call, code)?;
            fail!(NoOpenCl, "{call} gave neither a program nor an error");
        }
        let program = Self {
            api: context.api,
            handle,
            source: Vec::new(),
        };
        program
            .outcome(call, code, context.devices())
            .map(|()| program)
    }

    pub fn from_source(context: &Context, mut source: Vec<u8>) -> Result<Self> {
        // Some drivers look for a NUL even when they are given the length.
        let length = source.len();
        source.push(0);
        let mut program = Self::adopt(context, "clCreateProgramWithSource", |code| {
            // SAFETY: the context is held, and the one string has the length that is stated.
            unsafe {
                (context.api.clCreateProgramWithSource)(
                    context.handle,
                    1,
                    &source.as_ptr().cast(),
                    &length,
                    code,
                )
            }
        })?;
        program.source = source;
        Ok(program)
    }

    /// `binaries` has one for each of the context's devices. Drivers crash on damaged ones.
    pub fn from_binaries(context: &Context, binaries: &[&[u8]]) -> Result<Self> {
        let devices = handles(context.devices());
        assert_eq!(devices.len(), binaries.len());
        let (starts, lengths): (Vec<_>, Vec<_>) = binaries
            .iter()
            .map(|binary| (binary.as_ptr(), binary.len()))
            .unzip();
        let mut statuses = vec![0; devices.len()];
        Self::adopt(context, "clCreateProgramWithBinary", |code| {
            // SAFETY: all four lists have one entry for each device.
            unsafe {
                (context.api.clCreateProgramWithBinary)(
                    context.handle,
                    devices.len() as u32,
                    devices.as_ptr(),
                    lengths.as_ptr(),
                    starts.as_ptr(),
                    statuses.as_mut_ptr(),
                    code,
                )
            }
        })
    }

    pub fn build(self, devices: &[Device], options: &DriverOptions) -> Result<Self> {
        let (list, text) = (handles(devices), option_string(options));
        // SAFETY: the program is held, and the list has the length that is stated.
        let code = unsafe {
            (self.api.clBuildProgram)(
                self.handle,
                list.len() as u32,
                list.as_ptr(),
                text.as_ptr(),
                null(),
                null_mut(),
            )
        };
        self.outcome(
            &format!("clBuildProgram with options {text:?}"),
            code,
            devices,
        )
        .map(|()| self)
    }

    pub fn compile(self, devices: &[Device], options: &DriverOptions) -> Result<Self> {
        let Some(compile) = self.api.clCompileProgram else {
            fail!(NoOpenCl, "the OpenCL library has no clCompileProgram")
        };
        let (list, text) = (handles(devices), option_string(options));
        // SAFETY: the program is held, and the list has the length that is stated.
        let code = unsafe {
            compile(
                self.handle,
                list.len() as u32,
                list.as_ptr(),
                text.as_ptr(),
                0,
                null(),
                null(),
                null(),
                null_mut(),
            )
        };
        self.outcome(
            &format!("clCompileProgram with options {text:?}"),
            code,
            devices,
        )
        .map(|()| self)
    }

    pub fn link(context: &Context, objects: &[Self]) -> Result<Self> {
        let Some(link) = context.api.clLinkProgram else {
            fail!(NoOpenCl, "the OpenCL library has no clLinkProgram")
        };
        let devices = handles(context.devices());
        let objects: Vec<Handle> = objects.iter().map(|object| object.handle).collect();
        Self::adopt(context, "clLinkProgram", |code| {
            // SAFETY: every object is held, and both lists have the lengths that are stated.
            unsafe {
                link(
                    context.handle,
                    devices.len() as u32,
                    devices.as_ptr(),
                    c"".as_ptr(),
                    objects.len() as u32,
                    objects.as_ptr(),
                    null(),
                    null_mut(),
                    code,
                )
            }
        })
    }

    /// Turns a failure into an error that holds the driver's log.
    fn outcome(&self, call: &str, code: i32, devices: &[Device]) -> Result<()> {
        check(call, code).map_err(|error| {
            let log = self.log(devices);
            match code {
                BUILD_PROGRAM_FAILURE | COMPILE_PROGRAM_FAILURE if !log.is_empty() => {
                    Error::new(ErrorKind::Compile, log)
                }
                _ => Error::new(error.kind(), format!("{error}\n{log}").trim_end()),
            }
        })
    }

    /// The devices' build logs, each distinct one once.
    pub fn log(&self, devices: &[Device]) -> String {
        let log = |device: &Device| {
            // SAFETY: the program is held, and `list` passes a buffer with the room that it states.
            list("clGetProgramBuildInfo", 0, &|room, buffer, size| unsafe {
                (self.api.clGetProgramBuildInfo)(
                    self.handle,
                    device.handle,
                    PROGRAM_BUILD_LOG,
                    room,
                    buffer,
                    size,
                )
            })
        };
        let mut logs: Vec<String> = devices
            .iter()
            .filter_map(|device| log(device).ok())
            .map(|bytes| c_text(&bytes))
            .filter(|log| !log.is_empty())
            .collect();
        logs.dedup();
        translate_log(&logs.join("\n"), &self.source)
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        let Ok(name) = CString::new(name) else {
            return false;
        };
        let mut code = 0;
        // SAFETY: the program is held and built, and a kernel that is made is released once.
        unsafe {
            let kernel = (self.api.clCreateKernel)(self.handle, name.as_ptr(), &raw mut code);
            if code == 0 {
                (self.api.clReleaseKernel)(kernel);
            }
        }
        code == 0
    }

    /// The machine code for each of `devices`.
    pub fn binaries(&self, devices: &[Device]) -> Result<Vec<Vec<u8>>> {
        // SAFETY: the program is held, and each caller below passes a buffer with the room that it states.
        let query = |name: u32, room: usize, buffer: *mut c_void, size: *mut usize| unsafe {
            (self.api.clGetProgramInfo)(self.handle, name, room, buffer, size)
        };
        let order = list("clGetProgramInfo", Handle::NULL, &|room, buffer, size| {
            query(PROGRAM_DEVICES, room, buffer, size)
        })?;
        let mut sizes = vec![0usize; order.len()];
        check(
            "clGetProgramInfo",
            query(
                PROGRAM_BINARY_SIZES,
                size_of_val(&sizes[..]),
                sizes.as_mut_ptr().cast(),
                null_mut(),
            ),
        )?;
        let mut binaries: Vec<Vec<u8>> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut starts: Vec<*mut u8> = binaries
            .iter_mut()
            .map(|binary| {
                if binary.is_empty() {
                    null_mut()
                } else {
                    binary.as_mut_ptr()
                }
            })
            .collect();
        check(
            "clGetProgramInfo",
            query(
                PROGRAM_BINARIES,
                size_of_val(&starts[..]),
                starts.as_mut_ptr().cast(),
                null_mut(),
            ),
        )?;
        let binary = |device: &Device| match order
            .iter()
            .position(|&handle| handle == device.handle)
            .map(|index| &binaries[index])
        {
            Some(binary) if !binary.is_empty() => Ok(binary.clone()),
            _ => fail!(
                NoOpenCl,
                "the driver gives no machine code for {}",
                device.name()
            ),
        };
        devices.iter().map(binary).collect()
    }

    pub fn as_raw(&self) -> *mut c_void {
        self.handle.0
    }

    /// Hands the reference to the caller.
    pub fn into_raw(mut self) -> *mut c_void {
        self.source = Vec::new();
        std::mem::ManuallyDrop::new(self).as_raw()
    }
}

impl Drop for RawProgram {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        unsafe { (self.api.clReleaseProgram)(self.handle) };
    }
}
