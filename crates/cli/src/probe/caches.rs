//! Keeps probes out of the user's caches. Each test kernel is new, so each would add an entry.

use std::env::var_os;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const POCL_FOLDER: &str = "POCL_CACHE_DIR";

/// These drivers compile as well without their caches.
const SWITCHES: [(&str, &str); 4] = [
    ("AMD_COMGR_CACHE", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("NEO_CACHE_PERSISTENT", "0"),
];

/// Gives `command` no cache that outlasts the result.
///
/// PoCL cannot compile without a folder, and fails if that is read-only, full or mounted `noexec`.
/// So its stand-in is made where its real folder is, or would be. If none can be made there, PoCL
/// is left to fail as it would in a program.
pub fn isolate(command: &mut Command) -> Option<TempDir> {
    command.envs(SWITCHES);
    let real = std::path::absolute(pocl_folder()).ok()?;
    let parent = real.ancestors().find(|folder| folder.exists())?;
    let folder = TempDir::with_prefix_in(".clstub-probe", parent).ok()?;
    command.env(POCL_FOLDER, folder.path());
    Some(folder)
}

fn pocl_folder() -> PathBuf {
    var_os(POCL_FOLDER).map(PathBuf::from).unwrap_or_else(|| {
        let caches = var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
        let home = || var_os("HOME").map(|home| PathBuf::from(home).join(".cache"));
        let caches = caches.map(PathBuf::from).or_else(home);
        caches.unwrap_or("/tmp".into()).join("pocl/kcache")
    })
}
