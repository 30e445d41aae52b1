//! The file format: old files load, and no damage goes unnoticed.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use cllib::ffi::*;
use cllib::{ErrorKind, Graph, Library, Linkage, Options, Source, limits};
use clstub_testkit::Scratch;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::forge::{DYNAMIC, KERNELS, entry, exercise, forge};
use crate::host::*;
use crate::plan::Plan;

on_every_driver! {
    fn version_1_files_load(host) {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1/k.cllib");
        assert_eq!(host.load_and_run(path), Ok([42]));
        assert_eq!(Lib::load(path).names(CLLIB_NAMES_SLICES), ["Oclgrind Simulator"]);
        let util = Lib::from_data(DYNAMIC, None).unwrap();
        assert_eq!(util.names(CLLIB_NAMES_EXPORTS), ["factor", "scale"]);
        let program = host.link_source(&kernel("int factor(void);", &["factor()"]), "", &[&util], &[]).unwrap();
        assert_eq!(host.run(&program), [7]);
    }

    fn version_2_files_load(host) {
        let path = |name: &str| format!("{}/tests/fixtures/v2/{name}.cllib", env!("CARGO_MANIFEST_DIR"));
        for name in ["combined", "bundled"] {
            assert_eq!(Lib::load(&path(name)).names(CLLIB_NAMES_KERNELS), ["k", "other"]);
            assert_eq!(host.load_and_run(&path(name)), Ok([42, 5]), "{name}");
        }
        assert_eq!(Lib::load(&path("libutil")).names(CLLIB_NAMES_EXPORTS), ["scale"]);
        let closed = Library::open(path("closed").as_ref()).unwrap();
        assert_eq!(closed.names().kernels, ["k", "other"]);
        assert!(closed.slices().iter().all(|slice| !slice.is_damaged()));
        // Its slices serve the one release of Oclgrind that made them, on any machine.
        let load = |options| Plan { path: Some(&path("closed")), load_options: options, ..Plan::default() }.link(host);
        if host.driver_version() == closed.slices()[0].driver() {
            assert_eq!(["", "-DEXTRA=6"].map(|options| host.run(&load(options).unwrap())), [[42, 5], [42, 6]]);
        } else {
            assert_fails(load(""), CLLIB_UNAVAILABLE, &["has no source", "Oclgrind 21.10"]);
        }
    }
}

fn manifest() -> Value {
    serde_json::from_slice(&entry(DYNAMIC, "manifest.json")).unwrap()
}

fn with_field(pointer: &str, value: Value) -> Vec<u8> {
    let mut manifest = manifest();
    *manifest.pointer_mut(pointer).unwrap() = value;
    forge(1, manifest.to_string().as_bytes())
}

fn with_new_field(name: &str, value: Value) -> Vec<u8> {
    let mut manifest = manifest();
    manifest[name] = value;
    forge(2, manifest.to_string().as_bytes())
}

#[test]
fn every_changed_byte_is_an_error_a_lost_slice_or_harmless() {
    let intact = Library::from_bytes(KERNELS).unwrap();
    let [mut errors, mut lost_slices] = [0; 2];
    for index in 0..KERNELS.len() {
        let mut bytes = KERNELS.to_vec();
        bytes[index] ^= 1 << (index % 8);
        match Library::from_bytes(&bytes) {
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Damaged, "byte {index}: {error}");
                errors += 1;
            }
            Ok(library) if library.slices()[0].is_damaged() => {
                intact.check_same_source(&library).unwrap();
                lost_slices += 1;
            }
            Ok(library) => assert!(
                library.to_bytes().unwrap() == intact.to_bytes().unwrap(),
                "byte {index}"
            ),
        }
        assert_eq!(
            Library::from_bytes(&KERNELS[..index]).unwrap_err().kind(),
            ErrorKind::Damaged
        );
    }
    assert!(
        errors >= entry(KERNELS, "manifest.json").len() && lost_slices >= intact.slices()[0].size()
    );
}

#[test]
fn files_that_lie_are_refused_by_cause() {
    for (bytes, cause) in [
        (
            forge(3, b"anything"),
            "format version 3, and this cllib reads up to 2",
        ),
        (forge(1, b"{"), "the manifest: EOF"),
        (
            with_field("/units", json!(4)),
            "a source file that it does not list",
        ),
        (
            with_field("/files/0/includes/<util.h>", json!(3)),
            "a source file that it does not list",
        ),
        (
            with_field("/files/1/checksum", json!("0".repeat(64))),
            "factor.cl does not match its checksum",
        ),
        (
            with_new_field("more_parts", json!([manifest()])),
            "a dynamic library has no other",
        ),
        (
            with_new_field("removed_source", json!("0".repeat(64))),
            "only a kernel library that needs no other",
        ),
        (
            with_field("/install_name", Value::Null),
            "must have an install name",
        ),
        (
            with_field("/dependencies", json!(["relative.cllib"])),
            "must be an absolute path",
        ),
        (
            with_field("/options", json!(["-include", "x.h"])),
            "cannot go to the driver",
        ),
        (
            with_field("/options", json!(["-w\0"])),
            "how to read the option",
        ),
    ] {
        assert_fails(
            Lib::from_data(&bytes, None),
            CLLIB_INVALID_LIBRARY,
            &[cause],
        );
    }
    let many = vec![manifest()["slices"][0].clone(); limits::SLICES.most + 1];
    assert_fails(
        Lib::from_data(&with_field("/slices", many.into()), None),
        CLLIB_LIMIT_EXCEEDED,
        &["1024 slices"],
    );
}

