//! The file reader. Input that starts with `{` is a manifest, and is given the right checksum.
#![no_main]

use std::io::{Cursor, Write};

use cllib::{Digest, Library};

fn with_manifest(manifest: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let header = format!("{}\n{}\n", cllib::FORMAT_VERSION, Digest::of(manifest));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("cllib", header.as_bytes()), ("manifest.json", manifest), ("source/0", b"")] {
        zip.start_file(name, zip::write::SimpleFileOptions::default())?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = match bytes {
        [b'{', ..] => Library::from_bytes(&with_manifest(bytes).unwrap()),
        _ => Library::from_bytes(bytes),
    };
    if let Ok(library) = read {
        let again = Library::from_bytes(&library.to_bytes().unwrap()).unwrap();
        library.check_same_source(&again).unwrap();
    }
});
