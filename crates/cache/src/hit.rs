//! A build that was answered from the cache.

use crate::answers::{Answer, Answers, CALLED_BACK_ELSEWHERE, Question};
use crate::request::Request;
use crate::sync::lock;
use crate::{exit, log};
use clstub_api::types::*;
use clstub_layer::below;
use clstub_opencl::Program;
use std::io::ErrorKind;
use std::sync::{Mutex, OnceLock};

/// The context of each hidden program.
static CONTEXTS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// How many hidden programs `context` has.
pub fn count_in(context: cl_context) -> usize {
    let contexts = lock(&CONTEXTS);
    contexts
        .iter()
        .filter(|&&it| it == context as usize)
        .count()
}

/// It holds one reference to the host's program, on behalf of the hidden program's kernels.
pub struct Hit {
    pub request: Request,
    entry: Answers,
    hidden: usize,
    /// Set once the host's program has been built after all. True if that gave the stored result.
    compiled: OnceLock<bool>,
}

impl Hit {
    /// Builds the hidden program. An error says why this is a miss.
    pub fn load(request: Request) -> Result<Self, (Box<Request>, String)> {
        let (entry, hidden) = match build_hidden(&request) {
            Ok(loaded) => loaded,
            Err(reason) => return Err((Box::new(request), reason)),
        };
        // SAFETY: the host holds its program during the build.
        unsafe { below().clRetainProgram(request.program().as_raw()) };
        lock(&CONTEXTS).push(request.source.context);
        Ok(Self {
            request,
            entry,
            hidden: hidden.into_raw() as usize,
            compiled: OnceLock::new(),
        })
    }

    pub fn hidden(&self) -> cl_program {
        self.hidden as _
    }

    pub fn answer(&self, question: Question) -> Option<&Answer> {
        self.entry.0.get(&question)
    }

    /// One for each device.
    pub fn binaries(&self) -> Vec<&[u8]> {
        binaries_in(&self.entry)
    }

    pub fn calls_back_elsewhere(&self) -> bool {
        self.answer(CALLED_BACK_ELSEWHERE).is_some()
    }

    /// Builds the host's program from source after all, for a call that the hidden one cannot
    /// answer. Says whether it is now as it would be without the cache.
    pub fn compile(&self, reason: &str) -> bool {
        let request = &self.request;
        *self.compiled.get_or_init(|| {
            if exit::has_begun() {
                return false;
            }
            let key = request.key.short();
            log::debug(format_args!("compiling {key} after all: {reason}"));
            request.build(&request.program()).is_ok() && request.check_headers().is_ok()
        })
    }
}

impl Drop for Hit {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        let mut contexts = lock(&CONTEXTS);
        let context = self.request.source.context;
        if let Some(index) = contexts.iter().rposition(|&it| it == context) {
            contexts.swap_remove(index);
        }
        drop(contexts);
        // SAFETY: these are the two references that `load` took.
        unsafe {
            below().clReleaseProgram(self.hidden());
            below().clReleaseProgram(self.request.program().as_raw());
        }
    }
}

fn binaries_in(entry: &Answers) -> Vec<&[u8]> {
    let all = (CL_PROGRAM_BINARIES, 0)..=(CL_PROGRAM_BINARIES, cl_uint::MAX);
    let binaries = entry.0.range(all).map(|(_, answer)| &answer.bytes[..]);
    binaries.collect()
}

fn build_hidden(request: &Request) -> Result<(Answers, Program), String> {
    let entry =
        Answers::read(&request.folder, request.key).map_err(|error| match error.kind() {
            ErrorKind::NotFound => format!("there is no entry ({})", request.parts()),
            _ => format!("the entry cannot be used: {error}"),
        })?;
    let hidden = Program::from_binaries(&request.context, request.devices(), &binaries_in(&entry))
        .and_then(|hidden| request.build(&hidden).map(|()| hidden))
        .map_err(|error| format!("the driver rejected the entry: {error}"))?;
    if entry.0.get(&(CL_PROGRAM_KERNEL_NAMES, 0)) != Some(&request.kernel_names(&hidden)?) {
        return Err("the driver finds other kernels in the entry than in the source".into());
    }
    Ok((entry, hidden))
}
