//! Writes trace events. There may be millions, so their repeated parts are made into JSON once.

use serde_json::json;
use std::io::{self, Write};

const BLOCK_BYTES: usize = 256 << 10;

pub fn quoted(text: &str) -> String {
    json!(text).to_string()
}

/// The start of each slice on one track.
#[derive(Clone)]
pub struct Track(String);

impl Track {
    fn new(process: u64, number: u64) -> Self {
        Self(format!(
            ",\n{{\"ph\":\"X\",\"pid\":{process},\"tid\":{number},\"name\":"
        ))
    }
}

impl Default for Track {
    fn default() -> Self {
        Self::new(0, 0)
    }
}

pub struct Json<W> {
    out: W,
    block: Vec<u8>,
    has_events: bool,
    tracks: u64,
}

impl<W: Write> Json<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            block: b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[".into(),
            has_events: false,
            tracks: 0,
        }
    }

    fn push(&mut self, text: &str) {
        self.block.extend_from_slice(text.as_bytes());
    }

    fn push_name(&mut self, kind: &str, process: u64, track: u64, name: &str) {
        let event =
            json!({"ph": "M", "name": kind, "pid": process, "tid": track, "args": {"name": name}});
        let separator = if std::mem::replace(&mut self.has_events, true) {
            ","
        } else {
            ""
        };
        self.push(&format!("{separator}\n{event}"));
    }

    /// Comes before the process's other events.
    pub fn name_process(&mut self, process: u64, name: &str) {
        self.push_name("process_name", process, 0, name);
    }

    pub fn track(&mut self, process: u64, name: &str) -> Track {
        self.tracks += 1;
        self.push_name("thread_name", process, self.tracks, name);
        Track::new(process, self.tracks)
    }

    fn push_microseconds(&mut self, nanoseconds: u64) {
        self.push(itoa::Buffer::new().format(nanoseconds / 1000));
        let digit = |place: u64| b'0' + (nanoseconds / place % 10) as u8;
        self.block
            .extend_from_slice(&[b'.', digit(100), digit(10), digit(1)]);
    }

    /// `name` and the value of `argument` are JSON.
    pub fn slice(
        &mut self,
        track: &Track,
        name: &str,
        [start, end]: [u64; 2],
        argument: Option<(&str, &str)>,
    ) -> io::Result<()> {
        self.push(&track.0);
        self.push(name);
        self.push(",\"ts\":");
        self.push_microseconds(start);
        self.push(",\"dur\":");
        self.push_microseconds(end.saturating_sub(start));
        if let Some((key, value)) = argument {
            [",\"args\":{\"", key, "\":", value, "}"]
                .into_iter()
                .for_each(|it| self.push(it));
        }
        self.push("}");
        if self.block.len() >= BLOCK_BYTES {
            self.out.write_all(&self.block)?;
            self.block.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.push("\n]}\n");
        self.out.write_all(&self.block)
    }
}
