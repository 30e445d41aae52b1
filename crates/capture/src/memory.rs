//! Knows the program's memory, and starts it as zeros. Drivers leave different rubbish in new
//! memory, which a kernel that reads it would pass on to its results.

use crate::order;
use crate::support::{ask, list, lock};
use clstub_api::types::*;
use clstub_layer::below;
use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::BTreeMap;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

/// Buffers and images, each with whether `CL_MEM_COPY_HOST_PTR` among its flags is ours.
static OBJECTS: Mutex<BTreeMap<usize, bool>> = Mutex::new(BTreeMap::new());
/// The start and the size of each allocation of shared virtual memory.
static SHARED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// Four channels of 32 bits.
const LARGEST_PIXEL: usize = 16;

pub fn is_object(handle: usize) -> bool {
    lock(&OBJECTS).contains_key(&handle)
}

/// The bytes from `address` to the end of its allocation of shared virtual memory.
pub fn shared_size(address: usize) -> Option<usize> {
    let shared = lock(&SHARED);
    let (start, size) = shared.range(..=address).next_back()?;
    size.checked_sub(address - start).filter(|&rest| rest > 0)
}

fn is_zeroed(mem: cl_mem) -> bool {
    lock(&OBJECTS).get(&(mem as usize)) == Some(&true)
}

/// # Safety
/// `mem` is null or valid.
unsafe fn remember(mem: cl_mem, is_zeroed: bool) -> cl_mem {
    unsafe extern "system" fn forget(mem: cl_mem, _: *mut c_void) {
        lock(&OBJECTS).remove(&(mem as usize));
    }
    if !mem.is_null() {
        lock(&OBJECTS).insert(mem as usize, is_zeroed);
        // SAFETY: the caller's promise, and this library is never unloaded.
        unsafe { below().clSetMemObjectDestructorCallback(mem, Some(forget), null_mut()) };
    }
    mem
}

/// Makes an object with `create`, from `size` zeros if the program gives it no contents.
///
/// # Safety
/// `create` makes an object from flags and a host pointer, of which it reads at most `size` bytes.
unsafe fn create_zeroed(
    (flags, host): (cl_mem_flags, *mut c_void),
    size: Option<usize>,
    create: impl Fn(cl_mem_flags, *mut c_void) -> cl_mem,
) -> cl_mem {
    let is_empty = host.is_null() && flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0;
    let size = size.filter(|&size| is_empty && size > 0);
    // SAFETY: the layout is not empty, and the driver has made its copy when `create` returns.
    unsafe {
        if let Some(layout) = size.and_then(|size| Layout::array::<u8>(size).ok()) {
            let zeros = alloc_zeroed(layout);
            if !zeros.is_null() {
                let mem = create(flags | CL_MEM_COPY_HOST_PTR, zeros.cast());
                dealloc(zeros, layout);
                if !mem.is_null() {
                    return remember(mem, true);
                }
            }
        }
        remember(create(flags, host), false)
    }
}

fn image_bytes(extent: &[usize]) -> Option<usize> {
    extent
        .iter()
        .try_fold(LARGEST_PIXEL, |size, &side| size.checked_mul(side))
}

/// # Safety
/// As for `create_zeroed`, and `description` is null or valid.
unsafe fn create_image(
    contents: (cl_mem_flags, *mut c_void),
    description: *const cl_image_desc,
    is_plain: bool,
    create: impl Fn(cl_mem_flags, *mut c_void) -> cl_mem,
) -> cl_mem {
    // SAFETY: the caller's promise.
    let image = unsafe { description.as_ref() };
    if let Some(image) = image.filter(|image| !image.buffer.is_null()) {
        // SAFETY: the caller's promise. Such an image has the flags of its buffer.
        return unsafe { remember(create(contents.0, contents.1), is_zeroed(image.buffer)) };
    }
    let size = image.and_then(|image| {
        let (width, height, layers) = (
            image.image_width,
            image.image_height,
            image.image_array_size,
        );
        let is_tight = image.image_row_pitch == 0 && image.image_slice_pitch == 0;
        match image.image_type {
            _ if !is_plain || !is_tight || image.num_mip_levels > 1 => None,
            CL_MEM_OBJECT_IMAGE1D => image_bytes(&[width]),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => image_bytes(&[width, layers]),
            CL_MEM_OBJECT_IMAGE2D => image_bytes(&[width, height]),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => image_bytes(&[width, height, layers]),
            CL_MEM_OBJECT_IMAGE3D => image_bytes(&[width, height, image.image_depth]),
            _ => None,
        }
    });
    // SAFETY: the caller's promise.
    unsafe { create_zeroed(contents, size, create) }
}

