//! Room for recursion, whatever thread the host calls from.

use std::{panic, thread};

/// Enough for [`crate::limits::NESTING`] levels here and in a driver's compiler. Only what is used
/// takes memory.
const STACK_BYTES: usize = 16 << 20;

/// Runs `work` on a thread of its own and waits for it, or on this one if no thread can be started.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let mut work = Some(work);
    let mut run = || work.take().expect("the work is done once")();
    let outcome = thread::scope(|scope| {
        let builder = thread::Builder::new()
            .name("cllib".into())
            .stack_size(STACK_BYTES);
        builder
            .spawn_scoped(scope, &mut run)
            .map(|thread| thread.join())
    });
    match outcome {
        Ok(result) => result.unwrap_or_else(|cause| panic::resume_unwind(cause)),
        Err(_) => run(),
    }
}
