//! Loads a library file once, and again when it has been replaced.

#[cfg(target_os = "linux")]
use super::quirks::open as open_module;
#[cfg(not(target_os = "linux"))]
use crate::os::open as open_module;
use crate::os::{self, FileId, Module, Witness};
use crate::outcome::{Because, Outcome, Verdict};
use crate::sync::forever;
use crate::sync::gate::Guarded;
use std::ffi::CStr;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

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
    witness: Option<Witness>,
}

/// Every name that we gave the system, and the library that it got.
static LOADED: Guarded<Vec<(PathBuf, &'static Library)>> = Guarded::new(Vec::new());

fn find(wanted: &dyn Fn(&Path, &Library) -> bool) -> Option<&'static Library> {
    LOADED.with(|all| Some(all.iter().rfind(|(name, it)| wanted(name, it))?.1))
}

pub fn find_by_name(name: &Path) -> Option<&'static Library> {
    let is_name = |path: &Path| path.as_os_str() == name.as_os_str();
    find(&|asked, library| is_name(asked) || is_name(&library.file))
}

pub fn find_by_module(module: Module) -> Option<&'static Library> {
    find(&|_, library| library.module == module)
}

pub fn load_path(name: &Path) -> Result<&'static Library, Outcome> {
    // A leading `$ORIGIN` is for the dynamic linker to expand.
    match name.is_absolute() || name.as_os_str().as_encoded_bytes().starts_with(b"$") {
        true => load_file(name),
        false => load_file(&std::path::absolute(name)?),
    }
}

fn load_file(file: &Path) -> Result<&'static Library, Outcome> {
    let earlier = find_by_name(file);
    let metadata = match (fs::metadata(file), earlier) {
        (Ok(metadata), _) => metadata,
        (Err(_), None) => return open(file, file, None),
        // The dynamic linker may have expanded a `$LIB` in the name.
        (Err(_), Some(library)) if library.on_disk.is_none() || library.file != file => {
            return library.load_again();
        }
        (Err(error), Some(_)) => return Err(error.into()),
    };
    let id = os::file_id(file, &metadata);
    if let Some(library) = find(&|_, it| it.on_disk.as_ref().is_some_and(|old| old.id == id)) {
        return library.unless_overwritten(file, &metadata);
    }
    vet(file, &metadata)?;
    let spelling = earlier.map(|_| respell(file, LOADED.with(|all| all.len())));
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

pub fn itself() -> Outcome {
    Verdict::Stub.because("is this library itself")
}

/// Refuses a file that would hang or kill the process if it were loaded.
#[inline(never)]
pub fn vet(file: &Path, metadata: &Metadata) -> Result<(), Outcome> {
    match metadata.file_type() {
        kind if kind.is_dir() => Err(Verdict::NotALibrary.because("is a folder, not a library")),
        kind if !kind.is_file() => Err(Verdict::NotALibrary.because("is not a regular file")),
        _ => os::vet(file),
    }
}

/// Has the system load `spelling`, which stands for `name`. `file` is what it is expected to find.
pub fn open(
    name: &Path,
    spelling: &Path,
    file: Option<&Path>,
) -> Result<&'static Library, Outcome> {
    let module = open_module(spelling, file)?;
    let library = find_by_module(module).unwrap_or_else(|| Library::new(module, name));
    Ok(remember(name, library))
}

/// Notes that `name` leads to `library`. If two threads loaded it at once, both get the first's record.
pub fn remember(name: &Path, library: &'static Library) -> &'static Library {
    LOADED.with(|all| {
        let mut known = all.iter().map(|entry| entry.1);
        let library = known
            .find(|it| it.module == library.module)
            .unwrap_or(library);
        all.push((name.into(), library));
        library
    })
}

/// Where the system cannot name a library's file, a function that the library defines can.
fn file_of(module: Module) -> Option<PathBuf> {
    const NAMES: [&CStr; 4] = [
        c"clGetPlatformIDs",
        c"clGetExtensionFunctionAddress",
        c"loadOpenCLPointer",
        c"clGetLayerInfo",
    ];
    let by_function = |name| {
        let (owner, file) = os::module_of(module.symbol(name)?)?;
        (owner == module).then_some(file)
    };
    os::file_of(module).or_else(|| NAMES.into_iter().find_map(by_function))
}

impl Library {
    #[inline(never)]
    fn new(module: Module, name: &Path) -> &'static Self {
        let file = file_of(module).unwrap_or_else(|| name.into());
        let file: PathBuf = file.components().collect();
        let metadata = fs::metadata(&file).ok().filter(|_| !os::is_bare(&file));
        let on_disk = metadata.map(|metadata| OnDisk {
            id: os::file_id(&file, &metadata),
            witness: Witness::of(&file, &metadata),
        });
        forever(Self {
            module,
            file,
            on_disk,
        })
    }

    /// This library, or the one that has replaced its file.
    pub fn load_again(&'static self) -> Result<&'static Self, Outcome> {
        match self.on_disk {
            Some(_) => load_path(&self.file),
            None => Ok(self),
        }
    }

    fn unless_overwritten(
        &'static self,
        file: &Path,
        now: &Metadata,
    ) -> Result<&'static Self, Outcome> {
        match &self.on_disk {
            Some(OnDisk {
                witness: Some(witness),
                ..
            }) if !witness.is_intact(file, now) => Err(Verdict::Damaged.because(
                "was overwritten while it was loaded; replace it with mv or install, not cp",
            )),
            _ => Ok(self),
        }
    }
}
