//! What Linux and Android ask of the kernel that they share.

use std::ffi::c_void;

/// Whether the word at `address` is `word`. Any address is safe, because the kernel compares: a
/// futex requeue of no waiters does nothing else, and every sandbox allows it.
pub fn holds(address: *const c_void, word: usize) -> bool {
    let bytes = word.to_ne_bytes();
    let mut halves = bytes.as_chunks::<4>().0.iter().enumerate();
    address.cast::<usize>().is_aligned()
        && halves.all(|(index, &half)| {
            let (at, other) = (address.cast::<u32>().wrapping_add(index), 0_u32);
            let operation = libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG;
            let expected = u32::from_ne_bytes(half);
            // SAFETY: the kernel checks the address, and writes nothing.
            unsafe {
                libc::syscall(
                    libc::SYS_futex,
                    at,
                    operation,
                    0,
                    0_usize,
                    &raw const other,
                    expected,
                ) == 0
            }
        })
}
