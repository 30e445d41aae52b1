//! The layer's function for each row of the table of entry points. Each turns its arguments into
//! words for [`intercept`], and knows how to turn them back.
#![allow(non_snake_case, clippy::too_many_arguments, clippy::unused_unit)]

use crate::intercept::intercept;
use clstub_api::types::*;
use clstub_api::{Slot, Table, table_of};
use clstub_layer::below;
use std::mem::transmute;

/// An argument or a result.
trait AsWord {
    fn to_word(self) -> u64;

    /// # Safety
    /// `word` is a valid value of this type.
    unsafe fn from_word(word: u64) -> Self;
}

macro_rules! as_word {
    ($($(<$generic:ident>)? ($type:ty): |$value:pat_param| $to:expr, |$word:pat_param| $from:expr;)*) => {$(
        impl$(<$generic>)? AsWord for $type {
            #[inline(always)]
            fn to_word(self) -> u64 {
                let $value = self;
                $to
            }

            #[inline(always)]
            unsafe fn from_word($word: u64) -> Self {
                $from
            }
        }
    )*};
}

as_word! {
    (()): |()| 0, |_| ();
    (u64): |value| value, |word| word;
    (u32): |value| value.into(), |word| word as _;
    (i32): |value| value as _, |word| word as _;
    (usize): |value| value as _, |word| word as _;
    <T> (*const T): |value| value as usize as _, |word| word as usize as _;
    <T> (*mut T): |value| value as usize as _, |word| word as usize as _;
}

macro_rules! callback_as_word {
    ($($type:ty)*) => {$(as_word! {
        ($type): |value| value.map_or(0, |function| function as usize as _),
            // SAFETY: the word is 0 or the address of such a function.
            |word| unsafe { transmute::<usize, Self>(word as usize) };
    })*};
}
// The callbacks for contexts and programs are of the same type as that for memory objects.
callback_as_word!(f_pfn_notify f_pfn_event f_pfn_mem f_pfn_native_kernel f_pfn_svm_free);

macro_rules! functions {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        $(unsafe extern "system" fn $name($($arg: $type),*) -> $result {
            unsafe fn pass(words: &[u64]) -> u64 {
                let &[$($arg),*] = words else { return 0 };
                // SAFETY: the words came from arguments of these types.
                unsafe { below().$name($(AsWord::from_word($arg)),*) }.to_word()
            }
            // SAFETY: the program's arguments go on as they are, and `pass` gives this result.
            unsafe { AsWord::from_word(intercept(Slot::$name, &mut [$($arg.to_word()),*], pass)) }
        })*

        pub static TABLE: Table = table_of!($($name)*);
    };
}
clstub_api::entry_points!(functions);
