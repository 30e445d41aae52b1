//! Reads a process's timeline files, a block at a time.

use clstub_trace_record::cells::{Buffer, Saved};
use clstub_trace_record::timeline::{self, Item};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const BLOCK_BYTES: u64 = 256 << 10;

/// Visits the items of each thread in turn: those in its file, and then those left in the record.
pub fn each(
    path: &Path,
    saved: &Saved,
    mut visit: impl FnMut(Item) -> io::Result<()>,
) -> io::Result<()> {
    for (buffer, rest) in saved.buffers() {
        if buffer.file.get() == Buffer::CALL_LOG {
            continue;
        }
        if let Ok(file) = File::open(timeline::file(path, buffer.file.get())) {
            each_in(file.take(buffer.flushed.get()), &mut visit)?;
        }
        each_in(rest, &mut visit)?;
    }
    Ok(())
}

/// Stops at what is no item.
fn each_in(
    mut source: impl Read,
    visit: &mut impl FnMut(Item) -> io::Result<()>,
) -> io::Result<()> {
    let mut block = Vec::with_capacity(BLOCK_BYTES as usize + Item::MAX_BYTES);
    while block.len() < Item::MAX_BYTES
        && source.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0
    {
        let mut done = 0;
        while let Some((item, size)) = Item::decode(&block[done..]) {
            visit(item)?;
            done += size;
        }
        block.drain(..done);
    }
    Ok(())
}
