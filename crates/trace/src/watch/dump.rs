//! Saves programs, their options and the logs of failed builds. Files are named by their contents, so
//! a program that is built many times, or by many processes, is saved once.

use super::objects::{Detail, Objects};
use crate::call::Call;
use crate::os;
use clstub_api::Slot;
use clstub_api::types::*;
use clstub_layer::print;
use clstub_store::{Digest, publish};
use clstub_trace_record::cells::Kind;
use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{fs, io, slice};

/// Says once that a file cannot be saved, and lets the program go on.
pub fn save(path: &Path, bytes: &[u8]) {
    static COMPLAINT: Once = Once::new();
    let write = || match os::file_size_limit() {
        Some(limit) if bytes.len() as u64 > limit => Err(io::ErrorKind::FileTooLarge.into()),
        _ => publish(path, &[bytes]),
    };
    if let Err(error) = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| write())
    {
        COMPLAINT.call_once(|| print(&format!("cannot save {}: {error}", path.display())));
    }
}

/// Saves what a successful `clCreateProgramWith…` was given, and names the file.
pub fn save_program(folder: &Path, call: &Call) -> Detail {
    let Some((bytes, extension)) = contents(call) else {
        return Detail::None;
    };
    let name = format!("{}.{extension}", Digest::of(&bytes).short());
    save(&folder.join(&name), &bytes);
    Detail::Dumped(name.into())
}

fn contents(call: &Call) -> Option<(Vec<u8>, &'static str)> {
    // SAFETY: each list is read as the entry point defines it, and the driver has accepted them.
    unsafe {
        match call.plan.entry.slot {
            Slot::clCreateProgramWithSource => {
                let strings = call.list::<*const c_char>(2, call.at(1));
                let lengths = call.list::<usize>(3, call.at(1));
                let pieces =
                    strings
                        .iter()
                        .enumerate()
                        .map(|(index, &string)| match lengths.get(index) {
                            Some(&length @ 1..) => slice::from_raw_parts(string.cast(), length),
                            _ => CStr::from_ptr(string).to_bytes(),
                        });
                Some((pieces.collect::<Vec<_>>().concat(), "cl"))
            }
            Slot::clCreateProgramWithIL => Some((call.list(1, call.at(2)).to_vec(), "spv")),
            Slot::clCreateProgramWithBinary => {
                let (&length, &binary) = (
                    call.list(3, 1).first()?,
                    call.list::<*const u8>(4, 1).first()?,
                );
                Some((slice::from_raw_parts(binary, length).to_vec(), "bin"))
            }
            _ => None,
        }
    }
}

/// Saves the options of a build that is about to start, and gives the path for its log.
pub fn save_options(folder: &Path, call: &Call, objects: &Objects) -> PathBuf {
    let file = match objects.detail(Kind::Program, call.named("program")) {
        Some(Detail::Dumped(file)) => file,
        _ if call.plan.entry.slot == Slot::clLinkProgram => "linked".into(),
        _ => "other".into(),
    };
    let options = call
        .plan
        .entry
        .position("options")
        .and_then(|index| call.text(index));
    let options = options.map_or(&[][..], CStr::to_bytes);
    let program = file.split('.').next().unwrap_or_default();
    let path = folder.join(format!("{program}-{}.options", Digest::of(options).short()));
    save(&path, &[options, b"\n"].concat());
    path.with_extension("log")
}
