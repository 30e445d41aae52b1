//! The state of a thread.

use crate::maps::lock;
use crate::record::output::write_text;
use crate::record::timeline::Timeline;
use crate::tracer::{self, Place, Tracer};
use crate::watch::recent::Recent;
use clstub_trace_record::cells::{self, Word};
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::time::Duration;

const INTERIM_PERIOD: Duration = Duration::from_secs(3);

pub struct Thread {
    pub tracer: &'static Tracer,
    pub place: Place,
    /// Counts from 1.
    pub number: u32,
    pub recent: Recent,
    /// Room to compose a line of the call log.
    pub line: RefCell<String>,
    /// The object whose callback is running.
    pub in_callback_of: Cell<Option<u64>>,
}

/// It has no destructor, so that the program's own destructors can still make calls.
struct Local {
    thread: Cell<Option<NonNull<Thread>>>,
    /// Whether the thread is in the layer or below it. A driver that calls its own exports from there
    /// reaches the layer again, and those calls are not the program's.
    is_inside: Cell<bool>,
    /// The number that it has had, or 0. Destructors make calls after the thread's [`Farewell`].
    number: Cell<u32>,
}

/// Hands the thread's place on when the thread ends.
struct Farewell;

thread_local! {
    static LOCAL: Local = const {
        Local {
            thread: Cell::new(None),
            is_inside: Cell::new(false),
            number: Cell::new(0),
        }
    };
    static FAREWELL: Farewell = const { Farewell };
}

impl Drop for Farewell {
    fn drop(&mut self) {
        // A thread that calls `exit` from within a call or a callback still uses its place.
        let is_idle = |it: &Thread| it.place.cell.returned.get() != cells::Thread::IN_CALL;
        let _ = LOCAL.try_with(|local| {
            let Some(thread) = local.thread.get() else {
                return;
            };
            // SAFETY: it came from a box in `adopt`, and an idle thread has no reference to it.
            unsafe {
                if is_idle(thread.as_ref()) && thread.as_ref().in_callback_of.get().is_none() {
                    local.thread.set(None);
                    let thread = Box::from_raw(thread.as_ptr());
                    lock(&thread.tracer.vacant_places).push(thread.place);
                }
            }
        });
    }
}

#[cold]
fn adopt(local: &Local) -> Option<NonNull<Thread>> {
    let tracer = tracer::get()?;
    let vacant = lock(&tracer.vacant_places).pop();
    let place = vacant.unwrap_or_else(|| Place {
        cell: tracer.recording.cell(&[]),
        timeline: (tracer.settings.timeline)
            .then(|| Timeline::new(&tracer.recording, &tracer.timeline_budget))
            .flatten(),
    });
    if local.number.get() == 0 {
        local
            .number
            .set((tracer.threads_seen.add_shared(1) + 1) as u32);
        if local.number.get() == 1 && tracer.settings.interim {
            report_from_time_to_time(tracer);
        }
    }
    let number = local.number.get();
    place.timeline.as_ref().inspect(|it| it.pass_to(number));
    let thread = Thread {
        tracer,
        place,
        number,
        recent: Recent::default(),
        line: RefCell::default(),
        in_callback_of: Cell::new(None),
    };
    local.thread.set(Some(Box::leak(Box::new(thread)).into()));
    let _ = FAREWELL.try_with(|_| ());
    local.thread.get()
}

/// Runs `action` as the layer's work. Gives `None` if the thread is already inside, or untraced.
#[inline(always)]
pub fn enter<T>(action: impl FnOnce(&Thread) -> T) -> Option<T> {
    let local = LOCAL.try_with(std::ptr::from_ref).ok()?;
    // SAFETY: the thread's variables last while it runs.
    let local = unsafe { &*local };
    if local.is_inside.get() {
        return None;
    }
    let thread = local.thread.get().or_else(|| adopt(local))?;
    local.is_inside.set(true);
    // SAFETY: it is freed only when the thread ends.
    let result = action(unsafe { thread.as_ref() });
    local.is_inside.set(false);
    Some(result)
}

/// Runs the program's callback for `object`. Its calls are traced, even if the driver runs it from
/// within another call.
pub fn in_callback(object: u64, callback: impl FnOnce()) {
    let set_inside = |value| LOCAL.try_with(|local| local.is_inside.replace(value));
    let was_inside = set_inside(false) == Ok(true);
    let outer = enter(|thread| {
        let cell = thread.place.cell;
        let call = (
            cell.slot.get(),
            cell.returned.get(),
            cell.arguments.each_ref().map(Word::get),
        );
        (thread.in_callback_of.replace(Some(object)), call)
    });
    callback();
    enter(|thread| {
        let (cell, (object, (slot, returned, arguments))) = (thread.place.cell, outer?);
        thread.in_callback_of.set(object);
        if was_inside {
            cell.slot.set(slot);
            cell.returned.set(returned);
            cell.arguments
                .iter()
                .zip(arguments)
                .for_each(|(word, it)| word.set(it));
        }
        Some(())
    });
    let _ = set_inside(was_inside);
}

pub fn forget() {
    let _ = LOCAL.try_with(|local| {
        local.thread.set(None);
        local.number.set(0);
    });
}

impl Thread {
    /// Takes in the commands that have ended, unless a callback runs: the driver then holds locks.
    pub fn collect(&self, queue: Option<u64>, thorough: bool) {
        if self.in_callback_of.get().is_none() {
            self.tracer.collect(&self.place, queue, thorough, None);
        }
    }
}

/// Starts a thread that reports whenever there have been new calls.
fn report_from_time_to_time(tracer: &'static Tracer) {
    let report = move || {
        let mut reported = 0;
        loop {
            std::thread::sleep(INTERIM_PERIOD);
            let summary = tracer.recording.summary(true);
            let calls = summary.processes.iter().map(|it| it.calls).sum();
            if std::mem::replace(&mut reported, calls) != calls {
                write_text(&tracer.settings.destination, &summary.to_string());
            }
        }
    };
    if let Err(error) = std::thread::Builder::new()
        .name("clstub trace".into())
        .spawn(report)
    {
        clstub_layer::print(&format!("cannot start interim reports: {error}"));
    }
}
