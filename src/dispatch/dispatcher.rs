//! Holds the current selection: made at the first call that needs it, and dropped by a reset.

use super::live::{Live, Observer};
use super::routes::Routes;
use super::selection::{Draft, Selection};
use super::stray::Stray;
use crate::discovery::{OwnLayers, Settings};
use crate::driver::{Driver, Exports, Layer, Origin};
use crate::os;
use crate::outcome::{Because, Outcome, Verdict};
use crate::search::{self, Entry, Found, Report, World, log};
use crate::sync::gate::{self, Guarded};
use crate::sync::{Link, intern};
use clstub_api::types::{Function, Handle};
use clstub_api::{Slot, Table};

pub struct Dispatcher {
    pub routes: Routes,
    /// The functions that this library exports.
    pub exports: &'static Table,
    current: Link<Selection>,
    history: Guarded<History>,
}

struct History {
    /// Each reset begins a round.
    round: usize,
    /// The newest search to have ended: its round, its selection and its report.
    newest: Option<(usize, &'static Selection, Report)>,
    /// Every distinct selection. Calls may still be reading any of them, so they are reused.
    selections: Vec<&'static Selection>,
    own_layers: OwnLayers,
}

impl Dispatcher {
    pub const fn new(exports: &'static Table, routers: &'static Table) -> Self {
        Self {
            routes: Routes::new(routers),
            exports,
            current: Link::none(),
            history: Guarded::new(History {
                round: 0,
                newest: None,
                selections: Vec::new(),
                own_layers: OwnLayers::NONE,
            }),
        }
    }

    /// Calls `read` with the selection, which is made now if there is none.
    pub fn with_selection<T>(&self, read: impl FnOnce(&Selection) -> T) -> T {
        Draft::with(|draft| match draft {
            Some(draft) => read(&draft.selection),
            None => read(self.current.get().unwrap_or_else(|| self.select(None))),
        })
    }

    /// The selection, if there is one.
    pub fn current(&self) -> Option<&'static Selection> {
        self.current.get()
    }

    pub fn reset(&self) {
        self.history.with(|history| {
            history.round += 1;
            self.current.set(None);
            self.routes.set_stale(true);
        });
    }

    /// How the current selection came about. If it is made now, `observer` hears of each attempt.
    pub fn report(&self, observer: Observer) -> Vec<Entry> {
        if self.current.get().is_none() && Draft::with(|draft| draft.is_none()) {
            self.select(observer);
        }
        let report = self
            .history
            .with(|history| history.newest.as_ref().map(|it| it.2.clone()));
        report.map_or_else(Vec::new, |report| report.entries())
    }

