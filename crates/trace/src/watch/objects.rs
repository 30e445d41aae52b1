//! The objects that the program holds references to.

use super::names::Name;
use crate::maps::{Map, lock};
use clstub_trace_record::cells::{Kind, Process};
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

/// What is known of an object besides its references.
#[derive(Clone, Default)]
pub enum Detail {
    #[default]
    None,
    /// The bytes of a memory object.
    Size(u64),
    Kernel(&'static Name),
    /// The name of a program's file in the dump.
    Dumped(Arc<str>),
}

pub struct Object {
    kind: Kind,
    references: u64,
    pub detail: Detail,
}

impl Object {
    fn bytes(&self) -> u64 {
        match self.detail {
            Detail::Size(bytes) => bytes,
            _ => 0,
        }
    }
}

pub struct Objects {
    process: &'static Process,
    /// A lock for each kind, which also guards that kind's counters in the record.
    by_kind: [Mutex<Map<u64, Object>>; Kind::NAMES.len()],
}

impl Objects {
    pub fn new(process: &'static Process) -> Self {
        let by_kind = Default::default();
        Self { process, by_kind }
    }

    /// Images are retained and released as buffers are.
    fn of(&self, kind: Kind) -> &Mutex<Map<u64, Object>> {
        let kind = if kind == Kind::Image {
            Kind::Buffer
        } else {
            kind
        };
        &self.by_kind[kind as usize]
    }

    /// Adds a reference. A program may also retain an object that it got from a query.
    pub fn retain(&self, kind: Kind, handle: u64, detail: Detail) {
        let mut objects = lock(self.of(kind));
        let object = objects.entry(handle).or_insert_with(|| {
            let object = Object {
                kind,
                references: 0,
                detail,
            };
            let alive = &self.process.alive[kind as usize];
            alive.count.add(1);
            alive.bytes.add(object.bytes());
            object
        });
        object.references += 1;
    }

    /// Takes a reference away, and says whether that was the last. Gives `None` for an unknown object.
    pub fn release(&self, kind: Kind, handle: u64) -> Option<bool> {
        let mut objects = lock(self.of(kind));
        let Entry::Occupied(mut entry) = objects.entry(handle) else {
            return None;
        };
        entry.get_mut().references -= 1;
        if entry.get().references > 0 {
            return Some(false);
        }
        let object = entry.remove();
        let alive = &self.process.alive[object.kind as usize];
        alive.count.add(1_u64.wrapping_neg());
        alive.bytes.add(object.bytes().wrapping_neg());
        if let Detail::Kernel(name) = object.detail
            && name.cell.handle.get() == handle
        {
            name.cell.handle.set(0);
        }
        Some(true)
    }

    pub fn detail(&self, kind: Kind, handle: u64) -> Option<Detail> {
        Some(lock(self.of(kind)).get(&handle)?.detail.clone())
    }
}
