//! The calls that build, compile and link.

use super::arguments::{list, text};
use crate::hit::Hit;
use crate::kernel::HostKernel;
use crate::miss::Miss;
use crate::objects::{Kernel, Program, State, Turn};
use crate::request::{Arguments, Request};
use crate::sync::lock;
use crate::{exit, log, settings};
use clstub_api::types::*;
use clstub_layer::below;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

type Callback = unsafe extern "system" fn(cl_program, *mut c_void);

pub unsafe extern "system" fn clBuildProgram(
    handle: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: f_pfn_program,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the host's call, or the same with a callback of ours and its own data.
    let build = |notify, data| unsafe {
        below().clBuildProgram(handle, count, devices, options, notify, data)
    };
    let Some(program) = Program::find(handle) else {
        log::debug(match settings::is_on() {
            true => "not cached: the program was not made from source",
            false => "not cached: LIBOPENCL_CACHE is not set",
        });
        return build(notify, data);
    };
    let turn = Arc::new(program.begin());
    let is_valid = (count == 0) == devices.is_null() && (notify.is_some() || data.is_null());
    let arguments = is_valid.then(|| Arguments {
        // SAFETY: the host gave a list with its length, and a string or NULL.
        devices: unsafe { list(devices, count) },
        // SAFETY: as above.
        options: unsafe { text(options) },
        has_callback: notify.is_some(),
    });
    let code = match plan(&turn, arguments) {
        Plan::Hit(hit) => {
            if let Some(notify) = notify {
                // SAFETY: they are the host's callback and its data.
                unsafe { call_back(&hit, notify, data) };
            }
            CL_SUCCESS
        }
        Plan::Miss(miss) => build_and_store(&turn, miss, notify, data, build),
        Plan::Pass => pass_on(&turn, || build(notify, data)),
    };
    exit::watch();
    code
}

enum Plan {
    Hit(Arc<Hit>),
    Miss(Arc<Miss>),
    /// The driver builds, and nothing is stored.
    Pass,
}

fn plan(turn: &Turn, arguments: Option<Arguments>) -> Plan {
    let pass = |reason: &str| {
        log::debug(format_args!("not cached: {reason}"));
        Plan::Pass
    };
    let Some(arguments) = arguments else {
        return pass("the arguments are invalid");
    };
    let previous = match &turn.previous {
        _ if turn.has_kernels => return pass("the program still has kernels"),
        State::Pending(_) | State::Unknown => {
            return pass("the program's previous build was not cached");
        }
        State::Unbuilt => None,
        State::Failed(key) => Some(*key),
        State::Hit(hit) => Some(hit.request.key),
        State::Miss(miss) => Some(miss.request.key),
    };
    let request = match Request::new(turn.program.source.clone(), arguments, previous) {
        Ok(request) => request,
        Err(reason) => return pass(&reason),
    };
    let key = request.key.short();
    let loaded = match settings::is_filling() {
        true => Err((Box::new(request), "the folder is being filled".into())),
        false => Hit::load(request),
    };
    let (state, plan, verdict) = match loaded {
        Ok(hit) => {
            let hit = Arc::new(hit);
            (
                State::Hit(hit.clone()),
                Plan::Hit(hit),
                format!("hit {key}"),
            )
        }
        Err((request, reason)) => {
            let (miss, verdict) = (
                Arc::new(Miss::new(*request)),
                format!("miss {key}: {reason}"),
            );
            (State::Pending(miss.clone()), Plan::Miss(miss), verdict)
        }
    };
    if !turn.set(state) {
        return pass("another thread is building the program");
    }
    log::debug(verdict);
    plan
}

/// Makes a call that builds or compiles the host's program. If the last build was a hit, the driver
/// first gets the program as it would be without the cache, so that it decides as it would then.
fn pass_on(turn: &Turn, call: impl FnOnce() -> cl_int) -> cl_int {
    let mut _attached = None;
    if let State::Hit(hit) = &turn.previous {
        hit.compile("the host builds the program again");
        // SAFETY: a host may not release a program's kernels while it builds that program.
        let kernel = Kernel::any_of(&turn.program).map(|it| unsafe { HostKernel::new(it) });
        let name = kernel
            .filter(|_| !exit::has_begun())
            .and_then(HostKernel::name);
        _attached = name.map(|name| clstub_opencl::Kernel::new(&hit.request.program(), &name));
    }
    let code = call();
    if was_refused(code) {
        turn.set(turn.previous.clone());
    }
    code
}

