//! The library's environment variables, as the means to tell it what to load.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

pub use clstub_api::variables::*;

/// A path that cannot exist.
const NOWHERE: &str = "/dev/null/none";

/// Those that load our own layers. Each takes the path that its layer writes to.
pub const OWN_LAYERS: [&str; 2] = [CACHE, TRACE];

/// Leaves the choice of drivers to the system's own lists.
pub fn choose_nothing(command: &mut Command) {
    for name in CHOOSERS {
        command.env_remove(name);
    }
}

/// Makes these drivers the whole list.
pub fn list_only(command: &mut Command, drivers: &[&Path]) {
    choose_nothing(command);
    let list = std::env::join_paths(drivers).ok();
    let list = list.filter(|list| !list.is_empty());
    command.env(VENDORS, list.unwrap_or(NOWHERE.into()));
}

/// Names one driver, and leaves nothing to fall back on.
pub fn choose_only(command: &mut Command, driver: &OsStr) {
    list_only(command, &[]);
    command.env(SO_PATH, driver);
}

/// Leaves no layer, but for one of our own if `kept` is its variable.
pub fn drop_layers(command: &mut Command, kept: Option<&str>) {
    for name in OWN_LAYERS.into_iter().filter(|&name| kept != Some(name)) {
        command.env_remove(name);
    }
    command.env_remove(LAYERS).env(LAYER_PATH, NOWHERE);
}

/// Makes those of our own layers that are switched on write into `folder`, or else nowhere.
pub fn divert_own_layers(command: &mut Command, folder: Option<&Path>) {
    for name in OWN_LAYERS {
        if clstub_host::switch(name).is_some() {
            command.env(name, folder.unwrap_or(NOWHERE.as_ref()).join(name));
        }
    }
}

/// The variable that `name` is a slip for. `None` if it is one of ours, or nothing like any. Those
/// that other tools set are left out: conda also sets `CONDA_PREFIX_1`.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let known = || CHOOSERS.into_iter().chain(OTHERS);
    let upper = name.to_uppercase();
    let (distance, nearest) = known()
        .map(|known| (strsim::osa_distance(&upper, known), known))
        .min()?;
    (distance <= 2 && known().all(|known| known != name)).then_some(nearest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_misses_are_slips() {
        assert_eq!(meant_by("OCL_ICD_VENDOR"), Some(VENDORS));
        assert_eq!(meant_by("libopencl_so_path"), Some(SO_PATH));
        assert_eq!(meant_by("LIBOPENCL_CAHCE"), Some(CACHE));
        for name in [
            SO_PATH,
            TRACE,
            "OCL_ICD_DEBUG",
            "OPENCL_LIBRARY",
            "CONDA_PREFIX_1",
            "PATH",
        ] {
            assert_eq!(meant_by(name), None);
        }
    }
}
