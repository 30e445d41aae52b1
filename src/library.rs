//! Loads a library file once, and again when it has been replaced. Nothing is ever unloaded.

use crate::discovery::is_bare;
use crate::os::{self, FileId, Module};
use crate::report::Because;
use crate::report::{Outcome, Verdict};
use crate::shared::{forever, lock};
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

const HEAD_BYTES: usize = 1024;

pub struct Library {
    pub module: Module,
    /// Where it was found, as far as the system tells.
    pub file: PathBuf,
    /// `None` for a library that loads although `stat` fails, as on macOS and Android.
    on_disk: Option<OnDisk>,
}

/// The file as it was when we loaded it.
struct OnDisk {
    id: FileId,
    modified: Option<SystemTime>,
    /// The headers, and with them the build ID.
    head: [u8; HEAD_BYTES],
}

/// Every name that we gave the system, and the library that it got.
static LOADED: Mutex<Vec<(PathBuf, &'static Library)>> = Mutex::new(Vec::new());

fn find(wanted: impl Fn(&Path, &Library) -> bool) -> Option<&'static Library> {
    lock(&LOADED)
        .iter()
        .rfind(|(name, library)| wanted(name, library))
        .map(|found| found.1)
}

fn find_by_name(name: &Path) -> Option<&'static Library> {
    let is_name = |path: &Path| path.as_os_str() == name.as_os_str();
    find(|asked, library| is_name(asked) || is_name(&library.file))
}

/// Loads the library with this path or bare name.
pub fn load(name: &Path) -> Result<&'static Library, Outcome> {
    if !is_bare(name) {
        // A leading `$ORIGIN` is for the dynamic linker to expand.
        let as_given = name.is_absolute() || name.as_os_str().as_encoded_bytes().starts_with(b"$");
        return load_file(&if as_given {
            name.into()
        } else {
            std::path::absolute(name)?
        });
    }
    match find_by_name(name) {
        Some(library) if library.on_disk.is_none() => Ok(library),
        Some(library) => load_file(&library.file),
        None => search(name),
    }
}

fn load_file(file: &Path) -> Result<&'static Library, Outcome> {
    let earlier = find_by_name(file);
    let metadata = match (fs::metadata(file), earlier) {
        (Ok(metadata), _) => metadata,
        (Err(_), None) => return open(file, file, None),
        (Err(_), Some(library)) if library.on_disk.is_none() => return Ok(library),
        // The dynamic linker expanded a `$LIB` in the name.
        (Err(_), Some(library)) if library.file != file => return load_file(&library.file),
        (Err(error), Some(_)) => return Err(error.into()),
    };
    let id = os::file_id(file, &metadata);
    if let Some(library) =
        find(|_, library| library.on_disk.as_ref().is_some_and(|old| old.id == id))
    {
        return library
            .check_not_overwritten(file, &metadata)
            .map(|()| library);
    }
    vet(file, &metadata)?;
    let spelling = earlier.map(|_| respell(file, lock(&LOADED).len()));
    let library = open(file, spelling.as_deref().unwrap_or(file), Some(file))?;
    // Windows tidies a path before it compares it with those that it knows.
    if cfg!(not(target_os = "linux")) && earlier.is_some_and(|old| std::ptr::eq(old, library)) {
        return Err(Verdict::Conflict.because(
            "was replaced, but the system keeps to the old file; give the new one another name",
        ));
    }
    Ok(library)
}

/// The dynamic linker answers a name that it knows with the old file. This gives the `n`th other
/// way to write a path.
fn respell(file: &Path, n: usize) -> PathBuf {
    let mut path = file.parent().unwrap_or(file).as_os_str().to_owned();
    for bit in 0..usize::BITS - n.leading_zeros() {
        path.push(if n >> bit & 1 == 1 { "/." } else { "/" });
    }
    path.push("/");
    path.push(file.file_name().unwrap_or_default());
    path.into()
}

