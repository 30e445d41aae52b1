//! Holds Ctrl-C back while a file is written, so that no temporary file is left behind. A second
//! one ends the command at once.

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};
use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

const SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];

static RECEIVED: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int) {
    RECEIVED.store(signal, Relaxed);
}

/// Runs `work`, and then delivers a signal that came meanwhile. A mask would not do, since a driver's
/// threads would take the signal.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let flags = SaFlags::SA_RESTART | SaFlags::SA_RESETHAND;
    let noting = SigAction::new(SigHandler::Handler(note), flags, SigSet::empty());
    // SAFETY: the handler only stores a number.
    let before = SIGNALS.map(|signal| unsafe { sigaction(signal, &noting) });
    let result = work();
    for (signal, action) in SIGNALS.into_iter().zip(before) {
        // SAFETY: this is the action that the signal had.
        let _ = action.and_then(|action| unsafe { sigaction(signal, &action) });
    }
    let _ = Signal::try_from(RECEIVED.swap(0, Relaxed)).and_then(raise);
    result
}
