//! One kernel launch.

use crate::layout::Layout;
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::ops::Range;

pub(crate) const CHUNK_BYTES: usize = 64 << 10;

/// Which launch this is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// Numbers that tell the processes of a run apart, and the threads and launches of a process.
    pub process: u64,
    pub thread: u64,
    pub number: u64,
    pub kernel: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub start: Start,
    /// One number for each dimension. `local` is empty when the driver chooses.
    pub offset: Vec<usize>,
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub arguments: Vec<Argument>,
    /// What the kernel can reach besides its arguments.
    pub gap: Option<Gap>,
    /// 0, or the error with which the driver refused or ended the launch.
    pub error: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// Both are empty if the driver does not tell.
    pub name: String,
    pub type_name: String,
    /// Of the value, or of each element of the memory.
    pub layout: Option<Layout>,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Bytes(Vec<u8>),
    /// Local memory of this size.
    Local(usize),
    /// A null pointer, a sampler or a queue.
    Handle,
    Memory(Memory),
    Unseen(Gap),
}

/// A buffer, an image or shared virtual memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub size: usize,
    /// The width, height and depth of an image.
    pub image: Option<[usize; 3]>,
    pub before: Contents,
    /// `None` if the kernel declares that it only reads.
    pub after: Option<Contents>,
}

impl Memory {
    pub fn result(&self) -> &Contents {
        self.after.as_ref().unwrap_or(&self.before)
    }
}

/// Why memory that a kernel can write was not recorded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Gap {
    Pipe,
    /// A pointer that is not from `clSVMAlloc`, or an argument that an extension's function set.
    ForeignPointer,
    /// Shared virtual memory that `clSetKernelExecInfo` made reachable.
    IndirectMemory,
    NativeKernel,
    /// The driver refused to read it, with this error.
    Unreadable(i32),
    NoRoom,
}

/// Where the bytes of some memory are in the data file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents(pub(crate) Vec<Chunk>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub hash: u128,
    pub position: u64,
}

impl Contents {
    /// Whether the chunks that hold `range` are the same in both, also across recordings.
    pub fn agrees(&self, other: &Self, range: Range<usize>) -> bool {
        let hash = |contents: &Self, at| contents.0.get(at).map(|chunk: &Chunk| chunk.hash);
        (range.start / CHUNK_BYTES..range.end.div_ceil(CHUNK_BYTES))
            .all(|at| hash(self, at) == hash(other, at))
    }

    /// Feeds `hasher` with what is equal for equal bytes.
    pub(crate) fn digest(&self, hasher: &mut impl Hasher) {
        self.0.iter().for_each(|chunk| chunk.hash.hash(hasher));
    }
}
