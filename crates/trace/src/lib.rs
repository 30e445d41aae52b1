//! The tracing layer, `libclstub_trace.so`. Each module uses only those that are listed before it.
//!
//! | Module | Job |
//! |---|---|
//! | `os`, `clock`, `maps`, `settings` | The system, containers, and the variables |
//! | `driver` | The tracer's own questions to the driver |
//! | `call`, `role` | One call as a row of words, and what its entry point means |
//! | `record` | Writes the process's record, its timeline and its call log |
//! | `watch` | Follows objects, queues, commands, builds and failures |
//! | `tracer`, `thread` | The state of a process and of a thread |
//! | `callbacks`, `intercept`, `functions` | The way of a call through the layer |
//!
//! No lock is held while the driver runs, because a driver may call the program back at any point.
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod call;
mod callbacks;
mod clock;
mod driver;
mod functions;
mod intercept;
mod maps;
mod os;
mod record;
mod role;
mod settings;
mod thread;
mod tracer;
mod watch;

use clstub_api::Table;
use std::sync::Once;

fn start() -> &'static Table {
    static NOTHING: Table = Table::EMPTY;
    static HANDLERS: Once = Once::new();
    if settings::get().is_none() {
        return &NOTHING;
    }
    HANDLERS.call_once(|| {
        os::in_forked_child(forget_parent);
        os::last_at_exit(tracer::finish);
    });
    &functions::TABLE
}

/// A forked child shares its parent's record, and must start one of its own.
extern "C" fn forget_parent() {
    tracer::forget();
    thread::forget();
}

clstub_layer::export!(c"clstub trace", start);
