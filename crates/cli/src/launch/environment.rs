//! The environment that makes any program use our library, and one driver.

use super::choose::Driver;
use crate::text::lossy;
use crate::{ignored_signals, library, variables};
use anyhow::{Context, Result, ensure};
use clstub_api::variables::CHAIN;
use nix::fcntl::{FcntlArg, fcntl};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::process::Command;

const SONAME: &str = "libOpenCL.so.1";

pub struct Launcher {
    /// The program and its arguments.
    words: Vec<OsString>,
    /// Our library's folder, spelled so that the dynamic linker's lists can hold it.
    folder: PathBuf,
}

impl Launcher {
    pub fn new(words: Vec<OsString>) -> Result<Self> {
        super::privileged::refuse(&words[0])?;
        let library = beside_library(SONAME)?;
        let folder = listable(library.parent().unwrap_or(&library))?;
        Ok(Self { words, folder })
    }

    pub fn command(&self, driver: Option<&Driver>) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        ignored_signals::restore_for(&mut command);
        // The search path serves `dlopen` of either name. Only a preload comes before an RPATH; it
        // goes last, so that the user's own can still wrap OpenCL calls.
        let (path, preload) = (inherited("LD_LIBRARY_PATH"), inherited("LD_PRELOAD"));
        command.env(
            "LD_LIBRARY_PATH",
            joined(Some(self.folder.clone().into()), path),
        );
        let library = self.folder.join(SONAME).into_os_string();
        command.env("LD_PRELOAD", joined(preload, Some(library.clone())));
        // AddressSanitizer refuses to start after a preload, lest it define `malloc`. Ours does not.
        let order = Some("verify_asan_link_order=0".into());
        command.env("ASAN_OPTIONS", joined(order, inherited("ASAN_OPTIONS")));
        let chain = match driver {
            Some(driver) => vec![confine(&mut command, driver).into()],
            None => CHAIN.into_iter().filter_map(inherited).collect(),
        };
        lead_stubs_to(&mut command, library, chain);
        command
    }
}

/// The file of the layer `libclstub_<name>.so`, which lies beside our library.
pub fn layer(name: &str) -> Result<PathBuf> {
    let file = beside_library(&format!("libclstub_{name}.so"))?;
    let folder = listable(file.parent().unwrap_or(&file))?;
    Ok(folder.join(file.file_name().unwrap_or_default()))
}

/// Adds `layer` to the user's own layers, nearer to the drivers than they are.
pub fn add_layer(command: &mut Command, layer: &Path) {
    let list = joined(Some(layer.into()), inherited(variables::LAYERS));
    command.env(variables::LAYERS, list);
}

fn beside_library(name: &str) -> Result<PathBuf> {
    let file = library::find()?.with_file_name(name);
    ensure!(
        file.exists(),
        "{} is missing; build with `cargo build --release --workspace`, or install again",
        file.display()
    );
    Ok(file)
}

/// Makes `driver` all that the program can get, also if it fails there. The standard variables
/// name it too, for a program that opens another loader by its path. Returns its file.
fn confine<'a>(command: &mut Command, driver: &'a Driver) -> &'a Path {
    let file = driver.candidate().location();
    variables::list_only(command, &[file]);
    if let Ok(list) = std::env::join_paths([file]) {
        command.env(variables::FILENAMES, list);
    }

    if let Some(index) = driver.platform.filter(|&index| index > 0) {
        command.env(variables::DEFAULT_PLATFORM, index.to_string());
    }
    file
}

/// A program that has libopencl-stub linked in opens the first file of the chain that exists, and
/// needs the API from it. So our `library` goes before the drivers in `chain`; it passes itself over.
fn lead_stubs_to(command: &mut Command, library: OsString, mut chain: Vec<OsString>) {
    chain.retain(|file| *file != library);
    let variables = match chain.len() {
        // The first places stay free for a program that sets them itself.
        0 => &CHAIN[CHAIN.len() - 1..],
        count if count < CHAIN.len() => &CHAIN[..],
        _ => return,
    };
    for variable in CHAIN {
        command.env_remove(variable);
    }
    command.envs(variables.iter().zip([library].into_iter().chain(chain)));
}

fn inherited(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// An empty element would mean the working folder.
fn joined(first: Option<OsString>, second: Option<OsString>) -> OsString {
    let parts: Vec<_> = first.into_iter().chain(second).collect();
    parts.join(OsStr::new(":"))
}

/// The dynamic linker splits its lists at these characters and has no escape for them, so such a
/// folder is named through a descriptor that this process, and the program it becomes, keeps open.
fn listable(folder: &Path) -> Result<PathBuf> {
    /// Above those that shell scripts pick for themselves.
    const LOWEST_DESCRIPTOR: i32 = 100;
    if !lossy(folder).contains([' ', ':', ';', '$']) {
        return Ok(folder.into());
    }
    let descriptor = fcntl(File::open(folder)?, FcntlArg::F_DUPFD(LOWEST_DESCRIPTOR))?;
    descriptor_path(descriptor).with_context(|| {
        format!(
            "without /proc, {} must have no space, colon or $ in it",
            folder.display()
        )
    })
}

/// A path by which the program and its children can open one of our descriptors.
pub fn descriptor_path(descriptor: RawFd) -> std::io::Result<PathBuf> {
    // In a namespace, /proc may know us by another number than `getpid` gives.
    let path = Path::new("/proc/self").canonicalize()?;
    Ok(path.join(format!("fd/{descriptor}")))
}
