//! The record's cells for kernels and sorts of transfer, found by name.

use crate::maps::{Map, lock};
use crate::record::recording::Recording;

use clstub_trace_record::cells::{Commands, Kernel};
use std::sync::Mutex;

/// A program may make up names without end. Those after this many share one.
const MAX_NAMES: usize = 10_000;
const OTHER_KERNELS: &str = "(other kernels)";
const MAX_NAME_CHARACTERS: usize = 1000;

/// A kernel's, an entry point's or a device's name. Equal names are one object.
pub struct Name {
    pub text: String,
    pub cell: &'static Kernel,
}

/// The counters of one name on one device.
#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static Name,

    pub cell: &'static Commands,
}

impl Row {
    /// The number that the timeline gives it, or 0 if it has too many rows.
    pub fn number(self) -> u16 {
        self.cell.number.get().try_into().unwrap_or(0)
    }
}

#[derive(Default)]
pub struct Names {
    names: Mutex<Map<&'static str, &'static Name>>,
    /// By the addresses of the two names.
    rows: Mutex<Map<[usize; 2], Row>>,
}

impl Names {
    pub fn get(&self, recording: &Recording, text: &str) -> &'static Name {
        let mut names = lock(&self.names);
        let end = text.char_indices().nth(MAX_NAME_CHARACTERS);
        let text = &text[..end.map_or(text.len(), |(index, _)| index)];
        names.get(text).copied().unwrap_or_else(|| {
            let name: &Name = Box::leak(Box::new(Name {
                text: text.into(),
                cell: recording.cell(&[text]),
            }));
            names.insert(&name.text, name);
            name
        })
    }

    pub fn of_kernel(&self, recording: &Recording, text: &str) -> &'static Name {
        let names = lock(&self.names);
        let has_room = names.len() < MAX_NAMES || names.contains_key(text);
        drop(names);
        self.get(recording, if has_room { text } else { OTHER_KERNELS })
    }

    pub fn row(
        &self,
        recording: &Recording,
        name: &'static Name,
        device: &'static Name,
        is_kernel: bool,
    ) -> Row {
        let mut rows = lock(&self.rows);
        let number = rows.len() as u64 + 1;
        let key = [name, device].map(|name| std::ptr::from_ref(name).addr());
        *rows.entry(key).or_insert_with(|| {
            let cell: &Commands = recording.cell(&[&name.text, &device.text]);
            cell.is_kernel.set(is_kernel.into());
            cell.number.set(number);
            Row { name, cell }
        })
    }
}
