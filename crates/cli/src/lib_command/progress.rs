//! Remarks and progress on standard error. Drivers report no progress of their own.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A remark that cannot be written is no reason to stop.
fn write(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn say(line: &str) {
    write(&format!("{line}\n"));
}

/// Runs `work`, which names each step as it starts. A terminal gets one line that is kept up to
/// date, and anything else a line for each step and for each few seconds of it.
pub fn show<T>(subject: &str, work: impl FnOnce(&dyn Fn(&'static str)) -> T) -> T {
    let (sender, steps) = mpsc::channel();
    let terminal = std::io::stderr().is_terminal();
    let interval = Duration::from_millis(if terminal { 250 } else { 5000 });
    say(subject);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            const CLEAR_LINE: &str = "\r\x1b[K";
            let (start, mut step) = (Instant::now(), "starting");
            loop {
                match steps.recv_timeout(interval) {
                    Ok(next) => step = next,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => {
                        return write(if terminal { CLEAR_LINE } else { "" });
                    }
                }
                let line = format!("  {step}... {} s", start.elapsed().as_secs());
                write(&if terminal {
                    format!("{CLEAR_LINE}{line}")
                } else {
                    line + "\n"
                });
            }
        });
        work(&move |step| sender.send(step).unwrap_or_default())
    })
}