    /// Searches. Threads that come together each do, so that none waits for another to load a
    /// library. Each driver is still started once, and the first result of a round stands.
    #[cold]
    fn select(&self, observer: Observer) -> &'static Selection {
        gate::set_searching(true);
        let round = self.history.with(|history| history.round);
        let mut settings = Settings::from_environment();
        self.history
            .with(|history| settings.keep_layers(&mut history.own_layers));
        let mut live = Live {
            routes: &self.routes,
            exports: Exports::new(self.exports),
            settings: &settings,
            observer,
            round,
            libraries: Vec::new(),
            platforms: Vec::new(),
            expects_standard_layer: false,
        };
        let found = Draft::default().during(|| search::run(&settings, &mut live));
        self.conclude(found, &mut live)
    }

    #[inline(never)]
    fn conclude(&self, mut found: Found, live: &mut Live) -> &'static Selection {
        let layer_of =
            |&(_, library): &(_, usize)| Layer::of(live.libraries[library].module, live.exports);
        let layers: Vec<_> = found.layers.iter().map(layer_of).collect();
        let platforms = || {
            found
                .platforms
                .iter()
                .map(|it| live.platforms[it.number].1)
                .collect()
        };
        let selection = Box::new(Selection::new(platforms(), found.default));
        let draft = Draft {
            selection: Selection::new(platforms(), found.default),
            driver: None,
        };

        let (selection, is_news) = gate::inside(|| {
            let newest = self
                .history
                .with(|history| history.newest.as_ref().map(|it| (it.0, it.1)));
            let overtaken = newest.filter(|&(round, _)| round >= live.round);
            let selection = overtaken.map(|it| it.1).unwrap_or_else(|| {
                self.routes.adopt(&selection.platforms);
                self.routes
                    .set_top(draft.during(|| self.stack(&layers, &mut found, live)));
                self.history.with(|history| {
                    let selection = intern(&mut history.selections, selection);
                    history.newest = Some((live.round, selection, found.report.clone()));
                    // After a reset during the search, what it read from the environment is stale.
                    // The result then serves only the call that is waiting for it.
                    self.current
                        .set((history.round == live.round).then_some(selection));
                    selection
                })
            });
            gate::set_searching(false);
            self.routes.set_stale(self.current.get().is_none());
            (selection, overtaken.is_none())
        });
        for line in is_news.then(|| log::lines(&found.report)).iter().flatten() {
            clstub_host::print(line);
        }
        selection
    }

    /// Starts the layers, the lowest on our routers, and returns the top table.
    fn stack(
        &self,
        layers: &[Result<&Layer, Outcome>],
        found: &mut Found,
        live: &mut Live,
    ) -> &'static Table {
        let loaders = if layers.is_empty() {
            0
        } else {
            Driver::loaders_started()
        };
        let calls_loader = self
            .routes
            .all()
            .filter_map(|route| route.platform)
            .any(|it| it.by_exports && it.origin != Origin::Driver);
        let mut top = self.routes.routers;
        for (layer, &(at, library)) in layers.iter().zip(&found.layers) {
            let entry = &mut found.report.entries[at];
            live.announce(Verdict::Starting, &entry.candidate, &entry.library);
            entry.outcome = match layer {
                // The loader's exports call it. If it called us in turn, a call would never end.
                Ok(layer)
                    if calls_loader
                        && live.libraries[library].was_loaded
                        && !layer.points_at_us(loaders) =>
                {
                    Verdict::Used.because("used by the vendor's loader, for its platforms alone")
                }
                Ok(layer) => match layer.stack(top, loaders) {
                    Ok(table) => {
                        top = table;
                        Verdict::Used.because("used")
                    }
                    Err(failure) => failure,
                },
                Err(failure) => failure.clone(),
            };
        }
        top
    }

    /// The function in `slot` of the driver that made `object`.
    ///
    /// # Safety
    /// `object` is a live OpenCL object, unless no driver has been started.
    pub unsafe fn function(&self, object: Handle, slot: Slot) -> Option<Function> {
        let routes = &self.routes;
        if let Some(route) = routes.sole() {
            return route.function(slot);
        }
        let has_no_driver = || routes.all().next().is_none() && routes.starting().is_none();
        if has_no_driver() && self.with_selection(|_| has_no_driver()) {
            return None;
        }
        let key = match routes.is_wary() {
            true => os::read_word(object),
            // SAFETY: with no opaque driver about, every object starts with a key.
            false => Some(unsafe { *object.cast::<usize>() }),
        };
        // SAFETY: the caller's promise.
        unsafe {
            match key
                .filter(|&key| key != 0)
                .and_then(|key| routes.by_key(key, object))
            {
                Some(route) => route.function(slot),
                None => self.unrouted_function(
                    key.and_then(|key| Stray::new(routes, self.exports, object, key)),
                    slot,
                ),
            }
        }
    }

    /// For an object with no route. Each guess here comes after all that are surer.
    #[inline(never)]
    fn unrouted_function(&self, stray: Option<Stray>, slot: Slot) -> Option<Function> {
        if let Some(answer) = stray.as_ref().and_then(|it| it.of_listed_driver(slot)) {
            return answer;
        }
        let unlisted = || stray.as_ref()?.of_unlisted_driver(slot);
        match (
            Draft::with(|draft| draft?.driver),
            self.routes.last_opaque(),
        ) {
            (Some(calling), _) => calling.export(slot).or_else(unlisted),
            (None, Some(last)) => self
                .with_selection(Selection::opaque)
                .unwrap_or(last)
                .function(slot),
            // A driver that is starting may call us from a thread of its own.
            (None, None) => unlisted().or_else(|| {
                self.routes
                    .starting()
                    .filter(|_| stray.is_none())?
                    .export(slot)
            }),
        }
    }
}
