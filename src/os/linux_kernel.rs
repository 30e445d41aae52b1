//! What Linux and Android ask of the kernel that they share.

use super::names::Address;

/// Whether the four aligned bytes at `address` can be read. A futex requeue of no waiters only
/// compares them with a value, and every sandbox allows it.
pub fn is_readable(address: Address) -> bool {
    let (operation, other) = (libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG, 0_u32);
    // SAFETY: the kernel checks the address, and writes nothing.
    let result = unsafe {
        libc::syscall(
            libc::SYS_futex,
            address,
            operation,
            0,
            0_usize,
            &raw const other,
            0,
        )
    };
    result == 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}
