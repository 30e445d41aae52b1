//! A program, and the calls that make one.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use clstub_api::types::*;

use crate::api::{Api, optional};
use crate::context::Context;
use crate::device::{Device, raw_list};
use crate::error::{Error, Result, check};
use crate::object::Object;
use crate::query::{self, Plain};

#[derive(Debug)]
pub struct Program {
    pub(crate) api: Api,
    object: Object,
}

impl Program {
    pub fn from_source(context: &Context, source: &[u8]) -> Result<Self> {
        let api = context.api;
        // Some drivers look for a NUL even when they are given the length.
        let text = [source, b"\0"].concat();
        // SAFETY: the context is held, and the one string has the length that is stated.
        let object = unsafe {
            Object::create("clCreateProgramWithSource", api.clReleaseProgram, |code| {
                (api.clCreateProgramWithSource)(
                    context.as_raw(),
                    1,
                    &mut text.as_ptr().cast(),
                    &source.len(),
                    code,
                )
            })
        };
        object.map(|object| Self { api, object })
    }

    /// `binaries` has one for each of `devices`. Check them first: drivers crash on damaged ones.
    pub fn from_binaries(
        context: &Context,
        devices: &[Device],
        binaries: &[&[u8]],
    ) -> Result<Self> {
        const CALL: &str = "clCreateProgramWithBinary";
        if devices.len() != binaries.len() {
            return Err(Error::returned(CALL, CL_INVALID_VALUE));
        }
        let (api, ids) = (context.api, raw_list(devices));
        let lengths: Vec<_> = binaries.iter().map(|binary| binary.len()).collect();
        let mut starts: Vec<_> = binaries.iter().map(|binary| binary.as_ptr()).collect();
        let mut statuses = vec![CL_SUCCESS; ids.len()];
        // SAFETY: the context is held, and all four lists have one entry for each device.
        let object = unsafe {
            Object::create(CALL, api.clReleaseProgram, |code| {
                (api.clCreateProgramWithBinary)(
                    context.as_raw(),
                    ids.len() as cl_uint,
                    ids.as_ptr(),
                    lengths.as_ptr(),
                    starts.as_mut_ptr(),
                    statuses.as_mut_ptr(),
                    code,
                )
            })
        };
        object.map(|object| Self { api, object })
    }

    /// Wraps the host's program, and leaves its reference count alone.
    ///
    /// # Safety
    /// `program` is a `cl_program` of `api`, and outlives the result.
    pub unsafe fn borrow_raw(api: Api, program: cl_program) -> Self {
        let object = Object::borrowed(program);
        Self { api, object }
    }

    pub fn build(&self, devices: &[Device], options: &CStr) -> Result<()> {
        let (ids, count) = (raw_list(devices), devices.len() as cl_uint);
        // SAFETY: the program is held, and the list has the length that is stated.
        let code = unsafe {
            (self.api.clBuildProgram)(
                self.as_raw(),
                count,
                ids.as_ptr(),
                options.as_ptr(),
                None,
                null_mut(),
            )
        };
        self.outcome("clBuildProgram", code, devices)
    }

    pub fn compile(&self, devices: &[Device], options: &CStr) -> Result<()> {
        let compile = optional!(self.api, clCompileProgram);
        let (ids, count) = (raw_list(devices), devices.len() as cl_uint);
        // SAFETY: the program is held, and the list has the length that is stated.
        let code = unsafe {
            compile(
                self.as_raw(),
                count,
                ids.as_ptr(),
                options.as_ptr(),
                0,
                null(),
                null_mut(),
                None,
                null_mut(),
            )
        };
        self.outcome("clCompileProgram", code, devices)
    }

    /// Links compiled `objects` for all the context's devices.
    pub fn link<'a>(
        context: &Context,
        objects: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Self> {
        const CALL: &str = "clLinkProgram";
        let (api, ids) = (context.api, raw_list(context.devices()));
        let link = optional!(api, clLinkProgram);
        let objects: Vec<_> = objects.into_iter().map(Self::as_raw).collect();
        // A failed link may still give a program, which then has the log.
        let mut code = CL_SUCCESS;
        // SAFETY: every object is held, and both lists have the lengths that are stated.
        let object = unsafe {
            Object::create(CALL, api.clReleaseProgram, |_| {
                link(
                    context.as_raw(),
                    ids.len() as cl_uint,
                    ids.as_ptr(),
                    // PoCL withholds argument info from a program with link options, even empty ones.
                    null(),
                    objects.len() as cl_uint,
                    objects.as_ptr(),
                    None,
                    null_mut(),
                    &raw mut code,
                )
            })
        };
        let object = object.map_err(|error| check(CALL, code).err().unwrap_or(error))?;
        let program = Self { api, object };
        program.outcome(CALL, code, context.devices())?;
        Ok(program)
    }

