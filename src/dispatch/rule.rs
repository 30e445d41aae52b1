//! Which argument names a call's driver, and what the call returns when that argument is NULL.

use super::dispatcher::Dispatcher;
use clstub_api::Slot;
use clstub_api::types::*;
use std::ptr::null_mut;

/// The last column of the table of entry points.
pub enum By<'a> {
    /// NULL is replaced with the default platform.
    Platform(&'a mut cl_platform_id),
    Device(Handle),
    Context(Handle),
    Queue(Handle),
    Mem(Handle),
    Sampler(Handle),
    Program(Handle),
    Kernel(Handle),
    Event(Handle),
    /// An object of a vendor's own type.
    Object(Handle),
    /// The first of a list.
    Devices(cl_uint, *const Handle),
    /// The first of a list.
    Events(cl_uint, *const Handle),
    /// `CL_CONTEXT_PLATFORM`, or else the default platform.
    Properties(*const cl_context_properties),
    /// The first platform that has the function.
    Provider,
    /// We answer, with the function of that name in [`own`](super::own).
    Own,
}

use By::*;

impl By<'_> {
    /// The object whose driver gets the call, or NULL where there is more to work out.
    ///
    /// # Safety
    /// A list is NULL or as long as its count says.
    #[inline(always)]
    pub unsafe fn object(&self) -> Handle {
        match *self {
            Platform(&mut object)
            | Device(object)
            | Context(object)
            | Queue(object)
            | Mem(object)
            | Sampler(object)
            | Program(object)
            | Kernel(object)
            | Event(object)
            | Object(object) => object,
            // SAFETY: the list has a first element.
            Devices(1.., list) | Events(1.., list) if !list.is_null() => unsafe { *list },
            Devices(..) | Events(..) | Properties(_) | Provider | Own => null_mut(),
        }
    }

    /// Whether the call depends on the selection.
    ///
    /// A call on an object leaves a reset pending. Other threads make such calls all the time, and
    /// must not read the environment before the resetting thread has set it.
    #[inline(always)]
    pub fn selects(&self) -> bool {
        match self {
            Platform(platform) => platform.is_null(),
            Properties(_) | Provider | Own => true,
            _ => false,
        }
    }

    /// The function that serves the call, or its error code.
    ///
    /// # Safety
    /// The arguments follow OpenCL's rules.
    #[inline(always)]
    pub unsafe fn resolve(
        mut self,
        slot: Slot,
        dispatcher: &Dispatcher,
    ) -> Result<Function, cl_int> {
        let default_platform = || {
            dispatcher
                .with_selection(|it| it.default)
                .ok_or(CL_INVALID_PLATFORM)
        };
        // SAFETY: the caller's promise.
        let mut object = unsafe { self.object() };
        if object.is_null() {
            object = match self {
                Platform(ref mut platform) => {
                    **platform = default_platform()?;
                    **platform
                }
                // SAFETY: the caller's promise.
                Properties(list) => match unsafe { platform_in(list) } {
                    None => default_platform()?,
                    // The standard has an error for a value that is no platform, so do not read it.
                    Some(id) if is_platform(id, dispatcher) => id,
                    Some(_) => return Err(CL_INVALID_PLATFORM),
                },
                Provider | Own => {
                    let provided = dispatcher.with_selection(|selection| {
                        selection.platforms.iter().find_map(|it| it.function(slot))
                    });
                    return provided.ok_or(CL_INVALID_PLATFORM);
                }
                Devices(count, list) | Events(count, list) if count == 0 || list.is_null() => {
                    return Err(CL_INVALID_VALUE);
                }
                Object(_) => return Err(CL_INVALID_VALUE),
                Device(_) | Devices(..) => return Err(CL_INVALID_DEVICE),
                Context(_) => return Err(CL_INVALID_CONTEXT),
                Queue(_) => return Err(CL_INVALID_COMMAND_QUEUE),
                Mem(_) => return Err(CL_INVALID_MEM_OBJECT),
                Sampler(_) => return Err(CL_INVALID_SAMPLER),
                Program(_) => return Err(CL_INVALID_PROGRAM),
                Kernel(_) => return Err(CL_INVALID_KERNEL),
                Event(_) | Events(..) => return Err(CL_INVALID_EVENT),
            };
        }
        // SAFETY: the caller's promise, or a driver gave us this handle.
        unsafe { dispatcher.function(object, slot) }.ok_or(CL_INVALID_PLATFORM)
    }
}

fn is_platform(id: cl_platform_id, dispatcher: &Dispatcher) -> bool {
    let mut started = dispatcher.routes.all().filter_map(|route| route.platform);
    dispatcher.with_selection(|it| it.ids.contains(&id)) || started.any(|it| it.id == id)
}

/// # Safety
/// `list` is NULL, or pairs that end with a 0.
unsafe fn platform_in(mut list: *const cl_context_properties) -> Option<cl_platform_id> {
    // SAFETY: the caller's promise.
    unsafe {
        while !list.is_null() && *list != 0 {
            if *list == CL_CONTEXT_PLATFORM as cl_context_properties && *list.add(1) != 0 {
                return Some(*list.add(1) as cl_platform_id);
            }
            list = list.add(2);
        }
    }
    None
}

/// How a function with this result says that it failed.
pub trait Failure {
    /// # Safety
    /// `errcode_ret` is NULL or writable.
    unsafe fn of(code: cl_int, errcode_ret: *mut cl_int) -> Self;
}

impl Failure for cl_int {
    unsafe fn of(code: cl_int, _: *mut cl_int) -> Self {
        code
    }
}

impl Failure for () {
    unsafe fn of(_: cl_int, _: *mut cl_int) {}
}

impl Failure for Handle {
    unsafe fn of(code: cl_int, errcode_ret: *mut cl_int) -> Self {
        // SAFETY: the caller's promise.
        unsafe { clstub_api::store(errcode_ret, code) };
        null_mut()
    }
}
