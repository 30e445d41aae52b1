//! Reads, writes, lists and removes entries.

use crate::format::{self, Fields};
use crate::ledger::{self, BLOCK, Ledger};
use crate::os;
use clstub_store::{Digest, TEMPORARY_PREFIX};
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const SUFFIX: &str = ".clcache";

/// No larger file is written or read.
const MAX_ENTRY_BYTES: u64 = 1 << 30;

/// A temporary file that is this old belongs to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    limit: u64,
}

/// One of the cache's files.
#[derive(Debug)]
pub struct Stored {
    path: PathBuf,
    is_entry: bool,
    /// Its length, rounded up to whole blocks of the disk.
    pub bytes: u64,
    /// When it was last written or read.
    pub used: SystemTime,
}

impl Folder {
    /// The folder at `path`, which need not exist, and may hold `limit` bytes of entries.
    pub fn new(path: PathBuf, limit: u64) -> Self {
        Self { path, limit }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Fails if the path is not a folder, or if another user can write to it. Entries hold code
    /// that the process will run. A folder that does not exist yet passes.
    pub fn check(&self) -> io::Result<()> {
        match fs::metadata(&self.path) {
            Ok(metadata) if metadata.is_dir() => os::check_trust(&self.path, &metadata),
            Ok(_) => Err(io::Error::other("it is not a folder")),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Makes the folder, private to the user, unless it exists. Then checks it.
    pub fn create(&self) -> io::Result<()> {
        let created = os::create_private(&self.path);
        self.check().and(created)
    }

    fn entry_path(&self, key: Digest) -> PathBuf {
        self.path.join(format!("{key}{SUFFIX}"))
    }

    /// Reads an entry, and marks it as used if the folder allows that.
    pub fn read(&self, key: Digest) -> io::Result<Fields> {
        let damaged = || io::Error::new(ErrorKind::InvalidData, "it is damaged or foreign");
        let path = self.entry_path(key);
        let mut file = os::open(&path)?;
        let metadata = file.metadata()?;
        // The open file is checked, since the folder may have been swapped after its own check.
        os::check_trust(&path, &metadata)?;
        if !metadata.is_file() || metadata.len() > MAX_ENTRY_BYTES {
            return Err(damaged());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let fields = format::decode(key, &bytes).ok_or_else(damaged)?;
        _ = os::touch(&path, &file);
        Ok(fields)
    }

    /// Writes an entry, after making room for it.
    pub fn write(&self, key: Digest, fields: &[&[u8]]) -> io::Result<()> {
        let file = format::encode(key, fields);
        let bytes = (file.len() as u64).next_multiple_of(BLOCK);
        if bytes > self.limit.min(MAX_ENTRY_BYTES) {
            return Err(io::Error::other("the entry is larger than the size limit"));
        }
        os::check_file_size(file.len() as u64)?;
        self.create()?;
        let ledger = Ledger::of(&self.path);
        if ledger.add(bytes)?.is_none_or(|total| total > self.limit) {
            ledger.correct(|| self.make_room(bytes))?;
        }
        clstub_store::publish(&self.entry_path(key), &[&file])
    }

    /// Removes the entries that were used least recently, if `wanted` more bytes would not fit. It
    /// frees a tenth of the limit, so that the next writes need no listing. Gives the new size.
    fn make_room(&self, wanted: u64) -> io::Result<u64> {
        let files = self.files(|name| is_entry(name) || is_temporary(name))?;
        let (mut entries, temporary): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.is_entry);
        for file in temporary {
            if file.used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
                _ = file.remove();
            }
        }
        let mut total = wanted + entries.iter().map(|entry| entry.bytes).sum::<u64>();
        if total > self.limit {
            entries.sort_unstable_by_key(|entry| entry.used);
            for entry in entries {
                if total > self.limit - self.limit / 10 && entry.remove().is_ok() {
                    total -= entry.bytes;
                }
            }
        }
        Ok(total)
    }

    pub fn entries(&self) -> io::Result<Vec<Stored>> {
        self.files(is_entry)
    }

    /// Removes the cache's own files, and no others. Gives the entries that there were.
    pub fn clear(&self) -> io::Result<Vec<Stored>> {
        let entries = self.entries()?;
        let others = self.files(|name| name == ledger::FILE_NAME || is_temporary(name))?;
        entries.iter().chain(&others).try_for_each(Stored::remove)?;
        Ok(entries)
    }

    fn files(&self, wanted: fn(&str) -> bool) -> io::Result<Vec<Stored>> {
        let listing = match self.path.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let mut files = Vec::new();
        for item in listing {
            let item = item?;
            // Another process may have removed the file since it was listed.
            if let Some(name) = item.file_name().to_str().filter(|name| wanted(name))
                && let Ok(metadata) = item.metadata()
                && !metadata.is_dir()
            {
                files.push(Stored {
                    path: item.path(),
                    is_entry: is_entry(name),
                    bytes: metadata.len().next_multiple_of(BLOCK),
                    used: metadata.modified()?,
                });
            }
        }
        Ok(files)
    }
}

impl Stored {
    fn remove(&self) -> io::Result<()> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}

fn is_entry(name: &str) -> bool {
    name.strip_suffix(SUFFIX)
        .is_some_and(|key| key.len() == 64 && key.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX)
}

#[cfg(all(test, unix))]
mod tests;
