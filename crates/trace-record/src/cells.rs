//! The layout of a record.
//!
//! A record is a row of *chunks* of equal size. A chunk holds *cells*, then zeros. A cell is a word
//! with its kind and size, a word with the length of its text, one of the structures below, and the
//! text. All fields have 64 bits, so a record from a phone can be read on any other machine.

use clstub_api::ICD_SLOTS;
use std::cell::UnsafeCell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Every system can map a file at a multiple of this.
pub const CHUNK_BYTES: usize = 64 << 10;
pub const CHUNK_WORDS: usize = CHUNK_BYTES / size_of::<Word>();
/// Cells start on a cache line of their own, since different threads write them.
const LINE_WORDS: usize = 8;
const HEAD_WORDS: usize = 2;

/// "cltrace1". The digit changes with the layout.
pub const VERSION: u64 = u64::from_le_bytes(*b"cltrace1");
/// The most arguments that an entry point has.
pub const MAX_ARGUMENTS: usize = 14;

#[derive(Default)]
#[repr(transparent)]
pub struct Word(AtomicU64);

impl From<u64> for Word {
    fn from(value: u64) -> Self {
        Self(value.into())
    }
}

impl Word {
    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// Adds to a word that only one thread writes at a time.
    #[inline(always)]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    /// Adds to a word that any thread may write, and returns what it held.
    #[inline(always)]
    pub fn add_shared(&self, amount: u64) -> u64 {
        self.0.fetch_add(amount, Relaxed)
    }
}

/// # Safety
/// The type is `repr(C)` and made of [`Word`]s or the like: any bits are valid, and may change.
pub unsafe trait Cell: Sync + Sized + 'static {
    const KIND: u64;
    const WORDS: usize = size_of::<Self>() / size_of::<Word>();
}

macro_rules! cells {
    ($($kind:literal $name:ident)*) => {$(
        // SAFETY: each is defined below as the trait asks.
        unsafe impl Cell for $name {
            const KIND: u64 = $kind;
        }
    )*};
}
cells!(1 Process 2 Thread 3 Kernel 4 Commands 5 Failure 6 Buffer);

/// The sorts of object that are counted until they are released.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Buffer,
    Image,
    Svm,
    Kernel,
    Program,
    Event,
    Sampler,
    Queue,
    Context,
    Device,
}

impl Kind {
    /// In the order of their values.
    pub const NAMES: [&str; 10] = [
        "buffer",
        "image",
        "SVM allocation",
        "kernel",
        "program",
        "event",
        "sampler",
        "queue",
        "context",
        "sub-device",
    ];
}

#[repr(C)]
pub struct Alive {
    pub count: Word,
    pub bytes: Word,
}

/// The first cell. Its text is the program's name. Host times are in *ticks* of the processor's
/// counter, which is cheaper to read than the system's clock.
#[repr(C)]
pub struct Process {
    pub version: Word,
    pub id: Word,
    pub parent: Word,
    /// When tracing began, in nanoseconds since 1970.
    pub start_time: Word,
    pub start_ticks: Word,
    /// The bits of an `f64`.
    pub nanoseconds_per_tick: Word,
    /// Whether the process reached its exit handlers.
    pub exited: Word,
    pub builds: Word,
    pub build_ticks: Word,
    /// Failed calls that found no room for a cell.
    pub unlisted_failures: Word,
    /// Whether the timeline reached its limit.
    pub timeline_cut: Word,
    /// Whether a write to the folder of records failed.
    pub write_failed: Word,
    pub alive: [Alive; Kind::NAMES.len()],
}

impl Process {
    pub fn nanoseconds(&self, ticks: u64) -> u64 {
        (ticks as f64 * f64::from_bits(self.nanoseconds_per_tick.get())) as u64
    }
}

#[repr(C)]
pub struct CallTimes {
    pub count: Word,
    pub ticks: Word,
    pub longest: Word,
}

/// One thread's calls. When the thread ends, a later one adds to the same cell.
#[repr(C)]
pub struct Thread {
    /// The entry point of the latest call.
    pub slot: Word,
    /// When that call returned, or [`Self::IN_CALL`].
    pub returned: Word,
    pub arguments: [Word; MAX_ARGUMENTS],
    pub times: [CallTimes; ICD_SLOTS],
}

impl Thread {
    pub const IN_CALL: u64 = u64::MAX;
}

/// Its text is a kernel's name, which it gives to a handle among a [`Thread`]'s arguments.
#[repr(C)]
pub struct Kernel {
    /// The kernel of that name that was last made or launched.
    pub handle: Word,
}

/// The launches of one kernel on one device, or the transfers of one entry point. Its texts are the
/// kernel's or entry point's name, and the device's.
#[repr(C)]
pub struct Commands {
    /// Counts from 1. The timeline refers to it.
    pub number: Word,
    pub is_kernel: Word,
    pub enqueued: Word,
    pub bytes: Word,
    /// Those that were seen to end, but for which the driver gave no times.
    pub untimed: Word,
    pub timed: Word,
    pub timed_bytes: Word,
    pub nanoseconds: Word,
}

