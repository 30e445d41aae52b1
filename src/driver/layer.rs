//! Layers (`cl_loader_layers`). They are never torn down: see `docs/search-order.md`.

use super::symbols::{Exports, Symbols};
use crate::os::{self, Module};
use crate::outcome::{Because, Outcome, Verdict};
use crate::sync::gate::Guarded;
use crate::sync::{forever, intern};
use clstub_api::types::*;
use clstub_api::{ICD_SLOTS, Slot, Table, typed};
use std::ptr::{self, null, null_mut};

type GetInfo = unsafe extern "system" fn(cl_uint, usize, *mut cl_uint, *mut usize) -> cl_int;
type Init =
    unsafe extern "system" fn(cl_uint, &Table, &mut cl_uint, &mut *const Function) -> cl_int;
type InitWithProperties = unsafe extern "system" fn(
    cl_uint,
    &Table,
    &mut cl_uint,
    &mut *const Function,
    *const cl_ulong,
) -> cl_int;

pub struct Layer {
    module: Module,
    exports: Exports,
    get_info: GetInfo,
    init: Option<Init>,
    init_with_properties: Option<InitWithProperties>,
    /// For each name that the layer defines: what the dynamic linker binds it to, and the layer's
    /// own function. A layer starts inside the gate, where the linker cannot be asked.
    own_functions: Vec<(Slot, Option<Function>, Function)>,
    started: Guarded<Option<Started>>,
}

// SAFETY: the pointers are addresses of code.
unsafe impl Sync for Layer {}

/// What a layer was last told, and what it answered.
#[derive(Clone, Copy)]
struct Started {
    below: &'static Table,
    table: &'static Table,
    /// How many other loaders had started. Each starts the same layers, and points them at itself.
    loaders: usize,
}

static LAYERS: Guarded<Vec<&'static Layer>> = Guarded::new(Vec::new());
/// Every distinct table, for reuse when the stack changes back.
static TABLES: Guarded<Vec<&'static Table>> = Guarded::new(Vec::new());

fn refuse<T>(reason: &str) -> Result<T, Outcome> {
    Err(Verdict::NoOpenCl.because(reason))
}

impl Layer {
    pub fn of(module: Module, exports: Exports) -> Result<&'static Self, Outcome> {
        let known = |all: &[&'static Self]| all.iter().copied().find(|it| it.module == module);
        if let Some(layer) = LAYERS.with(|all| known(all)) {
            return Ok(layer);
        }
        let symbols = Symbols::of(module, exports);
        let Some(get_info) = symbols.get(c"clGetLayerInfo") else {
            return refuse("is no layer: it has no clGetLayerInfo");
        };
        let starters = [c"clInitLayer", c"clInitLayerWithProperties"].map(|name| symbols.get(name));
        if starters == [None; 2] {
            return refuse("is no layer: it has no clInitLayer");
        }
        // SAFETY: the extension gives these names their types.
        let (get_info, init, init_with_properties) = unsafe {
            (
                typed(get_info),
                starters[0].map(|it| typed(it)),
                starters[1].map(|it| typed(it)),
            )
        };
        let own = |&slot: &Slot| {
            let own = symbols.get(slot.name())?;
            Some((slot, os::global_symbol(slot.name()), own))
        };
        let own_functions = Slot::ALL.iter().filter_map(own).collect();
        let started = Guarded::new(None);
        let new = Self {
            module,
            exports,
            get_info,
            init,
            init_with_properties,
            own_functions,
            started,
        };
        Ok(LAYERS.with(|all| {
            known(all).unwrap_or_else(|| {
                let layer = forever(new);
                all.push(layer);
                layer
            })
        }))
    }

    /// Whether we were the last to start it, now that so many other `loaders` have started.
    pub fn points_at_us(&self, loaders: usize) -> bool {
        self.started
            .with(|last| last.is_some_and(|last| last.loaders == loaders))
    }

    /// Puts the layer on top of `below`, and returns the new top. Starts it only if its place
    /// changed. Call it inside the gate.
    pub fn stack(&self, below: &'static Table, loaders: usize) -> Result<&'static Table, Outcome> {
        let last = self.started.with(|last| *last);
        let table = match last.filter(|last| ptr::eq(last.below, below)) {
            Some(last) if last.loaders == loaders => last.table,
            // A layer that refuses a second start has refused the other loader too.
            Some(last) => self.start(below).unwrap_or(last.table),
            None => self.start(below)?,
        };
        self.started.with(|last| {
            *last = Some(Started {
                below,
                table,
                loaders,
            })
        });
        Ok(table)
    }

    #[inline(never)]
    fn start(&self, below: &'static Table) -> Result<&'static Table, Outcome> {
        let (mut version, mut count, mut functions) = (0, 0, null());
        // SAFETY: each output has room.
        unsafe {
            (self.get_info)(
                CL_LAYER_API_VERSION,
                size_of::<cl_uint>(),
                &mut version,
                null_mut(),
            )
        };
        if version != CL_LAYER_API_VERSION_100 {
            return refuse(&format!("has layer API version {version}, not 100"));
        }
        let slots = ICD_SLOTS as cl_uint;
        let mut status = CL_INVALID_OPERATION;
        // This one first: a layer that is started with properties leaves its last words for
        // `clDeinitLayer`, which we never call.
        if let Some(init) = self.init {
            // SAFETY: as above, and `below` is never freed.
            status = unsafe { init(slots, below, &mut count, &mut functions) };
        }
        if let Some(init) = self.init_with_properties.filter(|_| status != CL_SUCCESS) {
            // SAFETY: as above.
            status = unsafe { init(slots, below, &mut count, &mut functions, null()) };
        }
        if status != CL_SUCCESS || functions.is_null() {
            return refuse(&format!("failed to start as a layer (error {status})"));
        }
        let mut table = Box::new(below.clone());
        for &slot in Slot::ALL
            .iter()
            .filter(|&&slot| (slot as cl_uint) < slots.min(count))
        {
            // SAFETY: the layer's table has `count` entries.
            let entry = unsafe { *functions.add(slot as usize) };
            table[slot] = self.repair(entry).unwrap_or(below[slot]);
        }
        Ok(TABLES.with(|kept| intern(kept, table)))
    }

    /// What the layer meant by an entry of its table.
    fn repair(&self, entry: Function) -> Option<Function> {
        let named = self.exports.slot_of(entry);
        let mut own = self.own_functions.iter();
        match own.find(|(slot, bound, _)| named == Some(*slot) || *bound == Some(entry)) {
            Some(&(.., function)) => Some(function),
            None => self.exports.usable(entry),
        }
    }
}
