//! A stand-in for the unwinder, which only a panic would reach.
//!
//! Rust's runtime takes these functions from libgcc_s. Loading that library would double what we add
//! to the start of a process. They are all hidden, so the program's own unwinder is left alone.

use std::ffi::{c_int, c_void};

/// Finds no frame. Link-time optimisation sees that, and drops the 200 KB of the standard library
/// that would have named the frames.
#[unsafe(no_mangle)]
extern "C" fn _Unwind_Backtrace(_visit: *const c_void, _data: *mut c_void) -> c_int {
    const END_OF_STACK: c_int = 5;
    END_OF_STACK
}
std::arch::global_asm!(".hidden _Unwind_Backtrace");

extern "C" fn abort() -> ! {
    std::process::abort()
}

macro_rules! aborting {
    ($($name:literal),*) => {
        std::arch::global_asm!(
            $(
                concat!(".globl ", $name),
                concat!(".hidden ", $name),
                concat!(".set ", $name, ", {abort}"),
            )*
            abort = sym abort,
        );
    };
}

aborting!(
    "_Unwind_DeleteException",
    "_Unwind_FindEnclosingFunction",
    "_Unwind_GetCFA",
    "_Unwind_GetDataRelBase",
    "_Unwind_GetIP",
    "_Unwind_GetIPInfo",
    "_Unwind_GetLanguageSpecificData",
    "_Unwind_GetRegionStart",
    "_Unwind_GetTextRelBase",
    "_Unwind_RaiseException",
    "_Unwind_Resume",
    "_Unwind_SetGR",
    "_Unwind_SetIP"
);

// 32-bit ARM has an unwinding ABI of its own.
#[cfg(target_arch = "arm")]
aborting!(
    "_Unwind_VRS_Get",
    "_Unwind_VRS_Set",
    "__aeabi_unwind_cpp_pr0",
    "__aeabi_unwind_cpp_pr1",
    "__aeabi_unwind_cpp_pr2",
    "__gnu_unwind_frame"
);
