//! A file that the user named. It keeps what it held until there is something to put in its place.

use crate::text::shown;
use anyhow::{Context, Result};
use std::fs::{File, OpenOptions};
use std::os::fd::AsFd;
use std::path::Path;

pub struct Output {
    file: File,
    name: String,
    /// Whether the old contents are still to be removed.
    is_stale: bool,
}

impl Output {
    pub fn file(path: &Path) -> Result<Self> {
        let name = shown(path);
        let file = OpenOptions::new().append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot write {name}"))?;
        // `/dev/stdout` may lead to a file that holds the program's output.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|it| path.starts_with(it));
        // Emptying even an empty file makes ext4 write all of it to the disk when it is closed.
        let metadata = file.metadata()?;
        let is_stale = !is_stream && metadata.is_file() && metadata.len() > 0;
        Ok(Self {
            file,
            name,
            is_stale,
        })
    }

    pub fn standard_error() -> Result<Self> {
        Ok(Self {
            file: std::io::stderr().as_fd().try_clone_to_owned()?.into(),
            name: "standard error".into(),
            is_stale: false,
        })
    }

    /// Lets `write` add to the file.
    pub fn append(&mut self, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        let emptied = match std::mem::take(&mut self.is_stale) {
            true => self.file.set_len(0),
            false => Ok(()),
        };
        let written = emptied
            .map_err(Into::into)
            .and_then(|()| write(&mut self.file));
        written.with_context(|| format!("cannot write {}", self.name))
    }

    pub fn write(mut self, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        self.append(write)
    }
}
