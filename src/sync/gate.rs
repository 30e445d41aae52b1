//! The gate is our one lock. It guards our lists, and lets only one driver or layer start at a time.
//!
//! **Never call the dynamic linker inside the gate**, not even `dlsym`. A library's constructor holds
//! the linker's lock, and if it calls OpenCL it must be able to get in.

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread;
use std::time::Duration;

const FREE: usize = 0;
const PAUSE: Duration = Duration::from_micros(200);

/// Not a `Mutex`, because the holder may enter again, and one fork handler opens what another shut.
static HOLDER: AtomicUsize = AtomicUsize::new(FREE);
static SEARCHES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// How many times this thread has entered. The variable's address names the thread.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static IS_SEARCHING: Cell<bool> = const { Cell::new(false) };
}

fn try_enter() -> bool {
    DEPTH.with(|depth| {
        let thread = depth.as_ptr().addr();
        let take = || HOLDER.compare_exchange(FREE, thread, Acquire, Relaxed);
        let entered = depth.get() > 0 || take().is_ok();
        depth.set(depth.get() + usize::from(entered));
        entered
    })
}

#[inline(never)]
fn enter() {
    let mut yields = 0..100;
    while !try_enter() {
        match yields.next() {
            Some(_) => thread::yield_now(),
            None => thread::sleep(PAUSE),
        }
    }
}

#[inline(never)]
fn leave() {
    if DEPTH.replace(DEPTH.get() - 1) == 1 {
        HOLDER.store(FREE, Release);
    }
}

/// Runs `work` inside the gate. A thread that is inside may enter again.
pub fn inside<T>(work: impl FnOnce() -> T) -> T {
    enter();
    let result = work();
    leave();
    result
}

/// Runs `work` inside the gate, unless that would mean waiting.
pub fn if_free(work: impl FnOnce()) {
    if try_enter() {
        work();
        leave();
    }
}

/// A value that is used only inside the gate.
pub struct Guarded<T>(RefCell<T>);

// SAFETY: one thread at a time reaches the value.
unsafe impl<T: Send> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// `work` must not call a driver or a layer, which might call us back.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        inside(|| work(&mut self.0.borrow_mut()))
    }
}

/// Says that this thread begins or ends a search. Searches run outside the gate, side by side.
pub fn set_searching(searching: bool) {
    inside(|| {
        let before = usize::from(IS_SEARCHING.replace(searching));
        SEARCHES.store(searches() + usize::from(searching) - before, Relaxed);
    });
}

/// How many threads are searching.
pub fn searches() -> usize {
    SEARCHES.load(Relaxed)
}

#[cfg(unix)]
ctor::declarative::ctor! {
    /// Makes `fork` wait for other threads' searches, so that no child gets a half-loaded driver.
    #[ctor(unsafe)]
    fn register_fork_handlers() {
        /// A constructor that forks holds the lock that those searches need, so it gives up. Time
        /// spent waiting for a slow driver, in the gate or in the linker, does not count.
        const TRIES: u32 = 1000;

        extern "C" fn before() {
            for _ in 0..TRIES {
                enter();
                if searches() == usize::from(IS_SEARCHING.get()) {
                    return;
                }
                leave();
                if DEPTH.get() > 0 {
                    break;
                }
                crate::os::wait_for_linker();
                thread::sleep(PAUSE);
            }
            enter();
        }

        extern "C" fn in_parent() {
            leave();
        }

        extern "C" fn in_child() {
            SEARCHES.store(IS_SEARCHING.get().into(), Relaxed);
            leave();
        }

        // SAFETY: the handlers take no arguments, and the C library forgets them if we are unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}
