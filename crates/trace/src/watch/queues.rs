//! The program's queues, and the commands on them that have not been seen to end.

use super::names::{Name, Row};
use crate::driver::{Asked, Event};
use crate::maps::{Map, lock};
use std::collections::VecDeque;
use std::sync::Mutex;

/// A released queue is remembered for a while, since its events may outlive it.
const MAX_RELEASED: usize = 1000;
/// How many commands gather before the tracer looks which have ended.
const BATCH: usize = 128;

pub struct Pending {
    pub event: Event,
    pub row: Row,
    pub slot: u8,
    /// Work items or bytes.
    pub amount: u64,
    /// When the call that enqueued it began, in ticks.
    pub host: u64,
}

#[derive(Clone, Copy)]
pub struct Facts {
    /// Counts from 1.
    pub number: u32,
    pub device: &'static Name,
    pub in_order: bool,
}

struct Queue {
    facts: Facts,
    /// What the program asked for, if the queue has profiling only for the tracer's sake.
    disguise: Option<Asked>,
    is_released: bool,
    pending: VecDeque<Pending>,
    /// The number of pending commands at which they are next looked at.
    due_at: usize,
}

#[derive(Default)]
struct Table {
    queues: Map<u64, Queue>,
    made: u32,
    has_disguised: bool,
    /// Those that may have pending commands.
    busy: Vec<u64>,
    released: VecDeque<u64>,
    /// By a device's name: whether it gives times on a queue that has no profiling.
    lenient: Map<&'static str, bool>,
}

#[derive(Default)]
pub struct Queues(Mutex<Table>);

impl Queues {
    pub fn add(
        &self,
        handle: u64,
        device: &'static Name,
        in_order: bool,
        disguise: Option<Asked>,
    ) -> Facts {
        let table = &mut *lock(&self.0);
        table.made = table.made.wrapping_add(1);
        table.has_disguised |= disguise.is_some();
        let facts = Facts {
            number: table.made,
            device,
            in_order,
        };
        let earlier = table.queues.remove(&handle);
        let queue = Queue {
            facts,
            disguise,
            is_released: false,
            pending: earlier.map(|it| it.pending).unwrap_or_default(),
            due_at: BATCH,
        };
        table.queues.insert(handle, queue);
        facts
    }

    /// Gives `None` for a queue that an extension made, even if it has a released one's address.
    pub fn facts(&self, handle: u64) -> Option<Facts> {
        let table = lock(&self.0);
        let queue = table.queues.get(&handle)?;
        (!queue.is_released).then_some(queue.facts)
    }

    /// Whether any queue was ever disguised.
    pub fn has_disguised(&self) -> bool {
        lock(&self.0).has_disguised
    }

    pub fn disguise(&self, handle: u64) -> Option<Asked> {
        lock(&self.0).queues.get(&handle)?.disguise.clone()
    }

    /// Whether the queue's device gives times without profiling. `find_out` runs until it knows.
    pub fn answers_anyway(&self, handle: u64, find_out: impl FnOnce() -> Option<bool>) -> bool {
        let Some(device) = lock(&self.0).queues.get(&handle).map(|it| it.facts.device) else {
            return false;
        };
        let known = lock(&self.0).lenient.get(&*device.text).copied();
        let answer = known.or_else(find_out);
        lock(&self.0)
            .lenient
            .extend(answer.map(|it| (&*device.text, it)));
        answer.unwrap_or(false)
    }

    pub fn change(&self, handle: u64, in_order: bool, disguise: Option<Asked>) {
        if let Some(queue) = lock(&self.0).queues.get_mut(&handle) {
            queue.facts.in_order &= in_order;
            queue.disguise = disguise;
        }
    }

    pub fn set_released(&self, handle: u64, is_released: bool) {
        let table = &mut *lock(&self.0);
        let Some(queue) = table.queues.get_mut(&handle) else {
            return;
        };
        queue.is_released = is_released;
        if is_released {
            table.released.retain(|&other| other != handle);
            table.released.push_back(handle);
        }
        if table.released.len() > MAX_RELEASED
            && let Some(oldest) = table.released.pop_front()
        {
            match table.queues.get(&oldest) {
                Some(queue) if !queue.is_released => {}
                Some(queue) if !queue.pending.is_empty() => table.released.push_back(oldest),
                _ => drop(table.queues.remove(&oldest)),
            }
        }
    }

    /// Adds a command, and gives the number that are pending if they are due to be looked at.
    pub fn push(&self, handle: u64, command: Pending) -> Option<usize> {
        let table = &mut *lock(&self.0);
        let queue = table.queues.get_mut(&handle)?;
        if queue.pending.is_empty() && !table.busy.contains(&handle) {
            table.busy.push(handle);
        }
        queue.pending.push_back(command);
        Some(queue.pending.len()).filter(|&count| count >= queue.due_at)
    }

    /// The queues that have pending commands.
    pub fn busy(&self) -> Vec<u64> {
        let Table { queues, busy, .. } = &mut *lock(&self.0);
        busy.retain(|handle| queues.get(handle).is_some_and(|it| !it.pending.is_empty()));
        busy.clone()
    }

    /// Lets `remove_ended` work on a queue's pending commands, outside the lock.
    pub fn sift(&self, handle: u64, remove_ended: impl FnOnce(Facts, &mut VecDeque<Pending>)) {
        let taken = lock(&self.0).queues.get_mut(&handle).and_then(|queue| {
            (!queue.pending.is_empty()).then(|| (queue.facts, std::mem::take(&mut queue.pending)))
        });
        let Some((facts, mut pending)) = taken else {
            return;
        };
        remove_ended(facts, &mut pending);

        let table = &mut *lock(&self.0);
        let Some(queue) = table.queues.get_mut(&handle) else {
            return;
        };
        pending.append(&mut queue.pending);
        // Without an order every command has to be asked, so that is done ever more seldom.
        queue.due_at = pending.len() * if facts.in_order { 1 } else { 2 } + BATCH;
        if !pending.is_empty() && !table.busy.contains(&handle) {
            table.busy.push(handle);
        }
        queue.pending = pending;
    }

    /// Whether the tracer has a reference to `event`.
    pub fn holds(&self, event: u64) -> bool {
        let table = lock(&self.0);
        let queues = table
            .busy
            .iter()
            .filter_map(|handle| table.queues.get(handle));
        queues
            .flat_map(|queue| &queue.pending)
            .any(|it| it.event.handle() == event)
    }

    /// Each disguised queue, for a forked child. A thread that the child lacks may hold the lock.
    pub fn disguised(&self) -> Vec<(u64, Facts, Asked)> {
        let Ok(table) = self.0.try_lock() else {
            return Vec::new();
        };
        let queues = table.queues.iter();
        queues
            .filter_map(|(&handle, it)| Some((handle, it.facts, it.disguise.clone()?)))
            .collect()
    }
}
