//! One platform of a driver, with a table of ours in which every function is safe to call.

use super::icd::{self, IcdTable};
use super::query::{Info, LOOKUPS, extension_address};
use super::role::Role;
use super::symbols::Symbols;
use crate::os::{self, Module};
use clstub_api::types::*;
use clstub_api::{Slot, Table, signature, typed};
use std::ffi::CStr;
use std::ptr::{self, null, null_mut};

/// Whose platform it is, for the library that listed it.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The library is a driver.
    Driver,
    /// The library is a loader, and found the platform's driver in a registry.
    Registered,
    /// The library is a loader, and no registry names the platform's driver.
    Unregistered,
    /// The library is a loader, and has the platform's driver, or its name, inside.
    BuiltIn,
}

pub struct Platform {
    pub id: cl_platform_id,
    /// The address of the driver's own table, which its objects start with. 0 if they are opaque.
    pub key: usize,
    pub origin: Origin,
    /// The functions, with NULL for those that the driver lacks or gives only by lookup.
    pub table: Box<Table>,
    /// Whether the functions are the library's exports, which take any of its objects.
    pub by_exports: bool,
    pub version: (u8, u8),
    /// The ending of its vendor's extension functions.
    pub suffix: Vec<u8>,
    /// The library that listed it.
    symbols: Symbols,
    icd: Option<IcdTable>,
    /// The dispatch data for an ICD 2.0 driver: `table`, with its gaps filled.
    data: Option<Box<Table>>,
}

// SAFETY: it never changes, and OpenCL handles may be used from any thread.
unsafe impl Sync for Platform {}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Platform {
    /// Examines the platform `id`, which a library listed in its `role`. For a loader, `origin_of`
    /// says how it came by the driver in a module. `routers` fill the gaps in dispatch data.
    #[inline(never)]
    pub fn new(
        id: cl_platform_id,
        role: Role,
        symbols: Symbols,
        origin_of: &dyn Fn(Module) -> Origin,
        routers: &Table,
    ) -> Result<Self, &'static str> {
        let mut info = Info(symbols.get(Slot::clGetPlatformInfo.name()), id);
        // SAFETY: it is called only for a platform that claims to have a table.
        let read_table = |owner| unsafe { IcdTable::of(id, owner, symbols.exports) };
        let mut has_table = role == Role::Icd || info.has_extension("cl_khr_icd");
        let mut icd = match role {
            Role::Icd => Some(read_table(Some(symbols))?),
            _ if role.is_loader() => has_table.then(|| read_table(None).ok()).flatten(),
            // Older Adreno has the ICD entry too, and yet its handles are not even pointers.
            _ if symbols.icd_function(icd::GET_PLATFORM_IDS)().is_some() => {
                has_table |= info.0.is_none() || !info.text(CL_PLATFORM_ICD_SUFFIX_KHR).is_empty();
                has_table.then(|| read_table(Some(symbols)).ok()).flatten()
            }
            _ => None,
        };
        let origin = match (role.is_loader(), &icd) {
            (false, _) => Origin::Driver,
            (true, Some(icd)) => origin_of(icd.symbols.module),
            (true, None) => origin_of(symbols.module),
        };
        // A loader does not repair tables, so we call a registered driver ourselves. But only a
        // vendor's loader knows the layout of its own driver's table.
        let by_exports = icd.is_none() || (role != Role::Icd && origin != Origin::Registered);

