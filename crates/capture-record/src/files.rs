//! What the writer and the reader agree on.

use crate::launch::{Launch, Start};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

/// The variables that give the layer the paths of the two files.
pub const LOG_VARIABLE: &str = "CLSTUB_CAPTURE_LOG";
pub const DATA_VARIABLE: &str = "CLSTUB_CAPTURE_DATA";

/// A launch is announced before the driver sees it, so that a crash leaves its name.
#[derive(Serialize, Deserialize)]
pub(crate) enum Entry {
    Started(Start),
    Ended(Launch),
}

/// Why the recording ended before the program did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Limit = 1,
    WriteFailed = 2,
}

/// The start of the data file: one byte for a [`Stop`], which can be set also on a full disk, and
/// the most bytes that both files may hold.
pub(crate) struct Header {
    pub stop: Option<Stop>,
    pub limit: u64,
}

/// Starts an empty data file.
pub fn prepare(mut data: &File, limit: u64) -> io::Result<()> {
    data.write_all(&[&[0][..], &limit.to_le_bytes()].concat())
}

impl Header {
    pub fn read(data: &File) -> io::Result<Self> {
        let mut bytes = [0; 9];
        read_at(data, 0, &mut bytes)?;
        let [stop, limit @ ..] = bytes;
        let mut stops = [Stop::Limit, Stop::WriteFailed].into_iter();
        Ok(Self {
            stop: stops.find(|&known| known as u8 == stop),
            limit: u64::from_le_bytes(limit),
        })
    }

    pub fn mark(mut data: &File, stop: Stop) -> io::Result<()> {
        data.rewind()?;
        data.write_all(&[stop as u8])
    }
}

pub(crate) fn read_at(mut file: &File, position: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(position))?;
    file.read_exact(bytes)
}
