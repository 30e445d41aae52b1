//! The record of this process, in a mapped file or on the heap.

use crate::clock::{self, Moment};
use crate::maps::lock;
use crate::os;
use crate::settings::Destination;
use clstub_trace_record::cells::{self, CHUNK_BYTES, CHUNK_WORDS, Cell, Process, Record, Word};
use clstub_trace_record::{RECORD_EXTENSION, Totals};
use memmap2::MmapOptions;
use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

/// With the largest structure that has texts, three of these fit in a chunk.
const MAX_TEXT: usize = 20 << 10;
/// Long enough to know a tick's length to a percent, should the first call crash.
const FIRST_CALIBRATION: Duration = Duration::from_micros(10);

#[derive(Default)]
struct Chunks {
    all: Vec<&'static [Word]>,
    /// The unused end of each chunk that cells are placed in.
    free: [&'static [Word]; 2],
}

/// Cells are never freed.
pub struct Recording {
    /// The file that the chunks are mapped from, if they are.
    pub file: Option<PathBuf>,
    pub process: &'static Process,
    chunks: Mutex<Chunks>,
    start: Moment,
    /// When the length of a tick is next measured.
    calibrate_at: Word,
}

/// Adds a chunk to `file`. Its zeros are written, so a full disk is an error here and no SIGBUS later.
fn mapped_chunk(file: File) -> io::Result<&'static [Word]> {
    let offset = file.metadata()?.len();
    let file = os::append_to(file, &vec![0; CHUNK_BYTES])?;
    let map = MmapOptions::new()
        .offset(offset)
        .len(CHUNK_BYTES)
        .map_raw(&file)?;
    let start = Box::leak(Box::new(map)).as_mut_ptr().cast();
    // SAFETY: the mapping has that size, starts on a page, and is never removed.
    Ok(unsafe { std::slice::from_raw_parts(start, CHUNK_WORDS) })
}

fn open_to_grow(path: &Path, is_new: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    let mut file = options
        .read(true)
        .write(true)
        .create_new(is_new)
        .open(path)?;
    io::Seek::seek(&mut file, io::SeekFrom::End(0))?;
    Ok(file)
}

fn heap_chunk() -> &'static [Word] {
    Vec::from_iter((0..CHUNK_WORDS).map(|_| Word::default())).leak()
}

fn shortened(text: &str) -> &str {
    let end = (0..=MAX_TEXT).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

impl Recording {
    pub fn new(destination: &Destination) -> io::Result<Self> {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let (start, time, id) = (
            Moment::now(),
            since_1970.as_nanos() as u64,
            std::process::id(),
        );
        let (file, chunk) = match destination {
            Destination::Folder(folder) => {
                let path = folder.join(format!("{time:020}-{id}.{RECORD_EXTENSION}"));
                let chunk = mapped_chunk(open_to_grow(&path, true)?)?;
                (Some(path), chunk)
            }
            _ => (None, heap_chunk()),
        };
        let mut free = chunk;
        let process: &Process = cells::place(&mut free, &[shortened(&os::program_name())])
            .ok_or(io::ErrorKind::OutOfMemory)?;
        process.id.set(id.into());
        #[cfg(unix)]
        process
            .parent
            .set(std::os::unix::process::parent_id().into());
        process.start_time.set(time);
        process.start_ticks.set(start.ticks);
        process.version.set(cells::VERSION);
        let chunks = Chunks {
            all: vec![chunk],
            free: [free, &[]],
        };
        let recording = Self {
            file,
            process,
            chunks: Mutex::new(chunks),
            start,
            calibrate_at: Word::default(),
        };
        while start.time.elapsed() < FIRST_CALIBRATION {}
        recording.calibrate();
        Ok(recording)
    }

    /// A new cell of zeros. If the file cannot grow, the cell works but is not in the file.
    pub fn cell<T: Cell>(&self, texts: &[&str]) -> &'static T {
        let texts: Vec<_> = texts.iter().copied().map(shortened).collect();
        let chunks = &mut *lock(&self.chunks);
        // A large cell must not make the small ones give up the rest of their chunk.
        let free = &mut chunks.free[usize::from(T::WORDS > CHUNK_WORDS / 2)];
        loop {
            if let Some(cell) = cells::place(free, &texts) {
                return cell;
            }
            let mapped = self.file.as_ref().and_then(|path| {
                self.noting_failure(open_to_grow(path, false).and_then(mapped_chunk))
            });
            *free = mapped.unwrap_or_else(heap_chunk);
            chunks.all.push(free);
        }
    }

    pub fn noting_failure<T>(&self, write: io::Result<T>) -> Option<T> {
        write.inspect_err(|_| self.process.write_failed.set(1)).ok()
    }

    /// Keeps the length of a tick exact, by measuring it whenever the process's age has doubled.
    #[inline(always)]
    pub fn keep_time(&self, now: u64) {
        if now >= self.calibrate_at.get() {
            self.calibrate();
        }
    }

    #[cold]
    fn calibrate(&self) {
        let length = Moment::now().nanoseconds_per_tick(self.start);
        self.process.nanoseconds_per_tick.set(length.to_bits());
        let now = clock::ticks();
        self.calibrate_at
            .set(now + now.saturating_sub(self.start.ticks));
    }

    /// What has been recorded so far.
    pub fn summary(&self, running: bool) -> clstub_trace_record::Summary {
        let mut totals = Totals::default();
        // On Windows, a thread that was ended at exit may have held the lock.
        let chunks = match cfg!(windows) && !running {
            true => self.chunks.try_lock().ok(),
            false => Some(lock(&self.chunks)),
        };
        let record = Record(chunks.map(|it| it.all.clone()).unwrap_or_default());
        if let Some(process) = totals.add(&record) {
            process.running = running;
        }
        totals.finish()
    }
}
