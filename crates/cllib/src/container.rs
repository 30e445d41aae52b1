//! The `.cllib` file: a ZIP archive without compression, described in `docs/cllib-format.md`.

use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use clstub_link::{File, Sources};
use clstub_store::Digest;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::error::{Error, ErrorKind, Result, fail};
use crate::library::{Contents, Library};
use crate::limits;
use crate::manifest::{FORMAT_VERSION, Manifest, PartRecord, damaged};
use crate::part::Part;
use crate::slice::Slice;

/// The first entry. It holds the format's version and the manifest's checksum.
const HEADER: &str = "cllib";
/// Where a ZIP archive has the name of its first entry.
const HEADER_NAME_OFFSET: usize = 30;
const MANIFEST: &str = "manifest.json";

fn source_entry(index: usize) -> String {
    format!("source/{index}")
}

fn slice_entry(index: usize) -> String {
    format!("slice/{index}")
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

    /// `next` is the number of its first source entry, and is moved past its last.
    fn part(&mut self, record: PartRecord, next: &mut usize) -> Result<Part> {
        let (mut files, mut total) = (Vec::new(), 0);
        for file in record.files {
            let what = format!("the source file {}", file.name);
            let text = self.verified(&source_entry(*next), file.checksum, &what)?;
            *next += 1;
            total += text.len();
            limits::SOURCE_BYTES.check(total)?;
            files.push(File {
                name: file.name,
                text: text.to_vec(),
                includes: file.includes,
            });
        }
        let sources = Sources {
            files: files.into(),
            units: record.units,
            macros: record.macros,
            options: record.options,
            exports: record.exports,
        };
        Ok(Part::new(sources, record.bundled))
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

pub(crate) fn has_signature(bytes: &[u8]) -> bool {
    let name = bytes.get(HEADER_NAME_OFFSET..).unwrap_or_default();
    bytes.starts_with(b"PK\x03\x04") && name.starts_with(HEADER.as_bytes())
}

pub(crate) fn read(bytes: Vec<u8>) -> Result<Library> {
    if !has_signature(&bytes) {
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

    let first = manifest
        .removed_source
        .is_none()
        .then_some(manifest.first_part);
    let (records, mut next) = (first.into_iter().chain(manifest.more_parts), 0);
    let parts = records.map(|record| archive.part(record, &mut next));
    let contents = Contents {
        install_name: manifest.install_name,
        dependencies: manifest.dependencies,
        parts: parts.collect::<Result<_>>()?,
        removed_source: manifest.removed_source,
        names: manifest.symbols.into(),
    };
    // A slice is checked when it is about to be used, and its damage is no error.
    let slice = |(index, description)| {
        let range = archive.locate(&slice_entry(index)).unwrap_or_default();
        Slice::new(description, bytes.clone(), range)
    };
    let slices = manifest.slices.into_iter().enumerate().map(slice).collect();
    Ok(Library::assemble(contents, slices, Vec::new()))
}

pub(crate) fn write(library: &Library) -> Result<Vec<u8>> {
    let (slices, binaries): (Vec<_>, Vec<_>) = library
        .slices()
        .iter()
        .filter_map(|slice| Some((slice.description.clone(), slice.binary()?)))
        .unzip();
    let manifest = Manifest::new(library, slices);
    manifest.validate()?;
    let json = serde_json::to_vec_pretty(&manifest).map_err(damaged)?;
    limits::MANIFEST_BYTES.check(json.len())?;
    let header = format!("{}\n{}\n", manifest.version(), Digest::of(&json));

    let mut entries = vec![(HEADER.into(), header.as_bytes()), (MANIFEST.into(), &json)];
    let files = library
        .parts()
        .iter()
        .flat_map(|part| part.sources.files.iter());
    entries.extend(
        (0..)
            .map(source_entry)
            .zip(files.map(|file| &file.text[..])),
    );
    entries.extend((0..).map(slice_entry).zip(binaries));
    let bytes = archive(entries).map_err(|cause| {
        Error::new(ErrorKind::File, format!("cannot pack the library: {cause}"))
    })?;
    limits::FILE_BYTES.check(bytes.len())?;
    Ok(bytes)
}

/// The same entries always give the same bytes.
fn archive(entries: Vec<(String, &[u8])>) -> io::Result<Vec<u8>> {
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