/// Loads by a bare name. The system does the search, since only it knows its cache. We look first,
/// to keep it from a damaged file, and take over where it would find the wrong one.
fn search(name: &Path) -> Result<&'static Library, Outcome> {
    let this = os::module_of(load as _);
    let this_file = this
        .as_ref()
        .and_then(|(_, file)| Some(os::file_id(file, &fs::metadata(file).ok()?)));
    let is_this = |module| this.as_ref().is_some_and(|this| this.0 == module);

    // A loaded library answers to its soname, wherever its file is.
    let namesake = os::loaded(name);
    let ours = namesake.and_then(|module| find(|_, library| library.module == module));
    let mut misleads = ours.is_some() || namesake.is_some_and(is_this);
    let mut otherwise = if namesake.is_some_and(is_this) {
        itself()
    } else {
        Outcome::missing()
    };

    let beside_ours = ours
        .and_then(|library| library.file.parent())
        .map(Path::to_owned);
    for folder in os::search_path().into_iter().chain(beside_ours) {
        let file = folder.join(name);
        let Ok(metadata) = fs::metadata(&file) else {
            continue;
        };
        if folder.as_os_str().is_empty() || folder == Path::new(".") {
            misleads = true;
        } else if this_file == Some(os::file_id(&file, &metadata)) {
            (misleads, otherwise) = (true, itself());
        } else {
            match vet(&file, &metadata) {
                Err(outcome) if outcome.verdict == Verdict::WrongArchitecture => {
                    otherwise = outcome
                }
                Err(outcome) => return Err(outcome),
                Ok(()) if misleads => return load(&file).map(|library| remember(name, library)),
                Ok(()) => return open(name, name, Some(&file)),
            }
        }
    }
    match misleads {
        true => Err(otherwise),
        false => open(name, name, None).map_err(|error| {
            if error.verdict == Verdict::Missing {
                otherwise
            } else {
                error
            }
        }),
    }
}

pub fn itself() -> Outcome {
    Verdict::Stub.because("is this library itself")
}

/// Refuses a file that would hang or kill the process if it were loaded.
fn vet(file: &Path, metadata: &Metadata) -> Result<(), Outcome> {
    match metadata.file_type() {
        kind if kind.is_dir() => Err(Verdict::NotALibrary.because("is a folder, not a library")),
        kind if !kind.is_file() => Err(Verdict::NotALibrary.because("is not a regular file")),
        _ => os::vet(file),
    }
}

/// Has the system load `spelling`, which stands for `name`. `file` is what it is expected to find.
fn open(name: &Path, spelling: &Path, file: Option<&Path>) -> Result<&'static Library, Outcome> {
    let module = os::open(spelling, file)?;
    let library = find(|_, library| library.module == module).unwrap_or_else(|| {
        let file = module.file().unwrap_or_else(|| name.into());
        let file: PathBuf = file.components().collect();
        let metadata = if is_bare(&file) {
            None
        } else {
            fs::metadata(&file).ok()
        };
        let on_disk = metadata.map(|metadata| OnDisk {
            id: os::file_id(&file, &metadata),
            modified: metadata.modified().ok(),
            head: head(&file),
        });
        forever(Library {
            module,
            file,
            on_disk,
        })
    });
    Ok(remember(name, library))
}

fn remember(name: &Path, library: &'static Library) -> &'static Library {
    lock(&LOADED).push((name.into(), library));
    library
}

fn head(file: &Path) -> [u8; HEAD_BYTES] {
    let mut head = [0; HEAD_BYTES];
    // What cannot be read stays zero.
    let _ = File::open(file).and_then(|mut file| file.read(&mut head));
    head
}

impl Library {
    /// Writing into a loaded library's file changes the code that is mapped from it.
    fn check_not_overwritten(&self, file: &Path, now: &Metadata) -> Result<(), Outcome> {
        match &self.on_disk {
            Some(old) if old.modified != now.modified().ok() && old.head != head(file) => {
                Err(Verdict::Damaged.because(
                    "was overwritten while it was loaded; replace it with mv or install, not cp",
                ))
            }
            _ => Ok(()),
        }
    }
}
