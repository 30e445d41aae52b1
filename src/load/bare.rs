//! Loads by a bare name. The system does the search, since only it knows its cache. We look first,
//! to keep it from a damaged file, and take over where it would find the wrong one.

use super::library::{self, Library, itself};
use crate::os;
use crate::outcome::{Outcome, Verdict};
use std::fs;
use std::path::{Path, PathBuf};

/// How a name is to be loaded.
enum Way {
    /// By this path, since the system would find another file.
    ByPath(PathBuf),
    /// By the name, which leads to this file.
    ByName(PathBuf),
    /// By the name, which only the system may know. If it does not, this is why.
    Unseen(Outcome),
}

pub fn load(name: &Path) -> Result<&'static Library, Outcome> {
    if let Some(library) = library::find_by_name(name) {
        return library.load_again();
    }
    match look(name)? {
        Way::ByPath(file) => Ok(library::remember(name, library::load_path(&file)?)),
        Way::ByName(file) => library::open(name, name, Some(&file)),
        Way::Unseen(otherwise) => {
            library::open(name, name, None).map_err(|error| match error.verdict {
                Verdict::Missing => otherwise,
                _ => error,
            })
        }
    }
}

// Its frame is large, and the dynamic linker may be left with little stack.
#[inline(never)]
fn look(name: &Path) -> Result<Way, Outcome> {
    let this = os::module_of(load as _);
    let id_of = |file: &Path| Some(os::file_id(file, &fs::metadata(file).ok()?));
    let this_file = this.as_ref().and_then(|(_, file)| id_of(file));

    // A loaded library answers to its soname, wherever its file is.
    let namesake = os::loaded(name);
    let is_this = namesake.is_some() && namesake == this.map(|this| this.0);
    let loaded_by_us = namesake.and_then(library::find_by_module);
    let mut misleads = is_this || loaded_by_us.is_some();
    let mut otherwise = if is_this {
        itself()
    } else {
        Outcome::missing()
    };

    let beside_namesake = loaded_by_us.and_then(|library| library.file.parent());
    let folders = os::search_path();
    for folder in folders.iter().map(|it| it.as_path()).chain(beside_namesake) {
        let file = folder.join(name);
        let Ok(metadata) = fs::metadata(&file) else {
            continue;
        };
        if folder.as_os_str().is_empty() || folder == Path::new(".") {
            misleads = true;
        } else if this_file == Some(os::file_id(&file, &metadata)) {
            (misleads, otherwise) = (true, itself());
        } else {
            match library::vet(&file, &metadata) {
                Err(outcome) if outcome.verdict == Verdict::WrongArchitecture => {
                    otherwise = outcome
                }
                Err(outcome) => return Err(outcome),
                Ok(()) if misleads => return Ok(Way::ByPath(file)),
                Ok(()) => return Ok(Way::ByName(file)),
            }
        }
    }
    if misleads {
        return Err(otherwise);
    }
    Ok(Way::Unseen(otherwise))
}
