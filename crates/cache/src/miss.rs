//! A build that the driver made from source, and the storing of its binary.

use crate::answers::{Answer, Answers, CALLED_BACK_ELSEWHERE};
use crate::kernel::HostKernel;
use crate::request::Request;
use crate::sync::lock;
use crate::{exit, log, settings};
use clstub_api::types::*;
use clstub_opencl::Program;
use std::collections::BTreeSet;
use std::ffi::CString;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// When a driver turns a program into machine code, which decides when its binary is worth having.
#[derive(Clone, Copy, PartialEq)]
enum Compiles {
    AtBuild,
    /// Mali compiles each kernel when it is first created.
    WhenKernelIsCreated,
    /// PoCL compiles a kernel for each work-group size when that is first launched. Asking it for a
    /// binary compiles all the program's kernels, which can take a minute.
    AtLaunch,
}

pub struct Miss {
    pub request: Request,
    compiles: Compiles,
    pub is_filling: bool,
    pub called_back_elsewhere: AtomicBool,
    is_stored: AtomicBool,
    /// The kernels and the launches for which the driver has compiled more.
    seen: Mutex<BTreeSet<(CString, Vec<usize>)>>,
}

impl Miss {
    pub fn new(request: Request) -> Self {
        let driver = request.driver();
        let compiles = if driver.starts_with("Portable Computing Language") {
            Compiles::AtLaunch
        } else if driver.starts_with("ARM Platform") {
            Compiles::WhenKernelIsCreated
        } else {
            Compiles::AtBuild
        };
        Self {
            request,
            compiles,
            is_filling: settings::is_filling(),
            called_back_elsewhere: AtomicBool::new(false),
            is_stored: AtomicBool::new(false),
            seen: Mutex::default(),
        }
    }

    pub fn is_stored(&self) -> bool {
        self.is_stored.load(Relaxed)
    }

    /// Whether the binary is taken again after each new kind of launch.
    pub fn follows_launches(&self) -> bool {
        self.is_filling && self.compiles == Compiles::AtLaunch && !exit::has_begun()
    }

    /// The build has succeeded.
    pub fn on_build(&self) {
        match self.compiles {
            Compiles::WhenKernelIsCreated => {}
            Compiles::AtLaunch if !self.is_filling => log::debug(format_args!(
                "not stored {}: this driver is slow to give a binary; `clstub cache fill` asks for it",
                self.request.key.short()
            )),
            _ => self.store(),
        }
    }

    /// The host has created these kernels.
    pub fn on_kernels(&self, kernels: &[HostKernel]) {
        if self.compiles == Compiles::WhenKernelIsCreated {
            let new = kernels.iter().filter(|&&kernel| self.is_new(kernel, &[]));
            if new.count() > 0 {
                self.store();
            }
        }
    }

    /// The host has asked for the binaries itself, so they now cost nothing.
    pub fn on_binaries(&self) {
        if self.compiles == Compiles::AtLaunch && !self.is_stored() {
            self.store();
        }
    }

    /// The host has enqueued `kernel`, with sizes that `shape` sums up. `wait` waits for the launch.
    pub fn on_launch(&self, kernel: HostKernel, shape: &[usize], wait: impl FnOnce()) {
        if self.is_new(kernel, shape) {
            wait();
            self.store();
        }
    }

    fn is_new(&self, kernel: HostKernel, shape: &[usize]) -> bool {
        let name = (!exit::has_begun()).then(|| kernel.name()).flatten();
        name.is_some_and(|name| lock(&self.seen).insert((name, shape.to_vec())))
    }

    fn store(&self) {
        let key = self.request.key.short();
        match self.try_to_store() {
            Ok(()) => {
                self.is_stored.store(true, Relaxed);
                log::debug(format_args!("stored {key}"));
            }
            Err(reason) => log::debug(format_args!("not stored {key}: {reason}")),
        }
    }

    fn try_to_store(&self) -> Result<(), String> {
        if exit::has_begun() {
            return Err("the process is exiting".into());
        }
        let Request { folder, key, .. } = &self.request;
        let entry = self.entry()?;
        self.request.check_headers()?;
        if self.request.is_superseded.load(Relaxed) {
            return Err("the program has been built again".into());
        }
        let written = entry.write(folder, *key);
        written.map_err(|error| format!("{}: {error}", folder.path().display()))
    }

    /// The binaries, and the answers that a program made from them would not give.
    fn entry(&self) -> Result<Answers, String> {
        let (request, program) = (&self.request, self.request.program());
        let mut entry = Answers::default();
        let names = request.kernel_names(&program)?;
        entry.0.insert((CL_PROGRAM_KERNEL_NAMES, 0), names);
        if self.called_back_elsewhere.load(Relaxed) {
            entry
                .0
                .insert(CALLED_BACK_ELSEWHERE, Answer::new(Vec::new()));
        }
        let newer = request
            .has_newer_queries()
            .then_some(CL_PROGRAM_BINARY_TYPE);
        let properties = [CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_LOG];
        let binaries = self.binaries().map_err(|error| error.message)?;
        if binaries.len() != request.devices().len() {
            return Err("the program does not have its context's devices".into());
        }
        for (index, (device, (id, binary))) in (0..).zip(request.devices().iter().zip(binaries)) {
            if id != device.as_raw() || binary.is_empty() {
                return Err(format!("the driver gives no binary for {}", device.name()));
            }
            entry
                .0
                .insert((CL_PROGRAM_BINARIES, index), Answer::new(binary));
            for name in properties.into_iter().chain(newer) {
                let answer = Answer::of(program.build_list(device, name))?;
                entry.0.insert((name, index), answer);
            }
        }
        Ok(entry)
    }

    fn binaries(&self) -> clstub_opencl::Result<Vec<(cl_device_id, Vec<u8>)>> {
        let request = &self.request;
        if !self.follows_launches() {
            return request.program().all_binaries();
        }
        // PoCL makes a program's binary only once. That of a new program with the same source holds
        // all the code that PoCL's own cache has by now.
        let fresh = Program::from_source(&request.context, &request.source.text)?;
        request.build(&fresh)?;
        fresh.all_binaries()
    }
}