    fn outcome(&self, call: &str, code: cl_int, devices: &[Device]) -> Result<()> {
        check(call, code).map_err(|error| Error {
            log: self.log(devices),
            ..error
        })
    }

    /// A property of the program. Use [`Self::binaries`] for `CL_PROGRAM_BINARIES`.
    pub fn list<T: Plain>(&self, name: cl_program_info) -> Result<Vec<T>> {
        // SAFETY: the program is held, and `query` passes as much room as it states. The one query
        // that follows pointers in the buffer finds them null.
        query::list("clGetProgramInfo", |room, value, size| unsafe {
            (self.api.clGetProgramInfo)(self.as_raw(), name, room, value, size)
        })
    }

    /// A property of its build for `device`.
    pub fn build_list<T: Plain>(
        &self,
        device: &Device,
        name: cl_program_build_info,
    ) -> Result<Vec<T>> {
        // SAFETY: the program is held, and `query` passes as much room as it states.
        query::list("clGetProgramBuildInfo", |room, value, size| unsafe {
            (self.api.clGetProgramBuildInfo)(
                self.as_raw(),
                device.as_raw(),
                name,
                room,
                value,
                size,
            )
        })
    }

    /// The devices' build logs. One that repeats the one before it is left out.
    pub fn log(&self, devices: &[Device]) -> String {
        let log = |device| self.build_list(device, CL_PROGRAM_BUILD_LOG).ok();
        let logs = devices
            .iter()
            .filter_map(log)
            .map(|log| query::c_text(&log));
        let mut logs: Vec<_> = logs.filter(|log| !log.is_empty()).collect();
        logs.dedup();
        logs.join("\n")
    }

    /// Each of the program's devices with its machine code, which is empty if there is none.
    pub fn all_binaries(&self) -> Result<Vec<(cl_device_id, Vec<u8>)>> {
        const CALL: &str = "clGetProgramInfo";
        let fill = |name, room, buffer| {
            // SAFETY: the program is held, and both callers pass as much room as they state.
            check(CALL, unsafe {
                (self.api.clGetProgramInfo)(self.as_raw(), name, room, buffer, null_mut())
            })
        };
        let devices: Vec<cl_device_id> = self.list(CL_PROGRAM_DEVICES)?;
        // Some drivers generate the code anew for each query of the sizes, so there is only one.
        let mut sizes = vec![0_usize; devices.len()];
        fill(
            CL_PROGRAM_BINARY_SIZES,
            size_of_val(&*sizes),
            sizes.as_mut_ptr().cast(),
        )?;
        let binaries = sizes.into_iter().map(|size| query::buffer(CALL, size));
        let mut binaries = binaries.collect::<Result<Vec<Vec<u8>>>>()?;
        let start = |binary: &mut Vec<u8>| {
            if binary.is_empty() {
                null_mut()
            } else {
                binary.as_mut_ptr()
            }
        };
        let mut starts: Vec<_> = binaries.iter_mut().map(start).collect();
        fill(
            CL_PROGRAM_BINARIES,
            size_of_val(&*starts),
            starts.as_mut_ptr().cast(),
        )?;
        Ok(devices.into_iter().zip(binaries).collect())
    }

    /// The machine code for each of `devices`, all of which must have some.
    pub fn binaries(&self, devices: &[Device]) -> Result<Vec<Vec<u8>>> {
        let all = self.all_binaries()?;
        let binary = |device: &Device| match all.iter().find(|(id, _)| *id == device.as_raw()) {
            Some((_, binary)) if !binary.is_empty() => Ok(binary.clone()),
            _ => Err(Error::new(format!(
                "the driver gives no machine code for {}",
                device.name()
            ))),
        };
        devices.iter().map(binary).collect()
    }

    pub fn as_raw(&self) -> cl_program {
        self.object.handle
    }

    /// Hands our reference to the caller.
    pub fn into_raw(self) -> cl_program {
        self.object.into_raw()
    }
}
