//! From the name of an argument's type to the layout of its numbers.

mod builtin;
mod members;
mod probe;

pub use builtin::{is_image, pixel};

use crate::support::{ask, lock};
use clstub_api::types::*;
use clstub_capture_record::Layout;
use clstub_layer::below;
use clstub_opencl::{Api, Context};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

/// What the compiler has said of a type, by a digest of the program and by the type's name.
static DEFINED: Mutex<BTreeMap<(u64, String), Option<Layout>>> = Mutex::new(BTreeMap::new());

/// The layout of each of `names`, or of what it points to. A type that the program defines is known
/// only if the layer `may_build`.
///
/// # Safety
/// `kernel` is valid.
pub unsafe fn layouts(kernel: cl_kernel, names: &[&str], may_build: bool) -> Vec<Option<Layout>> {
    let names = names
        .iter()
        .map(|name| name.trim_end_matches('*').trim_end());
    let mut own: Vec<_> = names
        .clone()
        .filter(|name| is_defined_by_program(name))
        .collect();
    own.sort_unstable();
    own.dedup();
    // SAFETY: the caller's promise.
    let program = (may_build && !own.is_empty()).then(|| unsafe { define(kernel, own) });
    let defined = |name: &str| lock(&DEFINED).get(&(program??, name.into()))?.clone();
    names
        .map(|name| builtin::by_name(name).or_else(|| defined(name)))
        .collect()
}

fn is_defined_by_program(name: &str) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || "_ ".contains(character);
    !["", "void", "sampler_t", "queue_t"].contains(&name)
        && name.chars().all(is_plain)
        && !is_image(name)
        && builtin::by_name(name).is_none()
}

/// Puts `names` into [`DEFINED`], and returns the digest of the kernel's program.
///
/// # Safety
/// `kernel` is valid.
unsafe fn define(kernel: cl_kernel, mut names: Vec<&str>) -> Option<u64> {
    // SAFETY: the caller's promise. A kernel keeps its program, its context and their devices.
    let (context, source, options) = unsafe {
        let program = ask!(
            value<cl_program>,
            clGetKernelInfo(kernel, CL_KERNEL_PROGRAM)
        )?;
        let context = ask!(
            value<cl_context>,
            clGetKernelInfo(kernel, CL_KERNEL_CONTEXT)
        )?;
        let context = Context::borrow_raw(Api::from_table(below()).ok()?, context).ok()?;
        let options = context.devices().iter().find_map(|device| {
            let options = ask!(
                text,
                clGetProgramBuildInfo(program, device.as_raw(), CL_PROGRAM_BUILD_OPTIONS)
            );
            options.filter(|options| !options.is_empty())
        });
        let source = ask!(text, clGetProgramInfo(program, CL_PROGRAM_SOURCE));
        (
            context,
            source.filter(|text| !text.is_empty())?,
            options.unwrap_or_default(),
        )
    };
    let mut hasher = DefaultHasher::new();
    (&source, &options).hash(&mut hasher);
    let key = |name: &str| (hasher.finish(), name.to_owned());
    names.retain(|name| !lock(&DEFINED).contains_key(&key(name)));
    if !names.is_empty() {
        let layouts = probe::layouts(&context, &source, &options, &names);
        lock(&DEFINED).extend(names.into_iter().map(key).zip(layouts));
    }
    Some(hasher.finish())
}
