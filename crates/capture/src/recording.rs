//! This process's connection to the files that the command opened.

use crate::support::lock;
use clstub_capture_record::{DATA_VARIABLE, LOG_VARIABLE, Start, Writer};
use clstub_layer::{print, variable};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

static PATHS: LazyLock<Option<[PathBuf; 2]>> =
    LazyLock::new(|| Some([variable(LOG_VARIABLE)?, variable(DATA_VARIABLE)?].map(PathBuf::from)));

struct Connection {
    id: u32,
    /// The system uses an id again, so the recording knows a process by a random number.
    process: u64,
    writer: Option<Writer>,
}

static CONNECTION: Mutex<Option<Connection>> = Mutex::new(None);

pub fn is_requested() -> bool {
    PATHS.is_some()
}

/// Calls `write` with the writer and the number of this process, unless the files cannot be opened.
pub fn with<T>(write: impl FnOnce(&mut Writer, u64) -> Option<T>) -> Option<T> {
    let ([log, data], id) = (PATHS.as_ref()?, std::process::id());
    let mut connection = lock(&CONNECTION);
    // A forked child would share its parent's position in the files.
    connection.take_if(|connection| connection.id != id);
    let connection = connection.get_or_insert_with(|| Connection {
        id,
        process: RandomState::new().hash_one(id),
        writer: Writer::open(log, data)
            .inspect_err(|error| print(&format!("process {id} cannot record its kernels: {error}")))
            .ok(),
    });
    write(connection.writer.as_mut()?, connection.process)
}

/// Records that this thread is about to launch `kernel`. `None` once the recording has stopped.
pub fn start(kernel: &str) -> Option<Start> {
    static COUNTER: AtomicU64 = AtomicU64::new(0);
    thread_local!(static THREAD: u64 = COUNTER.fetch_add(1, Relaxed));
    with(|writer, process| {
        let start = Start {
            process,
            thread: THREAD.with(|&thread| thread),
            number: COUNTER.fetch_add(1, Relaxed),
            kernel: kernel.into(),
        };
        writer.start(start.clone()).map(|()| start)
    })
}
