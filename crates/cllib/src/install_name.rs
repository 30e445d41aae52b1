//! Install names: where a program finds a dynamic library when it is loaded.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, fail};

const LOADER: &str = "@loader_path/";
const EXECUTABLE: &str = "@executable_path/";

/// An absolute path, or one that starts with `@loader_path/` or `@executable_path/`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct InstallName(String);

impl TryFrom<String> for InstallName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        // Files travel between systems, so each system's absolute paths are accepted on all.
        let absolute = matches!(
            name.as_bytes(),
            [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]
        );
        if !(absolute || name.starts_with(LOADER) || name.starts_with(EXECUTABLE)) {
            fail!(
                Invalid,
                "the install name {name:?} must be an absolute path, or start with {LOADER} or {EXECUTABLE}"
            );
        }
        if name.ends_with(['/', '\\']) || name.contains(char::is_control) {
            fail!(Invalid, "the install name {name:?} does not name a file");
        }
        Ok(Self(name))
    }
}

impl InstallName {
    /// The name of a library that sits beside whatever uses it.
    pub fn beside_loader(file_name: &str) -> Result<Self> {
        format!("{LOADER}{file_name}").try_into()
    }

    pub(crate) fn follows_loader(&self) -> bool {
        self.0.starts_with(LOADER)
    }

    pub fn follows_executable(&self) -> bool {
        self.0.starts_with(EXECUTABLE)
    }

    pub(crate) fn file_name(&self) -> &str {
        self.0.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// The file that it names, for a user in the folder `loader`. `executable` is the host program's
    /// folder, where that is not this process's.
    pub fn path(&self, loader: Option<&Path>, executable: Option<&Path>) -> Result<PathBuf> {
        let under = |folder: &Path, rest: &str| folder.join(rest.trim_start_matches('/'));
        if let Some(rest) = self.0.strip_prefix(LOADER) {
            let Some(loader) = loader else {
                fail!(
                    File,
                    "it is not from a file, so @loader_path names no folder"
                )
            };
            Ok(under(loader, rest))
        } else if let Some(rest) = self.0.strip_prefix(EXECUTABLE) {
            if let Some(executable) = executable {
                return Ok(under(executable, rest));
            }
            Ok(under(&executable_folder()?, rest))
        } else if Path::new(&self.0).is_absolute() {
            Ok(self.0.clone().into())
        } else {
            fail!(File, "that is not an absolute path on this system")
        }
    }
}

fn executable_folder() -> Result<PathBuf> {
    let own = std::env::current_exe().and_then(|path| path.canonicalize());
    let own = own.map_err(|cause| Error::file("resolve", Path::new(EXECUTABLE), cause))?;
    Ok(own.parent().unwrap_or(&own).into())
}

/// A path from the host program, which may be an install name. The program is then the loader, so
/// both prefixes mean its folder.
pub(crate) fn expand(path: PathBuf) -> Result<PathBuf> {
    let mut prefixes = [LOADER, EXECUTABLE].into_iter();
    match prefixes.find_map(|prefix| path.strip_prefix(prefix).ok()) {
        Some(rest) => Ok(executable_folder()?.join(rest)),
        None => Ok(path),
    }
}

impl fmt::Display for InstallName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
