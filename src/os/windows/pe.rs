//! Reads a DLL's headers, because Windows' error codes do not say what is wrong with it.

use crate::os::names::from_bytes;
use crate::outcome::{Because, Outcome, Verdict};
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, LittleEndian, pe};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

#[cfg(target_pointer_width = "32")]
type Headers = pe::ImageNtHeaders32;
#[cfg(target_pointer_width = "64")]
type Headers = pe::ImageNtHeaders64;

const MAX_HEADER_BYTES: u64 = 1 << 16;

/// Accepts a whole DLL with this process's word size.
pub fn vet(file: &Path) -> Result<(), Outcome> {
    let file = File::open(file)?;
    let length = file.metadata()?.len();
    let mut head = Vec::new();
    file.take(MAX_HEADER_BYTES).read_to_end(&mut head)?;
    let bits = match FileKind::parse(&*head) {
        Ok(FileKind::Pe32) => 32,
        Ok(FileKind::Pe64) => 64,
        _ => return Err(Verdict::NotALibrary.because("is not a DLL")),
    };
    if bits != usize::BITS {
        let host = std::env::consts::ARCH;
        let reason =
            format!("has the wrong architecture: it is {bits}-bit, and this process is {host}");
        return Err(Verdict::WrongArchitecture.because(reason));
    }
    match PeFile::<Headers>::parse(&head) {
        Ok(dll) if dll.section_table().max_section_file_offset() <= length => {
            let flags = dll
                .nt_headers()
                .file_header()
                .characteristics
                .get(LittleEndian);
            match flags.contains(pe::IMAGE_FILE_DLL) {
                true => Ok(()),
                false => Err(Verdict::NotALibrary.because("is a program, not a DLL")),
            }
        }
        _ => Err(Verdict::Damaged.because(format!("is cut short at {length} bytes"))),
    }
}

/// The DLLs that `file` needs, as far as it can be read.
pub fn imports(file: &Path) -> Vec<PathBuf> {
    let read = || {
        let data = std::fs::read(file).ok()?;
        let table = PeFile::<Headers>::parse(&data)
            .ok()?
            .import_table()
            .ok()??;
        let names = table.descriptors().ok()?.map_while(|import| {
            let name = table.name(import.ok()?.name.get(LittleEndian)).ok()?;
            Some(from_bytes(name).into())
        });
        Some(names.collect())
    };
    read().unwrap_or_default()
}
