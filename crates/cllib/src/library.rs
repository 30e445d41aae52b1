//! A library in memory. It never changes: adding or removing slices gives a new one.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clstub_link::Names;
use clstub_store::{Digest, Hasher};
use serde::{Deserialize, Serialize};

use crate::error::{Result, fail};
use crate::install_name::InstallName;
use crate::part::Part;
use crate::slice::Slice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Kernels, to make a program of.
    Kernels,
    /// Functions and data for other libraries. It has an install name.
    Dynamic,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kernels => "kernel library",
            Self::Dynamic => "dynamic library",
        })
    }
}

/// What a library file holds, apart from its slices.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// Only a dynamic library has one.
    pub install_name: Option<InstallName>,
    pub dependencies: Vec<InstallName>,
    pub parts: Vec<Part>,
    /// Where there are no parts, the hash of the source that was removed.
    pub removed_source: Option<Digest>,
    pub names: OnceLock<Names>,
}

/// What this process knows about a dependency, besides its install name.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// The library that was given when its user was made.
    Given(Library),
    /// It came with a kernel library that was combined in, and this was that one's `@loader_path`.
    Beside(Option<Arc<Path>>),
}

/// A handle to a library. Clones share it.
#[derive(Clone, Debug)]
pub struct Library {
    contents: Arc<Contents>,
    digest: Digest,
    slices: Arc<[Slice]>,
    /// The real path of its file.
    path: Option<Arc<Path>>,
    folder: Option<Arc<Path>>,
    /// One for each dependency if it was made in this process, and else none.
    origins: Arc<[Origin]>,
    /// How many libraries deep `origins` goes.
    depth: usize,
}

/// The hash of several parts. That of one part is its own.
pub(crate) fn digest_of<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Digest {
    let digests: Vec<Digest> = parts.into_iter().map(Part::digest).collect();
    match digests[..] {
        [only] => only,
        _ => Hasher::default().value(&digests).finish(),
    }
}

impl Library {
    pub(crate) fn assemble(contents: Contents, slices: Vec<Slice>, origins: Vec<Origin>) -> Self {
        let depths = origins.iter().map(|origin| match origin {
            Origin::Given(library) => library.depth + 1,
            Origin::Beside(_) => 0,
        });
        Self {
            digest: (contents.removed_source).unwrap_or_else(|| digest_of(&contents.parts)),
            contents: Arc::new(contents),
            slices: slices.into(),
            path: None,
            folder: None,
            depth: depths.max().unwrap_or(0),
            origins: origins.into(),
        }
    }

    pub(crate) fn at_real_path(self, path: PathBuf) -> Self {
        Self {
            folder: path.parent().map(Into::into),
            path: Some(path.into()),
            ..self
        }
    }

    pub(crate) fn in_real_folder(self, folder: PathBuf) -> Self {
        Self {
            folder: Some(folder.into()),
            ..self
        }
    }

    pub fn kind(&self) -> Kind {
        match self.install_name() {
            Some(_) => Kind::Dynamic,
            None => Kind::Kernels,
        }
    }

    pub fn install_name(&self) -> Option<&InstallName> {
        self.contents.install_name.as_ref()
    }

    /// The install name of a library that another is about to link against.
    pub(crate) fn dynamic_name(&self) -> Result<&InstallName> {
        let Some(name) = self.install_name() else {
            fail!(
                Link,
                "{} is a kernel library, and only a dynamic library can be linked against or inserted",
                self.label()
            );
        };
        Ok(name)
    }

    pub fn dependencies(&self) -> &[InstallName] {
        &self.contents.dependencies
    }

    pub fn parts(&self) -> &[Part] {
        &self.contents.parts
    }

    /// Without source it has only its slices.
    pub fn has_source(&self) -> bool {
        !self.parts().is_empty()
    }

    /// Its symbols on a typical device.
    pub fn names(&self) -> &Names {
        self.contents.names.get_or_init(|| {
            let [mut kernels, mut exports, mut imports] = [const { BTreeSet::new() }; 3];
            // Source that cannot be read has no names to list. Linking it gives the reason.
            for names in (self.parts().iter()).flat_map(|part| clstub_link::names(&part.sources)) {
                kernels.extend(names.kernels);
                exports.extend(names.exports);
                imports.extend(names.imports);
            }
            imports.retain(|name| !exports.contains(name) && !kernels.contains(name));
            let [kernels, exports, imports] = [kernels, exports, imports].map(Vec::from_iter);
            Names {
                kernels,
                exports,
                imports,
            }
        })
    }

    /// The hash of its source and options.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// The same library with these slices instead.
    pub fn with_slices(&self, slices: Vec<Slice>) -> Self {
        Self {
            slices: slices.into(),
            ..self.clone()
        }
    }

    /// The same library with `new` slices added. Each takes the place of those for the same device,
    /// insertions and load options.
    pub fn adding(&self, new: impl IntoIterator<Item = Slice>) -> Self {
        let mut added: Vec<Slice> = Vec::new();
        for slice in new {
            if !slice.is_damaged() && !added.iter().any(|other| other.is_twin_of(&slice)) {
                added.push(slice);
            }
        }
        let mut slices = self.slices.to_vec();
        slices.retain(|old| !added.iter().any(|slice| slice.replaces(old)));
        slices.extend(added);
        self.with_slices(slices)
    }

    /// Fails unless the two differ in their slices at most.
    pub fn check_same_source(&self, other: &Self) -> Result<()> {
        let difference = if self.has_source() != other.has_source() {
            "forms: only one holds its source"
        } else if self.digest != other.digest {
            "source or options"
        } else if self.install_name() != other.install_name() {
            "install names"
        } else if self.dependencies() != other.dependencies() {
            "dependencies"
        } else {
            return Ok(());
        };
        fail!(
            Invalid,
            "{} and {} have different {difference}",
            self.label(),
            other.label()
        )
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// What `@loader_path` means for its dependencies.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        match (self.path(), self.install_name()) {
            (Some(path), _) => path.display().to_string(),
            (None, Some(name)) => name.to_string(),
            (None, None) => "the program".into(),
        }
    }

    /// Where to get the dependency with this index.
    pub(crate) fn origin(&self, index: usize) -> Origin {
        let own = || Origin::Beside(self.folder.clone());
        self.origins.get(index).cloned().unwrap_or_else(own)
    }

    /// The dependencies that it was given when it was made in this process.
    pub(crate) fn given(&self) -> impl Iterator<Item = &Self> {
        self.origins.iter().filter_map(|origin| match origin {
            Origin::Given(library) => Some(library),
            Origin::Beside(_) => None,
        })
    }

    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    /// The same for clones of one handle, and for no two others that are alive.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.contents).addr()
    }
}
