//! The way from an object to its driver's functions.
//!
//! An object's first word points at a dispatch table of its driver's. That address is the *key* that
//! tells drivers apart. Readers take no lock, and writers run inside the gate.

use crate::driver::{Driver, Platform};
use crate::sync::gate::{self, Guarded};
use crate::sync::{Link, forever};
use clstub_api::types::{Function, Handle, c_void};
use clstub_api::{SLOTS, Slot, Table};
use std::iter::successors;
use std::ptr::{self, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

/// Where the objects with one key go.
#[repr(C)]
pub struct Route {
    /// What an export jumps to: the top layer's function, or else the driver's, or else a router.
    entrance: [AtomicPtr<c_void>; SLOTS],
    key: usize,
    /// The driver's functions for these objects.
    table: &'static Table,
    /// `None` for a driver that only another loader has opened.
    pub platform: Option<&'static Platform>,
    /// The number of the last selection that listed the platform, or 0.
    selected: AtomicUsize,
    same_hash: Option<&'static Route>,
    earlier: Option<&'static Route>,
}

impl Route {
    pub fn function(&self, slot: Slot) -> Option<Function> {
        match self.table[slot] {
            function if function.is_null() => self.platform?.extension(slot),
            function => Some(function),
        }
    }

    /// Which of several routes to one driver serves `object`: that of the platform which made it, or
    /// where a driver was reached both directly and through a wrapper, the one selected last.
    ///
    /// # Safety
    /// `object` is live, and belongs to this route's driver.
    pub unsafe fn rank(&self, object: Handle) -> impl Ord + use<> {
        self.platform.map(|platform| {
            // SAFETY: the caller's promise.
            let made_it = unsafe { platform.shares_dispatch_data_with(object) };
            (made_it, self.selected.load(Relaxed), platform.version)
        })
    }
}

const HASH_BITS: u32 = 12;
type ByHash = [Link<Route>; 1 << HASH_BITS];

// These two are not fields of `Routes`, so that they take no room in the file.
/// For each hash of a key, the route that the exports try.
static PREFERRED: ByHash = [const { Link::none() }; _];
/// For each hash of a key, all routes.
static CHAINS: ByHash = [const { Link::none() }; _];

#[inline(always)]
fn hash(key: usize) -> usize {
    const GOLDEN_RATIO: u32 = 0x61C8_8647;
    ((key as u32).wrapping_mul(GOLDEN_RATIO) >> (32 - HASH_BITS)) as usize
}

fn with_key(key: usize) -> impl Iterator<Item = &'static Route> {
    successors(CHAINS[hash(key)].get(), |route| route.same_hash).filter(move |it| it.key == key)
}

/// Keeps a branch off the straight path, so that no way through an export takes two branches.
#[cold]
#[inline(always)]
fn out_of_line() {}

/// The first of [`SLOTS`] functions.
type Functions = AtomicPtr<AtomicPtr<c_void>>;

pub struct Routes {
    /// The functions for every object, whatever its key. NULL lets the exports go by key.
    fixed: Functions,
    /// The top layer's table, or else the routers.
    top: Functions,
    pub routers: &'static Table,
    last: Link<Route>,
    /// The route of every object, while one library's exports take them all.
    sole: Link<Route>,
    /// Whether a handle may be opaque, so that it must not simply be read.
    wary: AtomicBool,
    last_opaque: Link<Platform>,
    /// The driver that was called last by the searches in progress.
    starting: Link<Driver>,
    writer: Guarded<Writer>,
}

struct Writer {
    selections: usize,
    /// Whether a reset has come since the last selection.
    stale: bool,
    /// Whether a search in progress has called a driver whose objects may be opaque.
    may_meet_opaque: bool,
}

const fn functions_of(table: &'static Table) -> *mut AtomicPtr<c_void> {
    ptr::from_ref(table).cast_mut().cast()
}

impl Routes {
    pub const fn new(routers: &'static Table) -> Self {
        Self {
            fixed: AtomicPtr::new(functions_of(routers)),
            top: AtomicPtr::new(functions_of(routers)),
            routers,
            last: Link::none(),
            sole: Link::none(),
            wary: AtomicBool::new(false),
            last_opaque: Link::none(),
            starting: Link::none(),
            writer: Guarded::new(Writer {
                selections: 0,
                stale: true,
                may_meet_opaque: false,
            }),
        }
    }

