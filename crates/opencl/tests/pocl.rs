//! The wrapper on PoCL, through the system's loader.
#![cfg(target_os = "linux")]

use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use clstub_api::types::*;
use clstub_api::{Slot, Table};
use clstub_opencl::{Api, Context, Device, Kernel, Program, query};
use clstub_testkit::drivers;

/// The host program's functions, as a layer would be given them.
static CL: LazyLock<Table> = LazyLock::new(|| {
    // SAFETY: a libOpenCL is made to be loaded into any program.
    let library = unsafe { libloading::Library::new(drivers::ocl_icd()) };
    let library = Box::leak(Box::new(library.unwrap()));
    let mut table = Table::EMPTY;
    for &slot in Slot::ALL {
        // SAFETY: the address is only read.
        table[slot] = unsafe { library.get(slot.name()) }.map_or(null(), |address| *address);
    }
    table
});

fn api() -> Api {
    // SAFETY: each slot holds the export of its name.
    unsafe { Api::from_table(&CL) }.unwrap()
}

fn pocl() -> Device {
    // The drivers do not expect to be started by several threads at once.
    static ALL: LazyLock<Vec<Device>> = LazyLock::new(|| Device::all(api()));
    let is_pocl = |device: &&Device| device.driver().starts_with(drivers::POCL.platform);
    ALL.iter()
        .find(is_pocl)
        .expect("PoCL is missing: run `make setup`")
        .clone()
}

/// # Safety
/// `context` is alive.
unsafe fn references(context: cl_context) -> cl_uint {
    // SAFETY: the caller's promise.
    let ask = |room, value, size| unsafe {
        CL.clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, room, value, size)
    };
    query::value("clGetContextInfo", ask).unwrap()
}

#[test]
fn a_cloned_sub_device_keeps_its_context_alive() {
    let one_core = [CL_DEVICE_PARTITION_BY_COUNTS as _, 1, 0, 0];
    let mut part = null_mut();
    // SAFETY: these are the host's calls. It holds the context until its last line.
    unsafe {
        let made = CL.clCreateSubDevices(
            pocl().as_raw(),
            one_core.as_ptr(),
            1,
            &raw mut part,
            null_mut(),
        );
        assert_eq!(made, CL_SUCCESS);
        let context = CL.clCreateContext(null(), 1, &part, None, null_mut(), null_mut());
        let device = Context::from_raw(api(), context).unwrap().devices()[0].clone();
        assert_eq!(references(context), 2);

        let second = Context::new(&device).unwrap();
        drop(device);
        assert_eq!(references(context), 2);
        assert_eq!(second.devices()[0].identity(), pocl().identity());
        drop(second);
        assert_eq!(references(context), 1);
        assert_eq!(CL.clReleaseContext(context), CL_SUCCESS);
    }
}

#[test]
fn borrowing_leaves_the_reference_counts_alone() {
    let context = Context::new(&pocl()).unwrap();
    let program = Program::from_source(&context, b"kernel void k() {}").unwrap();
    // SAFETY: `context` and `program` outlive every use of their handles.
    unsafe {
        let counts = || {
            (
                references(context.as_raw()),
                program.list::<cl_uint>(CL_PROGRAM_REFERENCE_COUNT).unwrap(),
            )
        };
        let before = counts();
        let borrowed = (
            Context::borrow_raw(api(), context.as_raw()).unwrap(),
            Program::borrow_raw(api(), program.as_raw()),
        );
        assert_eq!(borrowed.0.devices()[0].name(), pocl().name());
        assert_eq!(counts(), before);
        drop(borrowed);
        assert_eq!(counts(), before);
    }
}

#[test]
fn a_linked_program_runs_from_its_binary() {
    let context = Context::new(&pocl()).unwrap();
    let devices = context.devices();
    let objects = [
        "uint f(uint); kernel void k(global uint *p) { p += get_global_id(0); *p = f(*p); }",
        "uint f(uint x) { return x * x; }",
    ]
    .map(|source| Program::from_source(&context, source.as_bytes()).unwrap());
    for object in &objects {
        object.compile(devices, c"").unwrap();
    }
    let binaries = Program::link(&context, &objects)
        .unwrap()
        .binaries(devices)
        .unwrap();
    let program = Program::from_binaries(&context, devices, &[&binaries[0]]).unwrap();
    program.build(devices, c"").unwrap();
    let mut data = [2, 3, 4];
    // SAFETY: each work item touches its own element.
    unsafe {
        Kernel::new(&program, c"k")
            .unwrap()
            .run_over(&context, &mut data)
    }
    .unwrap();
    assert_eq!(data, [4, 9, 16]);
}

#[test]
fn errors_name_the_call_and_the_code_and_hold_the_log() {
    let context = Context::new(&pocl()).unwrap();
    let program = Program::from_source(&context, b"#error not today").unwrap();
    let error = program.build(context.devices(), c"").unwrap_err();
    assert_eq!(
        error.to_string(),
        "clBuildProgram returned CL_BUILD_PROGRAM_FAILURE (-11)"
    );
    assert!(error.log.contains("not today"), "{}", error.log);

    // SAFETY: every slot is null.
    let empty = unsafe { Api::from_table(&Table::EMPTY) }.unwrap_err();
    assert_eq!(
        empty.to_string(),
        "the OpenCL library has no clGetPlatformIDs"
    );
    // SAFETY: the first call has a place for the size, and there is no second.
    let rubbish = query::list::<u8>("clGetDeviceInfo", |_, _, size| unsafe {
        *size = usize::MAX;
        CL_SUCCESS
    });
    assert!(rubbish.unwrap_err().message.contains("the limit is"));
}
