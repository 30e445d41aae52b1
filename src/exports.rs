//! The exported OpenCL functions. Each picks a table and jumps through its slot there.
#![allow(unused_mut, clippy::too_many_arguments)]

use crate::api::types::*;
use crate::api::{Slot, Table, signature, typed};
use crate::dispatch::{By::*, own, routes};
use crate::state;

macro_rules! define {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        $(
            // On Linux a `no_mangle` function cannot be given an ELF version, because rustc's own
            // version script claims it first. There an assembler alias gives the C name.
            #[cfg_attr(not(target_os = "linux"), unsafe(no_mangle))]
            pub unsafe extern "system" fn $name($(mut $arg: $type),*) -> $result {
                /// Selecting decides the layers, so it comes before them.
                #[cold]
                #[inline(never)]
                unsafe extern "system" fn select_first($($arg: $type),*) -> $result {
                    state::selection();
                    // SAFETY: as below.
                    unsafe { typed::<signature::$name>(routes::top()[Slot::$name])($($arg),*) }
                }

                // SAFETY: the caller follows OpenCL's rules for this function, and each table holds
                // a function of this type in this slot. One call, in tail position, makes a jump.
                unsafe {
                    let function = match $rule.selects() {
                        true => select_first,
                        false => typed::<signature::$name>(routes::table_for($rule.object())[Slot::$name]),
                    };
                    function($($arg),*)
                }
            }

            #[cfg(target_os = "linux")]
            std::arch::global_asm!(
                concat!(".globl ", stringify!($name)),
                concat!(".set ", stringify!($name), ", {}"),
                sym $name,
            );
        )*

        /// The exports themselves.
        pub static TABLE: Table = clstub_api::table_of!($($name)*);
    };
}
clstub_api::entry_points!(define);

/// Which of our exports `function` is, if it is one.
pub fn slot_of(function: Function) -> Option<Slot> {
    Slot::ALL
        .iter()
        .copied()
        .find(|&slot| TABLE[slot] == function)
}