    /// The path of every forwarded call.
    ///
    /// # Safety
    /// `object` is NULL or a live OpenCL object.
    #[inline(always)]
    pub unsafe fn function_for(&self, object: Handle, slot: Slot) -> Function {
        let functions = 'found: {
            if !object.is_null() {
                let fixed = self.fixed.load(Acquire);
                if !fixed.is_null() {
                    out_of_line();
                    break 'found fixed.cast_const();
                }
                // SAFETY: `fixed` is set whenever an object might have no key.
                let key = unsafe { *object.cast::<usize>() };
                if let Some(route) = PREFERRED[hash(key)].get()
                    && route.key == key
                {
                    break 'found route.entrance.as_ptr();
                }
            }
            out_of_line();
            self.top.load(Acquire)
        };
        // SAFETY: each is a whole table that is never freed. A relaxed load suits a read-only one too.
        unsafe { (*functions.add(slot as usize)).load(Relaxed) }
    }

    pub fn all(&self) -> impl Iterator<Item = &'static Route> + use<> {
        successors(self.last.get(), |route| route.earlier)
    }

    pub fn sole(&self) -> Option<&'static Route> {
        self.sole.get()
    }

    pub fn is_wary(&self) -> bool {
        self.wary.load(Acquire)
    }

    /// The last platform to be selected whose objects have no key.
    pub fn last_opaque(&self) -> Option<&'static Platform> {
        self.last_opaque.get()
    }

    pub fn starting(&self) -> Option<&'static Driver> {
        self.starting.get()
    }

    /// # Safety
    /// `object` is live, and its first word is `key`.
    pub unsafe fn by_key(&self, key: usize, object: Handle) -> Option<&'static Route> {
        let preferred = PREFERRED[hash(key)].get().filter(|route| route.key == key);
        // SAFETY: the caller's promise.
        preferred.or_else(|| with_key(key).max_by_key(|route| unsafe { route.rank(object) }))
    }

    /// Makes the objects of a platform routable.
    pub fn add_platform(&self, platform: &'static Platform) {
        gate::inside(|| {
            if !with_key(platform.key).any(|route| route.platform == Some(platform)) {
                self.add(platform.key, &platform.table, Some(platform));
            }
        });
    }

    /// Remembers where the objects with another key go, unless that would mean waiting.
    pub fn add_class(&self, key: usize, table: Box<Table>, platform: Option<&'static Platform>) {
        gate::if_free(|| {
            if with_key(key).next().is_none() {
                let route = self.add(key, Box::leak(table), platform);
                PREFERRED[hash(key)].set(PREFERRED[hash(key)].get().or(Some(route)));
            }
        });
    }

    #[inline(never)]
    fn add(
        &self,
        key: usize,
        table: &'static Table,
        platform: Option<&'static Platform>,
    ) -> &'static Route {
        let chain = &CHAINS[hash(key)];
        let route = forever(Route {
            entrance: [const { AtomicPtr::new(null_mut()) }; _],
            key,
            table,
            platform,
            selected: AtomicUsize::new(0),
            same_hash: chain.get(),
            earlier: self.last.get(),
        });
        self.fill_entrance(route);
        chain.set(Some(route));
        self.last.set(Some(route));
        route
    }

    /// A call that no layer intercepts goes straight to the driver.
    fn fill_entrance(&self, route: &Route) {
        // SAFETY: `top` is always a table that is never freed.
        let top = unsafe { &*self.top.load(Relaxed).cast::<Table>() };
        for &slot in Slot::ALL {
            let is_direct = top[slot] == self.routers[slot] && !route.table[slot].is_null();
            let function = if is_direct {
                route.table[slot]
            } else {
                top[slot]
            };
            route.entrance[slot as usize].store(function.cast_mut(), Release);
        }
    }

    /// Says that a search is about to call `driver`, whose objects have no route yet.
    pub fn expect(&self, driver: &'static Driver, may_be_opaque: bool) {
        self.change(&|writer| {
            self.starting.set(Some(driver));
            writer.may_meet_opaque |= may_be_opaque;
        });
    }

    /// Takes note of the platforms of a new selection.
    pub fn adopt(&self, platforms: &[&'static Platform]) {
        self.change(&|writer| {
            writer.selections += 1;
            for &platform in platforms {
                let routes = || with_key(platform.key).filter_map(|it| Some((it, it.platform?)));
                for (route, _) in routes().filter(|it| it.1 == platform) {
                    route.selected.store(writer.selections, Relaxed);
                }
                if platform.is_opaque() {
                    self.last_opaque.set(Some(platform));
                    continue;
                }
                let preferred = &PREFERRED[hash(platform.key)];
                preferred.set(None);
                if !routes().any(|(_, other)| platform.needs_dispatch_data_against(other)) {
                    // SAFETY: a platform is an object, and this one has a key.
                    preferred.set(unsafe { self.by_key(platform.key, platform.id) });
                }
            }
        });
    }

    /// Puts a stack of layers in place. With none, `top` is the routers.
    pub fn set_top(&self, top: &'static Table) {
        self.change(&|_| {
            if self.top.swap(functions_of(top), Release) != functions_of(top) {
                self.all().for_each(|route| self.fill_entrance(route));
            }
        });
    }

    /// Says whether a reset has come since the last selection. Also call it when a search ends.
    pub fn set_stale(&self, stale: bool) {
        self.change(&|writer| writer.stale = stale);
    }

    /// Makes a change, and gives the exports the shortest path that is right for every object that
    /// can exist now.
    fn change(&self, change: &dyn Fn(&mut Writer)) {
        self.writer.with(|writer| {
            change(writer);
            if gate::searches() == 0 {
                writer.may_meet_opaque = false;
                self.starting.set(None);
            }
            let has_opaque = self.last_opaque().is_some();
            let mut in_use = self.all().filter(|route| route.selected.load(Relaxed) > 0);
            // A call on an opaque handle must make the selection that a reset left to be made.
            let is_settled = self.starting().is_none() && !(has_opaque && writer.stale);
            // A library's exports take all of its objects. An ICD may have a table for each class.
            let sole = in_use.next().filter(|first| {
                let by_exports = first.platform.is_some_and(|it| it.by_exports);
                is_settled && by_exports && in_use.all(|other| other.table == first.table)
            });
            let wary = has_opaque || writer.may_meet_opaque;
            self.wary.store(wary, Release);
            self.sole.set(sole);
            let fixed = match sole {
                Some(route) => route.entrance.as_ptr().cast_mut(),
                None if wary || self.last.get().is_none() => self.top.load(Relaxed),
                None => null_mut(),
            };
            self.fixed.store(fixed, Release);
        });
    }
}
