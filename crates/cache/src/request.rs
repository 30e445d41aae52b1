//! One call of `clBuildProgram`, and the key that covers everything its result depends on.

use crate::answers::Answer;
use crate::headers::Headers;
use crate::{exit, settings};
use clstub_api::types::*;
use clstub_cache_folder::Folder;
use clstub_layer::below;
use clstub_opencl::{Api, Context, Device, OPTION_VARIABLES, Program};
use clstub_store::{Digest, Hasher};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Change this when entries come to hold something else.
const FORMAT: u64 = 1;

/// A program of the host's that was made from source.
pub struct Source {
    pub program: usize,
    pub context: usize,
    pub text: Vec<u8>,
    /// The lengths of the strings that `text` was joined from.
    pub lengths: Vec<usize>,
}

/// What the host passed, apart from the program.
pub struct Arguments<'a> {
    /// Empty for all the program's devices.
    pub devices: &'a [cl_device_id],
    pub options: Option<&'a CStr>,
    pub has_callback: bool,
}

pub struct Request {
    pub source: Arc<Source>,
    pub api: Api,
    pub context: Context,
    pub folder: Folder,
    pub key: Digest,
    /// The host has begun another build of the program, whose results must not get this key.
    pub is_superseded: AtomicBool,
    options: Option<CString>,
    /// The sums of the source, the options, the headers and the devices, which make up the key.
    parts: [Digest; 4],
    headers: Headers,
}

impl Request {
    /// `previous` is the key of the program's last build, on which this one's result may depend. An
    /// error says why the build cannot be cached.
    pub fn new(
        source: Arc<Source>,
        arguments: Arguments,
        previous: Option<Digest>,
    ) -> Result<Self, String> {
        if exit::has_begun() {
            return Err("the process is exiting".into());
        }
        let folder = settings::folder()?;
        // SAFETY: the table below a layer is never freed, and a program keeps its context alive.
        let opened = unsafe {
            Api::from_table(below())
                .and_then(|api| Ok((api, Context::borrow_raw(api, source.context as _)?)))
        };
        let (api, context) = opened.map_err(|error| error.message)?;
        check_devices(context.devices(), arguments.devices)?;
        let headers = headers_of(&source, arguments.options)?;

        let [mut text, mut options, mut devices, mut key] = [(); 4].map(|()| Hasher::default());
        text.bytes(&source.text);
        for &length in &source.lengths {
            text.number(length as u64);
        }
        options
            .bytes(arguments.options.map_or(&[], CStr::to_bytes_with_nul))
            .number(arguments.has_callback.into())
            .bytes(previous.as_ref().map_or(&[], |key| key.as_bytes()));
        for device in context.devices() {
            devices.digest(device.identity());
        }
        let parts = [
            text.finish(),
            options.finish(),
            headers.content,
            devices.finish(),
        ];
        key.number(FORMAT).number(usize::BITS.into());
        for part in parts {
            key.digest(part);
        }
        Ok(Self {
            source,
            api,
            context,
            folder,
            key: key.finish(),
            is_superseded: AtomicBool::new(false),
            options: arguments.options.map(CStr::to_owned),
            parts,
            headers,
        })
    }

    pub fn devices(&self) -> &[Device] {
        self.context.devices()
    }

    /// Whether the devices have the queries that came with OpenCL 1.2. Drivers report a refused
    /// query to the host's error callback, so the cache avoids making one.
    pub fn has_newer_queries(&self) -> bool {
        self.devices().iter().all(|device| device.version() >= 120)
    }

    /// The names of `program`'s kernels. Their order counts, since `clCreateKernelsInProgram` follows
    /// it, except on rusticl, which has another order each time.
    pub fn kernel_names(&self, program: &Program) -> Result<Answer, String> {
        if !self.has_newer_queries() {
            return Ok(Answer::new(Vec::new()));
        }
        let mut answer = Answer::of(program.list(CL_PROGRAM_KERNEL_NAMES))?;
        if self.driver().starts_with("rusticl") {
            let names = answer.bytes.split(|byte| b";\0".contains(byte));
            answer.bytes = Vec::from_iter(BTreeSet::from_iter(names)).join(&b';');
        }
        Ok(answer)
    }

    /// The platform's name and the driver's version.
    pub fn driver(&self) -> &str {
        self.devices().first().map_or("", Device::driver)
    }

    /// The host's program.
    pub fn program(&self) -> Program {
        // SAFETY: a request is used only while the host, a kernel or a hit holds its program.
        unsafe { Program::borrow_raw(self.api, self.source.program as _) }
    }

    /// Builds `program` with the host's options, and waits for the result.
    pub fn build(&self, program: &Program) -> clstub_opencl::Result<()> {
        let options = self.options.as_deref().map_or(null(), CStr::as_ptr);
        // SAFETY: the program is held, and the options are NULL or a string.
        let code = unsafe {
            below().clBuildProgram(program.as_raw(), 0, null(), options, None, null_mut())
        };
        clstub_opencl::check("clBuildProgram", code)
    }

    /// Fails if a build now might read other headers than those in the key.
    pub fn check_headers(&self) -> Result<(), String> {
        match headers_of(&self.source, self.options.as_deref())? == self.headers {
            true => Ok(()),
            false => Err("a header has changed since the build began".into()),
        }
    }

    /// Short sums, by which a user can see what differs between two builds.
    pub fn parts(&self) -> String {
        let [source, options, headers, devices] = self.parts.map(|part| part.short());
        format!("source {source}, options {options}, headers {headers}, devices {devices}")
    }
}

fn check_devices(all: &[Device], listed: &[cl_device_id]) -> Result<(), String> {
    let is_listed = |device: &Device| listed.contains(&device.as_raw());
    if !listed.is_empty() && (listed.len() != all.len() || !all.iter().all(is_listed)) {
        return Err("the build is not for all the devices of its context".into());
    }
    // The hidden program would show in a sub-device's reference count.
    let has_parent = |device: &Device| {
        let parent = || device.value::<cl_device_id>(CL_DEVICE_PARENT_DEVICE);
        device.version() >= 120 && parent().is_ok_and(|parent| !parent.is_null())
    };
    match all.iter().any(has_parent) {
        true => Err("the context has a sub-device".into()),
        false => Ok(()),
    }
}

fn headers_of(source: &Source, options: Option<&CStr>) -> Result<Headers, String> {
    let added: Vec<_> = OPTION_VARIABLES
        .iter()
        .filter_map(std::env::var_os)
        .collect();
    let added = added.iter().map(|text| text.as_encoded_bytes());
    let all: Vec<_> = added.chain(options.map(CStr::to_bytes)).collect();
    Headers::of(&source.text, &all)
}
