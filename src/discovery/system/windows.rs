//! Where Windows keeps its drivers and layers.

use crate::discovery::candidate::{Candidate, Step};
use crate::outcome::{Because, Verdict};
use std::path::PathBuf;

/// The system folder's copy is the Khronos loader, which finds the display drivers.
const SYSTEM_LOADER: &str = "OpenCL.dll";
const VENDORS_KEY: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";
const LAYERS_KEY: &str = r"SOFTWARE\Khronos\OpenCL\Layers";

/// The DWORD values of a key. The name of each is a DLL.
type Values = Vec<(String, u32)>;

#[cfg(windows)]
fn read(key: &str) -> Values {
    use windows_registry::{LOCAL_MACHINE, Type};
    let key = LOCAL_MACHINE.open(key);
    let values = key.iter().flat_map(|key| key.values()).flatten();
    let dwords = values.filter(|(_, value)| value.ty() == Type::U32);
    dwords
        .filter_map(|(name, value)| Some((name, value.try_into().ok()?)))
        .collect()
}

#[cfg(windows)]
pub fn drivers() -> Vec<Candidate> {
    drivers_of(crate::os::system_folder(), read)
}

#[cfg(windows)]
pub fn layers() -> Vec<Candidate> {
    layers_of(read)
}

pub(super) fn drivers_of(
    system_folder: Option<PathBuf>,
    read: impl Fn(&str) -> Values,
) -> Vec<Candidate> {
    let loader = system_folder
        .map(|folder| Candidate::new(Step::Default, "default path", folder.join(SYSTEM_LOADER)));
    let registered = read(VENDORS_KEY)
        .into_iter()
        .map(|(name, value)| Candidate {
            settled: (value != 0).then(|| Verdict::Ignored.because("ignored: its value is not 0")),
            ..Candidate::new(Step::Registry, "registry", name)
        });
    loader.into_iter().chain(registered).collect()
}

/// A layer's value is its priority. The lowest is nearest to the drivers.
pub(super) fn layers_of(read: impl Fn(&str) -> Values) -> Vec<Candidate> {
    let mut values = read(LAYERS_KEY);
    values.sort_by_key(|&(_, priority)| priority);
    let layer = |(name, _)| Candidate::new(Step::Layer, "registry", name);
    values.into_iter().map(layer).collect()
}
