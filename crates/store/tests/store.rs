#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use clstub_store::{Digest, Hasher, Lock, publish, replace};
use tempfile::tempdir;

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    let mut names: Vec<_> = folder.read_dir().unwrap().flatten().map(name).collect();
    names.sort();
    names
}

#[test]
fn checksums_are_blake3_and_fields_do_not_run_together() {
    let empty = "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262";
    assert_eq!(Digest::of(b"").to_string(), empty);
    assert_eq!(Digest::try_from(empty.to_owned()).unwrap(), Digest::of(b""));
    let of = |a: &[u8], b: &[u8]| Hasher::default().bytes(a).bytes(b).finish();
    assert_ne!(of(b"ab", b"c"), of(b"a", b"bc"));
}

#[test]
fn a_replaced_file_keeps_its_owner_and_mode() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("file");
    replace(&path, b"old").unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    if path.metadata().unwrap().uid() == 0 {
        chown(&path, Some(1234), Some(5678)).unwrap();
    }
    let access = || path.metadata().map(|m| (m.uid(), m.gid(), m.mode()));
    let before = access().unwrap();
    replace(&path, b"new").unwrap();
    assert_eq!(access().unwrap(), before);
    assert_eq!(fs::read(&path).unwrap(), b"new");
    assert_eq!(names(folder.path()), ["file"]);
}

#[test]
fn a_replaced_file_keeps_its_access_list() {
    const NAME: &str = "system.posix_acl_access";
    // Version 2, then a tag, permissions and an id each: user 1234 may read, and the group may not.
    let entries = [
        (1, 6, !0),
        (2, 4, 1234),
        (4, 0, !0),
        (16, 4, !0),
        (32, 0, !0),
    ];
    let words = entries
        .into_iter()
        .flat_map(|(tag, may, id)| [tag | may << 16, id]);
    let list: Vec<u8> = [2]
        .into_iter()
        .chain(words)
        .flat_map(u32::to_le_bytes)
        .collect();
    let folder = tempdir().unwrap();
    let path = folder.path().join("file");
    replace(&path, b"old").unwrap();
    rustix::fs::setxattr(&path, NAME, &list, rustix::fs::XattrFlags::empty()).unwrap();
    replace(&path, b"new").unwrap();
    let mut kept = [0; 256];
    let length = rustix::fs::getxattr(&path, NAME, &mut kept[..]).unwrap();
    assert_eq!(kept[..length], list);
}

#[test]
fn replacing_follows_links_and_publishing_does_not() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("sub")).unwrap();
    symlink("sub/second", at("first")).unwrap();
    symlink("../target", at("sub/second")).unwrap();
    for content in ["through a dangling link", "through a whole one"] {
        replace(&at("first"), content.as_bytes()).unwrap();
        assert_eq!(fs::read_to_string(at("target")).unwrap(), content);
        assert!(at("first").is_symlink() && at("sub/second").is_symlink());
    }

    publish(&at("first"), &[b"one ", b"two"]).unwrap();
    assert_eq!(fs::read(at("first")).unwrap(), b"one two");
    assert_eq!(fs::read(at("target")).unwrap(), b"through a whole one");
    assert_eq!(at("first").metadata().unwrap().mode() & 0o022, 0);
}

#[test]
fn only_a_regular_file_is_replaced() {
    let folder = tempdir().unwrap();
    let at = |name| folder.path().join(name);
    symlink("loop", at("loop")).unwrap();
    fs::create_dir(at("folder")).unwrap();
    for name in ["loop", "folder", "missing/file"] {
        assert!(replace(&at(name), b"new").is_err(), "{name}");
    }
    assert_eq!(names(folder.path()), ["folder", "loop"]);
}

/// A limit on the size of files kills the writer in the middle of its write.
#[test]
fn a_killed_writer_leaves_nothing() {
    const VARIABLE: &str = "CLSTUB_TEST_FILE";
    if let Some(path) = std::env::var_os(VARIABLE) {
        return replace(path.as_ref(), &vec![0; 1 << 20]).unwrap();
    }
    let folder = tempdir().unwrap();
    let path = folder.path().join("file");
    replace(&path, b"old").unwrap();
    let script = r#"ulimit -c 0; ulimit -f 8; exec "$0" a_killed_writer"#;
    let mut writer = Command::new("sh");
    writer.args(["-c", script]).env(VARIABLE, &path);
    let output = writer.arg(std::env::current_exe().unwrap()).output();
    assert!(output.unwrap().status.signal().is_some());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(names(folder.path()), ["file"]);
}

/// The lock belongs to an open file, so threads contend for it as processes do.
#[test]
fn no_change_is_lost_under_the_lock_even_to_a_new_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("file");
    let append = || {
        let turn = Lock::acquire(&path).unwrap();
        let longer = [&fs::read(&path).unwrap_or_default()[..], b"x"].concat();
        turn.replace(&longer).unwrap();
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| append()));
        }
    });
    assert_eq!(fs::read(&path).unwrap().len(), 40);
    assert_eq!(names(folder.path()), ["file"]);
}
