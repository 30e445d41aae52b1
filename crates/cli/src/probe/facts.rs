//! What a probe finds out, and the events by which its child process tells of it.

pub use clstub_api::report::{
    stubOpenclKind as Kind, stubOpenclStep as Step, stubOpenclVerdict as Verdict,
};

use clstub_api::variables::{CACHE, LAYER_PATH, LAYERS, TRACE};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// How far a probe goes.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Depth {
    /// Lists the candidates, and loads none.
    Plan,
    /// Selects, and lists the platforms and devices.
    Devices,
    /// Also runs the test kernel on each device.
    Kernels,
}

/// One line of JSON from the child. Each restarts the time limit.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The child is about to do this.
    Stage(Stage),
    /// The search is about to do this to the candidate of this name.
    Attempt(Stage, OsString),
    /// All that is known so far.
    Candidates(Vec<Candidate>),
    /// The kernel's result on the device that the last stage named.
    Checked(Check),
    /// The child failed through no fault of a driver.
    Error(String),
}

/// The child prints this at each [`Event::Stage`], so that a fault quotes only its own stage's output.
pub const STAGE_MARK: u8 = 0;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Loading,
    Starting,
    Devices,
    /// The index counts the devices of all candidates.
    Kernel(usize),
    Exit,
}

/// A `stubOpenclCandidate`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub step: Step,
    pub kind: Kind,
    pub verdict: Verdict,
    pub source: String,
    pub name: OsString,
    pub library: OsString,
    pub file: OsString,
    pub reason: String,
    /// The dependency or the other library that `reason` is about.
    pub detail: String,
    pub platforms: Vec<Platform>,
}

impl Candidate {
    /// A driver that the user named on the command line.
    pub fn named(source: &str, name: impl Into<OsString>) -> Self {
        let name = name.into();
        Self {
            step: Step::Chain,
            kind: Kind::Unknown,
            verdict: Verdict::Untried,
            source: source.into(),
            library: name.clone(),
            name,
            file: OsString::new(),
            reason: String::new(),
            detail: String::new(),
            platforms: Vec::new(),
        }
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.platforms.iter().flat_map(|platform| &platform.devices)
    }

    pub fn devices_mut(&mut self) -> impl Iterator<Item = &mut Device> {
        self.platforms
            .iter_mut()
            .flat_map(|platform| &mut platform.devices)
    }

    /// The file of the library where that is known, else its name.
    pub fn location(&self) -> &Path {
        Path::new(if self.file.is_empty() {
            &self.library
        } else {
            &self.file
        })
    }

    /// What is equal for all the ways to reach one library.
    pub fn identity(&self) -> PathBuf {
        let location = self.location();
        let real = location.has_root().then(|| location.canonicalize().ok());
        real.flatten().unwrap_or_else(|| location.into())
    }

    /// Whether `name` is an `.icd` or `.lay` file.
    pub fn is_entry_file(&self) -> bool {
        self.name != self.library
    }

    /// Whether a variable or an argument led to it, rather than one of the system's lists.
    pub fn is_asked_for(&self) -> bool {
        match self.step {
            Step::Chain | Step::Filenames | Step::Vendors | Step::Setting => true,
            Step::Default | Step::Environment | Step::Registry | Step::WellKnown => false,
            Step::Layer => [LAYERS, LAYER_PATH, CACHE, TRACE].contains(&&*self.source),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    pub vendor: String,
    pub version: String,
    /// Its place in the list that programs get.
    pub index: Option<usize>,
    pub devices: Vec<Device>,
    /// Why the devices could not be listed.
    pub error: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: DeviceKind,
    pub driver_version: String,
    pub uuid: Option<String>,
    pub kernel: Check,
    /// Whether the kernel, which fails in the default selection, passes on this driver alone.
    pub fails_only_together: bool,
}

impl Device {
    pub fn works(&self) -> bool {
        matches!(self.kernel, Check::Passed)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    Gpu,
    Cpu,
    Accelerator,
    Other,
}

/// What became of the test kernel on a device.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Check {
    NotRun,
    Passed,
    NoCompiler,
    BuildFailed { reason: String, log: String },
    CallFailed { reason: String },
    WrongResult { reason: String },
    Fault(Fault),
}

/// A child process that did not reach its end.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// What happened, and when: "crashed with SIGABRT while starting".
    pub reason: String,
    /// The last lines that the process printed.
    pub output: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Crashed,
    Hung,
    Exited,
}
