//! Reads just enough of an ELF file to know what loading it would do. The dynamic linker maps a
//! file without checking its length, and a file that is cut short then raises `SIGBUS`.

use super::names::{contains, from_bytes};
use crate::outcome::{Because, Outcome, Verdict};
use std::ffi::CStr;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const WORD: usize = size_of::<usize>();
const CLASS: u8 = WORD as u8 / 4;
const BYTE_ORDER: u8 = if cfg!(target_endian = "little") { 1 } else { 2 };
const HEADER_BYTES: usize = 40 + 3 * WORD;
const SEGMENT_BYTES: usize = 8 + 6 * WORD;
const MAX_TABLE_BYTES: usize = 1 << 16;

const ET_DYN: u16 = 3;
const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const DT_NEEDED: usize = 1;
const DT_STRTAB: usize = 5;
const DT_STRSZ: usize = 10;
const DT_SONAME: usize = 14;
const DT_RPATH: usize = 15;
const DT_RUNPATH: usize = 29;

/// `e_machine`, and Rust's name for that processor.
const MACHINES: [(u16, &str); 8] = [
    (3, "x86"),
    (21, "powerpc64"),
    (22, "s390x"),
    (40, "arm"),
    (62, "x86_64"),
    (183, "aarch64"),
    (243, "riscv64"),
    (258, "loongarch64"),
];

/// A whole shared library for this processor.
pub struct Elf {
    file: File,
    segments: Vec<Segment>,
}

struct Segment {
    kind: u32,
    offset: usize,
    address: usize,
    size: usize,
}

/// What a library tells the dynamic linker.
#[derive(Default)]
pub struct Dynamic {
    pub soname: Option<PathBuf>,
    pub needed: Vec<PathBuf>,
    /// Its own search path.
    pub folders: Vec<PathBuf>,
}

pub fn vet(file: &Path) -> Result<(), Outcome> {
    Elf::open(file).map(drop)
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes
        .get(at..)
        .and_then(<[u8]>::first_chunk)
        .copied()
        .unwrap_or([0; N])
}

fn word(bytes: &[u8], at: usize) -> usize {
    usize::from_ne_bytes(field(bytes, at))
}

fn value_of(entries: &[(usize, usize)], tag: usize) -> usize {
    entries
        .iter()
        .find(|entry| entry.0 == tag)
        .map_or(0, |entry| entry.1)
}

/// Up to `length` bytes: fewer at the end of the file.
fn read(file: &File, offset: usize, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    let filled = file.read_at(&mut bytes, offset as u64).unwrap_or(0);
    bytes.truncate(filled);
    bytes
}

fn check_architecture(header: &[u8]) -> Result<(), Outcome> {
    let host = std::env::consts::ARCH;
    let machine = u16::from_ne_bytes(field(header, 18));
    let name = MACHINES
        .iter()
        .find(|known| known.0 == machine)
        .map(|known| known.1);
    let differs = MACHINES
        .iter()
        .any(|known| known.1 == host && known.0 != machine);
    let [class, byte_order] = field(header, 4);
    if class == CLASS && byte_order == BYTE_ORDER && !differs {
        return Ok(());
    }
    let (bits, name) = (u32::from(class) * 32, name.unwrap_or("another processor"));
    let reason = format!(
        "has the wrong architecture: it is {bits}-bit, for {name}, and this process is {host}"
    );
    Err(Verdict::WrongArchitecture.because(reason))
}

impl Elf {
    pub fn open(path: &Path) -> Result<Self, Outcome> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let cut_short = || Verdict::Damaged.because(format!("is cut short at {length} bytes"));
        let header = read(&file, 0, HEADER_BYTES);
        if !header.starts_with(b"\x7fELF") {
            return Err(Verdict::NotALibrary.because("is not a shared library"));
        }
        if header.len() < HEADER_BYTES {
            return Err(cut_short());
        }
        check_architecture(&header)?;
        if u16::from_ne_bytes(field(&header, 16)) != ET_DYN {
            return Err(Verdict::NotALibrary.because("is an ELF file, but not a shared library"));
        }

        let count = usize::from(u16::from_ne_bytes(field(&header, 32 + 3 * WORD)));
        let table = read(&file, word(&header, 24 + WORD), count * SEGMENT_BYTES);
        let segments: Vec<Segment> = table
            .chunks_exact(SEGMENT_BYTES)
            .map(|entry| Segment {
                kind: u32::from_ne_bytes(field(entry, 0)),
                offset: word(entry, WORD),
                address: word(entry, 2 * WORD),
                size: word(entry, 4 * WORD),
            })
            .collect();
        let overruns = |segment: &Segment| {
            segment.kind == PT_LOAD && segment.offset.saturating_add(segment.size) as u64 > length
        };
        if segments.len() < count || segments.iter().any(overruns) {
            return Err(cut_short());
        }
        Ok(Self { file, segments })
    }

    /// The tags and values of the dynamic section.
    fn entries(&self) -> Vec<(usize, usize)> {
        let segment = self
            .segments
            .iter()
            .find(|segment| segment.kind == PT_DYNAMIC);
        let table = segment.map_or_else(Vec::new, |at| {
            read(&self.file, at.offset, at.size.min(MAX_TABLE_BYTES))
        });
        let entries = table
            .chunks_exact(2 * WORD)
            .map(|entry| (word(entry, 0), word(entry, WORD)));
        entries.take_while(|&(tag, _)| tag != 0).collect()
    }

    pub fn dynamic(&self) -> Dynamic {
        let entries = self.entries();
        let strings = value_of(&entries, DT_STRTAB);
        let mut dynamic = Dynamic::default();
        for (tag, value) in entries {
            let text = || {
                let bytes =
                    self.read_mapped(strings.wrapping_add(value), libc::PATH_MAX as usize)?;
                Some(PathBuf::from(from_bytes(
                    bytes.split(|&byte| byte == 0).next()?,
                )))
            };
            match tag {
                DT_SONAME => dynamic.soname = text(),
                DT_NEEDED => dynamic.needed.extend(text()),
                DT_RPATH | DT_RUNPATH => dynamic
                    .folders
                    .extend(text().iter().flat_map(std::env::split_paths)),
                _ => {}
            }
        }
        dynamic
    }

    /// Whether the library defines or uses this symbol.
    pub fn mentions(&self, symbol: &CStr) -> bool {
        let entries = self.entries();
        let strings = self.read_mapped(value_of(&entries, DT_STRTAB), value_of(&entries, DT_STRSZ));
        strings.is_some_and(|strings| contains(&strings, symbol.to_bytes_with_nul()))
    }

    /// What would be mapped at `address`, as far as its segment goes.
    fn read_mapped(&self, address: usize, length: usize) -> Option<Vec<u8>> {
        let mut mapped = self
            .segments
            .iter()
            .filter(|segment| segment.kind == PT_LOAD);
        mapped.find_map(|segment| {
            let inside = address.checked_sub(segment.address)?;
            let room = segment.size.checked_sub(inside).filter(|&room| room > 0)?;
            Some(read(&self.file, segment.offset + inside, length.min(room)))
        })
    }
}

#[cfg(test)]
mod tests;
