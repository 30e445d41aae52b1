//! Slices: machine code for one device, with all that must match before it may be used.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Device, Digest, Graph};
use clstub_link::DriverOptions;
use clstub_link::oracle::Answers;

/// A slice's record in the manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    pub device_name: String,
    pub driver: String,
    /// [`Device::identity`].
    pub device: Digest,
    /// [`Graph::inputs`].
    pub inputs: Digest,
    /// The install names of the libraries that were inserted.
    pub inserted: Vec<String>,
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

/// Whether a slice can still be used on its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SliceState {
    Current,
    /// It was made from other contents of some library.
    Stale,
    Damaged,
}

impl Slice {
    pub(crate) fn new(
        device: &Device,
        graph: &Graph,
        options: DriverOptions,
        conditions: Answers,
        binary: Vec<u8>,
    ) -> Self {
        let description = Description {
            device_name: device.name().into(),
            driver: device.driver().into(),
            device: device.identity(),
            inputs: graph.inputs(),
            inserted: graph.inserted_names(),
            options,
            conditions,
            checksum: Digest::of(&binary),
        };
        let range = 0..binary.len();
        Self::stored(description, Arc::new(binary), range)
    }

    pub(crate) fn stored(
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

    pub(crate) fn matches(&self, device: Digest, inputs: Digest) -> bool {
        self.description.device == device && self.description.inputs == inputs
    }

    /// Whether both are the same code for the same device.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.matches(other.description.device, other.description.inputs)
    }

    pub(crate) fn replaces(&self, old: &Self) -> bool {
        self.is_twin_of(old)
            || (self.description.device == old.description.device
                && self.inserted() == old.inserted())
    }

    /// Its state for the libraries in `graph`, if those could be found. A slice for inserted
    /// libraries counts as current, since they are not known until it is linked.
    pub fn state(&self, graph: Option<&Graph>) -> SliceState {
        if self.binary().is_none() {
            SliceState::Damaged
        } else if self.inserted().is_empty()
            && graph.is_some_and(|graph| graph.inputs() != self.description.inputs)
        {
            SliceState::Stale
        } else {
            SliceState::Current
        }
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

    pub fn size(&self) -> usize {
        self.range.len()
    }
}
