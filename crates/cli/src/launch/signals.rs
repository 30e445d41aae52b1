//! Passes signals on to the run in progress, and remembers those that mean "stop".

use nix::libc::{self, c_int, c_void, siginfo_t};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use std::io;
use std::process::{Child, ExitStatus};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

const STOPPING: [Signal; 4] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
];
const OTHERS: [Signal; 2] = [Signal::SIGUSR1, Signal::SIGUSR2];

/// The run in progress as `kill` takes it, so negative for a process group; or 0.
static CHILD: AtomicI32 = AtomicI32::new(0);
/// The stopping signal that arrived, or 0.
static STOP: AtomicI32 = AtomicI32::new(0);

extern "C" fn pass_on(signal: c_int, info: *mut siginfo_t, _: *mut c_void) {
    if STOPPING.iter().any(|&stopping| stopping as c_int == signal) {
        STOP.store(signal, SeqCst);
    }
    let child = CHILD.load(SeqCst);
    // SAFETY: the kernel passes a valid `info`, and `kill` may be called in a handler.
    unsafe {
        // A key that is pressed has no sender, and reaches our own process group by itself.
        let is_key = (*info).si_pid() == 0 && [libc::SIGINT, libc::SIGQUIT].contains(&signal);
        if child < 0 || (child > 0 && !is_key) {
            libc::kill(child, signal);
        }
    }
}

pub fn catch() -> io::Result<()> {
    let signals = [&STOPPING[..], &OTHERS].concat();
    replace(&signals, SigHandler::SigAction(pass_on))
}

fn replace(signals: &[Signal], handler: SigHandler) -> io::Result<()> {
    let flags = SaFlags::SA_SIGINFO | SaFlags::SA_RESTART;
    let action = SigAction::new(handler, flags, SigSet::empty());
    for &signal in signals {
        // SAFETY: our one handler uses only atomics and `kill`.
        unsafe {
            let old = sigaction(signal, &action)?;
            // What `nohup` ignores stays ignored, for the runs too.
            if matches!(old.handler(), SigHandler::SigIgn) {
                sigaction(signal, &old)?;
            }
        }
    }
    Ok(())
}

pub fn stop_requested() -> Option<Signal> {
    Signal::try_from(STOP.load(SeqCst)).ok()
}

/// Waits for `child`, which gets our signals meanwhile.
pub fn wait(child: &mut Child) -> io::Result<ExitStatus> {
    wait_and_pass_on(child.id().cast_signed(), child)
}

/// Waits for `child`, whose whole process group gets our signals meanwhile.
pub fn wait_for_leader(child: &mut Child) -> io::Result<ExitStatus> {
    wait_and_pass_on(-child.id().cast_signed(), child)
}

fn wait_and_pass_on(id: i32, child: &mut Child) -> io::Result<ExitStatus> {
    let early = stop_requested();
    CHILD.store(id, SeqCst);
    if let Some(signal) = early {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(id), signal)?;
    }
    let status = child.wait();
    CHILD.store(0, SeqCst);
    status
}

/// Lets the stopping signals end this process again, and returns the one that has arrived. The
/// caller should [`die_of`] it in the end, so that a shell script stops too.
pub fn release() -> io::Result<Option<c_int>> {
    replace(&STOPPING, SigHandler::SigDfl)?;
    Ok(stop_requested().map(|signal| signal as c_int))
}

/// Ends this process by `signal`. The core file that matters is the program's, so we leave none.
pub fn die_of(signal: c_int) -> io::Result<()> {
    crate::process::forbid_core_files()?;
    // SAFETY: the default action runs none of our code.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    Ok(())
}
