//! Reads the dispatch table that a driver's objects point at (`cl_khr_icd`, versions 1 and 2).

use super::query::{self, Info};
use super::symbols::{Exports, Symbols};
use crate::os::{self, Module};
use clstub_api::types::*;
use clstub_api::{ICD_SLOTS, Slot, Table, typed};
use std::ffi::CStr;

pub const GET_PLATFORM_IDS: &CStr = c"clIcdGetPlatformIDsKHR";

/// Every table has the slots of OpenCL 1.0.
pub const OLDEST_LENGTH: usize = length_at((1, 0));

/// In the first slot, this marks version 2: "OPENCL31", or its low half on a 32-bit system.
const TAG: usize = 0x4F50_454E_434C_3331_u64 as usize;

type GetFunction = unsafe extern "system" fn(cl_platform_id, *const c_char) -> Function;
type SetData = unsafe extern "system" fn(cl_platform_id, &'static Table) -> cl_int;

/// The second word of an object of version 2: what a loader gave the driver for its platform.
///
/// # Safety
/// `object` is such an object.
pub unsafe fn data_of(object: Handle) -> *const Function {
    // SAFETY: the caller's promise.
    unsafe { *object.cast::<*const Function>().add(1) }
}

/// A table of a driver's.
#[derive(Clone, Copy)]
pub struct IcdTable {
    entries: *const Function,
    /// The library that the table's functions belong to.
    pub symbols: Symbols,
    /// How many slots may be read. What lies past the end is rubbish.
    length: usize,
    version_2: Option<(cl_platform_id, GetFunction, SetData)>,
}

impl IcdTable {
    /// The table of the platform `id`. `symbols` is `None` where only the table tells whose it is.
    ///
    /// # Safety
    /// `id` is a platform that claims to have a table.
    pub unsafe fn of(
        id: cl_platform_id,
        symbols: Option<Symbols>,
        exports: Exports,
    ) -> Result<Self, &'static str> {
        let entries = os::read_word(id).unwrap_or(0) as *const Function;
        let first = os::read_word(entries.cast()).ok_or("has a platform with no dispatch table")?;
        // SAFETY: the caller's promise.
        let owner = || unsafe { Self::owner(entries, exports, &os::module_of) };
        let symbols = symbols.or_else(|| Some(Symbols::of(owner()?.0.0, exports)));
        let symbols = symbols.ok_or("has a platform of unknown origin")?;
        let find =
            |name| symbols.icd_function(name)().ok_or("lacks a function that ICD 2.0 requires");
        let mut table = Self::unmeasured(entries, symbols);
        if first == TAG {
            let get = find(c"clIcdGetFunctionAddressForPlatformKHR")?;
            let set = find(c"clIcdSetPlatformDispatchDataKHR")?;
            // SAFETY: the names give the types.
            table.version_2 = Some(unsafe { (id, typed(get), typed(set)) });
        }
        Ok(table)
    }

    fn unmeasured(entries: *const Function, symbols: Symbols) -> Self {
        Self {
            entries,
            symbols,
            length: OLDEST_LENGTH,
            version_2: None,
        }
    }

    /// What `library_at` says of the table's own address, or for a table on the heap, of its first
    /// function. The flag is true in the first case: such a table lasts.
    ///
    /// # Safety
    /// `entries` has [`OLDEST_LENGTH`] words that can be read.
    pub unsafe fn owner<T>(
        entries: *const Function,
        exports: Exports,
        library_at: &dyn Fn(Function) -> Option<T>,
    ) -> Option<(T, bool)> {
        if let Some(library) = library_at(entries.cast()) {
            return Some((library, true));
        }
        // SAFETY: the caller's promise.
        let oldest = unsafe { std::slice::from_raw_parts(entries, OLDEST_LENGTH) };
        let mut functions = oldest.iter().filter(|entry| entry.addr() != TAG);
        let function = functions.find_map(|&entry| exports.usable(entry))?;
        Some((library_at(function)?, false))
    }

    /// Another table of this one's driver, which has one for each class of objects.
    pub fn sibling(&self, entries: *const Function) -> Self {
        Self { entries, ..*self }
    }

    /// The table of an object whose driver, in `module`, only another loader has opened. With
    /// `may_ask` the driver is asked for its version. The flag is true if the length is now known.
    ///
    /// # Safety
    /// `object` is live, and starts with a pointer to a table.
    pub unsafe fn of_unlisted(
        object: Handle,
        module: Module,
        exports: Exports,
        may_ask: bool,
    ) -> (Self, bool) {
        let symbols = Symbols::of(module, exports);
        // SAFETY: the caller's promise.
        let table = Self::unmeasured(unsafe { *object.cast() }, symbols);
        // SAFETY: as above. The standard loaders' dispatch data starts with a whole table.
        if let Some(data) = unsafe { ((*table.entries).addr() == TAG).then(|| data_of(object)) } {
            let length = if data.is_null() { 0 } else { ICD_SLOTS };
            return (
                Self {
                    entries: data,
                    length,
                    ..table
                },
                false,
            );
        }
        // SAFETY: the name gives the type, and the platforms of an ICD have tables.
        let of_platform = || unsafe {
            let id = *query::platform_ids(symbols.icd_function(GET_PLATFORM_IDS)()?)
                .ok()?
                .first()?;
            let mut own = Self::of(id, Some(symbols), exports).ok()?;
            own.measure(&Info(own.function(Slot::clGetPlatformInfo), id));
            Some((own.sibling(table.entries), true))
        };
        may_ask
            .then(of_platform)
            .flatten()
            .unwrap_or((table, false))
    }

    pub fn is_version_2(&self) -> bool {
        self.version_2.is_some()
    }

    /// Works out where the table ends, and returns the platform's OpenCL version.
    pub fn measure(&mut self, info: &Info) -> (u8, u8) {
        let version = info.version();
        self.length = length_at(version);
        if self.is_version_2() {
            return version;
        }
        // That extension is younger than OpenCL 3.0, so the table has at least its slots.
        if info.has_extension("cl_khr_icd_unloadable") {
            let last = self.peek(ICD_SLOTS - 1).and_then(os::module_of);
            let is_full = last.is_some_and(|(owner, _)| owner == self.symbols.module);
            self.length = self.length.max(length_at((3, is_full.into())));
        }
        // A slot that holds the function of its own name proves that the table goes on to there.
        let is_proof = |&&slot: &&Slot| {
            (self.length..ICD_SLOTS).contains(&(slot as usize))
                && self.symbols.get(slot.name()).is_some()
                && (self.peek(slot as usize))
                    .is_some_and(|entry| self.symbols.is_named(slot, entry))
        };
        if let Some(&last) = Slot::ALL.iter().rfind(is_proof) {
            self.length = last as usize + 1;
        }
        version
    }

    /// The word where slot `index` would be, which may be past the end. It must not be called.
    fn peek(&self, index: usize) -> Option<Function> {
        Some(os::read_word(self.entries.wrapping_add(index).cast())? as Function)
    }

    pub fn function(&self, slot: Slot) -> Option<Function> {
        // SAFETY: the getter takes any name, and the slot is inside the table.
        let entry = unsafe {
            match self.version_2 {
                Some((id, get, _)) => get(id, slot.name().as_ptr()),
                None if (slot as usize) < self.length => *self.entries.add(slot as usize),
                None => return None,
            }
        };
        self.symbols.repair(slot, entry)
    }

    /// The functions that the table holds and that were bound to our exports. Unlike
    /// [`Self::function`], this does not depend on which slot is where.
    pub fn captured_by_us(&self) -> Vec<Slot> {
        let entries = (0..self.length).filter_map(|index| self.peek(index));
        entries
            .filter_map(|entry| self.symbols.exports.slot_of(entry))
            .collect()
    }

    /// Gives a driver of version 2 its dispatch data. A second loader in the process may call
    /// through that data, or replace it; we do not depend on it.
    pub fn set_data(&self, data: &'static Table) {
        if let Some((id, _, set)) = self.version_2 {
            // SAFETY: the data is never freed.
            unsafe { set(id, data) };
        }
    }
}

/// The length of the table at an OpenCL version, with the extensions that came before the next.
const fn length_at(version: (u8, u8)) -> usize {
    let next = match version {
        (0, _) | (1, 0) => Slot::clSetEventCallback,
        (1, 1) => Slot::clCreateSubDevices,
        (1, _) => Slot::clCreateCommandQueueWithProperties,
        (2, 0) => Slot::clCloneKernel,
        (2, 1) => Slot::clSetProgramReleaseCallback,
        (2, _) => Slot::clCreateBufferWithProperties,
        (3, 0) => Slot::clGetKernelSuggestedLocalWorkSize,
        _ => return ICD_SLOTS,
    };
    next as usize
}
