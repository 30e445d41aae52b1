//! What to do about each finding.

mod stray;

use crate::probe::Trial;
use crate::probe::facts::{
    Candidate, Check, Device, Fault, FaultKind, Kind, Platform, Step, Verdict,
};
use crate::text::{lossy, quoted};
use crate::variables::OWN_LAYERS;
use serde::Serialize;
use std::path::Path;

#[derive(Clone, PartialEq, Serialize)]
pub struct Fix {
    pub text: String,
    /// A shell command that goes with the text.
    pub command: Option<String>,
}

impl Fix {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            command: None,
        }
    }

    pub fn with(self, command: impl Into<String>) -> Self {
        Self {
            command: Some(command.into()),
            ..self
        }
    }
}

/// The command that runs a program on this driver alone.
pub fn run_on(candidate: &Candidate) -> String {
    format!(
        "clstub run --driver {} -- PROGRAM",
        quoted(candidate.location())
    )
}

/// How to take a candidate out of the search, as the end of a sentence.
fn removal(candidate: &Candidate) -> String {
    match candidate.step {
        _ if candidate.source.starts_with("--") => "choose another driver".into(),
        Step::Environment => "uninstall its package from that environment".into(),
        Step::Vendors | Step::Registry | Step::Layer if candidate.is_entry_file() => {
            format!("remove {}", lossy(&candidate.name))
        }
        _ if OWN_LAYERS.contains(&&*candidate.source) => format!("unset {}", candidate.source),
        _ if candidate.is_asked_for() => format!("take it out of {}", candidate.source),
        _ => "uninstall it".into(),
    }
}

/// For a driver or a layer that fails with nothing else in its process.
pub fn for_trial(trial: &Trial) -> Option<Fix> {
    match &trial.fault {
        Some(fault) => Some(for_fault(&trial.candidate, fault)),
        None => for_verdict(&trial.candidate),
    }
}

fn for_fault(candidate: &Candidate, fault: &Fault) -> Fix {
    // These are the words of the dynamic linker, which ends a process that calls such a function.
    let mut lines = fault.output.iter();
    if let Some((_, symbol)) = lines.find_map(|line| line.split_once("undefined symbol: ")) {
        let text = format!(
            "It calls {symbol}, which no library defines. Install a build that fits its libraries, or {}.",
            removal(candidate)
        );
        return inspect(Fix::new(text), "ldd -r", candidate);
    }
    let patience = match fault.kind {
        FaultKind::Hung => " If it is only slow, raise --timeout.",
        FaultKind::Crashed | FaultKind::Exited => "",
    };
    Fix::new(format!(
        "Update or reinstall it, or {}.{patience}",
        removal(candidate)
    ))
}

/// Adds a command that says more about the candidate's file, if that is known.
fn inspect(fix: Fix, tool: &str, candidate: &Candidate) -> Fix {
    let file = candidate.location();
    match file.has_root() {
        true => {
            Fix::new(format!("{} To see more:", fix.text)).with(format!("{tool} {}", quoted(file)))
        }
        false => fix,
    }
}

/// For a library that the dynamic linker did not find, although it is installed.
fn for_stray(candidate: &Candidate) -> Option<Fix> {
    let (name, near) = match candidate.verdict {
        _ if OWN_LAYERS.contains(&&*candidate.source) => return None,
        Verdict::StaleEntry => (&*candidate.library, Path::new(&candidate.name)),
        Verdict::Missing if candidate.is_asked_for() => (&*candidate.library, Path::new("")),
        Verdict::MissingDependency => (candidate.detail.as_ref(), candidate.location()),
        _ => return None,
    };
    let file = stray::find(name, near)?;
    let cure = match candidate.verdict {
        Verdict::StaleEntry => format!("Write that path into {}", lossy(near)),
        Verdict::Missing => format!("Give that path in {}", candidate.source),
        _ => "List its folder in /etc/ld.so.conf.d and run ldconfig".into(),
    };
    let text = format!(
        "It is installed as {}, where the dynamic linker does not look. {cure}, or:",
        lossy(&file)
    );
    let folder = quoted(file.parent()?);
    Some(Fix::new(text).with(format!(
        "export LD_LIBRARY_PATH={folder}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"
    )))
}

