//! One place to look for a driver or a layer.

pub use clstub_api::report::stubOpenclStep as Step;

use super::entry_file;
use crate::outcome::Outcome;
use std::path::PathBuf;

#[derive(Clone)]
pub struct Candidate {
    pub step: Step,
    /// The variable that named it, or a few words for the list that it is on.
    pub source: &'static str,
    /// A path, a bare library name, or an `.icd` or `.lay` file.
    pub name: PathBuf,
    /// Whether the user named this very file, and so wants to hear if it is of no use.
    pub named: bool,
    /// The verdict, where there is one without opening anything.
    pub settled: Option<Outcome>,
}

impl Candidate {
    pub fn new(step: Step, source: &'static str, name: impl Into<PathBuf>) -> Self {
        Self {
            step,
            source,
            name: name.into(),
            named: false,
            settled: None,
        }
    }

    /// Whether this is a text file that names the library.
    pub fn is_entry_file(&self) -> bool {
        let is_layer = self.step == Step::Layer;
        entry_file::has_suffix(&self.name, if is_layer { ".lay" } else { ".icd" })
    }

    /// Whether another ICD loader will do. Only Windows' own loader knows its display drivers.
    pub fn may_be_a_loader(&self) -> bool {
        self.step == Step::Chain || (cfg!(windows) && self.step == Step::Default)
    }

    /// The path or bare name of the library.
    pub fn library(&self) -> Result<PathBuf, Outcome> {
        match self.step {
            Step::Setting => Ok(PathBuf::new()),
            _ if self.is_entry_file() => entry_file::read(&self.name),
            _ => Ok(self.name.clone()),
        }
    }

    /// How messages refer to it.
    pub fn label(&self) -> String {
        let joint = if self.named { '=' } else { ' ' };
        format!("{}{joint}{}", self.source, self.name.display())
    }
}
