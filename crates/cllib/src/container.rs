//! The `.cllib` file: a ZIP archive without compression, described in `docs/cllib-format.md`.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::error::{Error, ErrorKind, Result, fail};
use crate::library::Portable;
use crate::slice::Description;
use crate::{Digest, FORMAT_VERSION, InstallName, Kind, Library, Names, Slice, limits};
use clstub_link::{DriverOptions, MacroOption};
use clstub_link::{File, Sources};

/// The first entry. It holds the format's version and the manifest's checksum.
const HEADER: &str = "cllib";
/// Where a ZIP archive has the name of its first entry.
const HEADER_NAME_OFFSET: usize = 30;
const MANIFEST: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    kind: Kind,
    install_name: Option<InstallName>,
    dependencies: Vec<InstallName>,
    macros: Vec<MacroOption>,
    options: DriverOptions,
    units: usize,
    files: Vec<FileRecord>,
    symbols: Names,
    slices: Vec<Description>,
}

#[derive(Serialize, Deserialize)]
struct FileRecord {
    name: String,
    checksum: Digest,
    includes: BTreeMap<String, usize>,
}

fn source_entry(index: usize) -> String {
    format!("source/{index}")
}

fn slice_entry(index: usize) -> String {
    format!("slice/{index}")
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Damaged,
        format!("the library is damaged: {cause}"),
    )
}

struct Archive<'a> {
    bytes: &'a [u8],
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Entries cannot add up to more than the file unless they overlap.
    unclaimed: usize,
}

impl<'a> Archive<'a> {
    fn locate(&mut self, name: &str) -> Option<Range<usize>> {
        let entry = self.zip.by_index_raw(self.zip.index_for_name(name)?).ok()?;
        let start = usize::try_from(entry.data_start()?).ok()?;
        let range = start..start.checked_add(usize::try_from(entry.compressed_size()).ok()?)?;
        self.unclaimed = self
            .unclaimed
            .checked_sub(self.bytes.get(range.clone())?.len())?;
        Some(range)
    }

    fn verified(&mut self, entry: &str, checksum: Digest, what: &str) -> Result<&'a [u8]> {
        let bytes = &self.bytes[self
            .locate(entry)
            .ok_or_else(|| damaged(format_args!("{what} is missing")))?];
        if Digest::of(bytes) == checksum {
            Ok(bytes)
        } else {
            Err(damaged(format_args!("{what} does not match its checksum")))
        }
    }

    /// Checks the version, and gives the manifest's checksum.
    fn header(&mut self) -> Result<Digest> {
        let mut text = String::new();
        self.zip
            .by_name(HEADER)
            .map_err(damaged)?
            .take(1024)
            .read_to_string(&mut text)
            .map_err(|cause| damaged(format_args!("its header: {cause}")))?;
        let mut words = text.split_whitespace();
        match words.next().and_then(|version| version.parse().ok()) {
            Some(1..=FORMAT_VERSION) => words
                .next()
                .unwrap_or_default()
                .to_owned()
                .try_into()
                .map_err(damaged),
            Some(later @ 1..) => fail!(
                Damaged,
                "the library has format version {later}, and this cllib reads up to {FORMAT_VERSION}"
            ),
            _ => Err(damaged("its header has no version")),
        }
    }
}

