//! The environment variables, and the candidates that follow from them.

use super::candidate::{Candidate, Step};
use super::registry::Registries;
use super::system::{self, System};
use crate::os::{self, is_bare};
use crate::outcome::{Because, Outcome, Verdict};
use clstub_api::variables::*;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::env::split_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Where the registry is, below the folder that each of [`ENVIRONMENTS`] names.
const REGISTRY_IN: [&str; ENVIRONMENTS.len()] = [".libs", "etc/OpenCL/vendors"];

/// Which of our own layers are in use.
#[derive(Clone, Copy)]
pub struct OwnLayers {
    cache: bool,
    trace: bool,
}

impl OwnLayers {
    pub const NONE: Self = Self {
        cache: false,
        trace: false,
    };
}

/// The environment at one moment.
#[derive(Clone)]
pub struct Settings {
    /// The variables that are set and not empty.
    variables: Vec<(&'static str, OsString)>,
    /// A privileged process obeys no variable.
    privileged: bool,
    system: &'static System,
    pub debug: bool,
    own_layers: OwnLayers,
}

impl Settings {
    #[inline(never)]
    pub fn from_environment() -> Self {
        let privileged = clstub_host::is_privileged();
        Self::new(clstub_host::untrusted_variable, privileged, system::HOST)
    }

    pub fn new(
        read: impl Fn(&str) -> Option<OsString>,
        privileged: bool,
        system: &'static System,
    ) -> Self {
        let mut variables = Vec::new();
        for &name in [&CHOOSERS[..], &OTHERS, &ENVIRONMENTS]
            .into_iter()
            .flatten()
        {
            variables.extend(read(name).map(|value| (name, value)));
        }
        let mut settings = Self {
            variables,
            privileged,
            system,
            debug: false,
            own_layers: OwnLayers::NONE,
        };
        let is_on = |name| settings.get(name).is_some_and(|value| value != "0");
        let (cache, trace) = (is_on(CACHE), is_on(TRACE));
        (settings.debug, settings.own_layers) = (is_on(DEBUG), OwnLayers { cache, trace });
        settings
    }

    /// Our own layers hold state for the program's objects, so once in use they stay. This merges
    /// those that are wanted now with those `in_use`, both ways.
    pub fn keep_layers(&mut self, in_use: &mut OwnLayers) {
        in_use.cache |= self.own_layers.cache;
        in_use.trace |= self.own_layers.trace;
        self.own_layers = *in_use;
    }

    pub fn is_privileged(&self) -> bool {
        self.privileged
    }

    fn get(&self, name: &str) -> Option<&OsString> {
        let (_, value) = self
            .variables
            .iter()
            .find(|(variable, _)| *variable == name)?;
        (!self.privileged).then_some(value)
    }

    /// The elements of a variable that holds a list.
    fn list(&self, name: &str) -> Vec<PathBuf> {
        let elements = self.get(name).into_iter().flat_map(split_paths);
        elements
            .filter(|path| !path.as_os_str().is_empty())
            .collect()
    }

    /// The folders that a variable lists, or else the system's.
    fn folders(&self, name: &str, system: &[&str]) -> Vec<PathBuf> {
        match self.get(name) {
            Some(_) => self.list(name),
            None => system.iter().map(PathBuf::from).collect(),
        }
    }

    fn layer_folders(&self) -> Vec<PathBuf> {
        self.folders(LAYER_PATH, self.system.layer_folders)
    }

    /// A file that the user named. A bare `.icd` or `.lay` name is looked up in the usual folders.
    fn named(&self, step: Step, source: &'static str, name: &Path) -> Candidate {
        let mut candidate = Candidate {
            named: true,
            ..Candidate::new(step, source, name)
        };
        if candidate.is_entry_file() && is_bare(name) {
            let folders = match step {
                Step::Layer => self.layer_folders(),
                _ => self.folders(VENDOR_PATH, self.system.registries),
            };
            match folders
                .iter()
                .map(|folder| folder.join(name))
                .find(|path| path.exists())
            {
                Some(path) => candidate.name = path,
                None => candidate.settled = Some(Outcome::missing()),
            }
        }
        candidate
    }

    fn named_in(&self, step: Step, variable: &'static str) -> Vec<Candidate> {
        self.list(variable)
            .iter()
            .map(|name| self.named(step, variable, name))
            .collect()
    }

