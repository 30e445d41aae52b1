//! `manifest.json`: all that a `.cllib` file says about its entries.

use std::collections::{BTreeMap, BTreeSet};

use clstub_link::{DriverOptions, File, MacroOption, Names};
use clstub_store::Digest;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::install_name::InstallName;
use crate::library::{Kind, Library};
use crate::limits;
use crate::part::Part;
use crate::slice::Description;

/// The newest version of the file format. Every version up to it can be read.
pub const FORMAT_VERSION: u32 = 2;

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Damaged,
        format!("the library is damaged: {cause}"),
    )
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    kind: Kind,
    pub install_name: Option<InstallName>,
    pub dependencies: Vec<InstallName>,
    /// Empty where the source was removed.
    #[serde(flatten)]
    pub first_part: PartRecord,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_parts: Vec<PartRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_source: Option<Digest>,
    pub symbols: Names,
    pub slices: Vec<Description>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PartRecord {
    pub macros: Vec<MacroOption>,
    pub options: DriverOptions,
    pub units: usize,
    pub files: Vec<FileRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exports: Option<BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bundled: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FileRecord {
    pub name: String,
    pub checksum: Digest,
    pub includes: BTreeMap<String, usize>,
}

impl PartRecord {
    fn new(part: &Part) -> Self {
        let sources = &part.sources;
        let record = |file: &File| FileRecord {
            name: file.name.clone(),
            checksum: Digest::of(&file.text),
            includes: file.includes.clone(),
        };
        Self {
            macros: sources.macros.clone(),
            options: sources.options.clone(),
            units: sources.units,
            files: sources.files.iter().map(record).collect(),
            exports: sources.exports.clone(),
            bundled: part.bundled,
        }
    }

    fn validate(&self) -> Result<()> {
        limits::FILES.check(self.files.len())?;
        let mut included = self.files.iter().flat_map(|file| file.includes.values());
        if !(1..=self.files.len()).contains(&self.units)
            || included.any(|&index| index >= self.files.len())
        {
            return Err(damaged(
                "the manifest refers to a source file that it does not list",
            ));
        }
        Ok(())
    }
}

impl Manifest {
    pub fn new(library: &Library, slices: Vec<Description>) -> Self {
        let mut parts = library.parts().iter().map(PartRecord::new);
        Self {
            kind: library.kind(),
            install_name: library.install_name().cloned(),
            dependencies: library.dependencies().to_vec(),
            first_part: parts.next().unwrap_or_default(),
            more_parts: parts.collect(),
            removed_source: (!library.has_source()).then(|| library.digest()),
            symbols: library.names().clone(),
            slices,
        }
    }

    /// The first version of the format whose readers understand all of it.
    pub fn version(&self) -> u32 {
        let plain = self.more_parts.is_empty()
            && self.removed_source.is_none()
            && self.first_part.exports.is_none();
        if plain { 1 } else { 2 }
    }

    pub fn validate(&self) -> Result<()> {
        limits::SLICES.check(self.slices.len())?;
        limits::LIBRARIES.check(self.dependencies.len().max(self.more_parts.len()))?;
        let dynamic = self.kind == Kind::Dynamic;
        let problem = if dynamic != self.install_name.is_some() {
            "a dynamic library must have an install name, and a kernel library must not"
        } else if self.first_part.bundled || (dynamic && !self.more_parts.is_empty()) {
            "a library's first part must be its own, and a dynamic library has no other"
        } else if self.removed_source.is_none() {
            let mut parts = [&self.first_part].into_iter().chain(&self.more_parts);
            return parts.try_for_each(PartRecord::validate);
        } else if dynamic || !self.dependencies.is_empty() || !self.more_parts.is_empty() {
            "only a kernel library that needs no other can be without source"
        } else {
            return Ok(());
        };
        Err(damaged(problem))
    }
}