        let from_table = icd.and_then(|icd| icd.function(Slot::clGetPlatformInfo));
        info.0 = if by_exports {
            info.0.or(from_table)
        } else {
            from_table.or(info.0)
        };
        let version = match &mut icd {
            Some(icd) => icd.measure(&info),
            None => info.version(),
        };
        let mut platform = Self {
            id,
            key: has_table.then(|| os::read_word(id)).flatten().unwrap_or(0),
            origin,
            table: Box::new(Table::EMPTY),
            by_exports,
            version,
            suffix: info.text(CL_PLATFORM_ICD_SUFFIX_KHR),
            symbols,
            icd,
            data: None,
        };
        platform.fill_table();
        if platform.is_icd_2() && !role.is_loader() {
            let mut data = platform.table.clone();
            for &slot in Slot::ALL
                .iter()
                .filter(|&&slot| platform.table[slot].is_null())
            {
                data[slot] = routers[slot];
            }
            platform.data = Some(data);
        }
        Ok(platform)
    }

    fn fill_table(&mut self) {
        let through_loader = self
            .icd
            .filter(|_| self.by_exports && self.origin != Origin::Driver);
        // The loader would call these slots, and so us, without end.
        let captured = through_loader.map_or_else(Vec::new, |icd| icd.captured_by_us());
        for &slot in Slot::ALL {
            let exported = || self.symbols.get(slot.name());
            let function = match &self.icd {
                None => exported(),
                Some(icd) if captured.contains(&slot) => icd.symbols.get(slot.name()),
                Some(_) if through_loader.is_some() => exported(),
                Some(icd) if self.by_exports => exported().or_else(|| icd.function(slot)),
                // Loaders call this one by its name, so its slot may be empty.
                Some(icd) if slot == Slot::clGetExtensionFunctionAddress => {
                    icd.symbols.get(slot.name()).or_else(|| icd.function(slot))
                }
                Some(icd) => icd.function(slot),
            };
            self.table[slot] = function.unwrap_or(null());
        }
    }

    /// Tells an ICD 2.0 driver that the platform is in use.
    pub fn hand_over_data(&'static self) {
        if let (Some(icd), Some(data)) = (&self.icd, &self.data) {
            icd.set_data(data);
        }
    }

    pub fn is_opaque(&self) -> bool {
        self.key == 0
    }

    fn is_icd_2(&self) -> bool {
        self.icd.is_some_and(|icd| icd.is_version_2())
    }

    /// The driver's own table, if each class of its objects may have other functions in theirs.
    pub fn table_by_class(&self) -> Option<&IcdTable> {
        self.icd
            .as_ref()
            .filter(|icd| !self.by_exports && !icd.is_version_2())
    }

    /// Whether its tables are in `module`.
    pub fn lives_in(&self, module: Module) -> bool {
        let holds_key = || os::module_of(self.key as _).is_some_and(|(owner, _)| owner == module);
        let symbols = self.icd.map_or(self.symbols, |icd| icd.symbols);
        !self.is_opaque() && (symbols.module == module || holds_key())
    }

    /// Whether the key cannot tell the two apart, as with the platforms of one ICD 2.0 driver.
    pub fn needs_dispatch_data_against(&self, other: &Self) -> bool {
        self.is_icd_2() && self.key == other.key && self.id != other.id && self.table != other.table
    }

    /// Whether an ICD 2.0 object belongs to this platform, whichever loader wrote its data.
    ///
    /// # Safety
    /// `object` is live, and belongs to this platform's driver.
    pub unsafe fn shares_dispatch_data_with(&self, object: Handle) -> bool {
        let ours = self.data.as_ref().map_or(null(), |data| data.0.as_ptr());
        // SAFETY: the caller's promise.
        self.is_icd_2() && unsafe { [ours, icd::data_of(self.id)].contains(&icd::data_of(object)) }
    }

    /// The driver's function for `slot`, if it has one.
    pub fn function(&self, slot: Slot) -> Option<Function> {
        match self.table[slot] {
            function if function.is_null() => self.extension(slot),
            function => Some(function),
        }
    }

    /// Finds a function that no table has. Programs get our export when they look up a standard
    /// extension, or link to it, so we do the lookup for them.
    pub fn extension(&self, slot: Slot) -> Option<Function> {
        let by_lookup = || {
            let lookups = LOOKUPS.map(|lookup| self.function(lookup));
            // SAFETY: they are this platform's.
            (self.symbols.exports)
                .usable(unsafe { extension_address(lookups, self.id, slot.name()) }?)
        };
        slot.is_extension()
            .then(|| self.export(slot.name()).or_else(by_lookup))?
    }

    /// What the driver meant when it answered a lookup with `function`. The dynamic linker may have
    /// bound that to our export of a vendor's function, and a vendor's loader would call it forever.
    pub fn repair_answer(&self, function: Function) -> Option<Function> {
        let Some(slot) = self
            .symbols
            .exports
            .slot_of(function)
            .filter(|it| !it.is_standard())
        else {
            return Some(function);
        };
        let home = os::module_of(self.key as _)
            .map(|(module, _)| Symbols::of(module, self.symbols.exports));
        home.unwrap_or(self.symbols).get(slot.name())
    }

    /// What `dlsym` would find in the driver.
    pub fn export(&self, name: &CStr) -> Option<Function> {
        let listed_by = self.by_exports.then(|| self.symbols.get(name)).flatten();
        listed_by.or_else(|| self.icd?.symbols.get(name))
    }

    /// How many GPUs, CPUs and devices of any type it has.
    pub fn device_counts(&self) -> [cl_uint; 3] {
        [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL].map(|device_type| {
            let mut count = 0;
            // SAFETY: the slot gives the type.
            let status = self.function(Slot::clGetDeviceIDs).map(|list| unsafe {
                typed::<signature::clGetDeviceIDs>(list)(
                    self.id,
                    device_type,
                    0,
                    null_mut(),
                    &mut count,
                )
            });
            if status == Some(CL_SUCCESS) { count } else { 0 }
        })
    }
}
