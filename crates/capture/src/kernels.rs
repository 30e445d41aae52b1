//! Knows what each kernel declares, and what its arguments are set to.

use crate::support::{ask, list, lock};
use crate::{memory, order, types};
use clstub_api::types::*;
use clstub_capture_record::Layout;
use clstub_layer::below;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex};

static KERNELS: Mutex<BTreeMap<usize, State>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Default)]
pub struct State {
    declaration: Option<Arc<Declaration>>,
    pub settings: BTreeMap<usize, Setting>,
    pub has_indirect_memory: bool,
}

#[derive(Clone)]
pub enum Setting {
    Bytes(Vec<u8>),
    /// No value, and this size: local memory, or a null pointer.
    Nothing(usize),
    /// A buffer or an image whose making the layer saw.
    Object(usize),
    Shared(usize),
}

pub struct Declaration {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

/// All is empty or false if the driver does not tell.
pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub layout: Option<Layout>,
    /// Whether it takes a `cl_mem`.
    pub is_memory: bool,
    pub is_read_only: bool,
}

/// `None` if the driver does not know `kernel`.
///
/// # Safety
/// The program has passed `kernel` to the call in progress.
pub unsafe fn describe(kernel: cl_kernel) -> Option<(Arc<Declaration>, State)> {
    let state = lock(&KERNELS).get(&(kernel as usize)).cloned()?;
    if let Some(declaration) = state.declaration.clone() {
        return Some((declaration, state));
    }
    // SAFETY: the caller's promise.
    let (name, mut parameters) = unsafe {
        let count = ask!(value<cl_uint>, clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS))?;
        let parameters: Vec<_> = (0..count).map(|index| parameter(kernel, index)).collect();
        (
            ask!(text, clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME))?,
            parameters,
        )
    };
    let names: Vec<_> = parameters.iter().map(|one| &*one.type_name).collect();
    // SAFETY: the caller's promise.
    let layouts = unsafe { types::layouts(kernel, &names, order::may_wait()) };
    for (parameter, layout) in parameters.iter_mut().zip(layouts) {
        parameter.layout = layout;
    }
    let declaration = Arc::new(Declaration { name, parameters });
    if order::may_wait() {
        update(kernel, CL_SUCCESS, |state| {
            state.declaration = Some(declaration.clone())
        });
    }
    Some((declaration, state))
}

/// # Safety
/// `kernel` is valid.
unsafe fn parameter(kernel: cl_kernel, index: cl_uint) -> Parameter {
    // SAFETY: the caller's promise.
    let (text, number, qualifiers) = unsafe {
        (
            |name| ask!(text, clGetKernelArgInfo(kernel, index, name)).unwrap_or_default(),
            |name| ask!(value<cl_uint>, clGetKernelArgInfo(kernel, index, name)),
            ask!(
                value<cl_bitfield>,
                clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER)
            ),
        )
    };
    let (type_name, space) = (
        text(CL_KERNEL_ARG_TYPE_NAME),
        number(CL_KERNEL_ARG_ADDRESS_QUALIFIER),
    );
    let is_constant = space == Some(CL_KERNEL_ARG_ADDRESS_CONSTANT);
    let is_pipe = qualifiers.is_some_and(|bits| bits & CL_KERNEL_ARG_TYPE_PIPE != 0);
    let is_pointer = type_name.ends_with('*');
    Parameter {
        name: text(CL_KERNEL_ARG_NAME),
        layout: None,
        is_memory: is_pipe
            || types::is_image(&type_name)
            || (is_pointer && (is_constant || space == Some(CL_KERNEL_ARG_ADDRESS_GLOBAL))),
        is_read_only: match types::is_image(&type_name) {
            true => number(CL_KERNEL_ARG_ACCESS_QUALIFIER) == Some(CL_KERNEL_ARG_ACCESS_READ_ONLY),
            false => {
                is_constant || qualifiers.is_some_and(|bits| bits & CL_KERNEL_ARG_TYPE_CONST != 0)
            }
        },
        type_name,
    }
}

/// Changes the state of `kernel` if `code` is a success, and returns `code`.
fn update(kernel: cl_kernel, code: cl_int, change: impl FnOnce(&mut State)) -> cl_int {
    if let (CL_SUCCESS, Some(state)) = (code, lock(&KERNELS).get_mut(&(kernel as usize))) {
        change(state);
    }
    code
}

fn remember(kernel: cl_kernel, state: State) -> cl_kernel {
    if !kernel.is_null() {
        lock(&KERNELS).insert(kernel as usize, state);
    }
    kernel
}