/// # Safety
/// `start` is a new allocation of `size` bytes in `context`.
unsafe fn zero_shared(context: cl_context, start: *mut c_void, size: usize) -> Option<()> {
    // SAFETY: the caller's promise. The pattern outlives the call, and the queue is ours.
    unsafe {
        let devices = ask!(
            list<cl_device_id>,
            clGetContextInfo(context, CL_CONTEXT_DEVICES)
        )?;
        let queue = below().clCreateCommandQueue(context, *devices.first()?, 0, null_mut());
        let (queue, zero) = (Some(queue).filter(|queue| !queue.is_null())?, [0_u8]);
        below().clEnqueueSVMMemFill(
            queue,
            start,
            zero.as_ptr().cast(),
            1,
            size,
            0,
            null(),
            null_mut(),
        );
        below().clFinish(queue);
        below().clReleaseCommandQueue(queue);
    }
    Some(())
}

/// Properties may name memory from outside OpenCL, which has its own contents.
///
/// # Safety
/// `properties` is null or a list that ends in 0.
unsafe fn is_plain(properties: *const cl_mem_properties) -> bool {
    // SAFETY: the caller's promise.
    unsafe { properties.as_ref() }.is_none_or(|&first| first == 0)
}

pub unsafe extern "system" fn clCreateBuffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the program's call.
    unsafe {
        create_zeroed((flags, host), Some(size), |flags, host| {
            below().clCreateBuffer(context, flags, size, host, error)
        })
    }
}

pub unsafe extern "system" fn clCreateBufferWithProperties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the program's call.
    unsafe {
        create_zeroed(
            (flags, host),
            is_plain(properties).then_some(size),
            |flags, host| {
                below().clCreateBufferWithProperties(context, properties, flags, size, host, error)
            },
        )
    }
}

pub unsafe extern "system" fn clCreateSubBuffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the program's call.
    unsafe {
        let part = below().clCreateSubBuffer(buffer, flags, kind, region, error);
        remember(part, is_zeroed(buffer))
    }
}

pub unsafe extern "system" fn clCreateImage(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the program's call.
    unsafe {
        create_image((flags, host), description, true, |flags, host| {
            below().clCreateImage(context, flags, format, description, host, error)
        })
    }
}

pub unsafe extern "system" fn clCreateImageWithProperties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    image: *const cl_image_desc,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    // SAFETY: the program's call.
    unsafe {
        create_image((flags, host), image, is_plain(properties), |flags, host| {
            below()
                .clCreateImageWithProperties(context, properties, flags, format, image, host, error)
        })
    }
}

pub unsafe extern "system" fn clCreateImage2D(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    row: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    let size = image_bytes(&[width, height]).filter(|_| row == 0);
    // SAFETY: the program's call.
    unsafe {
        create_zeroed((flags, host), size, |flags, host| {
            below().clCreateImage2D(context, flags, format, width, height, row, host, error)
        })
    }
}

pub unsafe extern "system" fn clCreateImage3D(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    depth: usize,
    row: usize,
    slice: usize,
    host: *mut c_void,
    error: *mut cl_int,
) -> cl_mem {
    let size = image_bytes(&[width, height, depth]).filter(|_| row == 0 && slice == 0);
    // SAFETY: the program's call.
    unsafe {
        create_zeroed((flags, host), size, |flags, host| {
            below().clCreateImage3D(
                context, flags, format, width, height, depth, row, slice, host, error,
            )
        })
    }
}

/// Programs pass one object's flags on to the next, where ours would be an error.
pub unsafe extern "system" fn clGetMemObjectInfo(
    mem: cl_mem,
    name: cl_mem_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the program's call. If it succeeds, `value` is null or holds the flags.
    unsafe {
        let code = below().clGetMemObjectInfo(mem, name, room, value, size);
        if code == CL_SUCCESS && name == CL_MEM_FLAGS && !value.is_null() && is_zeroed(mem) {
            let flags = value.cast::<cl_mem_flags>();
            flags.write_unaligned(flags.read_unaligned() & !CL_MEM_COPY_HOST_PTR);
        }
        code
    }
}

pub unsafe extern "system" fn clSVMAlloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    // SAFETY: the program's call.
    let start = unsafe { below().clSVMAlloc(context, flags, size, alignment) };
    if !start.is_null() {
        lock(&SHARED).insert(start as usize, size);
        // SAFETY: the driver has just made this allocation.
        order::may_wait().then(|| unsafe { zero_shared(context, start, size) });
    }
    start
}

pub unsafe extern "system" fn clSVMFree(context: cl_context, start: *mut c_void) {
    lock(&SHARED).remove(&(start as usize));
    // SAFETY: the program's call.
    unsafe { below().clSVMFree(context, start) }
}

pub unsafe extern "system" fn clEnqueueSVMFree(
    queue: cl_command_queue,
    count: cl_uint,
    starts: *mut *mut c_void,
    free: f_pfn_svm_free,
    data: *mut c_void,
    waits: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the program's call.
    unsafe {
        for &start in list(starts, count) {
            lock(&SHARED).remove(&(start as usize));
        }
        below().clEnqueueSVMFree(queue, count, starts, free, data, waits, wait_list, event)
    }
}
