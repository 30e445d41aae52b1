//! The environment variables, and the candidates that follow from them.

use super::system::{self, System};
use super::{Candidate, Step, entry_file, is_bare};
use crate::os;
use crate::report::Because;
use crate::report::{Outcome, Verdict};
use std::env::split_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const CHAIN: [&str; 4] = [
    "LIBOPENCL_SO_PATH",
    "LIBOPENCL_SO_PATH_2",
    "LIBOPENCL_SO_PATH_3",
    "LIBOPENCL_SO_PATH_4",
];
const DEBUG: &str = "LIBOPENCL_DEBUG";
const FILENAMES: &str = "OCL_ICD_FILENAMES";
const VENDORS: &str = "OCL_ICD_VENDORS";
const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
const SORT: &str = "OCL_ICD_PLATFORM_SORT";
const DEFAULT_PLATFORM: &str = "OCL_ICD_DEFAULT_PLATFORM";
const LAYERS: &str = "OPENCL_LAYERS";
const LAYER_PATH: &str = "OPENCL_LAYER_PATH";
const OTHERS: [&str; 8] = [
    DEBUG,
    FILENAMES,
    VENDORS,
    VENDOR_PATH,
    SORT,
    DEFAULT_PLATFORM,
    LAYERS,
    LAYER_PATH,
];

/// The environment at one moment.
#[derive(Clone)]
pub struct Settings {
    /// The variables that are set and not empty.
    variables: Vec<(&'static str, OsString)>,
    /// A privileged process obeys no variable.
    privileged: bool,
    system: &'static System,
    pub debug: bool,
}

impl Settings {
    pub fn from_environment() -> Self {
        Self::new(
            |name| std::env::var_os(name),
            os::is_privileged(),
            system::HOST,
        )
    }

    fn new(
        read: impl Fn(&str) -> Option<OsString>,
        privileged: bool,
        system: &'static System,
    ) -> Self {
        let variable = |name: &'static str| {
            let value = os::from_bytes(read(name)?.as_encoded_bytes().trim_ascii());
            (!value.is_empty()).then_some((name, value))
        };
        let variables = CHAIN
            .into_iter()
            .chain(OTHERS)
            .filter_map(variable)
            .collect();
        let mut settings = Self {
            variables,
            privileged,
            system,
            debug: false,
        };
        settings.debug = settings.get(DEBUG).is_some_and(|value| value != "0");
        settings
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
            candidates.extend(self.system.candidates());
            return candidates;
        };
        for name in self.list(variable) {
            if name.is_dir() {
                candidates.extend(entry_file::in_folder(Step::Vendors, variable, &name));
            } else {
                candidates.push(self.named(Step::Vendors, variable, &name));
            }
        }
        candidates
    }

    /// The layers, the one nearest to the drivers first.
    pub fn layers(&self) -> Vec<Candidate> {
        let source = self.get(LAYER_PATH).map_or("layer folder", |_| LAYER_PATH);
        let in_folder = |folder: PathBuf| entry_file::in_folder(Step::Layer, source, &folder);
        let listed = self.layer_folders().into_iter().flat_map(in_folder);
        #[cfg(windows)]
        let listed = system::windows::layers().into_iter().chain(listed);
        listed.chain(self.named_in(Step::Layer, LAYERS)).collect()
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
