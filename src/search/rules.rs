//! The steps of the search, as `docs/search-order.md` gives them.

use super::report::{Entry, Kind, Report};
use super::world::{LibraryId, Listed, World};
use crate::discovery::{Candidate, Settings, Step};
use crate::driver::{Origin, Role};
use crate::outcome::{Because, Outcome, Verdict};

/// The steps whose drivers are all used, and sorted together.
const REGISTERED: [Step; 3] = [Step::Environment, Step::Registry, Step::WellKnown];

pub struct Found {
    /// In the order in which programs see them.
    pub platforms: Vec<Listed>,
    /// The index of the platform that NULL stands for.
    pub default: usize,
    /// The layers that loaded, the lowest first, each with the index of its entry. None is started.
    pub layers: Vec<(usize, LibraryId)>,
    pub report: Report,
}

pub fn run(settings: &Settings, world: &mut dyn World) -> Found {
    let mut search = Search {
        world,
        entries: Vec::new(),
        loaded: Vec::new(),
    };
    search.add(settings.chain());
    if !search.first_of(Step::Chain) {
        search.add(settings.beyond_chain());
        search.list_drivers();
    }
    finish(search, settings)
}

/// Apart from `run`, so that its frame is not on the stack while drivers load. The first call may
/// come on a thread with 16 KB, and the dynamic linker needs most of that.
#[inline(never)]
fn finish(mut search: Search, settings: &Settings) -> Found {
    let platforms = search.ordered_platforms(settings.sorts_platforms());
    let mut ignored = settings.ignored();
    let default = settings.default_platform(platforms.len());
    let default = default
        .map_err(|variable| ignored.push(variable))
        .unwrap_or(0);

    // A layer may also be a driver.
    search.loaded.clear();
    search.add(settings.layers());
    for at in search.untried(&[Step::Layer]) {
        search.attempt(Verdict::Opening, at, &|search| search.load(at).map(drop));
    }
    search.add(ignored);
    let report = Report {
        entries: search.entries,
        settings: settings.clone(),
    };
    Found {
        platforms,
        default,
        layers: search.loaded,
        report,
    }
}

fn another_loader() -> Outcome {
    Verdict::Loader.because("is another ICD loader, not a driver")
}

struct Search<'a> {
    world: &'a mut dyn World,
    entries: Vec<Entry>,
    /// The libraries that loaded, each with the index of the entry that reached it first.
    loaded: Vec<(usize, LibraryId)>,
}

