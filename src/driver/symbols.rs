//! Finds a library's own functions, and tells them from ours.

use crate::os::{self, Module};
use clstub_api::types::{Function, c_char};
use clstub_api::{Slot, Table, signature, typed};
use std::ffi::CStr;

pub type LoadPointer = unsafe extern "C" fn(*const c_char) -> Function;

/// The functions that this library exports. The dynamic linker binds a driver's references to its
/// own functions to these, since we were loaded first.
#[derive(Clone, Copy)]
pub struct Exports {
    table: &'static Table,
    lowest: usize,
    highest: usize,
}

impl Exports {
    pub fn new(table: &'static Table) -> Self {
        let (mut lowest, mut highest) = (usize::MAX, 0);
        for function in table.0.iter().filter(|function| !function.is_null()) {
            (lowest, highest) = (lowest.min(function.addr()), highest.max(function.addr()));
        }
        Self {
            table,
            lowest,
            highest,
        }
    }

    /// Which of them `function` is, if it is one.
    pub fn slot_of(&self, function: Function) -> Option<Slot> {
        let is_near = (self.lowest..=self.highest).contains(&function.addr());
        let slots = if is_near { Slot::ALL } else { &[] };
        slots
            .iter()
            .copied()
            .find(|&slot| self.table[slot] == function)
    }

    /// A function that a driver gave us, unless it is NULL or leads back to us.
    pub fn usable(&self, function: Function) -> Option<Function> {
        (!function.is_null() && self.slot_of(function).is_none()).then_some(function)
    }
}

#[derive(Clone, Copy)]
pub struct Symbols {
    pub module: Module,
    pub exports: Exports,
    /// A stub or a loader that the library links to. `dlsym` also finds that one's functions.
    pub excluded: Option<Module>,
    /// The Pixel protocol's `loadOpenCLPointer`, which stands in for exports.
    pub load_pointer: Option<LoadPointer>,
}

impl Symbols {
    pub fn of(module: Module, exports: Exports) -> Self {
        Self {
            module,
            exports,
            excluded: None,
            load_pointer: None,
        }
    }

    pub fn get(&self, name: &CStr) -> Option<Function> {
        let function = self.exports.usable(match self.load_pointer {
            // SAFETY: it takes any name.
            Some(load_pointer) => unsafe { load_pointer(name.as_ptr()) },
            None => self.module.symbol(name)?,
        })?;
        let is_in = |excluded| os::module_of(function).is_some_and(|(owner, _)| owner == excluded);
        (!self.excluded.is_some_and(is_in)).then_some(function)
    }

    /// Finds a function of the ICD interface, which a driver may offer by lookup or export. The
    /// second half, which is returned, calls the driver but not the dynamic linker.
    pub fn icd_function(&self, name: &'static CStr) -> impl Fn() -> Option<Function> {
        let lookup = self.get(Slot::clGetExtensionFunctionAddress.name());
        let exported = self.get(name);
        // SAFETY: the name gives the type.
        let ask = move |lookup| unsafe {
            typed::<signature::clGetExtensionFunctionAddress>(lookup)(name.as_ptr())
        };
        move || {
            lookup
                .and_then(|it| self.exports.usable(ask(it)))
                .or(exported)
        }
    }

    /// The function whose name the dynamic linker bound to another library's, if it made `entry`
    /// that way: to our export, or to another loader's. The name may be another slot's, since
    /// `clRetainDevice` also serves as `clRetainDeviceEXT`.
    pub fn captured(&self, slot: Slot, entry: Function) -> Option<Slot> {
        let is_global = || (Some(entry) == os::global_symbol(slot.name())).then_some(slot);
        self.exports.slot_of(entry).or_else(is_global)
    }

    /// What the library meant by the `entry` in this `slot` of its table.
    pub fn repair(&self, slot: Slot, entry: Function) -> Option<Function> {
        if entry.is_null() {
            return None;
        }
        match self.captured(slot, entry) {
            Some(named) => self.get(named.name()),
            None => Some(entry),
        }
    }

    /// Whether `entry` is the library's function of this slot's name, however that was bound.
    pub fn is_named(&self, slot: Slot, entry: Function) -> bool {
        let is_bound = || self.captured(slot, entry) == Some(slot);
        self.get(slot.name())
            .is_some_and(|own| own == entry || is_bound())
    }
}
