//! The way of every call through the layer.

mod build;
mod enqueue;
mod lifetime;

use crate::call::{Call, Pass, pointer};
use crate::callbacks;
use crate::role::Role;
use crate::thread::{self, Thread};
use crate::watch::describe::Describe;
use crate::watch::failures::Failure;
use crate::watch::profiling;
use clstub_api::Slot;
use clstub_api::types::*;
use clstub_trace_record::cells::{self, CallTimes};
use clstub_trace_record::timeline::{self, Item};
use std::fmt::Write;

/// Traces a call, which `pass` hands to the layer below, and gives its result.
///
/// # Safety
/// `pass` belongs to `slot`, and `arguments` follow OpenCL's rules for it.
#[inline(never)]
pub unsafe fn intercept(slot: Slot, arguments: &mut [u64], pass: Pass) -> u64 {
    let traced = thread::enter(|thread| {
        let plan = thread.tracer.plans.get(slot as usize)?.as_ref()?;
        let times = thread.place.cell.times.get(slot as usize)?;
        // SAFETY: the caller's promise.
        let mut call = unsafe { Call::new(plan, arguments, pass) };
        trace(thread, &mut call, times);
        Some(call.result)
    });
    // SAFETY: the caller's promise.
    traced
        .flatten()
        .unwrap_or_else(|| unsafe { pass(arguments) })
}

#[inline(always)]
fn trace(thread: &Thread, call: &mut Call, times: &CallTimes) {
    let (tracer, cell, slot) = (thread.tracer, thread.place.cell, call.plan.entry.slot);
    cell.slot.set(slot as u64);
    for (word, &argument) in cell.arguments.iter().zip(call.arguments()) {
        word.set(argument);
    }
    cell.returned.set(cells::Thread::IN_CALL);
    times.count.add(1);

    match call.plan.role {
        Role::Plain => call.run(),
        _ => run_in_role(thread, call),
    }

    let [start, end] = call.times;
    times.ticks.add(end - start);
    times.longest.set(times.longest.get().max(end - start));
    tracer.recording.keep_time(end);
    if call.error.is_some() && call.plan.role != Role::Build {
        note_failure(thread, call);
    }
    if let Some(timeline) = &thread.place.timeline {
        timeline.write(Item::Call(timeline::Call {
            slot: slot as u8,
            commands: call.commands,
            error: call.error.unwrap_or(CL_SUCCESS),
            host: call.times,
        }));
    }
    if tracer.call_log.is_some() {
        log(thread, call);
    }
    cell.returned.set(end);
}

#[inline(never)]
fn run_in_role(thread: &Thread, call: &mut Call) {
    let queues = &thread.tracer.queues;
    match call.plan.role {
        Role::Plain => call.run(),
        Role::Create(kind) => lifetime::create(thread, call, kind),
        Role::CreateMany(kind) => lifetime::create_many(thread, call, kind),
        Role::Retain(kind) => lifetime::retain(thread, call, kind),
        Role::Release(kind) => lifetime::release(thread, call, kind),
        Role::Query => query(thread, call),
        Role::Profile => {
            profiling::query_times(call, queues, thread.in_callback_of.get().is_none())
        }
        Role::SetQueueProperty => profiling::set_property(call, queues),
        Role::Launch | Role::Transfer => enqueue::timed(thread, call),
        Role::Enqueue => enqueue::untimed(thread, call),
        Role::Build => build::run(thread, call),
        Role::SetCallback => callbacks::run_with_stand_in(call),
        Role::Finish => {
            call.run();
            thread.collect(Some(call.at(0)), true);
        }
        Role::Wait => {
            call.run();
            thread.collect(None, false);
        }
    }
}

/// The tracer's references to events must not show in any object's count.
fn query(thread: &Thread, call: &mut Call) {
    const COUNTS: [cl_uint; 7] = [
        CL_CONTEXT_REFERENCE_COUNT,
        CL_QUEUE_REFERENCE_COUNT,
        CL_MEM_REFERENCE_COUNT,
        CL_SAMPLER_REFERENCE_COUNT,
        CL_PROGRAM_REFERENCE_COUNT,
        CL_KERNEL_REFERENCE_COUNT,
        CL_EVENT_REFERENCE_COUNT,
    ];
    let (name, queues) = (call.at(1) as cl_uint, &thread.tracer.queues);
    if COUNTS.contains(&name) {
        thread.collect(None, true);
    }
    match call.plan.entry.slot {
        Slot::clGetCommandQueueInfo => profiling::query_queue(call, queues),
        _ => call.run(),
    }
    let value = pointer::<cl_int>(call.at(3));
    if call.error.is_some() || value.is_null() {
        return;
    }
    // SAFETY: for either name, the driver has just written such a number.
    unsafe {
        if name == CL_EVENT_REFERENCE_COUNT && queues.holds(call.at(0)) {
            value.write_unaligned(value.read_unaligned() - 1);
        }
        // Some programs wait by asking this.
        if name == CL_EVENT_COMMAND_EXECUTION_STATUS && value.read_unaligned() <= CL_COMPLETE {
            thread.collect(None, false);
        }
    }
}

#[cold]
fn note_failure(thread: &Thread, call: &Call) {
    let tracer = thread.tracer;
    let describe = Describe {
        call,
        objects: &tracer.objects,
    };
    let name = call
        .plan
        .entry
        .position("kernel_name")
        .and_then(|index| call.text(index));
    let name = name.map(|name| name.to_string_lossy());
    let is_query = call.plan.entry.name.ends_with("Info");
    let failure = Failure {
        slot: call.plan.entry.slot as u8,
        error: call.error.unwrap_or_default(),
        on_device: false,
        kernel: describe.kernel().or(name.as_deref()).unwrap_or_default(),
        subject: call.named(if is_query { "name" } else { "arg_index" }),
        log: "",
    };
    tracer
        .failures
        .add(&tracer.recording, &failure, || describe.essentials());
}

#[inline(never)]
fn log(thread: &Thread, call: &Call) {
    let (tracer, [start, end]) = (thread.tracer, call.times);
    let (Some(log), Ok(mut line)) = (&tracer.call_log, thread.line.try_borrow_mut()) else {
        return;
    };
    let (process, objects) = (tracer.recording.process, &tracer.objects);
    line.clear();
    let written = write!(line, "[{}/{}] ", process.id.get(), thread.number)
        .and(Describe { call, objects }.write_call(&mut line))
        .and(writeln!(
            line,
            " in {} ns",
            process.nanoseconds(end - start)
        ));
    if written.is_ok() {
        log.write(&tracer.recording, &line, end);
    }
}