/// Calls `build` with the program's options and the one without which most drivers keep the types
/// of arguments to themselves. It came with OpenCL 1.2.
///
/// # Safety
/// The program has passed both to the call in progress.
unsafe fn with_argument_info(
    program: cl_program,
    options: *const c_char,
    build: impl FnOnce(*const c_char) -> cl_int,
) -> cl_int {
    let is_recent = |&device: &cl_device_id| {
        // SAFETY: a program's devices are valid.
        let version = unsafe { ask!(text, clGetDeviceInfo(device, CL_DEVICE_VERSION)) };
        version.is_some_and(|version| version.as_str() >= "OpenCL 1.2")
    };
    // SAFETY: the caller's promise.
    let (devices, given) = unsafe {
        (
            ask!(
                list<cl_device_id>,
                clGetProgramInfo(program, CL_PROGRAM_DEVICES)
            ),
            options
                .as_ref()
                .map(|start| CStr::from_ptr(start).to_bytes()),
        )
    };
    match CString::new([b"-cl-kernel-arg-info ", given.unwrap_or_default()].concat()) {
        Ok(ours) if devices.is_some_and(|all| all.iter().all(is_recent)) => build(ours.as_ptr()),
        _ => build(options),
    }
}

pub unsafe extern "system" fn clBuildProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: f_pfn_program,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the program's call.
    unsafe {
        with_argument_info(program, options, |options| {
            below().clBuildProgram(program, count, devices, options, notify, data)
        })
    }
}

pub unsafe extern "system" fn clCompileProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    inputs: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    notify: f_pfn_program,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: the program's call.
    unsafe {
        with_argument_info(program, options, |options| {
            below().clCompileProgram(
                program, count, devices, options, inputs, headers, names, notify, data,
            )
        })
    }
}

pub unsafe extern "system" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    error: *mut cl_int,
) -> cl_kernel {
    // SAFETY: the program's call.
    let kernel = unsafe { below().clCreateKernel(program, name, error) };
    remember(kernel, State::default())
}

pub unsafe extern "system" fn clCreateKernelsInProgram(
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    let mut own = 0;
    let count = if count.is_null() { &raw mut own } else { count };
    // SAFETY: the program's call. If it succeeds, it has filled that much of `kernels`.
    unsafe {
        let code = below().clCreateKernelsInProgram(program, room, kernels, count);
        if code == CL_SUCCESS {
            for &kernel in list(kernels, room.min(*count)) {
                remember(kernel, State::default());
            }
        }
        code
    }
}

pub unsafe extern "system" fn clCloneKernel(kernel: cl_kernel, error: *mut cl_int) -> cl_kernel {
    let state = lock(&KERNELS).get(&(kernel as usize)).cloned();
    // SAFETY: the program's call.
    let clone = unsafe { below().clCloneKernel(kernel, error) };
    remember(clone, state.unwrap_or_default())
}

/// A state that outlives its kernel is replaced when the driver uses the address again.
pub unsafe extern "system" fn clReleaseKernel(kernel: cl_kernel) -> cl_int {
    // SAFETY: the program's call.
    unsafe {
        if ask!(
            value<cl_uint>,
            clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT)
        ) == Some(1)
        {
            lock(&KERNELS).remove(&(kernel as usize));
        }
        below().clReleaseKernel(kernel)
    }
}

pub unsafe extern "system" fn clSetKernelArg(
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the program's call.
    let code = unsafe { below().clSetKernelArg(kernel, index, size, value) };
    let setting = if code != CL_SUCCESS || value.is_null() {
        Setting::Nothing(size)
    } else {
        // SAFETY: the driver has accepted this value and size.
        let bytes = unsafe { std::slice::from_raw_parts(value.cast::<u8>(), size) };
        match bytes.try_into().map(usize::from_ne_bytes) {
            Ok(handle) if memory::is_object(handle) => Setting::Object(handle),
            _ => Setting::Bytes(bytes.into()),
        }
    };
    update(kernel, code, |state| {
        _ = state.settings.insert(index as usize, setting)
    })
}

pub unsafe extern "system" fn clSetKernelArgSVMPointer(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    // SAFETY: the program's call.
    let code = unsafe { below().clSetKernelArgSVMPointer(kernel, index, pointer) };
    let setting = Setting::Shared(pointer as usize);
    update(kernel, code, |state| {
        _ = state.settings.insert(index as usize, setting)
    })
}

pub unsafe extern "system" fn clSetKernelExecInfo(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the program's call.
    let code = unsafe { below().clSetKernelExecInfo(kernel, name, size, value) };
    update(kernel, code, |state| {
        state.has_indirect_memory |= name == CL_KERNEL_EXEC_INFO_SVM_PTRS
    })
}
