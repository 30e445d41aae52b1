//! The limits on input. `docs/cllib-format.md` lists them for users.

use crate::error::{Result, fail};

/// The most there may be of one thing.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: usize,
    what: &'static str,
}

impl Limit {
    pub fn check(self, amount: usize) -> Result<()> {
        if amount > self.most {
            fail!(Limit, "over the limit of {} {}", self.most, self.what);
        }
        Ok(())
    }
}

pub const fn limit(most: usize, what: &'static str) -> Limit {
    Limit { most, what }
}

pub const INCLUDE_DEPTH: Limit = limit(200, "nested #include files");
pub const NESTING: Limit = limit(256, "nested brackets or macro arguments");
pub const EXPANSION: Limit = limit(
    1 << 25,
    "tokens in a program, counting each macro expansion",
);
pub const JOINED_BYTES: Limit = limit(256 << 20, "bytes in a program's preprocessed source");
pub const CONDITION_ROUNDS: Limit = limit(64, "#if conditions on the device that hide one another");

/// How many conditions on the device are tried both ways to find the headers of `#include MACRO`.
pub const CONDITIONS_EXPLORED: usize = 256;
