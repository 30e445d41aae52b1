//! The world of a real search: this process, with its libraries and drivers.

use super::routes::Routes;
use super::selection::{Draft, Selection};
use crate::discovery::{Candidate, Settings, Step};
use crate::driver::{Driver, Exports, Platform, Role};
use crate::load;
use crate::os::{self, Module};
use crate::outcome::{Because, Outcome, Verdict};
use crate::search::{Entry, LibraryId, Listed, World};
use crate::sync::gate;
use clstub_api::variables::{CACHE, TRACE};
use std::path::{Path, PathBuf};

/// Hears of each attempt before it is made.
pub type Observer<'a> = Option<&'a dyn Fn(&Entry)>;

pub struct Library {
    pub module: Module,
    name: PathBuf,
    /// Whether it is a layer that was in the process before this search came to it.
    pub was_loaded: bool,
}

pub struct Live<'a> {
    pub routes: &'a Routes,
    pub exports: Exports,
    pub settings: &'a Settings,
    pub observer: Observer<'a>,
    pub round: usize,
    /// What a [`LibraryId`] indexes.
    pub libraries: Vec<Library>,
    /// What the number of a [`Listed`] indexes.
    pub platforms: Vec<(&'static Driver, &'static Platform)>,
    /// Whether the next library to be loaded is a layer that another loader would start too.
    pub expects_standard_layer: bool,
}

impl Live<'_> {
    /// Whether a registry, or a variable that other loaders read, names the driver in `module`.
    fn is_registered(&self, module: Module) -> bool {
        let mut candidates = self.settings.beyond_chain().into_iter();
        candidates.any(|candidate| {
            let names_it = |name: PathBuf| os::loaded(&name) == Some(module);
            !matches!(candidate.step, Step::Default | Step::WellKnown)
                && candidate.library().is_ok_and(names_it)
        })
    }

    fn start_module(&mut self, module: Module) -> Result<Vec<Listed>, Outcome> {
        let driver = Driver::of(module, self.exports)?;
        self.routes.expect(driver, driver.role != Role::Icd);
        let mut draft = Draft {
            driver: Some(driver),
            ..Draft::default()
        };
        let listing = draft.during(|| driver.start(self.round))?;
        draft.selection.ids.clone_from(&listing.ids);
        draft.selection.default = listing.ids.first().copied();

        let (mut listed, mut failure) = (Vec::new(), None);
        for &id in &listing.ids {
            let is_registered = |module| self.is_registered(module);
            match draft
                .during(|| driver.platform(&listing, id, &is_registered, self.routes.routers))
            {
                Ok(platform) => {
                    self.routes.add_platform(platform);
                    let (number, is_opaque) = (self.platforms.len(), platform.is_opaque());
                    listed.push(Listed {
                        number,
                        id,
                        is_opaque,
                        origin: platform.origin,
                    });
                    self.platforms.push((driver, platform));
                }
                Err(outcome) => failure = Some(outcome),
            }
        }
        failure
            .filter(|_| listed.is_empty())
            .map_or(Ok(listed), Err)
    }
}

impl World for Live<'_> {
    fn announce(&mut self, action: Verdict, candidate: &Candidate, library: &Path) {
        self.expects_standard_layer =
            candidate.step == Step::Layer && ![CACHE, TRACE].contains(&candidate.source);
        let verb = if action == Verdict::Opening {
            "opening"
        } else {
            "starting"
        };
        if self.settings.debug {
            clstub_host::print(&format!("{verb} {}", library.display()));
        }
        if let Some(observer) = self.observer {
            observer(&Entry::with(
                candidate.clone(),
                library.into(),
                action.because(verb),
            ));
        }
    }

    fn load(&mut self, name: &Path) -> Result<(LibraryId, PathBuf), Outcome> {
        let was_loaded = self.expects_standard_layer && os::loaded(name).is_some();
        let load::Library { module, file, .. } = load::load(name)?;
        let known = self.libraries.iter().position(|it| it.module == *module);
        let id = known.unwrap_or_else(|| {
            self.libraries.push(Library {
                module: *module,
                name: name.into(),
                was_loaded: false,
            });
            self.libraries.len() - 1
        });
        self.libraries[id].was_loaded |= was_loaded;
        Ok((id, file.clone()))
    }

    fn examine(&mut self, library: LibraryId) -> Result<Role, Outcome> {
        Ok(Driver::of(self.libraries[library].module, self.exports)?.role)
    }

    fn start(&mut self, library: LibraryId) -> Result<Vec<Listed>, Outcome> {
        let module = self.libraries[library].module;
        self.start_module(module).or_else(|failure| {
            // On Android a library can open in our namespace, and find its GPU only in the vendor's.
            let other =
                os::open_for_vendor(&self.libraries[library].name).filter(|it| *it != module);
            other
                .and_then(|it| self.start_module(it).ok())
                .ok_or(failure)
        })
    }

    fn count_devices(&mut self, platform: &Listed) -> [u32; 3] {
        let (driver, platform) = self.platforms[platform.number];
        self.routes.expect(driver, driver.role != Role::Icd);
        let draft = Draft {
            selection: Selection::new(vec![platform], 0),
            driver: Some(driver),
        };
        // Most drivers do the greater part of their start here.
        draft.during(|| gate::inside(|| platform.device_counts()))
    }
}
