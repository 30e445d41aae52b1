//! Slices: machine code for one device, with all that must match before it may be used.

use std::ops::Range;
use std::sync::Arc;

use clstub_link::{Answers, DriverOptions};
use clstub_store::Digest;
use serde::{Deserialize, Serialize};

/// A slice's record in the manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    pub device_name: String,
    pub driver: String,
    /// The device's identity.
    pub device: Digest,
    /// The hash of the source and options that it was made from.
    pub inputs: Digest,
    /// The install names of the libraries that were inserted.
    pub inserted: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub load_options: Vec<String>,
    /// What the driver was given when it built the code.
    pub options: DriverOptions,
    /// For a dynamic library, how the device answered its `#if` conditions.
    pub conditions: Answers,
    pub checksum: Digest,
}

/// A kernel library's slice is the whole linked program. A dynamic library's is its compiled object.
#[derive(Clone, Debug)]
pub struct Slice {
    pub(crate) description: Description,
    storage: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Slice {
    /// Its code is the `range` of `storage`, which may be a whole file.
    pub(crate) fn new(
        description: Description,
        storage: Arc<Vec<u8>>,
        range: Range<usize>,
    ) -> Self {
        Self {
            description,
            storage,
            range,
        }
    }

    /// The machine code, unless it fails its checksum. There is no other way to it.
    pub(crate) fn binary(&self) -> Option<&[u8]> {
        let bytes = &self.storage[self.range.clone()];
        (!bytes.is_empty() && Digest::of(bytes) == self.description.checksum).then_some(bytes)
    }

    pub fn is_damaged(&self) -> bool {
        self.binary().is_none()
    }

    /// Whether both are the same code for the same device.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let (own, other) = (&self.description, &other.description);
        (own.device, own.inputs) == (other.device, other.inputs)
    }

    /// Whether `old` is of no more use beside it: it is for the same hosts, and either for the same
    /// device, or made from other inputs for one that goes by the same name.
    pub(crate) fn replaces(&self, old: &Self) -> bool {
        let (new, old_code) = (&self.description, &old.description);
        let same_hosts =
            (self.inserted(), self.load_options()) == (old.inserted(), old.load_options());
        let same_name = (self.device_name(), self.driver()) == (old.device_name(), old.driver());
        let outdated = same_name && new.inputs != old_code.inputs;
        self.is_twin_of(old) || (same_hosts && (new.device == old_code.device || outdated))
    }

    pub fn device_name(&self) -> &str {
        &self.description.device_name
    }

    /// The platform's name and the driver's version.
    pub fn driver(&self) -> &str {
        &self.description.driver
    }

    pub fn inserted(&self) -> &[String] {
        &self.description.inserted
    }

    pub fn load_options(&self) -> &[String] {
        &self.description.load_options
    }

    pub fn size(&self) -> usize {
        self.range.len()
    }
}
