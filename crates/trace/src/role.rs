//! What each entry point means to the tracer. This follows from the names in the table of entry
//! points, so a new row there needs nothing here unless it is of a new sort.

use clstub_api::{ICD_SLOTS, Slot};
use clstub_trace_record::cells::Kind;
use clstub_trace_record::entry::{Entry, Form};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is only timed.
    Plain,
    /// Its result is a new object.
    Create(Kind),
    /// It fills a list with new objects. The list's size comes before it, and its length after.
    CreateMany(Kind),
    Retain(Kind),
    Release(Kind),
    /// A `clGet…Info` that can give a reference count.
    Query,
    Profile,
    SetQueueProperty,
    Launch,
    Transfer,
    /// Any other command, such as a marker. It is not timed.
    Enqueue,
    Finish,
    Wait,
    Build,
    SetCallback,
}

/// An entry point's role, and the positions of the parameters that many calls look at.
pub struct Plan {
    pub entry: &'static Entry,
    pub role: Role,
    pub error: Option<usize>,
    /// Where a command's event is returned.
    pub event: Option<usize>,
    pub blocking: Option<usize>,
    pub size: Option<usize>,
}

pub type Plans = [Option<Plan>; ICD_SLOTS];

pub fn plans() -> Plans {
    std::array::from_fn(|slot| {
        let entry = Entry::at(slot as u64)?;
        Some(Plan {
            entry,
            role: role(entry),
            error: entry.position("errcode_ret"),
            event: entry.position("event").filter(|&index| index > 0),
            blocking: entry.position("blocking"),
            size: entry.position("size"),
        })
    })
}

/// A command that moves memory has one of these parameters.
const MOVERS: [&str; 6] = [
    "size",
    "sizes",
    "region",
    "mapped_ptr",
    "svm_ptr",
    "mem_objects",
];

fn role(entry: &Entry) -> Role {
    use Slot::*;
    let starts = |start| entry.name.starts_with(start);
    let has = |parameter| entry.position(parameter).is_some();
    let first = entry.parameters.first().map(|it| it.form);
    match (entry.slot, first, entry.result) {
        (clBuildProgram | clCompileProgram | clLinkProgram, ..) => Role::Build,
        (clEnqueueNDRangeKernel | clEnqueueTask | clEnqueueNativeKernel, ..) => Role::Launch,
        (clFinish, ..) => Role::Finish,
        (clWaitForEvents, ..) => Role::Wait,
        (clGetEventProfilingInfo, ..) => Role::Profile,
        (clSetCommandQueueProperty, ..) => Role::SetQueueProperty,
        (clSVMAlloc, ..) => Role::Create(Kind::Svm),
        (clSVMFree, ..) => Role::Release(Kind::Svm),
        (clCreateKernelsInProgram, ..) => Role::CreateMany(Kind::Kernel),
        (clCreateSubDevices | clCreateSubDevicesEXT, ..) => Role::CreateMany(Kind::Device),
        (
            clGetContextInfo
            | clGetCommandQueueInfo
            | clGetMemObjectInfo
            | clGetSamplerInfo
            | clGetProgramInfo
            | clGetKernelInfo
            | clGetEventInfo,
            ..,
        ) => Role::Query,
        (.., Form::Object(Kind::Buffer)) if entry.name.contains("Image") => {
            Role::Create(Kind::Image)
        }
        (.., Form::Object(kind)) => Role::Create(kind),
        (_, Some(Form::Object(kind)), _) if starts("clRetain") => Role::Retain(kind),
        (_, Some(Form::Object(kind)), _) if starts("clRelease") => Role::Release(kind),
        _ if starts("clEnqueue") && MOVERS.into_iter().any(has) => Role::Transfer,
        _ if starts("clEnqueue") => Role::Enqueue,
        _ if entry.name.ends_with("Callback") => Role::SetCallback,
        _ => Role::Plain,
    }
}
