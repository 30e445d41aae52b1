//! Puts a launch between two copies of its memory.

use crate::copy::{Chain, Source};
use crate::journal::{self, Copies, Job};
use crate::kernels::{self, Parameter, Setting, State};
use crate::order::Turn;
use crate::support::list;
use crate::{memory, recording};
use clstub_api::types::*;
use clstub_capture_record::{Argument, Gap, Launch, Start, Value};
use clstub_layer::below;

/// The last three arguments of every `clEnqueue*` function.
type Events = (cl_uint, *const cl_event, *mut cl_event);

/// The global offset, the global size and the local size.
type Work = [Vec<usize>; 3];

fn new_launch(start: Start, [offset, global, local]: Work, gap: Option<Gap>) -> Launch {
    Launch {
        start,
        offset,
        global,
        local,
        arguments: Vec::new(),
        gap,
        error: CL_SUCCESS,
    }
}

/// One allocation may hold several arguments, each with its own type.
fn shared_size(state: &State, address: usize) -> Option<usize> {
    let others = state
        .settings
        .values()
        .filter_map(|setting| match *setting {
            Setting::Shared(other) if other > address => Some(other - address),
            _ => None,
        });
    Some(others.fold(memory::shared_size(address)?, usize::min))
}

/// The memory that an argument is set to, or else its value.
///
/// # Safety
/// `state` is that of a kernel that is being launched, and `parameter` is the one at `index`.
unsafe fn resolve(state: &State, index: usize, parameter: &Parameter) -> Result<Source, Value> {
    // SAFETY: the caller's promise.
    let object = |handle: usize| unsafe { Source::object(handle as cl_mem) }.map_err(Value::Unseen);
    match state.settings.get(&index) {
        None => Err(Value::Unseen(Gap::ForeignPointer)),
        Some(&Setting::Object(handle)) if memory::is_object(handle) => object(handle),
        Some(Setting::Object(_)) => Err(Value::Unseen(Gap::Unreadable(CL_INVALID_MEM_OBJECT))),
        Some(Setting::Shared(0)) => Err(Value::Handle),
        Some(&Setting::Shared(address)) => match shared_size(state, address) {
            // SAFETY: the program must keep what it gives to a kernel.
            Some(size) => Ok(unsafe { Source::shared(address, size) }),
            None => Err(Value::Unseen(Gap::ForeignPointer)),
        },
        Some(Setting::Nothing(_)) if parameter.is_memory => Err(Value::Handle),
        Some(&Setting::Nothing(size)) => Err(Value::Local(size)),
        // An object that came from OpenGL or an extension.
        Some(Setting::Bytes(bytes)) => match bytes[..].try_into().map(usize::from_ne_bytes) {
            Ok(0) if parameter.is_memory => Err(Value::Handle),
            Ok(handle) if parameter.is_memory => object(handle),
            _ => Err(Value::Bytes(bytes.clone())),
        },
    }
}

/// Makes the launch with `enqueue`, which takes the three [`Events`], and records it.
///
/// # Safety
/// The program has passed the objects to the call in progress.
unsafe fn record(
    (queue, kernel): (cl_command_queue, cl_kernel),
    work: Work,
    (waits, wait_list, event): Events,
    enqueue: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> cl_int,
) -> cl_int {
    // The chain would hide a wait list that contradicts its length.
    let is_valid = (waits == 0) == wait_list.is_null() && !queue.is_null();
    // SAFETY: the caller's promise.
    let described = is_valid.then(|| unsafe { kernels::describe(kernel) });
    let Some((declaration, state)) = described.flatten() else {
        return enqueue(waits, wait_list, event);
    };
    let turn = Turn::take();
    let Some(start) = recording::start(&declaration.name) else {
        drop(turn);
        return enqueue(waits, wait_list, event);
    };
    let is_alone = turn.as_ref().is_some_and(Turn::finish_all);
    let gap = state.has_indirect_memory.then_some(Gap::IndirectMemory);
    let (mut launch, mut copies) = (new_launch(start, work, gap), Vec::new());
    // SAFETY: the caller's promise.
    let mut chain = unsafe { Chain::new(queue, list(wait_list, waits)) };

    let mut outputs = Vec::new();
    for (index, parameter) in declaration.parameters.iter().enumerate() {
        let mut layout = parameter.layout.clone();
        // SAFETY: the state holds only what the driver has accepted.
        let copied = unsafe { resolve(&state, index, parameter) }.and_then(|source| {
            let before = match is_alone || journal::has_room() {
                true => source.copy(&mut chain).map_err(Value::Unseen)?,
                false => return Err(Value::Unseen(Gap::NoRoom)),
            };
            let image = source.image.as_ref().map(|(extent, pixel)| {
                layout = pixel.clone();
                *extent
            });
            copies.push(Copies {
                index,
                size: source.size,
                image,
                before,
                after: None,
            });
            outputs.push((!parameter.is_read_only).then_some(source));
            Ok(())
        });
        launch.arguments.push(Argument {
            name: parameter.name.clone(),
            type_name: parameter.type_name.clone(),
            layout,
            value: copied.err().unwrap_or(Value::Handle),
        });
    }

    let code = chain.add(enqueue);
    launch.error = code;
    if let (CL_SUCCESS, Some(own)) = (code, chain.last()) {
        for (copies, output) in copies.iter_mut().zip(outputs) {
            copies.after = output.map(|source| source.copy(&mut chain));
        }
        // Whatever waits for a launch that we cannot wait for must come after our copies too.
        let shown = chain.last().filter(|_| !is_alone).unwrap_or(own);
        if !event.is_null() {
            // SAFETY: the chain holds the event, and the program has given a place for one.
            unsafe {
                below().clRetainEvent(shown);
                event.write(shown);
            }
        }
    }
    if is_alone {
        chain.wait();
    }
    journal::add(Job {
        launch,
        copies,
        chain,
    });
    turn.inspect(journal::write_ended);
    code
}

pub unsafe extern "system" fn clEnqueueNDRangeKernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let count = if dimensions <= 3 { dimensions } else { 0 };
    // SAFETY: the program's call.
    unsafe {
        let mut work = [offset, global, local].map(|sizes| list(sizes, count).to_vec());
        work[0].resize(count as usize, 0);
        record(
            (queue, kernel),
            work,
            (waits, wait_list, event),
            |waits, list, event| {
                below().clEnqueueNDRangeKernel(
                    queue, kernel, dimensions, offset, global, local, waits, list, event,
                )
            },
        )
    }
}

pub unsafe extern "system" fn clEnqueueTask(
    queue: cl_command_queue,
    kernel: cl_kernel,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let work = [vec![0], vec![1], vec![1]];
    // SAFETY: the program's call.
    unsafe {
        record(
            (queue, kernel),
            work,
            (waits, wait_list, event),
            |waits, list, event| below().clEnqueueTask(queue, kernel, waits, list, event),
        )
    }
}

/// Only counted, so that the report can say that it was not compared.
pub unsafe extern "system" fn clEnqueueNativeKernel(
    queue: cl_command_queue,
    function: f_pfn_native_kernel,
    block: *mut c_void,
    size: usize,
    count: cl_uint,
    objects: *const cl_mem,
    places: *mut *const c_void,
    waits: cl_uint,
    list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the program's call.
    let error = unsafe {
        below().clEnqueueNativeKernel(
            queue, function, block, size, count, objects, places, waits, list, event,
        )
    };
    if let Some(start) = recording::start("(native)") {
        let launch = new_launch(start, Work::default(), Some(Gap::NativeKernel));
        recording::with(|writer, _| writer.end(Launch { error, ..launch }));
    }
    error
}
