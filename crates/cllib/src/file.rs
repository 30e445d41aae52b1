//! Libraries on disk. Writers take turns, and a reader sees the old file or the new one.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result, fail};
use crate::library::Library;
use crate::slice::Slice;
use crate::text::read_limited;
use crate::{container, limits};

impl Library {
    /// Reads a library file. Its dependencies are read when it is linked.
    pub fn open(path: &Path) -> Result<Self> {
        let real = path.canonicalize();
        Self::open_real(real.map_err(|cause| Error::file("read", path, cause))?)
    }

    /// Reads a library file by a path that has no links in it.
    pub(crate) fn open_real(path: PathBuf) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::file("read", &path, "it is not a regular file"));
        }
        let library = container::read(read_limited(&path, limits::FILE_BYTES)?);
        let library = library.map_err(|error| error.about(path.display()))?;
        Ok(library.at_real_path(path))
    }

    /// Reads the bytes of a library file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        limits::FILE_BYTES.check(bytes.len())?;
        container::read(bytes.to_vec())
    }

    /// Whether a file that starts with these bytes is meant to be a library.
    pub fn recognises(start: &[u8]) -> bool {
        container::has_signature(start)
    }

    /// The same library, as if it had been read from `path`, which need not exist.
    pub fn located_at(self, path: &Path) -> Result<Self> {
        Ok(self.at_real_path(real_path(path)?))
    }

    /// The same library, with `folder` as its `@loader_path`.
    pub fn loaded_from(self, folder: &Path) -> Result<Self> {
        let real = folder.canonicalize();
        Ok(
            self.in_real_folder(
                real.map_err(|cause| Error::file("use the folder", folder, cause))?,
            ),
        )
    }

    /// The bytes of its file. Damaged slices are left out.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        container::write(self)
    }

    /// Replaces the file at `path` with what `change` gives. No other writer gets to the file
    /// meanwhile, so `change` may read it.
    pub fn update<E: From<Error>>(
        path: &Path,
        change: impl FnOnce() -> std::result::Result<Self, E>,
    ) -> std::result::Result<(), E> {
        let failed = |cause| Error::file("write", path, cause);
        let lock = clstub_store::Lock::acquire(path).map_err(failed)?;
        Ok(lock.replace(&change()?.to_bytes()?).map_err(failed)?)
    }

    /// Writes it as it is.
    pub fn save(&self, path: &Path) -> Result<()> {
        Self::update(path, || Ok(self.clone()))
    }

    /// Writes it with the `new` slices added. Compiling takes long, so the file may have changed
    /// since it was read: slices that it has gained are kept, and newer source is not undone.
    pub fn save_adding(&self, new: Vec<Slice>, path: &Path) -> Result<()> {
        Self::update(path, || {
            let Ok(old) = Self::open(path) else {
                return Ok(self.adding(new));
            };
            let in_place = old.path() == self.path();
            let base = match (self.check_same_source(&old).is_ok(), in_place) {
                (true, true) => old,
                (true, false) => self
                    .with_slices(old.slices().to_vec())
                    .adding(self.slices().to_vec()),
                (false, false) => self.clone(),
                (false, true) => fail!(
                    File,
                    "{} was rebuilt after it was read, so it is not replaced",
                    path.display()
                ),
            };
            Ok(base.adding(new))
        })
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
