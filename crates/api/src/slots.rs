//! A [`Slot`] for each entry point, and [`Table`]s of functions.
#![allow(non_snake_case, non_camel_case_types, clippy::too_many_arguments)]

use crate::types::*;
use core::ffi::CStr;
use core::ops::{Index, IndexMut};

/// The length of the standard's dispatch table. The slots after it are vendors' functions.
pub const ICD_SLOTS: usize = 150;

/// The length of a [`Table`].
pub const SLOTS: usize = Slot::ALL[Slot::ALL.len() - 1] as usize + 1;

/// A function for each slot. It starts as the standard's `cl_icd_dispatch` does.
#[repr(C)]
#[derive(Clone, PartialEq)]
pub struct Table(pub [Function; SLOTS]);

// SAFETY: the pointers are addresses of code, which any thread may call.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

impl Table {
    pub const EMPTY: Self = Self([core::ptr::null(); SLOTS]);
}

/// The [`Table`] of the functions that the calling module has under these entry points' names.
#[macro_export]
macro_rules! table_of {
    ($($name:ident)*) => {{
        let mut table = $crate::Table::EMPTY;
        $(
            let function: $crate::signature::$name = $name;
            table.0[$crate::Slot::$name as usize] = function as _;
        )*
        table
    }};
}

macro_rules! define {
    ($($slot:literal $version:literal $name:ident($($arg:ident: $type:ty),*) -> $result:ty = $rule:expr;)*) => {
        /// An entry point, numbered as in the dispatch table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names)]
        pub enum Slot { $($name = $slot),* }

        impl Slot {
            /// In ascending order.
            pub const ALL: &[Slot] = &[$(Slot::$name),*];

            #[inline(never)]
            pub fn name(self) -> &'static CStr {
                // One string and offsets into it: a pointer for each name would need a relocation.
                const NAMES: &str = concat!($(stringify!($name), "\0"),*);
                const STARTS: [u16; SLOTS] = {
                    let (mut starts, mut end) = ([0; SLOTS], 0);
                    $(
                        starts[$slot] = end as u16;
                        end += stringify!($name).len() + 1;
                    )*
                    assert!(end == NAMES.len());
                    starts
                };
                // SAFETY: a name starts there, and a NUL ends it.
                unsafe { CStr::from_ptr(NAMES.as_ptr().add(STARTS[self as usize].into()).cast()) }
            }
        }

        /// The pointer type of each entry point.
        pub mod signature {
            use crate::types::*;
            $(pub type $name = unsafe extern "system" fn($($type),*) -> $result;)*
        }

        impl Table {$(
            /// Calls the function in this entry point's slot.
            ///
            /// # Safety
            /// The slot holds that function, and the arguments follow OpenCL's rules for it.
            #[inline(always)]
            #[allow(clippy::unused_unit)]
            pub unsafe fn $name(&self, $($arg: $type),*) -> $result {
                // SAFETY: the caller's promise.
                unsafe { typed::<signature::$name>(self[Slot::$name])($($arg),*) }
            }
        )*}
    };
}
entry_points!(define);

impl Slot {
    /// Whether the function belongs to an extension, which a driver may offer by lookup alone.
    pub fn is_extension(self) -> bool {
        let name = self.name().to_bytes();
        let suffixed = name.ends_with(b"KHR") || name.ends_with(b"EXT");
        suffixed || !self.is_standard() || name.windows(2).any(|pair| pair == b"GL")
    }

    /// Whether the standard's dispatch table has this slot.
    pub const fn is_standard(self) -> bool {
        (self as usize) < ICD_SLOTS
    }
}

impl Index<Slot> for Table {
    type Output = Function;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Function {
        &self.0[slot as usize]
    }
}

impl IndexMut<Slot> for Table {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut Function {
        &mut self.0[slot as usize]
    }
}

/// Gives `function` its pointer type.
///
/// # Safety
/// `function` is not NULL, and `F` is the type of the function at that address.
#[inline(always)]
pub unsafe fn typed<F: Copy>(function: Function) -> F {
    const { assert!(size_of::<F>() == size_of::<Function>()) };
    // SAFETY: the caller's promise, and the sizes agree.
    unsafe { core::mem::transmute_copy(&function) }
}
