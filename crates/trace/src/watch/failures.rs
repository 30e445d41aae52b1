//! Calls and commands that failed. Those that fail alike share a cell.

use crate::maps::{Map, lock};
use crate::record::recording::Recording;
use clstub_api::types::cl_int;
use clstub_trace_record::cells;
use std::hash::BuildHasher;
use std::sync::Mutex;

const MAX_CELLS: usize = 1000;

pub struct Failure<'a> {
    pub slot: u8,
    pub error: cl_int,
    pub on_device: bool,
    pub kernel: &'a str,
    /// What else tells it from others, such as the index of a kernel's argument.
    pub subject: u64,
    pub log: &'a str,
}

#[derive(Default)]
pub struct Failures(Mutex<Map<u64, &'static cells::Failure>>);

impl Failures {
    /// `arguments` is called only for the first failure of its sort.
    pub fn add(
        &self,
        recording: &Recording,
        failure: &Failure,
        arguments: impl FnOnce() -> String,
    ) {
        let mut cells = lock(&self.0);
        let key = (
            failure.slot,
            failure.error,
            failure.on_device,
            failure.kernel,
            failure.subject,
        );
        let key = cells.hasher().hash_one(key);
        if cells.len() >= MAX_CELLS && !cells.contains_key(&key) {
            return recording.process.unlisted_failures.add(1);
        }
        let cell = cells.entry(key).or_insert_with(|| {
            let cell: &cells::Failure =
                recording.cell(&[failure.kernel, &arguments(), failure.log]);
            cell.slot.set(failure.slot.into());
            cell.error.set(failure.error as u64);
            cell.on_device.set(failure.on_device.into());
            cell
        });
        cell.count.add(1);
    }
}
