//! The state of a traced process.

use crate::record::call_log::CallLog;
use crate::record::output::write_text;
use crate::record::recording::Recording;
use crate::record::timeline::{Budget, Timeline};
use crate::role::{self, Plans};
use crate::settings::{self, Destination, Settings};
use crate::watch::commands::Collector;
use crate::watch::failures::Failures;
use crate::watch::names::Names;
use crate::watch::objects::Objects;
use crate::watch::queues::Queues;
use clstub_trace_record::cells::{self, Word};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Mutex, OnceLock};

/// A thread's place in the record. It passes to a later thread when its own has ended.
pub struct Place {
    pub cell: &'static cells::Thread,
    pub timeline: Option<Timeline>,
}

pub struct Tracer {
    pub settings: &'static Settings,
    pub plans: Plans,
    pub recording: Recording,
    pub call_log: Option<CallLog>,
    pub timeline_budget: Budget,
    pub names: Names,
    pub objects: Objects,
    pub queues: Queues,
    pub failures: Failures,
    /// How many kernels and queues have been released.
    pub releases: Word,
    pub threads_seen: Word,
    pub vacant_places: Mutex<Vec<Place>>,
}

/// Holds `None` if the record could not be made.
type Start = OnceLock<Option<Tracer>>;

/// A forked child needs a fresh [`Start`], in whatever state its parent's was.
static CURRENT: AtomicPtr<Start> = AtomicPtr::new(null_mut());
static PARENT: AtomicPtr<Start> = AtomicPtr::new(null_mut());

fn load(place: &AtomicPtr<Start>) -> Option<&'static Start> {
    // SAFETY: what is stored there is never freed.
    unsafe { place.load(Acquire).as_ref() }
}

/// This process's tracer, which is made at its first call.
pub fn get() -> Option<&'static Tracer> {
    if load(&CURRENT).is_none() {
        // A thread that loses the race uses the winner's.
        let _ = CURRENT.compare_exchange(null_mut(), Box::leak(Box::default()), AcqRel, Acquire);
    }
    load(&CURRENT)?.get_or_init(Tracer::new).as_ref()
}

/// This process's tracer, if it has made a call.
pub fn started() -> Option<&'static Tracer> {
    load(&CURRENT)?.get()?.as_ref()
}

pub fn forget() {
    let parent = CURRENT.swap(null_mut(), AcqRel);
    if !parent.is_null() {
        PARENT.store(parent, Release);
    }
}

/// Marks the record as whole, and reports it unless `clstub trace` will.
pub extern "C" fn finish() {
    let Some(tracer) = started() else { return };
    let recording = &tracer.recording;
    if recording.process.exited.add_shared(1) > 0 {
        return;
    }
    tracer.call_log.as_ref().inspect(|log| log.flush(recording));
    if recording.file.is_none() {
        write_text(
            &tracer.settings.destination,
            &recording.summary(false).to_string(),
        );
    }
}

impl Tracer {
    fn new() -> Option<Self> {
        let settings = settings::get()?;
        let recording = Recording::new(&settings.destination).inspect_err(|error| {
            if let Destination::Folder(folder) = &settings.destination {
                clstub_layer::print(&format!("cannot trace into {}: {error}", folder.display()));
            }
        });
        let recording = recording.ok()?;
        let tracer = Self {
            settings,
            plans: role::plans(),
            call_log: (settings.calls).then(|| CallLog::new(&recording, &settings.destination)),
            timeline_budget: Budget::default(),
            names: Names::default(),
            objects: Objects::new(recording.process),
            queues: Queues::default(),
            failures: Failures::default(),
            releases: Word::default(),
            threads_seen: Word::default(),
            vacant_places: Mutex::default(),
            recording,
        };
        let parent = load(&PARENT).and_then(|start| start.get()?.as_ref());
        for (handle, facts, disguise) in parent.iter().flat_map(|it| it.queues.disguised()) {
            let device = tracer.names.get(&tracer.recording, &facts.device.text);
            tracer
                .queues
                .add(handle, device, facts.in_order, Some(disguise));
        }
        Some(tracer)
    }

    /// Takes in the commands that have ended on `queue`, or on every queue.
    pub fn collect(
        &self,
        place: &Place,
        queue: Option<u64>,
        thorough: bool,
        in_callback_of: Option<u64>,
    ) {
        let collector = Collector {
            recording: &self.recording,
            failures: &self.failures,
            timeline: place.timeline.as_ref(),
            in_callback_of,
        };
        let sift = |queue| {
            self.queues.sift(queue, |facts, pending| {
                collector.remove_ended(facts, pending, thorough)
            });
        };
        match queue {
            Some(queue) => sift(queue),
            None => self.queues.busy().into_iter().for_each(sift),
        }
    }
}
