use super::*;
use std::os::unix::fs::{PermissionsExt, symlink};

fn key(number: u64) -> Digest {
    Digest::of(&number.to_le_bytes())
}

/// A folder with room for `entries` small entries.
fn folder_for(entries: u64) -> (tempfile::TempDir, Folder) {
    let parent = tempfile::tempdir().unwrap();
    let folder = Folder::new(parent.path().join("a/cache"), entries * BLOCK);
    (parent, folder)
}

fn set_age(path: &Path, seconds: u64) {
    let time = SystemTime::now() - Duration::from_secs(seconds);
    fs::File::open(path).unwrap().set_modified(time).unwrap();
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_entries_used_least_recently_go_first() {
    let (_parent, folder) = folder_for(10);
    for number in 0..10 {
        folder.write(key(number), &[b"x"]).unwrap();
        set_age(&folder.entry_path(key(number)), 100 - number);
    }
    folder.read(key(0)).unwrap();
    folder.write(key(10), &[b"x"]).unwrap();
    let gone = (0..=10).filter(|&number| folder.read(key(number)).is_err());
    assert_eq!(gone.collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn replacing_an_entry_evicts_nothing_while_there_is_room() {
    let (_parent, folder) = folder_for(4);
    for number in [0, 1, 2, 2, 2, 2, 2, 2] {
        folder.write(key(number), &[b"x"]).unwrap();
    }
    assert_eq!(folder.entries().unwrap().len(), 3);
}

#[test]
fn the_limit_holds_without_a_ledger_and_when_it_is_lowered() {
    let (_parent, folder) = folder_for(20);
    (0..20).for_each(|number| folder.write(key(number), &[b"x"]).unwrap());
    fs::remove_file(folder.path.join(ledger::FILE_NAME)).unwrap();
    folder.write(key(20), &[b"x"]).unwrap();
    assert_eq!(folder.entries().unwrap().len(), 18);
    let smaller = Folder::new(folder.path.clone(), 10 * BLOCK);
    smaller.write(key(21), &[b"x"]).unwrap();
    assert_eq!(folder.entries().unwrap().len(), 9);
    let error = smaller.write(key(22), &[&[0; 50_000]]).unwrap_err();
    assert!(error.to_string().contains("size limit"), "{error}");
    assert_eq!(folder.entries().unwrap().len(), 9);
}

#[test]
fn writers_and_readers_share_a_folder() {
    let (_parent, folder) = folder_for(16);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for number in (0..200).map(|round| round % 40) {
                    let content = vec![number as u8; 3000];
                    folder.write(key(number), &[&content]).unwrap();
                    match folder.read(key(number)) {
                        Ok(fields) => assert_eq!(fields, [content]),
                        Err(error) => assert_eq!(error.kind(), ErrorKind::NotFound),
                    }
                }
            });
        }
    });
    // A listing misses the entries that other writers have counted and not yet written.
    assert!(folder.entries().unwrap().len() <= 16 + 3);
}

#[test]
fn only_the_caches_own_files_are_removed() {
    let (_parent, folder) = folder_for(2);
    folder.create().unwrap();
    let abandoned = folder.path.join(format!("{TEMPORARY_PREFIX}old"));
    let current = folder.path.join(format!("{TEMPORARY_PREFIX}new"));
    let notes = folder.path.join("notes.clcache");
    for (path, age) in [(&abandoned, 7200), (&current, 1), (&notes, 7200)] {
        fs::write(path, "text").unwrap();
        set_age(path, age);
    }
    (0..5).for_each(|number| folder.write(key(number), &[b"x"]).unwrap());
    assert!(!abandoned.exists() && current.exists());
    assert!(!folder.clear().unwrap().is_empty());
    let left = folder.path.read_dir().unwrap().map(|it| it.unwrap().path());
    assert_eq!(left.collect::<Vec<_>>(), [notes]);
}

#[test]
fn what_others_can_write_to_is_not_trusted() {
    let (_parent, folder) = folder_for(4);
    folder.write(key(0), &[b"x"]).unwrap();
    let mode = folder.path.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    set_mode(&folder.entry_path(key(0)), 0o664);
    let error = folder.read(key(0)).unwrap_err();
    assert!(error.to_string().contains("other users"), "{error}");
    for mode in [0o770, 0o707, 0o1777] {
        set_mode(&folder.path, mode);
        assert!(folder.check().is_err() && folder.write(key(1), &[]).is_err());
    }
    set_mode(&folder.path, 0o555);
    folder.check().unwrap();
    set_mode(&folder.path, 0o700);
}

#[test]
fn a_pipe_or_a_link_in_the_folder_does_no_harm() {
    let (parent, folder) = folder_for(4);
    folder.create().unwrap();
    let made = std::process::Command::new("mkfifo")
        .args(["-m", "600"])
        .arg(folder.entry_path(key(0)))
        .status();
    assert!(made.unwrap().success());
    let error = folder.read(key(0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    let other = parent.path().join("other");
    fs::write(&other, "text").unwrap();
    symlink(&other, folder.path.join(ledger::FILE_NAME)).unwrap();
    assert!(folder.write(key(1), &[b"x"]).is_err());
    assert_eq!(fs::read(other).unwrap(), b"text");
}
