//! The tracer's own questions to the driver. They go to the layer below, so they are not traced.

use clstub_api::types::*;
use clstub_layer::below;
use clstub_opencl::query::{self, Plain};
use foldhash::fast::FixedState;
use std::hash::BuildHasher;
use std::ptr::{null, null_mut};

/// A driver that has no clock makes times up: rusticl 22 gives 0, 1, 2 and 3 for every command.
const EARLIEST_TIME: u64 = 16;

/// An object that the driver knows, for as long as this value is used.
#[derive(Clone, Copy)]
pub struct Valid(Handle);

/// Defines a method that gives the closure for one of [`query`]'s functions.
macro_rules! asking {
    ($($method:ident = $function:ident;)*) => {$(
        fn $method(self, name: cl_uint) -> impl Fn(usize, *mut c_void, *mut usize) -> cl_int {
            // SAFETY: the object is valid, and `query` passes room for what it asks.
            move |size, value, size_ret| unsafe { below().$function(self.0, name, size, value, size_ret) }
        }
    )*};
}

fn value<T: Plain>(ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Option<T> {
    query::value("", ask).ok()
}

fn related(ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Option<Valid> {
    value(ask).filter(|it: &Handle| !it.is_null()).map(Valid)
}

fn name(ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    query::text("", ask).unwrap_or_else(|_| "?".into())
}

impl Valid {
    /// # Safety
    /// The driver has accepted `handle`, or the program is about to pass it there itself.
    pub unsafe fn new(handle: u64) -> Self {
        Self(handle as usize as Handle)
    }

    pub fn handle(self) -> u64 {
        self.0 as usize as u64
    }

    asking! {
        of_device = clGetDeviceInfo;
        of_context = clGetContextInfo;
        of_queue = clGetCommandQueueInfo;
        of_memory = clGetMemObjectInfo;
        of_image = clGetImageInfo;
        of_program = clGetProgramInfo;
        of_kernel = clGetKernelInfo;
        of_event = clGetEventInfo;
        of_profile = clGetEventProfilingInfo;
    }

    pub fn kernel_name(self) -> String {
        name(self.of_kernel(CL_KERNEL_FUNCTION_NAME))
    }

    pub fn device_name_of_queue(self) -> String {
        let device = related(self.of_queue(CL_QUEUE_DEVICE));
        device.map_or("?".into(), |it| name(it.of_device(CL_DEVICE_NAME)))
    }

    pub fn first_device_name_of_context(self) -> String {
        let devices = query::list("", self.of_context(CL_CONTEXT_DEVICES)).unwrap_or_default();
        let first = devices.into_iter().next().map(Self);
        first.map_or("?".into(), |it| name(it.of_device(CL_DEVICE_NAME)))
    }

    pub fn queue_properties(self) -> cl_command_queue_properties {
        value(self.of_queue(CL_QUEUE_PROPERTIES)).unwrap_or(0)
    }

    pub fn memory_size(self) -> u64 {
        value::<usize>(self.of_memory(CL_MEM_SIZE)).unwrap_or(0) as u64
    }

    pub fn pixel_size(self) -> u64 {
        value::<usize>(self.of_image(CL_IMAGE_ELEMENT_SIZE)).unwrap_or(0) as u64
    }

    pub fn queue_of_event(self) -> Option<Self> {
        related(self.of_event(CL_EVENT_COMMAND_QUEUE))
    }

    fn of_build(
        self,
        device: Handle,
        name: cl_uint,
    ) -> impl Fn(usize, *mut c_void, *mut usize) -> cl_int {
        // SAFETY: as in `asking`, and the device is one of the program's.
        move |size, value, size_ret| unsafe {
            below().clGetProgramBuildInfo(self.0, device, name, size, value, size_ret)
        }
    }

    /// A number that programs with the same source share.
    pub fn source_hash(self) -> u64 {
        let source = query::list::<u8>("", self.of_program(CL_PROGRAM_SOURCE));
        FixedState::default().hash_one(source.ok())
    }

    /// This program's logs on the devices where the status of its build is `wanted`, if there are any.
    pub fn logs(self, wanted: impl Fn(cl_build_status) -> bool) -> Option<String> {
        let devices: Vec<Handle> = query::list("", self.of_program(CL_PROGRAM_DEVICES)).ok()?;
        let is_wanted = |&device: &Handle| {
            value(self.of_build(device, CL_PROGRAM_BUILD_STATUS)).is_some_and(&wanted)
        };
        let log = |device| {
            query::text("", self.of_build(device, CL_PROGRAM_BUILD_LOG)).unwrap_or_default()
        };
        let mut logs: Vec<_> = devices.into_iter().filter(is_wanted).map(log).collect();
        logs.dedup();
        (!logs.is_empty()).then(|| logs.join("\n"))
    }

    /// Lets `ask` look at a new queue on this one's device, which is made as the program `asked`.
    pub fn with_twin<T>(self, asked: &Asked, ask: impl FnOnce(Self) -> T) -> Option<T> {
        let context = related(self.of_queue(CL_QUEUE_CONTEXT))?.0;
        let device = related(self.of_queue(CL_QUEUE_DEVICE))?.0;
        // SAFETY: the context and the device are the queue's, a list ends with 0, and the twin is ours.
        unsafe {
            let twin = match asked {
                Asked::Flags(flags) => {
                    below().clCreateCommandQueue(context, device, *flags, &mut 0)
                }
                Asked::List(list) => {
                    let list = if list.is_empty() {
                        null()
                    } else {
                        list.as_ptr()
                    };
                    below().clCreateCommandQueueWithProperties(context, device, list, &mut 0)
                }
            };
            (!twin.is_null()).then(|| {
                let answer = ask(Self(twin));
                below().clReleaseCommandQueue(twin);
                answer
            })
        }
    }

    /// Whether the driver answers for the times of a command on this queue, which must be idle.
    pub fn gives_times(self) -> Option<bool> {
        let mut marker = null_mut();
        // SAFETY: the queue is valid, and the marker is ours.
        let marker = unsafe {
            if below().clEnqueueMarker(self.0, &mut marker) != CL_SUCCESS {
                below().clEnqueueMarkerWithWaitList(self.0, 0, null(), &mut marker);
            }
            below().clFinish(self.0);
            Event::owning(marker)?
        };
        let answers = marker.time(CL_PROFILING_COMMAND_END).is_some();
        marker.release();
        Some(answers)
    }
}

/// The properties that the program asked of a queue.
#[derive(Clone)]
pub enum Asked {
    Flags(cl_command_queue_properties),
    /// With its final 0. It is empty if the program gave NULL.
    List(Vec<cl_queue_properties>),
}

/// The tracer's reference to an event. Dropping it releases nothing, as that might be under a lock.
pub struct Event(Valid);

// SAFETY: any thread may use an OpenCL event.
unsafe impl Send for Event {}

impl Event {
    /// # Safety
    /// `event` is NULL, or the caller gives up a reference to it.
    pub unsafe fn owning(event: cl_event) -> Option<Self> {
        (!event.is_null()).then_some(Self(Valid(event)))
    }

    pub fn retaining(event: Valid) -> Option<Self> {
        // SAFETY: the event is valid.
        (unsafe { below().clRetainEvent(event.0) } == CL_SUCCESS).then_some(Self(event))
    }

    pub fn handle(&self) -> u64 {
        self.0.handle()
    }

    /// An event that has no status is taken to be complete, so that it is not kept for good.
    pub fn status(&self) -> cl_int {
        value(self.0.of_event(CL_EVENT_COMMAND_EXECUTION_STATUS)).unwrap_or(CL_COMPLETE)
    }

    pub fn time(&self, name: cl_profiling_info) -> Option<u64> {
        value(self.0.of_profile(name))
    }

    /// Gives `None` before the command has ended, and on a driver that has no clock.
    pub fn start_and_end(&self) -> Option<[u64; 2]> {
        let end = self.time(CL_PROFILING_COMMAND_END)?;
        let start = self.time(CL_PROFILING_COMMAND_START)?;
        (start >= EARLIEST_TIME && start <= end).then_some([start, end])
    }

    pub fn release(self) {
        // SAFETY: the reference is ours.
        unsafe { below().clReleaseEvent(self.0.0) };
    }
}