    pub fn chain(&self) -> Vec<Candidate> {
        let candidate = |source| Some(self.named(Step::Chain, source, self.get(source)?.as_ref()));
        CHAIN.into_iter().filter_map(candidate).collect()
    }

    /// The drivers to try when the chain has no winner.
    pub fn beyond_chain(&self) -> Vec<Candidate> {
        let mut candidates = self.named_in(Step::Filenames, FILENAMES);
        let Some(variable) = [VENDORS, VENDOR_PATH]
            .into_iter()
            .find(|v| self.get(v).is_some())
        else {
            let registry = |(name, below)| Some((name, Path::new(self.get(name)?).join(below)));
            let environments = ENVIRONMENTS
                .into_iter()
                .zip(REGISTRY_IN)
                .filter_map(registry);
            candidates.extend(self.system.candidates(environments.collect()));
            return candidates;
        };
        let mut registries = Registries::default();
        for name in self.list(variable) {
            if name.is_dir() {
                candidates.extend(registries.read(Step::Vendors, variable, &name));
            } else {
                candidates.push(self.named(Step::Vendors, variable, &name));
            }
        }
        candidates
    }

    /// The layers, the one nearest to the drivers first.
    pub fn layers(&self) -> Vec<Candidate> {
        let source = self.get(LAYER_PATH).map_or("layer folder", |_| LAYER_PATH);
        let OwnLayers { cache, trace } = self.own_layers;
        let mut layers = Vec::from_iter(cache.then(|| own_layer(CACHE, "cache")));
        #[cfg(windows)]
        layers.extend(system::windows::layers());
        let mut registries = Registries::default();
        for folder in self.layer_folders() {
            layers.extend(registries.read(Step::Layer, source, &folder));
        }
        layers.extend(self.named_in(Step::Layer, LAYERS));
        layers.extend(trace.then(|| own_layer(TRACE, "trace")));
        layers
    }

    pub fn sorts_platforms(&self) -> bool {
        self.get(SORT).is_none_or(|value| value != "none")
    }

    /// The index of the default platform among `count`. The error says why the variable is ignored.
    pub fn default_platform(&self, count: usize) -> Result<usize, Candidate> {
        let Some(value) = self.get(DEFAULT_PLATFORM) else {
            return Ok(0);
        };
        let index = value.to_str().and_then(|text| text.parse().ok());
        index.filter(|&index| index < count).ok_or_else(|| {
            ignored(
                DEFAULT_PLATFORM,
                value,
                &format!("it is not an index into {count} platforms"),
            )
        })
    }

    /// The variables that are set and have no effect, whatever the drivers are.
    pub fn ignored(&self) -> Vec<Candidate> {
        let lists_vendors = |value: &OsString| split_paths(value).all(|name| !is_bare(&name));
        let why = |name, value: &OsString| match name {
            _ if self.privileged => Some("the process is privileged"),
            VENDOR_PATH if self.get(VENDORS).is_some_and(lists_vendors) => {
                Some("OCL_ICD_VENDORS is set")
            }
            SORT if value != "none" && value != "devices" => Some("it takes none or devices"),
            _ => None,
        };
        let variables = self.variables.iter();
        variables
            .filter_map(|(name, value)| Some(ignored(name, value, why(*name, value)?)))
            .collect()
    }
}

/// One of our layers: the file beside this library, or else wherever the dynamic linker finds it.
fn own_layer(variable: &'static str, job: &str) -> Candidate {
    let name = format!("{DLL_PREFIX}clstub_{job}{DLL_SUFFIX}");
    let this = os::file_at(own_layer as _).filter(|file| !is_bare(file));
    let beside = this.and_then(|file| Some(file.canonicalize().ok()?.with_file_name(&name)));
    let file = beside.filter(|file| file.exists());
    Candidate::new(Step::Layer, variable, file.unwrap_or(name.into()))
}

fn ignored(variable: &'static str, value: &OsString, why: &str) -> Candidate {
    let settled = Some(Verdict::Ignored.because(format!("ignored: {why}")));
    Candidate {
        named: true,
        settled,
        ..Candidate::new(Step::Setting, variable, value)
    }
}

#[cfg(test)]
mod tests;
