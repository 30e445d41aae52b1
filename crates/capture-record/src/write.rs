//! One process's side of a recording.

use crate::files::{Entry, Header, Stop};
use crate::launch::{CHUNK_BYTES, Chunk, Contents, Launch, Start};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use xxhash_rust::xxh3::xxh3_128;

/// The most chunks that are remembered, which bounds the memory taken from the program.
const MAX_KNOWN_CHUNKS: usize = 1 << 20;

/// Once the limit is reached or a write fails, the recording is marked as stopped, and every method
/// returns `None`.
pub struct Writer {
    /// The log and the data file, each with its length after our last write.
    files: [(File, u64); 2],
    /// The data file again, not for appending.
    header: File,
    limit: u64,
    has_stopped: bool,
    known: HashMap<u128, u64>,
}

const LOG: usize = 0;
const DATA: usize = 1;

impl Writer {
    pub fn open(log: &Path, data: &Path) -> io::Result<Self> {
        let header = File::options().read(true).write(true).open(data)?;
        let Header { stop, limit } = Header::read(&header)?;
        let open = |path| -> io::Result<_> {
            let file = File::options().append(true).open(path)?;
            let length = file.metadata()?.len();
            Ok((file, length))
        };
        Ok(Self {
            files: [open(log)?, open(data)?],
            header,
            limit,
            has_stopped: stop.is_some(),
            known: HashMap::new(),
        })
    }

    pub fn start(&mut self, start: Start) -> Option<()> {
        self.log(&Entry::Started(start))
    }

    pub fn end(&mut self, launch: Launch) -> Option<()> {
        self.log(&Entry::Ended(launch))
    }

    pub fn store(&mut self, bytes: &[u8]) -> Option<Contents> {
        let chunks = bytes.chunks(CHUNK_BYTES).map(|bytes| self.chunk(bytes));
        chunks.collect::<Option<_>>().map(Contents)
    }

    fn chunk(&mut self, bytes: &[u8]) -> Option<Chunk> {
        let hash = xxh3_128(bytes);
        if let Some(&position) = self.known.get(&hash) {
            return Some(Chunk { hash, position });
        }
        let position = self.append(DATA, bytes)?;
        if self.known.len() == MAX_KNOWN_CHUNKS {
            self.known.clear();
        }
        self.known.insert(hash, position);
        Some(Chunk { hash, position })
    }

    fn log(&mut self, entry: &Entry) -> Option<()> {
        // The first zero ends whatever a killed process has left of an entry.
        let frame = [vec![0], postcard::to_allocvec_cobs(entry).ok()?].concat();
        self.append(LOG, &frame).map(drop)
    }

    /// Writes `bytes` in one piece, so that other processes cannot come between. Returns where.
    fn append(&mut self, which: usize, bytes: &[u8]) -> Option<u64> {
        let count = bytes.len() as u64;
        if self.has_stopped {
            return None;
        }
        if self.files[LOG].1 + self.files[DATA].1 + count > self.limit {
            return self.stop(Stop::Limit);
        }
        let (file, length) = &mut self.files[which];
        match (file.write(bytes), file.stream_position()) {
            (Ok(written), Ok(end)) if written == bytes.len() => {
                *length = end;
                Some(end - count)
            }
            _ => self.stop(Stop::WriteFailed),
        }
    }

    fn stop(&mut self, stop: Stop) -> Option<u64> {
        self.has_stopped = true;
        // Without the mark, the reader still finds a launch that never ended.
        let _ = Header::mark(&self.header, stop);
        None
    }
}
