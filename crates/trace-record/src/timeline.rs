//! The items of a timeline file. Each thread writes a file of its own, through a
//! [`Buffer`](crate::cells::Buffer).

use std::path::{Path, PathBuf};

/// The most bytes of items that one process writes: about 11 million calls. Perfetto cannot open the
/// JSON of many more.
pub const LIMIT: u64 = 256 << 20;

/// The timeline file with this `number`, of the process that has this `record`.
pub fn file(record: &Path, number: u64) -> PathBuf {
    record.with_extension(format!("{number}.timeline"))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub slot: u8,
    /// The number of the [`Commands`](crate::cells::Commands) that it added to, or 0.
    pub commands: u16,
    pub error: i32,
    /// The start and the end, in ticks.
    pub host: [u64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Command {
    pub commands: u16,
    pub queue: u32,
    pub in_order: bool,
    /// Work items or bytes.
    pub amount: u64,
    /// When the call that enqueued it began, in ticks.
    pub host: u64,
    /// In the device's nanoseconds: when it was queued, started and ended.
    pub device: [u64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    /// The calls that follow are those of the thread with this number.
    Thread(u32),
    Call(Call),
    Command(Command),
}

const THREAD: u8 = 1;
const CALL: u8 = 2;
const COMMAND: u8 = 3;

#[inline(always)]
fn head(tag: u8, small: u8, commands: u16, large: u32) -> u64 {
    u64::from(tag) | u64::from(small) << 8 | u64::from(commands) << 16 | u64::from(large) << 32
}

impl Item {
    /// The most bytes that an item takes.
    pub const MAX_BYTES: usize = 48;

    #[inline(always)]
    pub fn encode(self, write: impl FnOnce(&[u8])) {
        match self {
            Self::Thread(number) => write(&head(THREAD, 0, 0, number).to_le_bytes()),
            Self::Call(call) => {
                let head = head(CALL, call.slot, call.commands, call.error.cast_unsigned());
                let words = [head, call.host[0], call.host[1]];
                write(words.map(u64::to_le_bytes).as_flattened());
            }
            Self::Command(it) => {
                let head = head(COMMAND, it.in_order.into(), it.commands, it.queue);
                let [queued, start, end] = it.device;
                let words = [head, it.amount, it.host, queued, start, end];
                write(words.map(u64::to_le_bytes).as_flattened());
            }
        }
    }

    /// The item that `bytes` starts with, and its size.
    #[inline]
    pub fn decode(bytes: &[u8]) -> Option<(Self, usize)> {
        let words = bytes.as_chunks::<8>().0;
        let word = |index: usize| words.get(index).copied().map(u64::from_le_bytes);
        let head = word(0)?;
        let (small, commands, large) =
            ((head >> 8) as u8, (head >> 16) as u16, (head >> 32) as u32);
        match head as u8 {
            THREAD => Some((Self::Thread(large), 8)),
            CALL => {
                let call = Call {
                    slot: small,
                    commands,
                    error: large.cast_signed(),
                    host: [word(1)?, word(2)?],
                };
                Some((Self::Call(call), 24))
            }
            COMMAND => {
                let command = Command {
                    commands,
                    queue: large,
                    in_order: small != 0,
                    amount: word(1)?,
                    host: word(2)?,
                    device: [word(3)?, word(4)?, word(5)?],
                };
                Some((Self::Command(command), 48))
            }
            _ => None,
        }
    }
}
