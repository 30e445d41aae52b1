//! Calls that make, retain and release objects.

use crate::call::{Call, address};
use crate::driver::{Asked, Valid};
use crate::thread::Thread;
use crate::tracer::Tracer;
use crate::watch::names::Name;
use crate::watch::objects::Detail;
use crate::watch::queues::Facts;
use crate::watch::{dump, profiling};
use clstub_api::Slot;
use clstub_api::types::*;
use clstub_trace_record::cells::Kind;

pub fn kernel_name(tracer: &Tracer, kernel: Valid) -> &'static Name {
    let name = tracer
        .names
        .of_kernel(&tracer.recording, &kernel.kernel_name());
    name.cell.handle.set(kernel.handle());
    name
}

pub fn add_queue(tracer: &Tracer, queue: Valid, disguise: Option<Asked>) -> Facts {
    let device = tracer
        .names
        .get(&tracer.recording, &queue.device_name_of_queue());
    let in_order = queue.queue_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    tracer
        .queues
        .add(queue.handle(), device, in_order, disguise)
}

pub fn create(thread: &Thread, call: &mut Call, kind: Kind) {
    let tracer = thread.tracer;
    let disguise = match kind {
        Kind::Queue => profiling::create_queue(call),
        _ => {
            call.run();
            None
        }
    };
    let Some(object) = call.created() else { return };
    let detail = match (kind, &tracer.settings.dump) {
        (Kind::Queue, _) => {
            add_queue(tracer, object, disguise);
            Detail::None
        }
        // A sub-buffer's bytes are its parent's.
        _ if call.plan.entry.slot == Slot::clCreateSubBuffer => Detail::None,
        _ if call.plan.size.is_some() => Detail::Size(call.at(call.plan.size)),
        (Kind::Buffer | Kind::Image, _) => Detail::Size(object.memory_size()),
        (Kind::Kernel, _) => Detail::Kernel(kernel_name(tracer, object)),
        (Kind::Program, Some(folder)) => dump::save_program(folder, call),
        _ => Detail::None,
    };
    if let Detail::Size(bytes) = detail
        && call.named("host_ptr") != 0
        && call.named("flags") & CL_MEM_COPY_HOST_PTR != 0
    {
        count_copy(tracer, call, bytes);
    }
    tracer.objects.retain(kind, object.handle(), detail);
}

/// Filling a new object from the host's memory is a transfer, but has no event to time it.
fn count_copy(tracer: &Tracer, call: &Call, bytes: u64) {
    let Some(context) = call.accepted(0) else {
        return;
    };
    let (names, recording) = (&tracer.names, &tracer.recording);
    let device = names.get(recording, &context.first_device_name_of_context());
    let name = names.get(recording, call.plan.entry.name);
    let cell = names.row(recording, name, device, false).cell;
    cell.untimed.add_shared(1);
    cell.enqueued.add_shared(1);
    cell.bytes.add_shared(bytes);
}

pub fn create_many(thread: &Thread, call: &mut Call, kind: Kind) {
    let (tracer, last) = (thread.tracer, call.arguments().len() - 1);
    let mut own: cl_uint = 0;
    let length = match call.at(last) {
        0 => &raw mut own,
        given => crate::call::pointer(given),
    };
    // SAFETY: either place has room for the length, and a successful call fills in that many handles.
    let handles = unsafe {
        call.with(last, address(length), Call::run);
        let length = if call.error.is_none() {
            length.read_unaligned()
        } else {
            0
        };
        call.list::<usize>(last - 1, call.at(last - 2).min(length.into()))
    };
    for &handle in handles {
        // SAFETY: it comes from the driver.
        let object = unsafe { Valid::new(handle as u64) };
        let detail = match kind {
            Kind::Kernel => Detail::Kernel(kernel_name(tracer, object)),
            _ => Detail::None,
        };
        tracer.objects.retain(kind, handle as u64, detail);
    }
}

pub fn retain(thread: &Thread, call: &mut Call, kind: Kind) {
    let (tracer, handle) = (thread.tracer, call.at(0));
    call.run();
    // A whole device has no references to count.
    if call.error.is_none()
        && (kind != Kind::Device || tracer.objects.detail(kind, handle).is_some())
    {
        tracer.objects.retain(kind, handle, Detail::None);
        if kind == Kind::Queue {
            tracer.queues.set_released(handle, false);
        }
    }
}

pub fn release(thread: &Thread, call: &mut Call, kind: Kind) {
    let (tracer, handle) = (thread.tracer, call.at(usize::from(kind == Kind::Svm)));
    // The tracer's events must not keep these alive, or delay their destructor callbacks.
    match kind {
        Kind::Queue | Kind::Context => thread.collect(None, true),
        Kind::Buffer | Kind::Program => thread.collect(None, false),
        _ => {}
    }
    // Once the driver has freed the object, another thread may get the same handle.
    let was_last = tracer.objects.release(kind, handle);
    if matches!(kind, Kind::Queue | Kind::Kernel) && was_last != Some(false) {
        tracer.releases.add_shared(1);
    }
    if kind == Kind::Queue && was_last == Some(true) {
        tracer.queues.set_released(handle, true);
    }
    call.run();
    if call.error.is_some() && was_last.is_some() {
        tracer.objects.retain(kind, handle, Detail::None);
    } else if kind == Kind::Queue {
        // Some drivers finish a queue when it is released.
        thread.collect(Some(handle), true);
    }
}
