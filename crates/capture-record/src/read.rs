//! The command's side of a recording. Launches and contents stay on disk until they are asked for.

use crate::files::{Entry, Header, Stop, read_at};
use crate::launch::{CHUNK_BYTES, Contents, Launch, Start, Value};
use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek};
use std::ops::Range;

pub struct Reader {
    log: File,
    data: File,
    pub stop: Option<Stop>,
    /// In the order in which they started.
    pub launches: Vec<Listed>,
}

pub struct Listed {
    /// The process and the thread that made the launch.
    pub thread: (u64, u64),
    /// Digests of ever less: of all that the kernel was given; of the work sizes, the values and
    /// the sizes of memory; and of the kernel's name alone.
    pub likeness: [u64; 3],
    /// The place of its last entry in the log.
    frame: Range<u64>,
}

impl Reader {
    pub fn new(log: File, data: File) -> io::Result<Self> {
        let (mut launches, mut running) = (Vec::<Listed>::new(), HashMap::new());
        let (mut source, mut bytes, mut end) = (BufReader::new(&log), Vec::new(), 0);
        source.rewind()?;
        while source.read_until(0, &mut bytes)? > 0 {
            let frame = end..end + bytes.len() as u64;
            end = frame.end;
            // What does not decode is empty, or was cut short when its process was killed.
            match postcard::from_bytes_cobs(&mut bytes) {
                Ok(Entry::Started(start)) => {
                    running.insert((start.process, start.number), launches.len());
                    launches.push(Listed {
                        thread: (start.process, start.thread),
                        likeness: [named(&start).finish(); 3],
                        frame,
                    });
                }
                Ok(Entry::Ended(launch)) => {
                    if let Some(at) = running.remove(&(launch.start.process, launch.start.number)) {
                        (launches[at].likeness, launches[at].frame) = (likeness(&launch), frame);
                    }
                }
                Err(_) => {}
            }
            bytes.clear();
        }
        Ok(Self {
            stop: Header::read(&data)?.stop,
            log,
            data,
            launches,
        })
    }

    /// The launch at `index`, or only its start if its end was not recorded.
    pub fn launch(&self, index: usize) -> io::Result<Result<Launch, Start>> {
        let frame = &self.launches[index].frame;
        let mut bytes = vec![0; (frame.end - frame.start) as usize];
        read_at(&self.log, frame.start, &mut bytes)?;
        match postcard::from_bytes_cobs(&mut bytes) {
            Ok(Entry::Ended(launch)) => Ok(Ok(launch)),
            Ok(Entry::Started(start)) => Ok(Err(start)),
            Err(_) => Err(ErrorKind::InvalidData.into()),
        }
    }

    /// Replaces `bytes` with that range of `contents`.
    pub fn read(
        &self,
        contents: &Contents,
        range: Range<usize>,
        bytes: &mut Vec<u8>,
    ) -> io::Result<()> {
        bytes.resize(range.len(), 0);
        let mut at = range.start;
        while at < range.end {
            let chunk = contents.0.get(at / CHUNK_BYTES);
            let position = chunk.ok_or(ErrorKind::InvalidData)?.position;
            let count = (CHUNK_BYTES - at % CHUNK_BYTES).min(range.end - at);
            let part = &mut bytes[at - range.start..][..count];
            read_at(&self.data, position + (at % CHUNK_BYTES) as u64, part)?;
            at += count;
        }
        Ok(())
    }
}

fn named(start: &Start) -> DefaultHasher {
    let mut hasher = DefaultHasher::new();
    start.kernel.hash(&mut hasher);
    hasher
}

fn likeness(launch: &Launch) -> [u64; 3] {
    let name = named(&launch.start);
    let (mut shape, mut input) = (name.clone(), DefaultHasher::new());
    (&launch.offset, &launch.global).hash(&mut shape);
    for argument in &launch.arguments {
        match &argument.value {
            Value::Bytes(bytes) => bytes.hash(&mut shape),
            Value::Memory(memory) => {
                memory.size.hash(&mut shape);
                memory.before.digest(&mut input);
            }
            _ => {}
        }
    }
    shape.finish().hash(&mut input);
    [input, shape, name].map(|hasher| hasher.finish())
}
