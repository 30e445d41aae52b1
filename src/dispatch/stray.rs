//! Objects whose key is no platform's. Their driver has a table for each class of objects, or only
//! another loader has opened it. The library that holds the table tells whose they are.

use super::routes::{Route, Routes};
use crate::driver::{Exports, IcdTable, OLDEST_LENGTH, Platform};
use crate::os::{self, Address};
use clstub_api::types::{Function, Handle};
use clstub_api::{Slot, Table};
use std::ptr::{self, null};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Addresses that were found to lie in no platform's library, which spares the calls on opaque
/// handles a walk over every library. Each is mixed with the address of the newest route, so that a
/// new platform makes them all stale.
static NOWHERE: [AtomicUsize; 61] = [const { AtomicUsize::new(0) }; _];

pub struct Stray<'a> {
    routes: &'a Routes,
    exports: &'static Table,
    object: Handle,
    entries: *const Function,
}

impl<'a> Stray<'a> {
    /// `None` if `key` cannot be the address of a table.
    ///
    /// # Safety
    /// `object` is live, and its first word is `key`.
    pub unsafe fn new(
        routes: &'a Routes,
        exports: &'static Table,
        object: Handle,
        key: usize,
    ) -> Option<Self> {
        let entries = key as *const Function;
        let ends = [entries, entries.wrapping_add(OLDEST_LENGTH - 1)];
        let is_readable = || ends.iter().all(|end| os::read_word(end.cast()).is_some());
        (key != 0 && (!routes.is_wary() || is_readable())).then_some(Self {
            routes,
            exports,
            object,
            entries,
        })
    }

    /// The function in `slot`, or that there is none, if the object belongs to a platform of ours.
    pub fn of_listed_driver(&self, slot: Slot) -> Option<Option<Function>> {
        let exports = Exports::new(self.exports);
        // SAFETY: `new` has seen to it.
        let (route, lasts) =
            unsafe { IcdTable::owner(self.entries, exports, &|at| self.route_at(at)) }?;
        let platform = route.platform?;
        Some(match platform.table_by_class() {
            Some(table) => self
                .read(table.sibling(self.entries), slot, lasts, Some(platform))
                .or_else(|| platform.extension(slot)),
            None => {
                // ICD 2.0 tells platforms apart by more than the key.
                if lasts && platform.by_exports {
                    self.routes.add_class(
                        self.entries.addr(),
                        platform.table.clone(),
                        Some(platform),
                    );
                }
                route.function(slot)
            }
        })
    }

    /// The function in `slot`, for a driver that we have not listed.
    pub fn of_unlisted_driver(&self, slot: Slot) -> Option<Function> {
        let exports = Exports::new(self.exports);
        // SAFETY: `new` has seen to it.
        let ((module, _), lasts) =
            unsafe { IcdTable::owner(self.entries, exports, &os::module_of) }?;
        // It must not be asked for its platforms while it starts, and a loader may be starting it.
        let starting = self.routes.starting();
        let may_ask = starting.is_none_or(|it| !it.role.is_loader() && it.symbols.module != module);
        // SAFETY: the object's first word is this table's address.
        let (table, is_measured) =
            unsafe { IcdTable::of_unlisted(self.object, module, exports, may_ask) };
        let by_name = || table.symbols.get(slot.name()).filter(|_| !is_measured);
        self.read(table, slot, lasts && is_measured, None)
            .or_else(by_name)
    }

    fn route_at(&self, address: Address) -> Option<&'static Route> {
        let newest = ptr::from_ref(self.routes.all().next()?).addr();
        let mark = address.addr() ^ newest.rotate_left(usize::BITS / 2);
        let memory = &NOWHERE[address.addr() % NOWHERE.len()];
        if memory.load(Relaxed) == mark {
            return None;
        }
        let route = os::module_of(address).and_then(|(module, _)| {
            let is_there = |route: &&Route| route.platform.is_some_and(|it| it.lives_in(module));
            // SAFETY: the object's table is in this route's driver.
            self.routes
                .all()
                .filter(is_there)
                .max_by_key(|it| unsafe { it.rank(self.object) })
        });
        if route.is_none() {
            memory.store(mark, Relaxed);
        }
        route
    }

    /// Reads one function. A table that `lasts` gets a route, so that the next call is quick.
    #[inline(never)]
    fn read(
        &self,
        table: IcdTable,
        slot: Slot,
        lasts: bool,
        platform: Option<&'static Platform>,
    ) -> Option<Function> {
        if lasts {
            let mut repaired = Box::new(Table::EMPTY);
            for &slot in Slot::ALL {
                repaired[slot] = table.function(slot).unwrap_or(null());
            }
            self.routes
                .add_class(self.entries.addr(), repaired, platform);
        }
        table.function(slot)
    }
}
