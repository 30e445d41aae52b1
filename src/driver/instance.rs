//! The one record of each driver in this process, and how it is started.

use super::icd::GET_PLATFORM_IDS;
use super::platform::{Origin, Platform};
use super::query;
use super::role::{self, Role};
use super::symbols::{Exports, Symbols};
use crate::os::{self, Module};
use crate::outcome::{Because, Outcome, Verdict};
use crate::sync::forever;
use crate::sync::gate::{self, Guarded};
use clstub_api::types::*;
use clstub_api::{Slot, Table, typed};
use std::path::PathBuf;

pub struct Driver {
    pub role: Role,
    pub symbols: Symbols,
    /// The file that holds a loader's code.
    file: PathBuf,
    state: Guarded<State>,
}

/// The platforms that a driver lists, and the role in which it lists them.
#[derive(Clone)]
pub struct Listing {
    role: Role,
    pub ids: Vec<cl_platform_id>,
}

// SAFETY: OpenCL handles may be used from any thread.
unsafe impl Send for Listing {}

#[derive(Default)]
struct State {
    /// Whether a driver of the Pixel protocol has been told to load.
    enabled: bool,
    /// What the driver last answered, and to a search of which round.
    answer: Option<(usize, Result<Listing, Outcome>)>,
    platforms: Vec<&'static Platform>,
}

type Examined = Result<&'static Driver, Outcome>;

static EXAMINED: Guarded<Vec<(Module, Examined)>> = Guarded::new(Vec::new());

impl Driver {
    #[inline(never)]
    pub fn of(module: Module, exports: Exports) -> Examined {
        let known =
            |all: &[(Module, Examined)]| Some(all.iter().find(|it| it.0 == module)?.1.clone());
        EXAMINED.with(|all| known(all)).unwrap_or_else(|| {
            let examined = role::examine(module, exports).map(|(role, symbols, file)| {
                let state = Guarded::new(State::default());
                Self {
                    role,
                    symbols,
                    file,
                    state,
                }
            });
            EXAMINED.with(|all| {
                known(all).unwrap_or_else(|| {
                    let examined = examined.map(forever);
                    all.push((module, examined.clone()));
                    examined
                })
            })
        })
    }

    /// How many other ICD loaders we have called.
    pub fn loaders_started() -> usize {
        let is_started = |it: &Self| it.role.is_loader() && it.state.with(|it| it.answer.is_some());
        EXAMINED.with(|all| {
            all.iter()
                .filter(|it| it.1.as_deref().is_ok_and(is_started))
                .count()
        })
    }

    /// The function that the library has under this slot's name.
    pub fn export(&self, slot: Slot) -> Option<Function> {
        // Another loader would call a slot that points back at us, without end.
        self.symbols
            .get(slot.name())
            .filter(|_| !self.role.is_loader())
    }

    /// Asks for the platforms. A *round* is the time from one reset to the next: searches of the same
    /// round share one answer, so threads that make their first call together start the driver once.
    pub fn start(&self, round: usize) -> Result<Listing, Outcome> {
        let symbols = &self.symbols;
        if self.role == Role::Pixel
            && let Some(enable) = symbols.module.symbol(c"enableOpenCL")
        {
            gate::inside(|| {
                if !self
                    .state
                    .with(|state| std::mem::replace(&mut state.enabled, true))
                {
                    // SAFETY: the protocol gives this name its type.
                    unsafe { typed::<unsafe extern "C" fn()>(enable)() };
                }
            });
        }
        let exported = (self.role != Role::Icd).then(|| symbols.get(Slot::clGetPlatformIDs.name()));
        let icd_entry = (!self.role.is_loader()).then(|| symbols.icd_function(GET_PLATFORM_IDS));
        let ask = |role, list: Option<Function>| {
            // SAFETY: it was found under one of the two names.
            let ids = unsafe { query::platform_ids(list.ok_or_else(role::no_opencl)?) }?;
            Ok(Listing { role, ids })
        };
        let as_icd = || ask(Role::Icd, icd_entry.and_then(|find| find()));
        gate::inside(|| {
            if let Some((asked, answer)) = self.state.with(|state| state.answer.clone())
                && asked >= round
            {
                return answer;
            }
            let answer = match exported {
                Some(list) => ask(self.role, list).or_else(|error| as_icd().or(Err(error))),
                None => as_icd(),
            };
            self.state
                .with(|state| state.answer = Some((round, answer.clone())));
            answer
        })
    }

    /// The platform `id` of a listing, examined once. `is_registered` says whether a registry names
    /// the driver in a module.
    #[inline(never)]
    pub fn platform(
        &self,
        listing: &Listing,
        id: cl_platform_id,
        is_registered: &dyn Fn(Module) -> bool,
        routers: &Table,
    ) -> Result<&'static Platform, Outcome> {
        let known = || {
            self.state
                .with(|state| state.platforms.iter().copied().find(|it| it.id == id))
        };
        if let Some(platform) = known() {
            return Ok(platform);
        }
        let origin_of = |module| match self.role {
            Role::OclIcd => Origin::Registered,
            _ if module == self.symbols.module || self.names(id) => Origin::BuiltIn,
            _ if is_registered(module) => Origin::Registered,
            _ => Origin::Unregistered,
        };
        let new = Platform::new(id, listing.role, self.symbols, &origin_of, routers);
        let new = new.map_err(|reason| Verdict::NoPlatform.because(reason))?;
        Ok(gate::inside(|| {
            known().unwrap_or_else(|| {
                let platform = forever(new);
                platform.hand_over_data();
                self.state.with(|state| state.platforms.push(platform));
                platform
            })
        }))
    }

    /// Whether this loader holds the name of the library that has the platform's table.
    fn names(&self, id: cl_platform_id) -> bool {
        let file = os::read_word(id).and_then(|table| os::file_at(table as _));
        let name = file.as_ref().and_then(|file| file.file_name());
        name.is_some_and(|name| {
            os::contains(
                &role::content(&self.file),
                &[name.as_encoded_bytes(), b"\0"].concat(),
            )
        })
    }
}
