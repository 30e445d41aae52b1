//! Tells when the process is exiting. A driver may have torn itself down by then, so the cache
//! makes no calls of its own: Oclgrind, for one, corrupts the heap if it is asked for a binary.
//!
//! `exit` runs its handlers newest first, so ours alone would miss the host's later ones. But before
//! any handler it destroys the calling thread's locals, and nothing else destroys the main thread's.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

static EXITING: AtomicBool = AtomicBool::new(false);

struct Witness;

impl Drop for Witness {
    /// Only a local that has a destructor can be seen to be destroyed.
    fn drop(&mut self) {}
}

thread_local!(static WITNESS: Witness = const { Witness });

extern "C" fn note_exit() {
    EXITING.store(true, Ordering::Relaxed);
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

/// Call this after a build, so that the handler runs before those of the driver's compiler.
pub fn watch() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| _ = atexit(note_exit));
}

/// The first call in a thread starts to watch that thread.
pub fn has_begun() -> bool {
    EXITING.load(Ordering::Relaxed) || (WITNESS.try_with(|_| ()).is_err() && is_main_thread())
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn is_main_thread() -> bool {
    rustix::thread::gettid() == rustix::process::getpid()
}

#[cfg(target_os = "macos")]
fn is_main_thread() -> bool {
    unsafe extern "C" {
        safe fn pthread_main_np() -> i32;
    }
    pthread_main_np() == 1
}

/// Windows unloads no library until the program's own destructors have run.
#[cfg(not(any(target_os = "linux", target_os = "android", target_os = "macos")))]
fn is_main_thread() -> bool {
    false
}
