//! Calls that put a command on a queue.

use super::lifetime::{add_queue, kernel_name};
use crate::call::{Call, address};
use crate::callbacks;
use crate::driver::{Event, Valid};
use crate::role::Role;
use crate::thread::Thread;
use crate::tracer::Tracer;
use crate::watch::names::Row;
use crate::watch::objects::Detail;
use crate::watch::queues::Pending;
use crate::watch::recent::Key;
use clstub_api::Slot;
use clstub_api::types::*;
use clstub_trace_record::cells::Kind;
use std::ptr::null_mut;

/// Asking about events is a last resort in a callback, for a program that enqueues from nowhere else.
const DUE_IN_CALLBACK: usize = 4096;

/// Counts the event that the program asked for, and gives it.
fn returned_event(tracer: &Tracer, call: &Call) -> Option<Valid> {
    call.error.is_none().then_some(())?;
    // SAFETY: the driver has written an event there, if the program gave a place.
    let &handle = unsafe { call.list::<usize>(call.plan.event, 1) }.first()?;
    (handle != 0).then(|| {
        tracer
            .objects
            .retain(Kind::Event, handle as u64, Detail::None);
        // SAFETY: it comes from the driver.
        unsafe { Valid::new(handle as u64) }
    })
}

pub fn untimed(thread: &Thread, call: &mut Call) {
    if call.plan.entry.slot != Slot::clEnqueueSVMFree {
        call.run();
    } else if callbacks::given(call).is_some() {
        callbacks::run_with_stand_in(call);
    } else {
        call.run();
        let count = if call.error.is_none() { call.at(1) } else { 0 };
        // SAFETY: the driver has accepted that many pointers.
        for &memory in unsafe { call.list::<usize>(2, count) } {
            thread.tracer.objects.release(Kind::Svm, memory as u64);
        }
    }
    returned_event(thread.tracer, call);
}

/// Runs a launch or a transfer, and keeps its event until the command has ended.
pub fn timed(thread: &Thread, call: &mut Call) {
    let tracer = thread.tracer;
    let event = match call.plan.event {
        Some(index) if call.at(index) == 0 => {
            let mut own: cl_event = null_mut();
            // SAFETY: `own` has room for an event, which is then ours alone.
            unsafe {
                call.with(index, address(&raw mut own), Call::run);
                Event::owning(own).filter(|_| call.error.is_none())
            }
        }
        _ => {
            call.run();
            returned_event(tracer, call).and_then(Event::retaining)
        }
    };
    let Some(queue) = call.accepted(0) else {
        return;
    };
    let slot = call.plan.entry.slot;
    let has_kernel = matches!(slot, Slot::clEnqueueNDRangeKernel | Slot::clEnqueueTask);
    let kernel = call.accepted(1).filter(|_| has_kernel);
    let key = Key {
        queue: queue.handle(),
        kernel: kernel.map_or(0, Valid::handle),
        slot: slot as u8,
        releases: tracer.releases.get(),
    };
    let row = thread
        .recent
        .row(key, || find_row(tracer, call, queue, kernel));
    let amount = match kernel {
        Some(kernel) => {
            row.name.cell.handle.set(kernel.handle());
            product(call.sizes(4))
        }
        None => {
            let bytes = bytes(call);
            row.cell.bytes.add_shared(bytes);
            bytes
        }
    };
    row.cell.enqueued.add_shared(1);
    call.commands = row.number();

    let Some(event) = event else {
        row.cell.untimed.add_shared(1);
        return;
    };
    let command = Pending {
        event,
        row,
        slot: slot as u8,
        amount,
        host: call.times[0],
    };
    let due = tracer.queues.push(queue.handle(), command);
    match thread.in_callback_of.get() {
        None if due.is_some() || call.at(call.plan.blocking) != 0 => {
            thread.collect(Some(queue.handle()), due.is_some());
        }
        Some(object) if due >= Some(DUE_IN_CALLBACK) => {
            tracer.collect(&thread.place, Some(queue.handle()), true, Some(object));
        }
        _ => {}
    }
}

#[cold]
fn find_row(tracer: &Tracer, call: &Call, queue: Valid, kernel: Option<Valid>) -> Row {
    let facts = tracer.queues.facts(queue.handle());
    let device = facts
        .unwrap_or_else(|| add_queue(tracer, queue, None))
        .device;
    let name = match kernel {
        Some(kernel) => match tracer.objects.detail(Kind::Kernel, kernel.handle()) {
            Some(Detail::Kernel(name)) => name,
            _ => kernel_name(tracer, kernel),
        },
        None => tracer.names.get(&tracer.recording, call.plan.entry.name),
    };
    let is_kernel = call.plan.role == Role::Launch;
    tracer.names.row(&tracer.recording, name, device, is_kernel)
}

fn product(sizes: &[usize]) -> u64 {
    sizes
        .iter()
        .fold(1, |all, &size| all.saturating_mul(size as u64))
}

/// What a successful transfer moves. A region counts pixels if an image is involved, and else bytes.
fn bytes(call: &Call) -> u64 {
    let entry = call.plan.entry;
    let Some(region) = call
        .plan
        .size
        .is_none()
        .then(|| entry.position("region"))
        .flatten()
    else {
        return call.at(call.plan.size);
    };
    let image = entry
        .parameters
        .iter()
        .position(|it| it.name.ends_with("image"));
    let unit = image
        .and_then(|index| call.accepted(index))
        .map_or(1, Valid::pixel_size);
    product(call.sizes(region)).saturating_mul(unit)
}