impl Search<'_> {
    fn add(&mut self, candidates: Vec<Candidate>) {
        self.entries.extend(candidates.into_iter().map(Entry::new));
    }

    fn untried(&self, steps: &[Step]) -> Vec<usize> {
        let wanted = |it: &Entry| steps.contains(&it.candidate.step) && it.is(Verdict::Untried);
        (0..self.entries.len())
            .filter(|&at| wanted(&self.entries[at]))
            .collect()
    }

    fn platforms(&self) -> impl Iterator<Item = &Listed> {
        self.entries.iter().flat_map(|entry| &entry.platforms)
    }

    /// Everything after the chain.
    fn list_drivers(&mut self) {
        self.all_of(&[Step::Filenames, Step::Vendors]);
        // Of two builds that cannot share a process, the one that is opened first wins.
        self.open_all(&[Step::Environment]);
        if !(self.first_of(Step::Default) && self.platforms().all(|it| it.is_opaque)) {
            self.all_of(&REGISTERED);
        }
        self.settle_opaque_drivers();
        // Another loader in a default path may know of drivers that we do not.
        for at in 0..self.entries.len() {
            let entry = &self.entries[at];
            if entry.candidate.step == Step::Default
                && entry.is(Verdict::Loader)
                && self.platforms().next().is_none()
                && self.is_safe_for_loaders()
            {
                self.start(at, true);
            }
        }
    }

    /// Tries the candidates of `step` until one has a platform.
    fn first_of(&mut self, step: Step) -> bool {
        self.untried(&[step]).into_iter().any(|at| {
            if !self.open(at) {
                return false;
            }
            let entry = &self.entries[at];
            if entry.kind != Kind::Loader || entry.candidate.may_be_a_loader() {
                return self.start(at, true);
            }
            // A vendor's loader looks like any other, so it has to be asked. The registered drivers
            // go first, to be loaded our way, and to show which platforms only the loader has.
            self.all_of(&REGISTERED);
            self.entries[at].refuse(another_loader());
            self.is_safe_for_loaders() && self.start(at, false)
        })
    }

    /// Another loader would open a damaged file that we refused, and that kills the process.
    /// Android's linker refuses it too.
    fn is_safe_for_loaders(&self) -> bool {
        let is_read =
            |entry: &&Entry| matches!(entry.candidate.step, Step::Filenames | Step::Registry);
        cfg!(target_os = "android")
            || !self
                .entries
                .iter()
                .filter(is_read)
                .any(|entry| entry.is(Verdict::Damaged))
    }

    fn open_all(&mut self, steps: &[Step]) {
        for at in self.untried(steps) {
            self.open(at);
        }
    }

    /// Opens all before it starts any: a running driver may make its compiler's symbols global.
    fn all_of(&mut self, steps: &[Step]) {
        self.open_all(steps);
        for at in self.untried(steps) {
            self.start(at, true);
        }
    }

    /// Runs a stage of an entry's trial, and records its failure.
    fn attempt(
        &mut self,
        action: Verdict,
        at: usize,
        stage: &dyn Fn(&mut Self) -> Result<(), Outcome>,
    ) -> bool {
        self.announce(action, at);
        stage(self)
            .map_err(|outcome| self.entries[at].refuse(outcome))
            .is_ok()
    }

    fn announce(&mut self, action: Verdict, at: usize) {
        let entry = &self.entries[at];
        self.world
            .announce(action, &entry.candidate, &entry.library);
    }

    fn library_of(&self, at: usize) -> Option<LibraryId> {
        Some(self.loaded.iter().find(|loaded| loaded.0 == at)?.1)
    }

    fn load(&mut self, at: usize) -> Result<LibraryId, Outcome> {
        let (library, file) = self.world.load(&self.entries[at].library)?;
        self.entries[at].file = file;
        if let Some(&(first, _)) = self.loaded.iter().find(|loaded| loaded.1 == library) {
            return Err(self.duplicate("is the same library as", first));
        }
        self.loaded.push((at, library));
        Ok(library)
    }

    fn duplicate(&self, relation: &str, other: usize) -> Outcome {
        let other = &self.entries[other].candidate;
        Verdict::Duplicate
            .because(format!("{relation} {}", other.label()))
            .about(&other.name)
    }

    fn open(&mut self, at: usize) -> bool {
        self.library_of(at).is_some()
            || self.attempt(Verdict::Opening, at, &|search| {
                let library = search.load(at)?;
                let role = search.world.examine(library)?;
                let entry = &mut search.entries[at];
                entry.kind = match role {
                    Role::Icd => Kind::Icd,
                    Role::Exports => Kind::Exports,
                    Role::Pixel => Kind::Pixel,
                    Role::Loader | Role::OclIcd => Kind::Loader,
                };
                let may_be_a_vendors =
                    role == Role::Loader && entry.candidate.step == Step::Default;
                match role.is_loader() && !may_be_a_vendors && !entry.candidate.may_be_a_loader() {
                    true => Err(another_loader()),
                    false => Ok(()),
                }
            })
    }

    /// Lists the platforms of an entry that is open. A loader with no driver of its own counts only
    /// if `any_loader` will do.
    fn start(&mut self, at: usize, any_loader: bool) -> bool {
        self.attempt(Verdict::Starting, at, &|search| {
            let library = search.library_of(at).ok_or_else(Outcome::missing)?;
            let listed = search.world.start(library)?;
            let mut refusal = None;
            for registered in [false, true] {
                if registered && !any_loader && search.entries[at].platforms.is_empty() {
                    return Err(another_loader());
                }
                let is_due = |it: &&Listed| (it.origin == Origin::Registered) == registered;
                for &platform in listed.iter().filter(is_due) {
                    refusal = search.claim(at, platform).err();
                }
            }
            let entry = &mut search.entries[at];
            let has = |wanted: fn(&Listed) -> bool| entry.platforms.iter().any(wanted);
            if has(|it| it.is_opaque) {
                entry.kind = Kind::Opaque;
            } else if has(|it| matches!(it.origin, Origin::BuiltIn | Origin::Unregistered)) {
                entry.kind = Kind::VendorLoader;
            }
            entry.outcome = Verdict::Used.because("used");
            refusal
                .filter(|_| entry.platforms.is_empty())
                .map_or(Ok(()), Err)
        })
    }

    /// Gives a platform to an entry, unless another has it. A loader takes its built-in driver from
    /// an `.icd` file that names it too, since only the loader can read that driver's table.
    fn claim(&mut self, at: usize, platform: Listed) -> Result<(), Outcome> {
        const RELATION: &str = "has the same platforms as";
        let has_it = |entry: &Entry| entry.platforms.iter().any(|it| it.is_same_as(&platform));
        if let Some(other) = self.entries.iter().position(has_it) {
            if platform.origin != Origin::BuiltIn {
                return Err(self.duplicate(RELATION, other));
            }
            let duplicate = self.duplicate(RELATION, at);
            let other = &mut self.entries[other];
            other.platforms.retain(|it| !it.is_same_as(&platform));
            if other.platforms.is_empty() {
                other.refuse(duplicate);
            }
        }
        self.entries[at].platforms.push(platform);
        Ok(())
    }

    fn count_devices(&mut self, at: usize, platform: &Listed) -> [u32; 3] {
        self.announce(Verdict::Starting, at);
        self.world.count_devices(platform)
    }

    /// Two drivers' opaque objects cannot be told apart, and telling them from other objects slows
    /// every call. So beside other drivers an opaque one is used only if it has the best devices.
    fn settle_opaque_drivers(&mut self) {
        let is_opaque = |entry: &Entry| entry.kind == Kind::Opaque;
        let used = || self.entries.iter().filter(|entry| entry.is(Verdict::Used));
        if !used().any(is_opaque) || used().count() == 1 {
            return;
        }
        let (mut best, mut counts) = (None, Vec::new());
        for at in 0..self.entries.len() {
            let mut most = [0; 3];
            for platform in self.entries[at].platforms.clone() {
                most = most.max(self.count_devices(at, &platform));
            }
            let entry = &self.entries[at];
            let rank = (entry.is(Verdict::Used), most, !is_opaque(entry));
            best = best.filter(|&(_, best)| best >= rank).or(Some((at, rank)));
            counts.push(most);
        }
        let Some((best, (.., has_table))) = best else {
            return;
        };
        for (at, entry) in self.entries.iter_mut().enumerate() {
            if at != best && is_opaque(entry) {
                entry.refuse(
                    Verdict::Opaque
                        .because("has no dispatch table, and another driver has devices as good"),
                );
            } else if at != best && !has_table && entry.is(Verdict::Used) && counts[at] == [0; 3] {
                entry.refuse(Verdict::NoPlatform.because(
                    "has no device, and would slow the calls to a driver with no dispatch table",
                ));
            }
        }
    }

    /// The listed platforms. Those that a registry gave come last, sorted as ocl-icd sorts them: most
    /// GPUs first, then most CPUs, then most devices. Ties keep their order.
    fn ordered_platforms(&mut self, sort: bool) -> Vec<Listed> {
        let (mut platforms, mut registered) = (Vec::new(), Vec::new());
        for (at, entry) in self.entries.iter().enumerate() {
            match entry.candidate.step {
                Step::Chain | Step::Filenames | Step::Default => platforms.extend(&entry.platforms),
                _ => registered.extend(entry.platforms.iter().map(|&platform| (at, platform))),
            }
        }
        // Asking for devices starts most of a driver, so ask only when there is something to sort.
        let (sort, front, mut counts) = (sort && registered.len() > 1, platforms.len(), Vec::new());
        for (at, platform) in registered {
            let count = if sort {
                self.count_devices(at, &platform)
            } else {
                [0; 3]
            };
            let place = counts.partition_point(|&earlier| earlier >= count);
            counts.insert(place, count);
            platforms.insert(front + place, platform);
        }
        platforms
    }
}
