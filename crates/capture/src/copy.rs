//! Copies device memory to the host, without waiting and in a fixed order.

use crate::support::{ask, lock};
use crate::types;
use clstub_api::types::*;
use clstub_capture_record::{Gap, Layout};
use clstub_layer::below;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

/// Commands of one queue, each of which waits for the one before, also on an out-of-order queue.
pub struct Chain {
    queue: cl_command_queue,
    /// What the next command waits for: the program's list at first, and then our last event.
    waits: Vec<cl_event>,
    /// We hold a reference to each.
    events: Vec<cl_event>,
}

// SAFETY: any thread may use OpenCL's queues and events.
unsafe impl Send for Chain {}

impl Chain {
    /// # Safety
    /// The objects are valid until the last command has been added.
    pub unsafe fn new(queue: cl_command_queue, waits: &[cl_event]) -> Self {
        Self {
            queue,
            waits: waits.into(),
            events: Vec::new(),
        }
    }

    /// Adds the command that `enqueue` makes from a wait list and the place for its event.
    pub fn add(
        &mut self,
        enqueue: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> cl_int {
        let list = if self.waits.is_empty() {
            null()
        } else {
            self.waits.as_ptr()
        };
        let mut event = null_mut();
        let code = enqueue(self.waits.len() as cl_uint, list, &raw mut event);
        if code == CL_SUCCESS {
            self.waits = vec![event];
            self.events.push(event);
        }
        code
    }

    pub fn last(&self) -> Option<cl_event> {
        self.events.last().copied()
    }

    pub fn wait(&self) {
        if let Some(last) = self.last() {
            // SAFETY: we hold the event.
            unsafe { below().clWaitForEvents(1, &last) };
        }
    }

    /// `None` while a command has not ended. Otherwise the first error of any, or 0.
    pub fn outcome(&self) -> Option<cl_int> {
        let status = |&event: &cl_event| {
            // SAFETY: we hold the event.
            let status = unsafe {
                ask!(
                    value<cl_int>,
                    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)
                )
            };
            status.filter(|&status| status <= 0)
        };
        let mut statuses = self.events.iter().rev().map(status);
        statuses.try_fold(0, |later, status| {
            status.map(|own| if own < 0 { own } else { later })
        })
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        for &event in &self.events {
            // SAFETY: this gives up our reference.
            unsafe { below().clReleaseEvent(event) };
        }
    }
}

/// Memory that a kernel is given.
pub struct Source {
    /// A `cl_mem`, or the address of shared virtual memory.
    handle: Handle,
    is_shared: bool,
    /// Whether its flags forbid the host to read it.
    is_hidden: bool,
    pub size: usize,
    /// An image's width, height and depth, and the layout of its pixels.
    pub image: Option<([usize; 3], Option<Layout>)>,
}

/// Bytes that a command is writing. They must be kept until their chain has ended.
pub struct Arriving {
    bytes: Vec<u8>,
    size: usize,
}

/// The room of earlier copies. The system takes longer to provide new pages than to fill them.
static SPARE: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
const SEARCHED_SPARES: usize = 64;

impl Drop for Arriving {
    fn drop(&mut self) {
        lock(&SPARE).push(std::mem::take(&mut self.bytes));
    }
}

impl Arriving {
    fn new(size: usize) -> Result<Self, Gap> {
        let mut spare = lock(&SPARE);
        let fitting = (0..spare.len())
            .rev()
            .take(SEARCHED_SPARES)
            .filter(|&at| spare[at].capacity() >= size);
        let mut bytes = match fitting.min_by_key(|&at| spare[at].capacity()) {
            Some(at) => spare.swap_remove(at),
            None => {
                // Giving one up for each that is made keeps their number to that of one launch.
                spare.pop();
                Vec::new()
            }
        };
        bytes.try_reserve_exact(size).map_err(|_| Gap::NoRoom)?;
        Ok(Self { bytes, size })
    }

    /// # Safety
    /// The chain has ended without an error.
    pub unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: the command has filled that much of the vector's room.
        unsafe { std::slice::from_raw_parts(self.bytes.as_ptr(), self.size) }
    }
}

impl Source {
    /// # Safety
    /// That much shared virtual memory is at `address` for as long as the result is used.
    pub unsafe fn shared(address: usize, size: usize) -> Self {
        Self {
            handle: address as Handle,
            is_shared: true,
            is_hidden: false,
            size,
            image: None,
        }
    }

