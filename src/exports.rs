//! The exported OpenCL functions, and their routers.
//!
//! An export picks a function and jumps. A router applies the call's rule in full. The routers take
//! the calls that an export cannot forward by itself, lie below the layers, and fill the gaps in tables.
#![allow(non_snake_case, unused_mut, clippy::too_many_arguments)]

use crate::dispatch::{By, By::*, Dispatcher, Failure, own};
use clstub_api::types::*;
use clstub_api::{Slot, Table, entry_points, signature, table_of, typed};

/// The state of this library.
pub static DISPATCHER: Dispatcher = Dispatcher::new(&EXPORTS, &ROUTERS);

/// A C function cannot unwind, which spares each router a landing pad.
#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
unsafe extern "C" fn resolve(rule: By, slot: Slot) -> Result<Function, cl_int> {
    // SAFETY: the router's caller follows OpenCL's rules.
    unsafe { rule.resolve(slot, &DISPATCHER) }
}

/// The argument named `errcode_ret`, or NULL. Takes each name twice: to match it, and to use it.
macro_rules! errcode_ret {
    () => { std::ptr::null_mut() };
    (errcode_ret $argument:ident) => { $argument };
    ($name:ident $argument:ident $($rest:ident)*) => { errcode_ret!($($rest)*) };
}

macro_rules! route {
    (Own $rule:expr, $name:ident($($arg:ident),*)) => { own::$name(&DISPATCHER, $($arg),*) };
    ($by:ident $rule:expr, $name:ident($($arg:ident),*)) => {
        match resolve($rule, Slot::$name) {
            Ok(function) => typed::<signature::$name>(function)($($arg),*),
            Err(code) => Failure::of(code, errcode_ret!($($arg $arg)*)),
        }
    };
}

macro_rules! define {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $by:ident $(($($operand:expr),*))?;)*) => {
        $(
            // On Linux a `no_mangle` function cannot be given an ELF version, because rustc's own
            // version script claims it first. There an assembler alias gives the C name.
            #[cfg_attr(not(target_os = "linux"), unsafe(no_mangle))]
            unsafe extern "system" fn $name($(mut $arg: $type),*) -> $result {
                /// Selecting decides the layers, so it comes before them.
                #[cold]
                #[inline(never)]
                unsafe extern "system" fn select_first($($arg: $type),*) -> $result {
                    DISPATCHER.with_selection(|_| ());
                    // SAFETY: as below.
                    unsafe {
                        let function = DISPATCHER.routes.function_for(std::ptr::null_mut(), Slot::$name);
                        typed::<signature::$name>(function)($($arg),*)
                    }
                }

                // SAFETY: the caller follows OpenCL's rules for this function, and each table holds
                // a function of this type in this slot. One call, in tail position, makes a jump.
                unsafe {
                    let rule = $by $(($($operand),*))?;
                    let function = match rule.selects() {
                        true => select_first,
                        false => typed::<signature::$name>(DISPATCHER.routes.function_for(rule.object(), Slot::$name)),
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

        static EXPORTS: Table = table_of!($($name)*);

        static ROUTERS: Table = {
            $(unsafe extern "system" fn $name($(mut $arg: $type),*) -> $result {
                // SAFETY: as for the export.
                unsafe { route!($by $by $(($($operand),*))?, $name($($arg),*)) }
            })*
            table_of!($($name)*)
        };
    };
}
entry_points!(define);