fn for_verdict(candidate: &Candidate) -> Option<Fix> {
    let (source, removal) = (&candidate.source, removal(candidate));
    let or_remove = |text: &str| Fix::new(format!("{text}, or {removal}."));
    if let Some(fix) = for_stray(candidate) {
        return Some(fix);
    }
    Some(match candidate.verdict {
        Verdict::Used
        | Verdict::Untried
        | Verdict::Duplicate
        | Verdict::Opening
        | Verdict::Starting => return None,
        Verdict::Missing | Verdict::Stub | Verdict::Loader if !candidate.is_asked_for() => {
            return None;
        }
        Verdict::Ignored => Fix::new(format!("Correct or unset {source}.")),
        Verdict::Missing if OWN_LAYERS.contains(&&**source) => {
            or_remove("The layer belongs beside clstub's libOpenCL.so: install clstub again")
        }
        Verdict::Missing => Fix::new(format!(
            "Correct {source}. A name without a slash is looked up as a library, never in the \
             working folder."
        )),
        Verdict::Unreadable => Fix::new("Let your user read the file and enter its folders."),
        Verdict::BadEntry => or_remove("Write the library's name or path into it, as plain text"),
        Verdict::StaleEntry if !candidate.location().has_root() => or_remove(
            "If the library is installed where the dynamic linker does not look, write its full \
             path into the entry or add its folder to LD_LIBRARY_PATH. Otherwise install it again",
        ),
        Verdict::StaleEntry => or_remove("The entry is stale: install that library again"),
        Verdict::NotALibrary | Verdict::NoOpenCl if candidate.step == Step::Layer => {
            or_remove("Name the layer's shared library")
        }
        Verdict::NotALibrary | Verdict::NoOpenCl | Verdict::Stub | Verdict::Loader => {
            Fix::new("Name a driver's own library or its .icd file, such as libpocl.so.2.")
        }
        Verdict::Damaged => or_remove("Install it again"),
        Verdict::WrongArchitecture => {
            or_remove(&format!("Install its {} build", std::env::consts::ARCH))
        }
        Verdict::MissingDependency => inspect(
            Fix::new(
                "Install the package that has that library, or add its folder to LD_LIBRARY_PATH.",
            ),
            "ldd",
            candidate,
        ),
        Verdict::OldDependency if candidate.detail.contains("libstdc++") => Fix::new(
            "That libstdc++ is too old for it. Update it, or name a newer one in LD_PRELOAD; a \
             conda environment often brings an old one.",
        ),
        Verdict::OldDependency => {
            Fix::new("Update that library, or install a build of the driver made for this system.")
        }
        Verdict::Conflict | Verdict::Opaque => for_company(candidate),
        Verdict::LoadFailed => inspect(or_remove("Install it again"), "ldd -r", candidate),
        // A loader has no hardware to find: the drivers that it lacks have rows of their own.
        Verdict::NoPlatform if candidate.kind == Kind::Loader => return None,
        Verdict::NoPlatform if mentions(candidate, "nvidia") => Fix::new(
            "Check that the GPU is there, and that the kernel module has the library's version:",
        )
        .with("nvidia-smi"),
        Verdict::NoPlatform => Fix::new(
            "It found no hardware of its own. If this machine has some, check its kernel module, \
             and in a container pass the device in.",
        ),
    })
}

/// For a driver that works alone, and not in the default selection.
pub fn for_company(candidate: &Candidate) -> Fix {
    let cause = match candidate.verdict {
        Verdict::OldDependency if candidate.detail.contains("libstdc++") => {
            "An earlier driver loaded a libstdc++ that is too old for it. "
        }
        Verdict::OldDependency => "An earlier driver loaded the older library. ",
        _ => "",
    };
    Fix::new(format!("{cause}It works alone:")).with(run_on(candidate))
}

fn mentions(candidate: &Candidate, word: &str) -> bool {
    let name = candidate.location().file_name().unwrap_or_default();
    lossy(name).to_lowercase().contains(word)
}

/// For a GPU that no driver finds under WSL, where the kernel module and the device are Windows's.
pub fn for_wsl() -> Fix {
    Fix::new(
        "This is WSL, where a GPU needs a driver that supports /dev/dxg. Intel's does \
         (intel-opencl-icd). NVIDIA has none: use a PoCL that is built with CUDA, or run the \
         program on Windows.",
    )
}

/// For a platform with no device.
pub fn for_empty(platform: &Platform) -> Fix {
    let is = |word| platform.name.to_lowercase().contains(word);
    Fix::new(if is("rusticl") {
        "Set RUSTICL_ENABLE to radeonsi, iris, panfrost or, for the CPU, llvmpipe."
    } else if is("clover") {
        "It needs an older Radeon GPU. Without one this is harmless."
    } else if is("portable computing") {
        "Unset POCL_DEVICES, and check that PoCL can write to its cache folder."
    } else {
        "Check the device's kernel module, and in a container pass the device in."
    })
}

/// Whether the driver said `words` when the kernel failed.
fn printed(check: &Check, words: &str) -> bool {
    let says_so = |text: &String| text.contains(words);
    match check {
        Check::Fault(fault) => fault.output.iter().any(says_so),
        Check::BuildFailed { log, .. } => says_so(log),
        _ => false,
    }
}

/// For a device on which the test kernel did not pass.
pub fn for_device(candidate: &Candidate, device: &Device) -> Option<Fix> {
    let is_pocl = mentions(candidate, "pocl");
    Some(match &device.kernel {
        Check::Passed | Check::NotRun => return None,
        _ if device.fails_only_together => for_company(candidate),
        // The next two go by Clang's words.
        check if is_pocl && printed(check, "Executable \"ld\" doesn't exist") => Fix::new(
            "PoCL needs the linker ld for every new kernel: install binutils, and have ld in PATH.",
        ),
        check if is_pocl && printed(check, "unknown target CPU") => {
            Fix::new("This PoCL's LLVM is too old to know the processor. Install a newer PoCL.")
        }
        Check::NoCompiler => {
            Fix::new("It runs only prebuilt binaries, or its compiler is a package of its own.")
        }
        Check::BuildFailed { .. } => Fix::new(
            "Its compiler is broken or incomplete: reinstall the driver, and check that its cache \
             folder is writable.",
        ),
        Check::CallFailed { .. } => Fix::new(
            "Check that no other program holds the device or its memory; else update the driver.",
        ),
        Check::WrongResult { .. } => Fix::new(
            "Do not trust this device. Clear the driver's cache and update the driver; if the \
             fault stays, suspect the hardware.",
        ),
        Check::Fault(fault) => for_fault(candidate, fault),
    })
}
