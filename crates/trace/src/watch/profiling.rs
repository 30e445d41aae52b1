//! Turns profiling on for every queue, and hides that from the program.

use super::queues::Queues;
use crate::call::{Call, address, pointer};
use crate::driver::{Asked, Valid};
use clstub_api::Slot;
use clstub_api::types::*;

const PROFILING: u64 = CL_QUEUE_PROFILING_ENABLE;
/// A list of properties that is longer has no end.
const MAX_WORDS: u64 = 256;

/// The list that a `clCreateCommandQueueWithProperties` was given, with its final 0.
fn listed_properties(call: &Call) -> Vec<u64> {
    for length in (1..MAX_WORDS).step_by(2) {
        // SAFETY: the list goes on until a name is 0.
        let list = unsafe { call.list::<u64>(2, length) };
        if list.last().is_none_or(|&name| name == 0) {
            return list.to_vec();
        }
    }
    Vec::new()
}

/// Runs a call that makes a queue. Gives what the program asked for, if it got more.
pub fn create_queue(call: &mut Call) -> Option<Asked> {
    let has_list = call.plan.entry.slot != Slot::clCreateCommandQueue;
    let properties = if has_list {
        listed_properties(call)
    } else {
        Vec::new()
    };
    let mut pairs = properties.as_chunks::<2>().0.to_vec();
    let named = pairs
        .iter()
        .position(|pair| pair[0] == u64::from(CL_QUEUE_PROPERTIES));
    let flags = if has_list {
        named.map_or(0, |index| pairs[index][1])
    } else {
        call.at(2)
    };

    if flags & (PROFILING | CL_QUEUE_ON_DEVICE) == 0 {
        match named {
            Some(index) => pairs[index][1] |= PROFILING,
            None => pairs.push([CL_QUEUE_PROPERTIES.into(), PROFILING]),
        }
        pairs.push([0, 0]);
        let widened = if has_list {
            address(pairs.as_ptr())
        } else {
            flags | PROFILING
        };
        // SAFETY: it is the program's argument with one more flag, and `pairs` outlives the call.
        unsafe { call.with(2, widened, Call::run) };
        if call.error.is_none() {
            return Some(match has_list {
                true => Asked::List(properties),
                false => Asked::Flags(flags),
            });
        }
    }
    // A failure must be the one that the program's own arguments give.
    call.run();
    None
}

/// Runs a `clGetCommandQueueInfo`.
pub fn query_queue(call: &mut Call, queues: &Queues) {
    let name = call.at(1) as cl_uint;
    let is_affected = [CL_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES_ARRAY].contains(&name);
    let Some(disguise) = is_affected.then(|| queues.disguise(call.at(0))).flatten() else {
        return call.run();
    };
    if name == CL_QUEUE_PROPERTIES {
        call.run();
        return hide_flag(call, 3);
    }
    // Drivers differ in what they say of an empty list, so one that was given the same is asked.
    // SAFETY: the program passes the same handle to the driver, and the twin is a queue too.
    let asked = unsafe {
        let queue = Valid::new(call.at(0));
        queue.with_twin(&disguise, |twin| call.with(0, twin.handle(), Call::run))
    };
    if asked.is_none() {
        call.run();
    }
}

/// Clears the flag in the properties that a successful call wrote to its argument at `index`.
fn hide_flag(call: &Call, index: usize) {
    let flags = pointer::<u64>(call.at(index));
    if call.error.is_none() && !flags.is_null() {
        // SAFETY: the driver has just written them.
        unsafe { flags.write_unaligned(flags.read_unaligned() & !PROFILING) };
    }
}

/// Runs a `clSetCommandQueueProperty`. A program that sets profiling itself gets what it asks for.
pub fn set_property(call: &mut Call, queues: &Queues) {
    let disguise = queues.disguise(call.at(0));
    call.run();
    if disguise.is_some() {
        hide_flag(call, 3);
    }
    if call.error.is_none() {
        let in_order = call.at(1) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        queues.change(
            call.at(0),
            in_order,
            disguise.filter(|_| call.at(1) & PROFILING == 0),
        );
    }
}

/// Runs a `clGetEventProfilingInfo`. `may_wait` is false in a callback.
pub fn query_times(call: &mut Call, queues: &Queues, may_wait: bool) {
    if !queues.has_disguised() {
        return call.run();
    }
    // SAFETY: the program passes the same handle to the driver.
    let queue = unsafe { Valid::new(call.at(0)) }.queue_of_event();
    let disguised = queue.and_then(|queue| Some((queue, queues.disguise(queue.handle())?)));
    let Some((queue, asked)) = disguised else {
        return call.run();
    };
    // The standard says that the call fails, but Oclgrind and rusticl answer it.
    // A released queue may be gone.
    let can_ask = may_wait && queues.facts(queue.handle()).is_some();
    let find_out = || can_ask.then(|| queue.with_twin(&asked, Valid::gives_times))??;
    match queues.answers_anyway(queue.handle(), find_out) {
        true => call.run(),
        false => call.refuse(CL_PROFILING_INFO_NOT_AVAILABLE),
    }
}
