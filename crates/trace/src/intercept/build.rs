//! Calls that build, compile and link programs.

use crate::call::{Call, address};
use crate::driver::Valid;
use crate::thread::{self, Thread};
use crate::tracer::Tracer;
use crate::watch::describe::Describe;
use crate::watch::dump;
use crate::watch::failures::Failure;
use crate::watch::objects::Detail;
use crate::{callbacks, clock};
use clstub_api::types::*;
use clstub_api::{Slot, typed};
use clstub_trace_record::cells::Kind;
use foldhash::fast::FixedState;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// What is kept of a build's call, since a build that has a callback may fail after that has returned.
struct Build {
    slot: Slot,
    arguments: String,
    log_file: Option<PathBuf>,
    /// When the call returned, in ticks, or 0.
    returned: AtomicU64,
    failure_is_noted: AtomicBool,
}

/// A build with the program's callback and data. It is never freed, because a driver may run the
/// callback for each device, or not at all.
struct WithCallback(Build, Function, Handle);

impl Build {
    /// The error of a build that the compiler refused.
    fn refusal(&self) -> cl_int {
        match self.slot {
            Slot::clCompileProgram => CL_COMPILE_PROGRAM_FAILURE,
            Slot::clLinkProgram => CL_LINK_PROGRAM_FAILURE,
            _ => CL_BUILD_PROGRAM_FAILURE,
        }
    }

    fn note_failure(&self, tracer: &Tracer, error: cl_int, program: Option<Valid>) {
        if self.failure_is_noted.swap(true, SeqCst) {
            return;
        }
        let log = program.and_then(|it| it.logs(|status| status != CL_BUILD_SUCCESS));
        if let Some((file, log)) = self.log_file.as_ref().zip(log.as_ref()) {
            dump::save(file, format!("{log}\n").as_bytes());
        }
        // Logs differ in the names of temporary files, so they tell only links apart.
        let link_log = log.as_ref().filter(|_| self.slot == Slot::clLinkProgram);
        let subject = (program.map(Valid::source_hash), &self.arguments, link_log);
        let failure = Failure {
            slot: self.slot as u8,
            error,
            on_device: false,
            kernel: "",
            subject: FixedState::default().hash_one(subject),
            log: log.as_deref().unwrap_or_default(),
        };
        (tracer.failures).add(&tracer.recording, &failure, || self.arguments.clone());
    }

    fn has_ended(&self, tracer: &Tracer, program: Valid) {
        if let returned @ 1.. = self.returned.swap(0, SeqCst) {
            let ticks = clock::ticks().saturating_sub(returned);
            tracer.recording.process.build_ticks.add_shared(ticks);
        }
        if program.logs(|status| status == CL_BUILD_ERROR).is_some() {
            self.note_failure(tracer, self.refusal(), Some(program));
        }
    }
}

unsafe extern "system" fn on_built(program: cl_program, data: *mut c_void) {
    type Original = unsafe extern "system" fn(cl_program, Handle);
    // SAFETY: `run` gave the driver this.
    let WithCallback(build, function, data) = unsafe { &*data.cast() };
    thread::in_callback(address(program), || {
        if !program.is_null() {
            // SAFETY: it comes from the driver.
            let program = unsafe { Valid::new(address(program)) };
            thread::enter(|thread| build.has_ended(thread.tracer, program));
        }
        // SAFETY: it is the function that the program gave for this purpose.
        unsafe { typed::<Original>(*function)(program, *data) }
    });
}

pub fn run(thread: &Thread, call: &mut Call) {
    let (tracer, slot) = (thread.tracer, call.plan.entry.slot);
    let (objects, process) = (&tracer.objects, tracer.recording.process);
    process.builds.add_shared(1);
    let own = Build {
        slot,
        arguments: Describe { call, objects }.essentials(),
        // The options are saved before the build, since compilers crash.
        log_file: (tracer.settings.dump.as_ref()).map(|it| dump::save_options(it, call, objects)),
        returned: AtomicU64::new(0),
        failure_is_noted: AtomicBool::new(false),
    };
    let build = match callbacks::given(call) {
        Some((function, data)) => {
            let kept = &*Box::leak(Box::new(WithCallback(own, function, data)));
            // SAFETY: `on_built` is a callback for programs, and takes such data.
            unsafe { callbacks::run_with(call, on_built as Function, kept) };
            &kept.0
        }
        None => {
            call.run();
            &own
        }
    };
    let [start, end] = call.times;
    process.build_ticks.add_shared(end - start);
    build.returned.store(end, SeqCst);

    let program = match slot {
        Slot::clLinkProgram => call.result,
        _ => call.at(0),
    };
    if slot == Slot::clLinkProgram && program != 0 {
        objects.retain(Kind::Program, program, Detail::None);
    }
    if let Some(error) = call.error {
        let is_held = objects.detail(Kind::Program, program).is_some();
        // SAFETY: the program holds a reference to it.
        build.note_failure(
            tracer,
            error,
            is_held.then(|| unsafe { Valid::new(program) }),
        );
    }
}
