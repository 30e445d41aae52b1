//! Makes library files whose checksums are right whatever they hold, so that tests
//! get past the reader's first line of defence.

use std::io::{Cursor, Read, Write};

use cllib::{Digest, Graph, Library, Linkage};

pub const KERNELS: &[u8] = include_bytes!("../fixtures/v1/k.cllib");
pub const DYNAMIC: &[u8] = include_bytes!("../fixtures/v1/libutil.cllib");

pub fn entry(file: &[u8], name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    zip::ZipArchive::new(Cursor::new(file))
        .unwrap()
        .by_name(name)
        .unwrap()
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

/// The dynamic fixture, with another version number and manifest.
pub fn forge(version: u32, manifest: &[u8]) -> Vec<u8> {
    let header = format!("{version}\n{}\n", Digest::of(manifest));
    let own = [
        ("cllib", header.into_bytes()),
        ("manifest.json", manifest.to_vec()),
    ];
    let kept =
        ["source/0", "source/1", "source/2", "slice/0"].map(|name| (name, entry(DYNAMIC, name)));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in own.into_iter().chain(kept) {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Does all that needs no driver and no other file with `bytes`. What is accepted must be written
/// and read again unchanged.
pub fn exercise(bytes: &[u8]) -> cllib::Result<Library> {
    let library = Library::from_bytes(bytes)?;
    if library.dependencies().is_empty() {
        let _ = cllib::check(
            None,
            &Graph::resolve(&library, &Linkage::default()).unwrap(),
        );
    }
    let again = Library::from_bytes(&library.to_bytes().unwrap()).unwrap();
    library.check_same_source(&again).unwrap();
    Ok(library)
}
