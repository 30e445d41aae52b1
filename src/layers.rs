//! Layers (`cl_loader_layers`). The lowest one calls our routing table, so a stack of them works
//! over every driver and outlives a reset. They are never torn down: see `docs/layers.md`.

use crate::api::types::*;
use crate::api::{ICD_SLOTS, Slot, Table, typed};
use crate::driver::{self, Symbols};
use crate::library::Library;
use crate::report::Because;
use crate::report::{Outcome, Verdict};
use crate::shared::{intern, lock};
use std::ptr::{self, null, null_mut};
use std::sync::Mutex;

const CL_LAYER_API_VERSION: cl_uint = 0x4240;
const API_VERSION: cl_uint = 100;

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

/// What a layer was last told, and what it answered.
#[derive(Clone, Copy)]
struct Started {
    library: &'static Library,
    below: &'static Table,
    table: &'static Table,
    /// How many other loaders had started. Each starts the same layers, and points them at itself.
    loaders: usize,
}

static STARTED: Mutex<Vec<Started>> = Mutex::new(Vec::new());
/// Every distinct table, for reuse when the stack changes back.
static TABLES: Mutex<Vec<&'static Table>> = Mutex::new(Vec::new());

/// Puts a layer on top of `below`, and returns the new top. Starts it only if its place changed.
pub fn stack(library: &'static Library, below: &'static Table) -> Result<&'static Table, Outcome> {
    let loaders = driver::loaders_started();
    let is_this = |started: &Started| ptr::eq(started.library, library);
    let last = lock(&STARTED).iter().copied().find(is_this);
    let table = match last.filter(|last| ptr::eq(last.below, below)) {
        Some(last) if last.loaders == loaders => return Ok(last.table),
        // A layer that refuses a second start has refused the other loader too.
        Some(last) => start(library, below).map_or(last.table, keep),
        None => keep(start(library, below)?),
    };
    let mut started = lock(&STARTED);
    started.retain(|started| !is_this(started));
    started.push(Started {
        library,
        below,
        table,
        loaders,
    });
    Ok(table)
}

fn keep(table: Table) -> &'static Table {
    intern(&mut lock(&TABLES), table)
}

fn start(library: &Library, below: &'static Table) -> Result<Table, Outcome> {
    let refuse = |reason: &str| Verdict::NoOpenCl.because(reason);
    let symbols = Symbols::of(library.module);
    let get_info = symbols
        .get(c"clGetLayerInfo")
        .ok_or_else(|| refuse("is no layer: it has no clGetLayerInfo"))?;
    let (mut version, mut count, mut functions) = (0, 0, null());
    // SAFETY: the extension gives these names their types, and `below` is never freed.
    let status = unsafe {
        typed::<GetInfo>(get_info)(
            CL_LAYER_API_VERSION,
            size_of::<cl_uint>(),
            &mut version,
            null_mut(),
        );
        if version != API_VERSION {
            return Err(refuse(&format!(
                "has layer API version {version}, not {API_VERSION}"
            )));
        }
        let slots = ICD_SLOTS as cl_uint;
        if let Some(init) = symbols.get(c"clInitLayerWithProperties") {
            typed::<InitWithProperties>(init)(slots, below, &mut count, &mut functions, null())
        } else {
            let init = symbols
                .get(c"clInitLayer")
                .ok_or_else(|| refuse("is no layer: it has no clInitLayer"))?;
            typed::<Init>(init)(slots, below, &mut count, &mut functions)
        }
    };
    if status != CL_SUCCESS || functions.is_null() {
        return Err(refuse(&format!(
            "failed to start as a layer (error {status})"
        )));
    }
    let mut table = below.clone();
    for &slot in Slot::ALL
        .iter()
        .filter(|&&slot| (slot as usize) < ICD_SLOTS.min(count as usize))
    {
        // SAFETY: the layer's table has `count` entries.
        let function = unsafe { *functions.add(slot as usize) };
        table[slot] = symbols.repair(slot, function).unwrap_or(below[slot]);
    }
    Ok(table)
}
