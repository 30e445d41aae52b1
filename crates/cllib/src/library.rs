//! A library in memory. It never changes: adding or removing slices gives a new one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, fail};
use crate::sources::{self, Source, read_limited};
use crate::{Digest, InstallName, Options, Slice, container, limits};
use clstub_link::{Names, Sources};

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
        f.write_str(if *self == Self::Kernels {
            "kernel library"
        } else {
            "dynamic library"
        })
    }
}

/// What a library file holds, apart from its slices.
#[derive(Debug)]
pub(crate) struct Portable {
    /// Only a dynamic library has one.
    pub install_name: Option<InstallName>,
    pub dependencies: Vec<InstallName>,
    pub sources: Sources,
    pub names: OnceLock<Names>,
}

/// A handle to a library. Clones share it.
#[derive(Clone, Debug)]
pub struct Library {
    portable: Arc<Portable>,
    digest: Digest,
    slices: Arc<[Slice]>,
    /// The real path of its file.
    path: Option<Arc<Path>>,
    /// What `@loader_path` means for its dependencies.
    folder: Option<Arc<Path>>,
    /// For one made in this process, the libraries that its dependencies name, in their order.
    linked: Arc<[Library]>,
    /// How many libraries deep `linked` goes.
    depth: usize,
}

impl Library {
    pub(crate) fn assemble(portable: Portable, slices: Vec<Slice>) -> Self {
        let digest = sources::digest(&portable.sources);
        Self {
            portable: Arc::new(portable),
            digest,
            slices: slices.into(),
            path: None,
            folder: None,
            linked: Arc::new([]),
            depth: 0,
        }
    }

    /// Makes a dynamic library if it has an install name, and else a kernel library. Nothing is compiled.
    pub fn new(
        sources: &[Source],
        options: Options,
        install_name: Option<InstallName>,
        libraries: &[Library],
    ) -> Result<Self> {
        let mut seen = HashSet::default();
        let (mut dependencies, mut linked) = (Vec::new(), Vec::new());
        for library in libraries {
            let name = library.dynamic_name()?;
            if seen.insert((name, library.digest)) {
                dependencies.push(name.clone());
                linked.push(library.clone());
            }
        }
        let depth = linked
            .iter()
            .map(|library| library.depth + 1)
            .max()
            .unwrap_or(0);
        limits::DEPENDENCY_DEPTH
            .check(depth)
            .and(limits::LIBRARIES.check(linked.len()))?;
        let portable = Portable {
            install_name,
            dependencies,
            sources: sources::gather(sources, options)?,
            names: OnceLock::new(),
        };
        Ok(Self {
            linked: linked.into(),
            depth,
            ..Self::assemble(portable, Vec::new())
        })
    }

    /// Reads a library file. Its dependencies are read when it is linked.
    pub fn open(path: &Path) -> Result<Self> {
        let real = path
            .canonicalize()
            .map_err(|cause| Error::file("read", path, cause))?;
        Self::open_real(real)
    }

    /// Reads a library file by a path that has no links in it.
    pub(crate) fn open_real(path: PathBuf) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::file("read", &path, "it is not a regular file"));
        }
        let library = container::read(read_limited(&path, limits::FILE_BYTES)?);
        Ok(library
            .map_err(|error| error.about(path.display()))?
            .at_real_path(path))
    }

    /// Reads the bytes of a library file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        limits::FILE_BYTES.check(bytes.len())?;
        container::read(bytes.to_vec())
    }

    /// The same library, as if it had been read from `path`, which need not exist.
    pub fn located_at(self, path: &Path) -> Result<Self> {
        Ok(self.at_real_path(real_path(path)?))
    }

    fn at_real_path(self, path: PathBuf) -> Self {
        Self {
            folder: path.parent().map(Into::into),
            path: Some(path.into()),
            ..self
        }
    }

    /// The same library, with `folder` as its `@loader_path`.
    pub fn loaded_from(self, folder: &Path) -> Result<Self> {
        let folder = folder
            .canonicalize()
            .map_err(|cause| Error::file("use the folder", folder, cause))?;
        Ok(Self {
            folder: Some(folder.into()),
            ..self
        })
    }

    /// The bytes of its file. Damaged slices are left out.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        container::write(self)
    }

    /// Writes the file in one step: a reader sees the old one or the new one.
    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes = self.to_bytes()?;
        container::replace_file(&real_path(path)?, &bytes)
            .map_err(|cause| Error::file("write", path, cause))
    }

    pub fn kind(&self) -> Kind {
        if self.install_name().is_some() {
            Kind::Dynamic
        } else {
            Kind::Kernels
        }
    }

    pub fn install_name(&self) -> Option<&InstallName> {
        self.portable.install_name.as_ref()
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
        &self.portable.dependencies
    }

    pub fn names(&self) -> &Names {
        // Source that cannot be read has no names to list. Linking it gives the reason.
        self.portable
            .names
            .get_or_init(|| clstub_link::names(self.sources()).unwrap_or_default())
    }

    /// The names of its source files, and of its headers.
    pub fn file_names(&self) -> [Vec<&str>; 2] {
        let (units, headers) = self.sources().files.split_at(self.sources().units);
        [units, headers].map(|files| files.iter().map(|file| file.name.as_str()).collect())
    }

    /// Its `-D`, `-U` and driver options.
    pub fn options(&self) -> Vec<String> {
        let macros = self.sources().macros.iter().map(ToString::to_string);
        macros
            .chain(self.sources().options.words().iter().cloned())
            .collect()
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

    /// The same library with `new` slices added. Each replaces any for the same device and insertions.
    pub fn adding(&self, new: impl IntoIterator<Item = Slice>) -> Self {
        let mut slices = self.slices.to_vec();
        for slice in new {
            slices.retain(|old| !slice.replaces(old));
            slices.push(slice);
        }
        self.with_slices(slices)
    }

    /// Fails unless the two differ in their slices at most.
    pub fn check_same_source(&self, other: &Self) -> Result<()> {
        let difference = if self.digest != other.digest {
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

    pub(crate) fn sources(&self) -> &Sources {
        &self.portable.sources
    }

    pub(crate) fn linked(&self) -> &[Library] {
        &self.linked
    }

    /// The same for clones of one handle, and for no two others that are alive.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.portable).addr()
    }
}

/// `path` with its links resolved. Its folder must exist.
fn real_path(path: &Path) -> Result<PathBuf> {
    let in_real_folder = |_| {
        let absolute = std::path::absolute(path)?;
        let (folder, name) = absolute
            .parent()
            .zip(absolute.file_name())
            .ok_or(std::io::ErrorKind::InvalidFilename)?;
        std::io::Result::Ok(folder.canonicalize()?.join(name))
    };
    path.canonicalize()
        .or_else(in_real_folder)
        .map_err(|cause| Error::file("use the folder of", path, cause))
}