pub(crate) fn read(bytes: Vec<u8>) -> Result<Library> {
    if !bytes.starts_with(b"PK\x03\x04")
        || !bytes
            .get(HEADER_NAME_OFFSET..)
            .is_some_and(|name| name.starts_with(HEADER.as_bytes()))
    {
        fail!(Damaged, "not a .cllib library, or its start is damaged");
    }
    let bytes = Arc::new(bytes);
    let zip = ZipArchive::new(Cursor::new(&bytes[..])).map_err(|cause| {
        damaged(format_args!(
            "it is cut short, or its index is unreadable ({cause})"
        ))
    })?;
    let mut archive = Archive {
        bytes: &bytes,
        zip,
        unclaimed: bytes.len(),
    };
    let checksum = archive.header()?;
    let json = archive.verified(MANIFEST, checksum, "the manifest")?;
    limits::MANIFEST_BYTES.check(json.len())?;
    let manifest: Manifest = serde_json::from_slice(json)
        .map_err(|cause| damaged(format_args!("the manifest: {cause}")))?;
    manifest.validate()?;

    let (mut files, mut total) = (Vec::new(), 0);
    for (index, record) in manifest.files.into_iter().enumerate() {
        let text = archive.verified(
            &source_entry(index),
            record.checksum,
            &format!("the source file {}", record.name),
        )?;
        total += text.len();
        limits::SOURCE_BYTES.check(total)?;
        files.push(File {
            name: record.name,
            text: text.to_vec(),
            includes: record.includes,
        });
    }
    // A slice is checked when it is about to be used, and its damage is no error.
    let slice = |(index, description)| {
        Slice::stored(
            description,
            bytes.clone(),
            archive.locate(&slice_entry(index)).unwrap_or_default(),
        )
    };
    let slices = manifest.slices.into_iter().enumerate().map(slice).collect();
    let sources = Sources {
        files: files.into(),
        exports: None,
        units: manifest.units,
        macros: manifest.macros,
        options: manifest.options,
    };
    let portable = Portable {
        install_name: manifest.install_name,
        dependencies: manifest.dependencies,
        sources,
        names: manifest.symbols.into(),
    };
    Ok(Library::assemble(portable, slices))
}

impl Manifest {
    fn validate(&self) -> Result<()> {
        limits::FILES.check(self.files.len())?;
        limits::SLICES.check(self.slices.len())?;
        limits::LIBRARIES.check(self.dependencies.len())?;
        if (self.kind == Kind::Dynamic) != self.install_name.is_some() {
            return Err(damaged(
                "a dynamic library must have an install name, and a kernel library must not",
            ));
        }
        let mut included = self.files.iter().flat_map(|file| file.includes.values());
        if !(1..=self.files.len()).contains(&self.units)
            || included.any(|&index| index >= self.files.len())
        {
            return Err(damaged(
                "the manifest refers to a source file that it does not list",
            ));
        }
        Ok(())
    }
}

pub(crate) fn write(library: &Library) -> Result<Vec<u8>> {
    let sources = library.sources();
    let (slices, binaries): (Vec<_>, Vec<_>) = library
        .slices()
        .iter()
        .filter_map(|slice| Some((slice.description.clone(), slice.binary()?)))
        .unzip();
    let record = |file: &File| FileRecord {
        name: file.name.clone(),
        checksum: Digest::of(&file.text),
        includes: file.includes.clone(),
    };
    let manifest = Manifest {
        kind: library.kind(),
        install_name: library.install_name().cloned(),
        dependencies: library.dependencies().to_vec(),
        macros: sources.macros.clone(),
        options: sources.options.clone(),
        units: sources.units,
        files: sources.files.iter().map(record).collect(),
        symbols: library.names().clone(),
        slices,
    };
    manifest.validate()?;
    let json = serde_json::to_vec_pretty(&manifest).map_err(damaged)?;
    limits::MANIFEST_BYTES.check(json.len())?;
    let header = format!("{FORMAT_VERSION}\n{}\n", Digest::of(&json));
    let entries = [
        (HEADER.into(), header.as_bytes()),
        (MANIFEST.into(), &json[..]),
    ]
    .into_iter()
    .chain(
        sources
            .files
            .iter()
            .enumerate()
            .map(|(index, file)| (source_entry(index), &file.text[..])),
    )
    .chain(
        binaries
            .into_iter()
            .enumerate()
            .map(|(index, binary)| (slice_entry(index), binary)),
    );
    let bytes = archive(entries).map_err(|cause| {
        Error::new(ErrorKind::File, format!("cannot pack the library: {cause}"))
    })?;
    limits::FILE_BYTES.check(bytes.len())?;
    Ok(bytes)
}

/// The same entries always give the same bytes.
fn archive<'a>(entries: impl Iterator<Item = (String, &'a [u8])>) -> io::Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(zip::DateTime::default());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// Writes beside `path`, then renames. A file that is replaced keeps its permissions.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Made as any new file is, so that the umask decides who may read it.
    let mut file = tempfile::Builder::new()
        .prefix(".cllib")
        .make_in(path.parent().unwrap_or(path), |path| {
            std::fs::File::create_new(path)
        })?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