#[test]
fn oversized_files_are_refused_unread() {
    let scratch = Scratch::new();
    let path = scratch.path("huge");
    fs::File::create(&path)
        .unwrap()
        .set_len(limits::FILE_BYTES.most as u64 + 1)
        .unwrap();
    assert_fails(
        Lib::try_load(path.to_str().unwrap()),
        CLLIB_LIMIT_EXCEEDED,
        &["huge", "bytes in a library file"],
    );
    assert_eq!(
        Library::new(&[Source::File(&path)], Options::default(), None, &[])
            .unwrap_err()
            .kind(),
        ErrorKind::Limit
    );
}

#[test]
fn dependencies_may_be_as_deep_as_the_limit() {
    let scratch = Scratch::new();
    let path = |index: usize| {
        scratch
            .path(&format!("{index}.cllib"))
            .display()
            .to_string()
    };
    let resolve = |index| {
        Graph::resolve(
            &Library::open(Path::new(&path(index))).unwrap(),
            &Linkage::default(),
        )
    };
    make_dynamic(&path(0), &["int f0(void) { return 0; }"], "", &[]);
    let most = limits::DEPENDENCY_DEPTH.most;
    for index in 1..=most + 1 {
        let source = format!(
            "int f{0}(void); int f{index}(void) {{ return f{0}(); }}",
            index - 1
        );
        make_dynamic(&path(index), &[&source], "", &[&path(index - 1)]);
    }
    assert_eq!(cllib::check(None, &resolve(most).unwrap()).unwrap(), "");
    assert!(
        resolve(most + 1)
            .unwrap_err()
            .to_string()
            .contains("1024 levels of dependencies")
    );
}

#[test]
fn saving_replaces_the_file_in_one_step() {
    let scratch = Scratch::new();
    let path = scratch.write("lib/real.cllib", KERNELS);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&path, scratch.path("link.cllib")).unwrap();
    fs::hard_link(&path, scratch.path("old")).unwrap();
    Library::from_bytes(DYNAMIC)
        .unwrap()
        .save(&scratch.path("link.cllib"))
        .unwrap();
    assert!(
        fs::read(scratch.path("old")).unwrap() == KERNELS,
        "the file was written in place"
    );
    assert!(Library::open(&path).unwrap().install_name().is_some());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    assert!(
        Library::from_bytes(DYNAMIC)
            .unwrap()
            .save(scratch.dir())
            .unwrap_err()
            .to_string()
            .contains("not a regular file")
    );
}

/// The JSON pointer of every value in `value`.
fn pointers(value: &Value, own: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, child)| (name.clone(), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(name, child)| pointers(child, format!("{own}/{name}")))
        .chain([own.clone()])
        .collect()
}

/// Source that need not make sense.
const TEXT: &str = "(int|kernel|f|é|[ (){};#\"\\\\\n])*";

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_is_read_back(texts in prop::collection::vec(TEXT, 1..4), name in "\\PC{1,12}", value in "[^\r\n]{0,12}") {
        let sources: Vec<_> = texts.iter().map(|text| Source::Text { name: &name, text: text.as_bytes() }).collect();
        let options = Options::from_words([format!("-DX={value}")]).unwrap();
        let library = Library::new(&sources, options, Some(format!("/{name}x").try_into().unwrap()), &[]).unwrap();
        let read = exercise(&library.to_bytes().unwrap()).unwrap();
        library.check_same_source(&read).unwrap();
        let (part, read_part) = (&library.parts()[0], &read.parts()[0]);
        prop_assert_eq!((part.file_names(), part.options(), library.names()), (read_part.file_names(), read_part.options(), read.names()));
    }

    #[test]
    fn spliced_files_are_refused_or_the_same(start: Index, removed in 0..40usize, added: Vec<u8>) {
        let mut bytes = DYNAMIC.to_vec();
        let start = start.index(bytes.len());
        bytes.splice(start..bytes.len().min(start + removed), added);
        match exercise(&bytes) {
            Ok(library) => library.check_same_source(&Library::from_bytes(DYNAMIC).unwrap()).unwrap(),
            Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Damaged),
        }
    }

    #[test]
    fn any_manifest_is_refused_or_usable(
        pointer in prop::sample::select(pointers(&manifest(), String::new())),
        value in prop_oneof![(-1..5).prop_map(Value::from), TEXT.prop_map(Value::from), Just(json!([])), Just(json!({})), Just(Value::Null)],
    ) {
        if let Err(error) = exercise(&with_field(&pointer, value)) {
            prop_assert_eq!(error.kind(), ErrorKind::Damaged);
        }
    }
}
