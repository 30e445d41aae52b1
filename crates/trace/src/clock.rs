//! Host time. Reading the system's clock twice costs more than all else that is done for a call, so
//! times are in *ticks* of the processor's counter, and the record says how long a tick is.

use std::sync::LazyLock;
use std::time::Instant;

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn ticks() -> u64 {
    use std::arch::x86_64::{__cpuid, _rdtsc};
    /// Whether the counter keeps its pace in every power state.
    #[allow(unused_unsafe, reason = "`__cpuid` is safe in newer versions of Rust")]
    // SAFETY: every x86-64 processor has this leaf.
    static INVARIANT: LazyLock<bool> =
        LazyLock::new(|| unsafe { __cpuid(0x8000_0007) }.edx & 1 << 8 != 0);
    match *INVARIANT {
        // SAFETY: it only reads the counter.
        true => unsafe { _rdtsc() },
        false => system_ticks(),
    }
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub fn ticks() -> u64 {
    let ticks;
    // SAFETY: it only reads the counter, which every system lets programs do.
    unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
    ticks
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn ticks() -> u64 {
    system_ticks()
}

#[cfg_attr(target_arch = "aarch64", allow(dead_code))]
#[inline(never)]
fn system_ticks() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// Both clocks at one moment.
#[derive(Clone, Copy)]
pub struct Moment {
    pub ticks: u64,
    pub time: Instant,
}

impl Moment {
    /// The best of three readings, since the thread may be interrupted in one.
    pub fn now() -> Self {
        let read = |()| {
            let (before, time, after) = (ticks(), Instant::now(), ticks());
            let ticks = before.midpoint(after);
            (after.wrapping_sub(before), Self { ticks, time })
        };
        let [first, others @ ..] = [(); 3].map(read);
        let better =
            |best: (u64, Self), next: (u64, Self)| if next.0 < best.0 { next } else { best };
        others.into_iter().fold(first, better).1
    }

    pub fn nanoseconds_per_tick(self, earlier: Self) -> f64 {
        let ticks = self.ticks.saturating_sub(earlier.ticks).max(1);
        (self.time - earlier.time).as_nanos() as f64 / ticks as f64
    }
}
