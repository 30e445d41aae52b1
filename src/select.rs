//! The search: which candidates are tried, which are kept, and in what order their platforms come.

use crate::api::Table;
use crate::discovery::{Candidate, Settings, Step};
use crate::dispatch::{ROUTE, routes};
use crate::driver::{Driver, Platform};
use crate::layers;
use crate::library::{self, Library};
use crate::report::Because;
use crate::report::{Entry, Kind, Outcome, Report, Verdict, log};
use crate::state::{self, Selection};

/// Leaves the selection as this thread's draft. Returns the top layer and the report.
pub fn run(settings: Settings) -> (Option<&'static Table>, Report) {
    let mut search = Search {
        settings: &settings,
        entries: Vec::new(),
        tried: Vec::new(),
    };
    search.add(settings.chain());
    if !search.first_of(Step::Chain) {
        search.add(settings.beyond_chain());
        search.list_drivers();
    }
    let mut ignored = settings.ignored();
    let platforms = search.ordered_platforms();
    let default = settings
        .default_platform(platforms.len())
        .unwrap_or_else(|variable| {
            ignored.push(variable);
            0
        });
    routes::adopt(&platforms);
    draft(platforms, default);

    search.add(settings.layers());
    let top_layer = search.stack_layers();
    search.add(ignored);
    let report = Report {
        entries: search.entries,
        settings,
    };
    log::verdicts(&report);
    (top_layer, report)
}

fn draft(platforms: Vec<&'static Platform>, default: usize) {
    let ids: Vec<_> = platforms.iter().map(|platform| platform.id).collect();
    state::draft(Selection {
        default: ids.get(default).copied(),
        ids,
        platforms,
    });
}

