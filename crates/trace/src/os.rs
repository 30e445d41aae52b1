//! What differs by system.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

pub type Handler = extern "C" fn();

/// Appends to the file at `path`, which is made if need be. No file is kept open between writes,
/// since the program may close descriptors that it does not know.
pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    append_to(
        OpenOptions::new().append(true).create(true).open(path)?,
        bytes,
    )
    .map(drop)
}

pub fn append_to(mut file: File, bytes: &[u8]) -> io::Result<File> {
    if let Some(limit) = file_size_limit() {
        // A write past the limit would kill the program with SIGXFSZ.
        if file.metadata()?.len() + bytes.len() as u64 > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
    }
    file.write_all(bytes)?;
    Ok(file)
}

#[cfg(unix)]
pub fn file_size_limit() -> Option<u64> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    #[allow(clippy::useless_conversion, reason = "its width differs by system")]
    (limit.rlim_cur != libc::RLIM_INFINITY).then(|| limit.rlim_cur.into())
}

#[cfg(not(unix))]
pub fn file_size_limit() -> Option<u64> {
    None
}

#[cfg(unix)]
pub fn in_forked_child(handler: Handler) {
    // SAFETY: the layer is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

#[cfg(not(unix))]
pub fn in_forked_child(_: Handler) {}

/// Runs `handler` at exit, after the program's static destructors have released their objects.
#[cfg(target_os = "linux")]
pub fn last_at_exit(handler: Handler) {
    static HANDLER: std::sync::OnceLock<Handler> = std::sync::OnceLock::new();
    extern "C" fn run() {
        HANDLER.get().inspect(|handler| handler());
    }
    #[used]
    #[unsafe(link_section = ".fini_array")]
    static DESTRUCTOR: Handler = run;

    HANDLER.get_or_init(|| handler);
}

/// Bionic runs a library's destructors only when it is unloaded, so Android takes this way too.
#[cfg(not(target_os = "linux"))]
pub fn last_at_exit(handler: Handler) {
    // SAFETY: a library's handlers run before it is unloaded.
    unsafe { libc::atexit(handler) };
}

pub fn program_name() -> String {
    let first = std::env::args_os().next().map(Into::into);
    let path = first.or_else(|| std::env::current_exe().ok());
    let name = path.as_deref().and_then(Path::file_name);
    name.map_or("?".into(), |name| name.to_string_lossy().into())
}
