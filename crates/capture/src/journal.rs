//! Keeps each launch until its copies have arrived, and then writes it to the recording.

use crate::copy::{Arriving, Chain};
use crate::order::Turn;
use crate::recording;
use crate::support::lock;
use clstub_api::types::*;
use clstub_capture_record::{Launch, Memory, Value};
use clstub_layer::below;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Once launches that cannot be waited for hold this much, no more copies are made.
const MAX_WAITING_BYTES: usize = 1 << 30;

static WAITING: Mutex<Vec<Job>> = Mutex::new(Vec::new());
/// Of the jobs that are not yet written, each counted as at least one.
static WAITING_BYTES: AtomicUsize = AtomicUsize::new(0);

pub struct Job {
    /// The arguments that are in `copies` have no value yet.
    pub launch: Launch,
    pub copies: Vec<Copies>,
    pub chain: Chain,
}

/// One argument's memory.
pub struct Copies {
    pub index: usize,
    pub size: usize,
    pub image: Option<[usize; 3]>,
    pub before: Arriving,
    pub after: Option<Result<Arriving, clstub_capture_record::Gap>>,
}

impl Job {
    fn weight(&self) -> usize {
        1 + self
            .copies
            .iter()
            .map(|copies| 2 * copies.size)
            .sum::<usize>()
    }

    /// `outcome` is that of the chain, which has ended.
    fn write(mut self, outcome: cl_int) {
        if self.launch.error == CL_SUCCESS {
            self.launch.error = outcome;
        }
        recording::with(|writer, _| {
            // SAFETY: it is called only if the chain has ended without an error.
            let mut store = |copy: &Arriving| writer.store(unsafe { copy.bytes() });
            for copies in self.copies.iter().filter(|_| outcome == CL_SUCCESS) {
                let before = store(&copies.before)?;
                let memory = |after| {
                    Value::Memory(Memory {
                        size: copies.size,
                        image: copies.image,
                        before,
                        after,
                    })
                };
                self.launch.arguments[copies.index].value = match &copies.after {
                    None => memory(None),
                    Some(Ok(after)) => memory(Some(store(after)?)),
                    Some(Err(gap)) => Value::Unseen(*gap),
                };
            }
            writer.end(self.launch)
        });
    }
}

pub fn has_room() -> bool {
    WAITING_BYTES.load(SeqCst) < MAX_WAITING_BYTES
}

pub fn add(job: Job) {
    WAITING_BYTES.fetch_add(job.weight(), SeqCst);
    lock(&WAITING).push(job);
}

/// Writes the launches that have ended. With the turn, no thread exits while another is writing.
pub fn write_ended(_: &Turn) {
    let mut unended = Vec::new();
    let jobs = std::mem::take(&mut *lock(&WAITING));
    for job in jobs {
        match (job.chain.outcome(), job.weight()) {
            (Some(outcome), weight) => {
                job.write(outcome);
                WAITING_BYTES.fetch_sub(weight, SeqCst);
            }
            (None, _) => unended.push(job),
        }
    }
    lock(&WAITING).append(&mut unended);
}

fn catch_up() {
    if WAITING_BYTES.load(SeqCst) > 0 {
        Turn::take().inspect(write_ended);
    }
}

macro_rules! catch_up_after {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub unsafe extern "system" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the program's call.
            let result = unsafe { below().$name($($argument),*) };
            catch_up();
            result
        }
    )*};
}

type Queue = cl_command_queue;
type Sizes = *const usize;
type Host = *mut c_void;

// The calls by which a program learns that a launch has ended, or that it makes afterwards.
catch_up_after! {
    clFinish(queue: Queue) -> cl_int;
    clWaitForEvents(count: cl_uint, events: *const cl_event) -> cl_int;
    clGetEventInfo(event: cl_event, name: cl_event_info, room: usize, value: Host, size: *mut usize) -> cl_int;
    clReleaseEvent(event: cl_event) -> cl_int;
    clReleaseMemObject(mem: cl_mem) -> cl_int;
    clEnqueueReadBuffer(queue: Queue, mem: cl_mem, blocks: cl_bool, offset: usize, size: usize, host: Host,
        waits: cl_uint, list: *const cl_event, event: *mut cl_event) -> cl_int;
    clEnqueueReadBufferRect(queue: Queue, mem: cl_mem, blocks: cl_bool, from: Sizes, to: Sizes, region: Sizes,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Host,
        waits: cl_uint, list: *const cl_event, event: *mut cl_event) -> cl_int;
    clEnqueueReadImage(queue: Queue, mem: cl_mem, blocks: cl_bool, from: Sizes, region: Sizes, row: usize,
        slice: usize, host: Host, waits: cl_uint, list: *const cl_event, event: *mut cl_event) -> cl_int;
    clEnqueueMapBuffer(queue: Queue, mem: cl_mem, blocks: cl_bool, flags: cl_map_flags, offset: usize, size: usize,
        waits: cl_uint, list: *const cl_event, event: *mut cl_event, error: *mut cl_int) -> Host;
    clEnqueueSVMMap(queue: Queue, blocks: cl_bool, flags: cl_map_flags, start: Host, size: usize,
        waits: cl_uint, list: *const cl_event, event: *mut cl_event) -> cl_int;
}