/// Most GPUs first, then most CPUs, then most devices. Ties keep their order.
fn by_devices(platforms: &[&'static Platform]) -> Vec<&'static Platform> {
    let (mut counts, mut sorted) = (Vec::new(), Vec::new());
    for &platform in platforms {
        let count = platform.device_counts();
        let at = counts.partition_point(|&earlier| earlier >= count);
        counts.insert(at, count);
        sorted.insert(at, platform);
    }
    sorted
}

/// A driver that is open, with the index of its entry.
type Opened = (usize, &'static Driver);

struct Search<'a> {
    settings: &'a Settings,
    entries: Vec<Entry>,
    /// The libraries that loaded, with the index of the entry that reached each first.
    tried: Vec<(usize, &'static Library)>,
}

impl Search<'_> {
    fn add(&mut self, candidates: Vec<Candidate>) {
        self.entries.extend(candidates.into_iter().map(Entry::new));
    }

    fn untried(&self, steps: &[Step]) -> Vec<usize> {
        let wanted =
            |entry: &Entry| steps.contains(&entry.candidate.step) && entry.is(Verdict::Untried);
        (0..self.entries.len())
            .filter(|&at| wanted(&self.entries[at]))
            .collect()
    }

    fn platforms(&self) -> impl Iterator<Item = &'static Platform> {
        self.entries
            .iter()
            .flat_map(|entry| entry.platforms.iter().copied())
    }

    /// Tries the candidates of `step` until one has a platform.
    fn first_of(&mut self, step: Step) -> bool {
        let mut untried = self.untried(&[step]).into_iter();
        untried.any(|at| self.open(at).is_some_and(|opened| self.start(opened)))
    }

    /// Opens all before it starts any: a running driver may make its compiler's symbols global.
    fn all_of(&mut self, steps: &[Step]) {
        let opened: Vec<Opened> = self
            .untried(steps)
            .into_iter()
            .filter_map(|at| self.open(at))
            .collect();
        for driver in opened {
            self.start(driver);
        }
    }

    /// Everything after the chain.
    fn list_drivers(&mut self) {
        self.all_of(&[Step::Filenames, Step::Vendors]);
        if self.first_of(Step::Default) && self.platforms().all(Platform::is_opaque) {
            return self.keep_opaque_driver_alone();
        }
        self.all_of(&[Step::Registry, Step::WellKnown]);
        self.keep_opaque_driver_alone();
        if self.platforms().next().is_none() {
            self.last_resort();
        }
    }

    /// Opaque objects cannot be told apart, so such a driver is used only if it can serve alone.
    fn keep_opaque_driver_alone(&mut self) {
        let mut others = self.platforms().any(|platform| !platform.is_opaque());
        for entry in &mut self.entries {
            if entry.kind == Kind::Opaque && std::mem::replace(&mut others, true) {
                entry.platforms.clear();
                entry.refuse(
                    Verdict::Opaque.because(
                        "has no dispatch table, so it cannot be listed beside other drivers",
                    ),
                );
            }
        }
    }

    /// Another loader in a default path may know of drivers that we do not.
    fn last_resort(&mut self) {
        // It would open the damaged file, and that kills the process.
        if self
            .entries
            .iter()
            .any(|entry| entry.candidate.step == Step::Registry && entry.is(Verdict::Damaged))
        {
            return;
        }
        for (at, library) in self.tried.clone() {
            let entry = &self.entries[at];
            if entry.candidate.step == Step::Default
                && entry.is(Verdict::Loader)
                && Driver::of(library).is_ok_and(|driver| self.start((at, driver)))
            {
                return;
            }
        }
    }

    /// Runs a stage of an entry's trial, and records its failure.
    fn attempt<T>(
        &mut self,
        action: &str,
        at: usize,
        stage: impl FnOnce(&mut Self) -> Result<T, Outcome>,
    ) -> Option<T> {
        if self.settings.debug {
            log::attempt(action, &self.entries[at]);
        }
        stage(self)
            .map_err(|outcome| self.entries[at].refuse(outcome))
            .ok()
    }

    fn load(&mut self, at: usize) -> Result<&'static Library, Outcome> {
        let library = library::load(&self.entries[at].library)?;
        self.entries[at].file.clone_from(&library.file);
        // A layer may also be a driver.
        let is_layer = |at: usize| self.entries[at].candidate.step == Step::Layer;
        let mut earlier = self
            .tried
            .iter()
            .filter(|(other, _)| is_layer(*other) == is_layer(at));
        if let Some(&(first, _)) = earlier.find(|(_, other)| std::ptr::eq(*other, library)) {
            return Err(self.duplicate("is the same library as", first));
        }
        self.tried.push((at, library));
        Ok(library)
    }

    /// The index of the entry that lists this platform already.
    fn lister_of(&self, platform: &Platform) -> Option<usize> {
        let lists_it = |entry: &Entry| {
            entry
                .platforms
                .iter()
                .any(|other| platform.is_same_as(other))
        };
        self.entries.iter().position(lists_it)
    }

    fn duplicate(&self, relation: &str, first: usize) -> Outcome {
        Verdict::Duplicate.because(format!(
            "{relation} {}",
            self.entries[first].candidate.label()
        ))
    }

    fn open(&mut self, at: usize) -> Option<Opened> {
        self.attempt("opening", at, |search| {
            let driver = Driver::of(search.load(at)?)?;
            let entry = &mut search.entries[at];
            entry.kind = driver.kind;
            if driver.kind == Kind::Loader && !entry.candidate.may_be_a_loader() {
                return Err(Verdict::Loader.because("is another ICD loader, not a driver"));
            }
            Ok((at, driver))
        })
    }

    fn start(&mut self, (at, driver): Opened) -> bool {
        let started = self.attempt("starting", at, |search| {
            let mut platforms = driver.start()?;
            let earlier = platforms.last().and_then(|last| search.lister_of(last));
            platforms.retain(|platform| search.lister_of(platform).is_none());
            if let Some(earlier) = earlier.filter(|_| platforms.is_empty()) {
                return Err(search.duplicate("has the same platforms as", earlier));
            }
            let entry = &mut search.entries[at];
            if platforms.iter().any(|platform| platform.is_opaque()) {
                entry.kind = Kind::Opaque;
            }
            entry.platforms = platforms;
            entry.outcome = Verdict::Used.because("used");
            Ok(())
        });
        started.is_some()
    }

    /// The listed platforms. Those that a registry gave come last, sorted as ocl-icd sorts them.
    fn ordered_platforms(&self) -> Vec<&'static Platform> {
        let (mut front, mut sorted) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            match entry.candidate.step {
                Step::Vendors | Step::Registry | Step::WellKnown => sorted.extend(&entry.platforms),
                _ => front.extend(&entry.platforms),
            }
        }
        // Asking for devices starts most of a driver, so ask only when there is something to sort.
        if sorted.len() > 1 && self.settings.sorts_platforms() {
            draft(self.platforms().collect(), 0);
            sorted = by_devices(&sorted);
        }
        front.append(&mut sorted);
        front
    }

    fn stack_layers(&mut self) -> Option<&'static Table> {
        let mut top = None;
        for at in self.untried(&[Step::Layer]) {
            let below = top.unwrap_or(&ROUTE);
            let stack = |search: &mut Self| layers::stack(search.load(at)?, below);
            if let Some(table) = self.attempt("opening", at, stack) {
                self.entries[at].outcome = Verdict::Used.because("used");
                top = Some(table);
            }
        }
        top
    }
}