/// Whether the driver left the program as it was.
fn was_refused(code: cl_int) -> bool {
    matches!(
        code,
        CL_INVALID_OPERATION | CL_INVALID_VALUE | CL_INVALID_DEVICE
    )
}

fn build_and_store(
    turn: &Arc<Turn>,
    miss: Arc<Miss>,
    notify: f_pfn_program,
    data: *mut c_void,
    build: impl Fn(f_pfn_program, *mut c_void) -> cl_int,
) -> cl_int {
    let Some(notify) = notify else {
        let code = pass_on(turn, || build(None, data));
        if !was_refused(code) {
            conclude(turn, miss, code == CL_SUCCESS);
        }
        return code;
    };
    // It is never freed, since nothing says when a driver that failed has done with it.
    let notice: &Notice = Box::leak(Box::new(Notice {
        notify,
        data,
        thread: this_thread(),
        pending: Mutex::new(Some((turn.clone(), miss))),
    }));
    let code = pass_on(turn, || {
        build(Some(built), (&raw const *notice).cast_mut().cast())
    });
    if code != CL_SUCCESS
        && let Some((turn, miss)) = notice.take()
        && !was_refused(code)
    {
        conclude(&turn, miss, false);
    }
    code
}

fn conclude(turn: &Turn, miss: Arc<Miss>, succeeded: bool) {
    if !succeeded {
        let key = miss.request.key;
        log::debug(format_args!("not stored {}: the build failed", key.short()));
        turn.set(State::Failed(key));
    } else if turn.set(State::Miss(miss.clone())) {
        miss.on_build();
    }
}

/// The data of the callback that takes the place of the host's on a miss.
struct Notice {
    notify: Callback,
    data: *mut c_void,
    thread: usize,
    pending: Mutex<Option<(Arc<Turn>, Arc<Miss>)>>,
}

impl Notice {
    fn take(&self) -> Option<(Arc<Turn>, Arc<Miss>)> {
        lock(&self.pending).take()
    }
}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| &raw const *mark as usize)
}

unsafe extern "system" fn built(handle: cl_program, notice: *mut c_void) {
    // SAFETY: `build_and_store` gave the driver a notice that is never freed.
    let notice = unsafe { &*notice.cast::<Notice>() };
    if let Some((turn, miss)) = notice.take().filter(|_| !exit::has_begun()) {
        let elsewhere = notice.thread != this_thread();
        miss.called_back_elsewhere.store(elsewhere, Relaxed);
        let program = miss.request.program();
        let succeeded = miss.request.devices().iter().all(|device| {
            let status = program.build_list::<cl_build_status>(device, CL_PROGRAM_BUILD_STATUS);
            status.is_ok_and(|status| status == [CL_BUILD_SUCCESS])
        });
        conclude(&turn, miss, succeeded);
    }
    // SAFETY: they are the host's callback and its data.
    unsafe { (notice.notify)(handle, notice.data) };
}

/// Calls the host's callback after a hit. If the driver uses another thread for that, so must we:
/// the host may hold a lock during the build that its callback takes.
///
/// # Safety
/// `notify` takes `data`.
unsafe fn call_back(hit: &Arc<Hit>, notify: Callback, data: *mut c_void) {
    let (held, data) = (hit.clone(), data as usize);
    // SAFETY: the caller's promise, and the hit holds the program.
    let call = move || unsafe { notify(held.request.program().as_raw(), data as _) };
    let spawn = || std::thread::Builder::new().spawn(call.clone());
    if !hit.calls_back_elsewhere() || spawn().is_err() {
        call();
    }
}

pub unsafe extern "system" fn clCompileProgram(
    handle: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    notify: f_pfn_program,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the host's call.
    let compile = || unsafe {
        below().clCompileProgram(
            handle,
            count,
            devices,
            options,
            header_count,
            headers,
            names,
            notify,
            data,
        )
    };
    log::debug("not cached: separate compiling and linking are left to the driver");
    match Program::find(handle) {
        Some(program) => pass_on(&program.begin(), compile),
        None => compile(),
    }
}

pub unsafe extern "system" fn clLinkProgram(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    notify: f_pfn_program,
    data: *mut c_void,
    code: *mut cl_int,
) -> cl_program {
    // SAFETY: the host gave a list with its length.
    for &input in unsafe { list(inputs, input_count) } {
        if let Some(hit) = Program::hit(input) {
            hit.compile("the host links the program");
        }
    }
    // SAFETY: the host's call.
    unsafe {
        below().clLinkProgram(
            context,
            count,
            devices,
            options,
            input_count,
            inputs,
            notify,
            data,
            code,
        )
    }
}