    /// # Safety
    /// `mem` is valid for as long as the result is used.
    pub unsafe fn object(mem: cl_mem) -> Result<Self, Gap> {
        let invalid = Gap::Unreadable(CL_INVALID_MEM_OBJECT);
        // SAFETY: the caller's promise.
        let (kind, flags, size, side, format) = unsafe {
            (
                ask!(value<cl_uint>, clGetMemObjectInfo(mem, CL_MEM_TYPE)).ok_or(invalid)?,
                ask!(value<cl_mem_flags>, clGetMemObjectInfo(mem, CL_MEM_FLAGS)).ok_or(invalid)?,
                || ask!(value<usize>, clGetMemObjectInfo(mem, CL_MEM_SIZE)).ok_or(invalid),
                |name| ask!(value<usize>, clGetImageInfo(mem, name)).ok_or(invalid),
                || ask!(list<cl_uint>, clGetImageInfo(mem, CL_IMAGE_FORMAT)),
            )
        };
        let (size, image) = match kind {
            CL_MEM_OBJECT_PIPE => return Err(Gap::Pipe),
            CL_MEM_OBJECT_BUFFER => (size()?, None),
            _ => {
                let (height, depth) = match kind {
                    CL_MEM_OBJECT_IMAGE1D_ARRAY => (side(CL_IMAGE_ARRAY_SIZE)?, 1),
                    CL_MEM_OBJECT_IMAGE2D => (side(CL_IMAGE_HEIGHT)?, 1),
                    CL_MEM_OBJECT_IMAGE2D_ARRAY => {
                        (side(CL_IMAGE_HEIGHT)?, side(CL_IMAGE_ARRAY_SIZE)?)
                    }
                    CL_MEM_OBJECT_IMAGE3D => (side(CL_IMAGE_HEIGHT)?, side(CL_IMAGE_DEPTH)?),
                    _ => (1, 1),
                };
                let (width, pixel) = (side(CL_IMAGE_WIDTH)?, side(CL_IMAGE_ELEMENT_SIZE)?);
                let layout = format().and_then(|format| types::pixel(*format.get(1)?, pixel));
                (
                    width * height * depth * pixel,
                    Some(([width, height, depth], layout)),
                )
            }
        };
        let is_hidden = flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0;
        Ok(Self {
            handle: mem,
            is_shared: false,
            is_hidden,
            size,
            image,
        })
    }

    /// Adds a copy of this memory to `chain`.
    pub fn copy(&self, chain: &mut Chain) -> Result<Arriving, Gap> {
        let mut copy = Arriving::new(self.size)?;
        // SAFETY: the vector has that room, and the result keeps it.
        match unsafe { self.read(chain, copy.bytes.as_mut_ptr().cast()) } {
            CL_SUCCESS => Ok(copy),
            code => Err(Gap::Unreadable(code)),
        }
    }

    /// # Safety
    /// `host` has room for this memory until `chain` has ended.
    unsafe fn read(&self, chain: &mut Chain, host: *mut c_void) -> cl_int {
        let (queue, from, size, origin) = (chain.queue, self.handle, self.size, [0; 3]);
        let (origin, region) = (
            origin.as_ptr(),
            self.image.as_ref().map(|image| image.0.as_ptr()),
        );
        // SAFETY: the caller's promise, and those under which `self` and `chain` were made. A driver
        // keeps a released buffer until its commands have ended.
        unsafe {
            let read_buffer = |chain: &mut Chain, buffer| {
                chain.add(|n, list, event| {
                    below()
                        .clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, host, n, list, event)
                })
            };
            if !self.is_hidden {
                return match region {
                    None if self.is_shared => chain.add(|n, list, event| {
                        below()
                            .clEnqueueSVMMemcpy(queue, CL_FALSE, host, from, size, n, list, event)
                    }),
                    None => read_buffer(chain, from),
                    Some(region) => chain.add(|n, list, event| {
                        below().clEnqueueReadImage(
                            queue, from, CL_FALSE, origin, region, 0, 0, host, n, list, event,
                        )
                    }),
                };
            }
            let context = ask!(value<cl_context>, clGetMemObjectInfo(from, CL_MEM_CONTEXT));
            let mut code = CL_SUCCESS;
            let context = context.unwrap_or(null_mut());
            let relay =
                below().clCreateBuffer(context, CL_MEM_READ_WRITE, size, null_mut(), &raw mut code);
            if relay.is_null() {
                return code;
            }
            code = chain.add(|n, list, event| match region {
                None => below().clEnqueueCopyBuffer(queue, from, relay, 0, 0, size, n, list, event),
                Some(region) => below().clEnqueueCopyImageToBuffer(
                    queue, from, relay, origin, region, 0, n, list, event,
                ),
            });
            if code == CL_SUCCESS {
                code = read_buffer(chain, relay);
            }
            below().clReleaseMemObject(relay);
            code
        }
    }
}
