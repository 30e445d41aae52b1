//! The tracer's own questions to the driver. They go to the layer below, so they are not traced.

use clstub_api::types::*;
use clstub_layer::below;
use clstub_opencl::query::{self, Plain};
use foldhash::fast::FixedState;
use std::hash::BuildHasher;
use std::ptr::{null, null_mut};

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

    /// Whether this queue's driver answers for the times of a command whose queue has no profiling.
    /// The standard forbids that, but Oclgrind and rusticl do it.
    pub fn times_without_profiling(self) -> Option<bool> {
        let context = related(self.of_queue(CL_QUEUE_CONTEXT))?;
        let device = related(self.of_queue(CL_QUEUE_DEVICE))?;
        let mut marker = null_mut();
        // SAFETY: the context and the device are the queue's, and the rest is made and released here.
        unsafe {
            let queue = below().clCreateCommandQueue(context.0, device.0, 0, &mut 0);
            if queue.is_null() {
                return None;
            }
            if below().clEnqueueMarker(queue, &mut marker) != CL_SUCCESS {
                below().clEnqueueMarkerWithWaitList(queue, 0, null(), &mut marker);
            }
            below().clFinish(queue);
            let answers = Event::owning(marker).map(|marker| {
                let answers = marker.time(CL_PROFILING_COMMAND_END).is_some();
                marker.release();
                answers
            });
            below().clReleaseCommandQueue(queue);
            answers
        }
    }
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

    pub fn release(self) {
        // SAFETY: the reference is ours.
        unsafe { below().clReleaseEvent(self.0.0) };
    }
}
