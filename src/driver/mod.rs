//! A library as a driver: how it offers OpenCL, and its platforms.

mod icd;
mod platform;
mod role;
mod symbols;

pub use icd::unlisted_function;
pub use platform::{LOOKUPS, Platform, extension_address};
pub use symbols::Symbols;

use crate::api::types::*;
use crate::api::{Slot, signature, typed};
use crate::dispatch::routes;
use crate::library::Library;
use crate::os::Module;
use crate::report::Because;
use crate::report::{Kind, Outcome, Verdict};
use crate::shared::{forever, lock};
use crate::state::{self, Selection};
use std::ptr::{self, null_mut};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

const MAX_PLATFORMS: cl_uint = 4096;

pub struct Driver {
    pub kind: Kind,
    symbols: Symbols,
    started: AtomicBool,
}

type Examined = (&'static Library, Result<&'static Driver, Outcome>);

static EXAMINED: Mutex<Vec<Examined>> = Mutex::new(Vec::new());

/// How many other ICD loaders we have called.
pub fn loaders_started() -> usize {
    let examined = lock(&EXAMINED);
    let drivers = examined
        .iter()
        .filter_map(|(_, driver)| driver.as_ref().ok());
    drivers
        .filter(|driver| driver.kind == Kind::Loader && driver.started.load(Relaxed))
        .count()
}

/// Does what a search would do with `module`, and drops the results.
#[cfg(target_os = "linux")]
pub fn rehearse(module: Module) {
    for platform in Driver::new(module)
        .and_then(Driver::start)
        .into_iter()
        .flatten()
    {
        platform.device_counts();
    }
}

impl Driver {
    fn new(module: Module) -> Result<&'static Driver, Outcome> {
        let (kind, symbols) = role::examine(module)?;
        Ok(forever(Driver {
            kind,
            symbols,
            started: AtomicBool::new(false),
        }))
    }

    pub fn of(library: &'static Library) -> Result<&'static Driver, Outcome> {
        if let Some((_, known)) = lock(&EXAMINED)
            .iter()
            .find(|(other, _)| ptr::eq(*other, library))
        {
            return known.clone();
        }
        let driver = Driver::new(library.module);
        lock(&EXAMINED).push((library, driver.clone()));
        driver
    }

    /// Whether all of its objects are sure to have a dispatch table.
    pub fn is_icd_only(&self) -> bool {
        self.kind == Kind::Icd
    }

    /// The function that the library has under this slot's name.
    pub fn export(&self, slot: Slot) -> Option<Function> {
        // Another loader would call a slot that points back at us, without end.
        self.symbols
            .get(slot.name())
            .filter(|_| self.kind != Kind::Loader)
    }

    /// Asks for the platforms, of which a success has at least one, and makes them routable.
    pub fn start(&'static self) -> Result<Vec<&'static Platform>, Outcome> {
        self.started.store(true, Relaxed);
        routes::set_starting(Some(self));
        let platforms = match self.kind {
            Kind::Icd => self.platforms(Kind::Icd),
            Kind::Loader => self.platforms(Kind::Loader),
            kind => self
                .platforms(kind)
                .or_else(|error| self.platforms(Kind::Icd).or(Err(error))),
        };
        routes::set_starting(None);
        state::clear_draft();
        platforms
    }

    fn platforms(&'static self, interface: Kind) -> Result<Vec<&'static Platform>, Outcome> {
        let list = match interface {
            Kind::Icd => self.symbols.icd_function(icd::GET_PLATFORM_IDS),
            _ => self.symbols.get(Slot::clGetPlatformIDs.name()),
        };
        let ids = platform_ids(list.ok_or_else(role::no_opencl)?)?;
        state::draft(Selection {
            ids: ids.clone(),
            default: ids.first().copied(),
            platforms: Vec::new(),
        });

        let mut failure = Verdict::NoPlatform.because("has no platform");
        let mut platforms = Vec::new();
        for id in ids {
            match routes::platforms().find(|known| known.id == id && ptr::eq(known.driver, self)) {
                Some(known) => platforms.push(known),
                None => match Platform::new(self, interface, id) {
                    Ok(platform) => platforms.push(routes::add(platform)),
                    Err(reason) => failure = Verdict::NoPlatform.because(reason),
                },
            }
        }
        if platforms.is_empty() {
            Err(failure)
        } else {
            Ok(platforms)
        }
    }
}

fn platform_ids(list: Function) -> Result<Vec<cl_platform_id>, Outcome> {
    // SAFETY: `clGetPlatformIDs` and `clIcdGetPlatformIDsKHR` have this type.
    let list = unsafe { typed::<signature::clGetPlatformIDs>(list) };
    let ask = |capacity, ids, count| {
        // SAFETY: each output is NULL or has room.
        match unsafe { list(capacity, ids, count) } {
            CL_SUCCESS => Ok(()),
            code => Err(Verdict::NoPlatform.because(format!("has no platform (error {code})"))),
        }
    };
    let mut count = 0;
    ask(0, null_mut(), &raw mut count)?;
    if count > MAX_PLATFORMS {
        return Err(Verdict::NoPlatform.because(format!(
            "claims {count} platforms; the limit is {MAX_PLATFORMS}"
        )));
    }
    let mut ids = vec![null_mut(); count as usize];
    if count > 0 {
        ask(count, ids.as_mut_ptr(), null_mut())?;
    }
    Ok(ids)
}
