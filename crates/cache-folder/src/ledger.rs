//! An estimate of a folder's size, so that a write need not list the folder.
//!
//! The ledger is a file whose length is the number of blocks in use. A writer appends a byte for
//! each block that it is about to fill, which needs no lock. Entries that were replaced or deleted
//! make the estimate too high, and the next listing corrects it.

use crate::os;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "clstub-cache-size";

/// Files count in whole blocks of this many bytes, as on most disks.
pub const BLOCK: u64 = 4096;

pub struct Ledger(PathBuf);

impl Ledger {
    pub fn of(folder: &Path) -> Self {
        Self(folder.join(FILE_NAME))
    }

    /// Counts `bytes` more. Gives the new estimate, or `None` if there was none, as in a folder
    /// that only the entries were copied to.
    pub fn add(&self, bytes: u64) -> io::Result<Option<u64>> {
        let mut file = os::own_file().append(true).create(true).open(&self.0)?;
        let blocks = bytes.div_ceil(BLOCK);
        os::check_file_size(file.metadata()?.len() + blocks)?;
        io::copy(&mut io::repeat(0).take(blocks), &mut file)?;
        let total = estimate(&file)?;
        Ok((total > blocks * BLOCK).then_some(total))
    }

    /// Replaces the estimate with what `count` gives. What others add meanwhile stays counted.
    pub fn correct(&self, count: impl FnOnce() -> io::Result<u64>) -> io::Result<()> {
        let file = os::own_file().write(true).open(&self.0)?;
        let before = estimate(&file)?;
        let counted = count()?;
        let blocks = (counted + estimate(&file)?.saturating_sub(before)).div_ceil(BLOCK);
        os::check_file_size(blocks)?;
        file.set_len(blocks)
    }
}

fn estimate(file: &File) -> io::Result<u64> {
    Ok(file.metadata()?.len().saturating_mul(BLOCK))
}