/// Calls that failed alike. Its texts are the kernel's name, the first one's arguments, and its log.
#[repr(C)]
pub struct Failure {
    pub slot: Word,
    pub error: Word,
    /// Whether the call succeeded, and its command failed later.
    pub on_device: Word,
    pub count: Word,
}

/// Bytes on their way to the end of a file. What a process left here is read from the record.
#[repr(C)]
pub struct Buffer {
    /// [`Self::CALL_LOG`], or the number of a timeline file.
    pub file: Word,
    /// How many bytes of that file came before these.
    pub flushed: Word,
    length: Word,
    bytes: UnsafeCell<[u8; Self::CAPACITY]>,
}

// SAFETY: the methods that reach `bytes` leave it to their callers to take turns.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub const CAPACITY: usize = 56 << 10;
    pub const CALL_LOG: u64 = 0;

    /// Appends `bytes`, and says whether there was room.
    ///
    /// # Safety
    /// Nothing else uses the buffer meanwhile.
    #[inline(always)]
    pub unsafe fn push(&self, bytes: &[u8]) -> bool {
        let start = self.length.get() as usize;
        // SAFETY: the caller's promise.
        let all = unsafe { &mut *self.bytes.get() };
        let Some(room) = all.get_mut(start..start + bytes.len()) else {
            return false;
        };
        room.copy_from_slice(bytes);
        self.length.0.store((start + bytes.len()) as u64, Release);
        true
    }

    /// # Safety
    /// Nothing is pushed while the result is in use.
    pub unsafe fn contents(&self) -> &[u8] {
        // SAFETY: the caller's promise.
        let all = unsafe { &*self.bytes.get() };
        all.get(..self.length.get() as usize).unwrap_or_default()
    }

    pub fn clear(&self) {
        self.length.set(0);
    }
}

fn view<T: Cell>(words: &[Word]) -> Option<&T> {
    // SAFETY: there are enough words, and `Cell` promises that they are a valid `T`.
    (words.len() >= T::WORDS).then(|| unsafe { &*words.as_ptr().cast() })
}

/// Makes a cell with these `texts` at the start of `free`, which is all zeros, and takes its words
/// off `free`. Gives `None` if it does not fit.
pub fn place<'a, T: Cell>(free: &mut &'a [Word], texts: &[&str]) -> Option<&'a T> {
    let text = texts.join("\0");
    let size = (HEAD_WORDS + T::WORDS + text.len().div_ceil(8)).next_multiple_of(LINE_WORDS);
    let (cell, rest) = free.split_at_checked(size)?;
    *free = rest;
    let pieces = text.as_bytes().chunks(8);
    for (word, piece) in cell[HEAD_WORDS + T::WORDS..].iter().zip(pieces) {
        let mut bytes = [0; 8];
        bytes[..piece.len()].copy_from_slice(piece);
        word.set(u64::from_le_bytes(bytes));
    }
    cell[1].set(text.len() as u64);
    cell[0].0.store(T::KIND | (size as u64) << 32, Release);
    view(&cell[HEAD_WORDS..])
}

/// The chunks of one process.
pub struct Record<'a>(pub Vec<&'a [Word]>);

impl<'a> Record<'a> {
    /// The cells of one type, each with its first three texts. Damage ends a chunk early.
    pub fn cells<T: Cell>(&self) -> impl Iterator<Item = (&'a T, [String; 3])> {
        let all = self.0.iter().flat_map(|&(mut chunk)| {
            std::iter::from_fn(move || {
                let head = chunk.first()?.0.load(Acquire);
                let (cell, rest) = chunk.split_at_checked((head >> 32) as usize)?;
                chunk = rest;
                Some((head & 0xffff_ffff, cell.get(1)?, cell.get(HEAD_WORDS..)?))
            })
        });
        let wanted = all.filter(|&(kind, ..)| kind == T::KIND);
        wanted.filter_map(|(_, length, body)| {
            let words = body.get(T::WORDS..)?.iter();
            let bytes = words.flat_map(|word| word.get().to_le_bytes());
            let bytes: Vec<u8> = bytes.take(length.get() as usize).collect();
            let text = String::from_utf8_lossy(&bytes);
            let mut texts = text.split('\0').map(String::from);
            Some((
                view(body)?,
                [(); 3].map(|()| texts.next().unwrap_or_default()),
            ))
        })
    }

    /// The process and its name, if this is a record in the layout of this version.
    pub fn process(&self) -> Option<(&'a Process, String)> {
        let (process, [name, ..]) = self.cells::<Process>().next()?;
        (process.version.get() == VERSION).then_some((process, name))
    }
}

/// A record that was read from its file, and that nothing writes to.
pub struct Saved(Vec<Word>);

impl Saved {
    pub fn new(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0.iter();
        Self(words.map(|&word| u64::from_le_bytes(word).into()).collect())
    }

    pub fn record(&self) -> Record<'_> {
        Record(self.0.chunks(CHUNK_WORDS).collect())
    }

    /// Each buffer, with the bytes that had not reached its file.
    pub fn buffers(&self) -> Vec<(&Buffer, &[u8])> {
        let record = self.record();
        let buffers = record.cells::<Buffer>();
        // SAFETY: this copy of the record has no writer.
        let with_contents = buffers.map(|(buffer, _)| (buffer, unsafe { buffer.contents() }));
        with_contents.collect()
    }
}
