//! The GPUs' device nodes. A driver that may not open one just lists no device.

use super::report::{Note, NoteKind, Row};
use crate::advice::{self, Fix};
use crate::probe::facts::DeviceKind;
use crate::text::{lossy, quoted};
use nix::errno::Errno;
use nix::unistd::{AccessFlags, Gid, Group, access};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A folder under `/dev`, and a name that may be followed by a number.
const NODES: [(&str, &str); 9] = [
    ("dri", "renderD"),
    ("", "kfd"),
    ("", "nvidia"),
    ("", "nvidiactl"),
    ("", "nvidia-uvm"),
    ("", "mali"),
    ("", "galcore"),
    ("", "kgsl-3d"),
    ("", "dxg"),
];

/// Windows passes its GPUs to WSL 2 through this one node.
pub fn is_wsl(dev: &Path) -> bool {
    dev.join("dxg").exists()
}

fn find(dev: &Path) -> Vec<PathBuf> {
    let mut nodes = Vec::new();
    for (folder, stem) in NODES {
        for file in dev.join(folder).read_dir().into_iter().flatten().flatten() {
            if lossy(file.file_name()).trim_end_matches(|c: char| c.is_ascii_digit()) == stem {
                nodes.push(file.path());
            }
        }
    }
    nodes.sort();
    nodes
}

fn list(nodes: &[PathBuf]) -> String {
    nodes.iter().map(lossy).collect::<Vec<_>>().join(", ")
}

pub fn notes(dev: &Path, rows: &[Row]) -> Vec<Note> {
    let nodes = find(dev);
    let mut denied: Vec<(Fix, Vec<PathBuf>)> = Vec::new();
    for node in &nodes {
        let Some(fix) = refusal(node) else { continue };
        match denied.iter_mut().find(|(other, _)| *other == fix) {
            Some((_, alike)) => alike.push(node.clone()),
            None => denied.push((fix, vec![node.clone()])),
        }
    }

    let mut devices = rows.iter().flat_map(|row| row.candidate().devices());
    if denied.is_empty() && !nodes.is_empty() && !devices.any(|d| d.kind == DeviceKind::Gpu) {
        return vec![Note {
            kind: NoteKind::GpuWithoutDriver,
            text: format!("no driver lists a GPU, although there is {}", list(&nodes)),
            fix: match is_wsl(dev) {
                true => advice::for_wsl(),
                false => Fix::new(
                    "Install the GPU's OpenCL driver. An NVIDIA container gets it when \
                     NVIDIA_DRIVER_CAPABILITIES includes compute.",
                ),
            },
        }];
    }
    let note = |(fix, nodes): (Fix, Vec<PathBuf>)| Note {
        kind: NoteKind::NoPermission,
        text: format!("no permission to open {}", list(&nodes)),
        fix,
    };
    denied.into_iter().map(note).collect()
}

/// What to do, if this user may not use `node`. Opening it to find out could wake the GPU.
fn refusal(node: &Path) -> Option<Fix> {
    match access(node, AccessFlags::R_OK | AccessFlags::W_OK) {
        Err(Errno::EACCES) => {}
        Err(Errno::EPERM) => {
            return Some(Fix::new(
                "A container or a job's limits forbid it: ask for the GPU there.",
            ));
        }
        _ => return None,
    }
    let metadata = node.metadata().ok()?;
    let (gid, group_may) = (metadata.gid(), metadata.mode() & 0o060 == 0o060);
    Some(match Group::from_gid(Gid::from_raw(gid)).ok().flatten() {
        _ if !group_may || gid == 0 => {
            Fix::new("Give it to a group that you are in, with mode 0660, by a udev rule.")
        }
        Some(group) => Fix::new(format!("Join the group {}, and log in again:", group.name)).with(
            format!("sudo usermod -aG {} \"$USER\"", quoted(&group.name)),
        ),
        None => Fix::new(format!(
            "Join the group {gid}; for a container, pass --group-add {gid}."
        )),
    })
}
