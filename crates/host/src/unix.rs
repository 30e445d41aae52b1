//! Linux, Android and macOS.

/// Whether the process gained privileges at `exec`: by setuid, setgid or file capabilities.
pub fn is_privileged() -> bool {
    // SAFETY: it takes nothing.
    #[cfg(target_os = "macos")]
    let answer = unsafe { libc::issetugid() };
    // SAFETY: `getauxval` takes any key.
    #[cfg(not(target_os = "macos"))]
    let answer = unsafe { libc::getauxval(libc::AT_SECURE) };
    answer != 0
}

/// Writes in one piece, and with no lock that a `fork` could strand.
pub fn print(text: &str) {
    #[cfg(target_os = "android")]
    log(text);
    let line = format!("clstub: {text}\n");
    // SAFETY: the buffer is readable for its length.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

#[cfg(target_os = "android")]
fn log(text: &str) {
    use std::ffi::{CString, c_char, c_int};
    const ANDROID_LOG_WARN: c_int = 5;

    #[link(name = "log")]
    unsafe extern "C" {
        fn __android_log_write(priority: c_int, tag: *const c_char, text: *const c_char) -> c_int;
    }

    let line = CString::new(text).unwrap_or_default();
    // SAFETY: both are strings.
    unsafe { __android_log_write(ANDROID_LOG_WARN, c"clstub".as_ptr(), line.as_ptr()) };
}
