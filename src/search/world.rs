//! What a search needs done for it.

use crate::discovery::Candidate;
use crate::driver::{Origin, Role};
use crate::outcome::{Outcome, Verdict};
use clstub_api::types::{cl_platform_id, cl_uint};
use std::path::{Path, PathBuf};

/// A world's number for a library. Two names of one library give the same number.
pub type LibraryId = usize;

/// A platform that a driver listed.
#[derive(Clone, Copy)]
pub struct Listed {
    /// The world's number for it.
    pub number: usize,
    pub id: cl_platform_id,
    pub is_opaque: bool,
    pub origin: Origin,
}

// SAFETY: OpenCL handles may be used from any thread.
unsafe impl Send for Listed {}

impl Listed {
    /// Whether two libraries gave the same platform, as a wrapper and its driver do.
    pub fn is_same_as(&self, other: &Self) -> bool {
        !self.is_opaque && self.id == other.id
    }
}

pub trait World {
    /// Says what comes next, so that the last such word names a driver that crashes or hangs.
    fn announce(&mut self, action: Verdict, candidate: &Candidate, library: &Path);

    /// Loads a library by its path or bare name, and gives its file.
    fn load(&mut self, name: &Path) -> Result<(LibraryId, PathBuf), Outcome>;

    /// Tells how a library offers OpenCL, without calling it.
    fn examine(&mut self, library: LibraryId) -> Result<Role, Outcome>;

    /// Asks a driver for its platforms, of which a success has at least one.
    fn start(&mut self, library: LibraryId) -> Result<Vec<Listed>, Outcome>;

    /// How many GPUs, CPUs and devices of any type a platform has.
    fn count_devices(&mut self, platform: &Listed) -> [cl_uint; 3];
}
