//! A kernel's attributes and argument information, which a binary need not hold.
//!
//! Only a kernel that was built from source can give them, and on some drivers creating a kernel is
//! most of the work. So they are not stored with the program. Each kernel gets an entry of its own
//! when a host first asks about it.

use crate::answers::{Answer, Answers, Question};
use crate::exit;
use crate::hit::Hit;
use crate::kernel::{HostKernel, WHOLE_KERNEL};
use crate::miss::Miss;
use crate::request::Request;
use crate::sync::lock;
use clstub_api::types::*;
use clstub_opencl::Kernel;
use clstub_store::Hasher;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

pub const ATTRIBUTES: Question = (CL_KERNEL_ATTRIBUTES, WHOLE_KERNEL);

const ARGUMENT_PROPERTIES: [cl_kernel_arg_info; 5] = [
    CL_KERNEL_ARG_ADDRESS_QUALIFIER,
    CL_KERNEL_ARG_ACCESS_QUALIFIER,
    CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_TYPE_QUALIFIER,
    CL_KERNEL_ARG_NAME,
];

/// What is known of each kernel of one build.
#[derive(Default)]
pub struct Descriptions(Mutex<BTreeMap<CString, Answers>>);

impl Descriptions {
    /// The answer for a kernel of a hit's hidden program. `None` if there is no way left to get it.
    pub fn answer(&self, hit: &Hit, kernel: HostKernel, question: Question) -> Option<Answer> {
        let (request, name) = (&hit.request, kernel.name()?);
        self.known(request, &name, question).or_else(|| {
            let reason = "the host asks about a kernel that no stored build was asked about";
            if exit::has_begun() || request.is_superseded.load(Relaxed) || !hit.compile(reason) {
                return None;
            }
            let twin = Kernel::new(&request.program(), &name).ok()?;
            // SAFETY: `twin` is dropped after the call.
            self.learn(
                request,
                &name,
                unsafe { HostKernel::new(twin.as_raw()) },
                question,
            )
        })
    }

    /// Stores what a kernel that was built from source answers, unless that is stored already.
    pub fn record(&self, miss: &Miss, kernel: HostKernel, question: Question) {
        if miss.is_stored()
            && !exit::has_begun()
            && let Some(name) = kernel.name()
            && self.known(&miss.request, &name, question).is_none()
        {
            self.learn(&miss.request, &name, kernel, question);
        }
    }

    /// Stores all that a host might ask, since a filled folder may be read-only when it does.
    pub fn record_all(&self, miss: &Miss, kernel: HostKernel) {
        if !exit::has_begun() && miss.request.has_newer_queries() {
            self.record(miss, kernel, ATTRIBUTES);
            if kernel.argument_count().is_some_and(|count| count > 0) {
                self.record(miss, kernel, (CL_KERNEL_ARG_NAME, 0));
            }
        }
    }

    fn known(&self, request: &Request, name: &CStr, question: Question) -> Option<Answer> {
        let stored = || Answers::read(&request.folder, key(request, name)).unwrap_or_default();
        let mut kernels = lock(&self.0);
        let answers = kernels.entry(name.into()).or_insert_with(stored);
        answers.0.get(&question).cloned()
    }

    /// Asks `kernel` the question. A host that asks about one argument will ask about the others,
    /// so those are asked too.
    fn learn(
        &self,
        request: &Request,
        name: &CStr,
        kernel: HostKernel,
        question: Question,
    ) -> Option<Answer> {
        let arguments = match question {
            ATTRIBUTES => 0,
            _ => kernel.argument_count()?,
        };
        let related = (0..arguments).flat_map(|index| ARGUMENT_PROPERTIES.map(|it| (it, index)));
        let asked = related.chain([question]);
        let learned = asked.map(|question| Some((question, kernel.ask(question).ok()?)));
        let learned: Vec<_> = learned.collect::<Option<_>>()?;

        let mut kernels = lock(&self.0);
        let answers = kernels.entry(name.into()).or_default();
        answers.0.extend(learned);
        // If this fails, a later process compiles to get the answers.
        _ = answers.write(&request.folder, key(request, name));
        answers.0.get(&question).cloned()
    }
}

fn key(request: &Request, kernel: &CStr) -> clstub_store::Digest {
    let mut hasher = Hasher::default();
    hasher.digest(request.key).bytes(kernel.to_bytes()).finish()
}
