//! The rows that a thread's latest commands went to. Finding one here takes no lock.

use super::names::Row;
use std::cell::Cell;

const BITS: u32 = 6;

/// What a row follows from.
#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    pub queue: u64,
    /// 0 for a command that has none.
    pub kernel: u64,
    pub slot: u8,
    /// How many kernels and queues have been released. Their handles may since name others.
    pub releases: u64,
}

pub struct Recent([Cell<Option<(Key, Row)>>; 1 << BITS]);

impl Default for Recent {
    fn default() -> Self {
        Self([const { Cell::new(None) }; 1 << BITS])
    }
}

impl Recent {
    #[inline(always)]
    pub fn row(&self, key: Key, find: impl FnOnce() -> Row) -> Row {
        let mixed =
            (key.queue ^ key.kernel << 1 ^ u64::from(key.slot)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = &self.0[(mixed >> (64 - BITS)) as usize];
        match place.get() {
            Some((known, row)) if known == key => row,
            _ => {
                let row = find();
                place.set(Some((key, row)));
                row
            }
        }
    }
}
