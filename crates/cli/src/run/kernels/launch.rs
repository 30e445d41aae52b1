//! Compares one launch in two runs.

use super::memory::{Mismatch, Pair, Time};
use super::numbers::{self, Tolerance};
use clstub_api::error_name;
use clstub_capture_record::{Argument, Gap, Launch, Layout, Reader, Scalar, Value};
use std::io;

/// Something that is one way in the reference run and another way in the other.
pub struct Contrast {
    pub what: String,
    pub values: [String; 2],
}

pub enum Outcome {
    Same,
    /// The launches are too unlike for their results to be compared.
    Unlike(Contrast),
    Differs(Box<Difference>),
}

pub struct Difference {
    /// The arguments whose results differ. There is at least one.
    pub results: Vec<(String, Mismatch)>,
    /// The first argument that differed beyond the tolerance before the launch.
    pub input: Option<(String, Mismatch)>,
    pub has_identical_input: bool,
}

pub struct Launches<'a> {
    pub readers: [&'a Reader; 2],
    pub launches: [&'a Launch; 2],
    pub tolerance: Tolerance,
}

impl Launches<'_> {
    fn arguments(&self) -> impl Iterator<Item = (usize, [&Argument; 2])> {
        let [ours, theirs] = self.launches.map(|launch| &launch.arguments);
        ours.iter().zip(theirs).map(|(a, b)| [a, b]).enumerate()
    }

    pub fn compare(&self) -> io::Result<Outcome> {
        if let Some(contrast) = self.obstacle() {
            return Ok(Outcome::Unlike(contrast));
        }
        let mut results = Vec::new();
        self.each_memory(|name, pair| {
            results.extend(pair.mismatch(Time::After)?.map(|found| (name(), found)));
            Ok(())
        })?;
        if results.is_empty() {
            return Ok(Outcome::Same);
        }
        let (mut input, mut has_identical_input) = (None, true);
        self.each_memory(|name, pair| {
            has_identical_input &= pair.is_identical(Time::Before);
            if input.is_none() {
                input = pair.mismatch(Time::Before)?.map(|found| (name(), found));
            }
            Ok(())
        })?;
        Ok(Outcome::Differs(Box::new(Difference {
            results,
            input,
            has_identical_input,
        })))
    }

    /// Visits the memory that both runs recorded.
    fn each_memory(
        &self,
        mut visit: impl FnMut(&dyn Fn() -> String, Pair) -> io::Result<()>,
    ) -> io::Result<()> {
        for (index, pair) in self.arguments() {
            if let [Value::Memory(a), Value::Memory(b)] = pair.map(|argument| &argument.value)
                && shapes(index, pair).is_none()
            {
                let size = if a.size % 4 == 0 { 4 } else { 1 };
                let unknown = Layout::vector(Scalar::Unknown(size), 1, 1);
                let memory = Pair {
                    readers: self.readers,
                    memory: [a, b],
                    layout: layout(pair).unwrap_or(&unknown),
                    tolerance: self.tolerance,
                };
                visit(&|| name(index, pair), memory)?;
            }
        }
        Ok(())
    }

    /// What makes it pointless to compare the results.
    fn obstacle(&self) -> Option<Contrast> {
        let about = |what: &str, value: fn(&Launch) -> String| {
            contrast(|| what.into(), self.launches.map(value))
        };
        let outcome = |launch: &Launch| match launch.error {
            0 => "success".into(),
            code => error(code),
        };
        let about_memory = |(index, pair): (usize, [&Argument; 2])| {
            let [Value::Memory(a), Value::Memory(b)] = pair.map(|argument| &argument.value) else {
                let kinds = [kind(&pair[0].value)?, kind(&pair[1].value)?];
                return contrast(|| name(index, pair), kinds);
            };
            // What a kernel only reads may be laid out for the device.
            a.after.as_ref().or(b.after.as_ref())?;
            shapes(index, pair)
        };
        about("the kernel", |launch| launch.start.kernel.clone())
            .or_else(|| about("the outcome", outcome))
            .or_else(|| {
                about("the number of arguments", |one| {
                    one.arguments.len().to_string()
                })
            })
            .or_else(|| self.arguments().find_map(about_memory))
    }

    /// How else the program's two launches differ. Programs often fit these to the device.
    pub fn variations(&self) -> Vec<Contrast> {
        let about = |what: &str, value: fn(&Launch) -> &Vec<usize>| {
            let values = self.launches.map(value);
            (values[0] != values[1]).then(|| Contrast {
                what: what.into(),
                values: values.map(|value| sizes(value)),
            })
        };
        let of_argument = |(index, pair): (usize, [&Argument; 2])| {
            let values = match pair.map(|argument| &argument.value) {
                [Value::Local(a), Value::Local(b)] if a != b => {
                    [a, b].map(|size| format!("{size} bytes"))
                }
                [Value::Bytes(a), Value::Bytes(b)] if a != b => {
                    self.values([a, b], layout(pair))?
                }
                _ => return shapes(index, pair),
            };
            contrast(|| name(index, pair), values)
        };
        let work = [
            about("the global size", |launch| &launch.global),
            about("the global offset", |launch| &launch.offset),
            about("the local size", |launch| &launch.local),
        ];
        let arguments = self.arguments().filter_map(of_argument);
        work.into_iter().flatten().chain(arguments).collect()
    }

    /// The first numbers in which two values differ beyond the tolerance.
    fn values(&self, bytes: [&Vec<u8>; 2], layout: Option<&Layout>) -> Option<[String; 2]> {
        let fits = |layout: &&Layout| bytes.iter().all(|bytes| bytes.len() == layout.size);
        let Some(layout) = layout.filter(fits) else {
            // A value of that size may be a handle, which differs in every run.
            let hex = |bytes: &Vec<u8>| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            return (bytes[0].len() != size_of::<usize>()).then(|| bytes.map(hex));
        };
        layout.fields.iter().find_map(|field| {
            let scalar = field.scalar;
            let offsets = (field.offset..).step_by(scalar.size()).take(field.count);
            let mut pairs =
                offsets.map(|at| bytes.map(|bytes| numbers::bits(scalar, &bytes[at..])));
            let differ =
                |&bits: &[u64; 2]| bits[0] != bits[1] && !self.tolerance.allows(scalar, bits, 0.0);
            Some(pairs.find(differ)?.map(|bits| numbers::show(scalar, bits)))
        })
    }

    /// What is not compared in full, and why.
    pub fn gaps(&self) -> Vec<String> {
        let kernel = &self.launches[0].start.kernel;
        let mut gaps = Vec::new();
        if let Some(gap) = self.launches.iter().find_map(|launch| launch.gap) {
            gaps.push(format!("{kernel}: {}", explain(gap)));
        }
        for (index, pair) in self.arguments() {
            let reason = match pair.map(|argument| &argument.value) {
                [&Value::Unseen(gap), _] | [_, &Value::Unseen(gap)] => explain(gap),
                [Value::Memory(memory), _] if memory.after.is_some() && layout(pair).is_none() => {
                    "its type is unknown, so it was compared as 32-bit words".into()
                }
                _ => continue,
            };
            gaps.push(format!("{kernel}, {}: {reason}", name(index, pair)));
        }
        gaps
    }
}

fn contrast(
    what: impl FnOnce() -> String,
    values: [impl Into<String> + Eq; 2],
) -> Option<Contrast> {
    (values[0] != values[1]).then(|| Contrast {
        what: what(),
        values: values.map(Into::into),
    })
}

/// What keeps an argument's memory in two runs from being compared element by element.
fn shapes(index: usize, pair: [&Argument; 2]) -> Option<Contrast> {
    let [Value::Memory(a), Value::Memory(b)] = pair.map(|argument| &argument.value) else {
        return None;
    };
    let what = |aspect| format!("the {aspect} of {}", name(index, pair));
    if (a.size, a.image) != (b.size, b.image) {
        let values = [a, b].map(|memory| match memory.image {
            Some(extent) => format!("{} pixels in {} bytes", sizes(&extent), memory.size),
            None => format!("{} bytes", memory.size),
        });
        return contrast(|| what("size"), values);
    }
    // A library that is tuned for each device reads the same floats as `float` or as `float4`.
    let dense = |layout: &Layout| match &layout.fields[..] {
        [only] if only.count * only.scalar.size() == layout.size => Some(only.scalar),
        _ => None,
    };
    let [a, b] = [pair[0].layout.as_ref()?, pair[1].layout.as_ref()?];
    let is_alike = a == b || dense(a).is_some_and(|scalar| dense(b) == Some(scalar));
    (!is_alike).then(|| Contrast {
        what: what("element type"),
        values: [a, b].map(describe),
    })
}

/// One driver may know what the other does not tell.
fn layout(pair: [&Argument; 2]) -> Option<&Layout> {
    pair.iter().find_map(|argument| argument.layout.as_ref())
}

fn name(index: usize, pair: [&Argument; 2]) -> String {
    match pair.iter().find(|argument| !argument.name.is_empty()) {
        Some(named) => format!("argument {index} ({} {})", named.type_name, named.name),
        None => format!("argument {index}"),
    }
}

/// `None` for what could be any kind.
fn kind(value: &Value) -> Option<&'static str> {
    match value {
        Value::Memory(_) => Some("memory"),
        Value::Handle => Some("null"),
        _ => None,
    }
}

fn describe(layout: &Layout) -> String {
    let fields = layout.fields.iter().map(|field| {
        let kind = match field.scalar {
            Scalar::Signed(_) => "signed",
            Scalar::Unsigned(_) | Scalar::Unknown(_) => "unsigned",
            Scalar::Float(_) => "float",
            Scalar::SignedNormalized(_) | Scalar::UnsignedNormalized(_) => "normalized",
        };
        format!("{} x {}-bit {kind}", field.count, 8 * field.scalar.size())
    });
    fields.collect::<Vec<_>>().join(" + ")
}

pub fn sizes(sizes: &[usize]) -> String {
    let words: Vec<_> = sizes.iter().map(usize::to_string).collect();
    match words.is_empty() {
        true => "unset".into(),
        false => words.join("x"),
    }
}

fn error(code: i32) -> String {
    error_name(code).map_or(format!("error {code}"), Into::into)
}

fn explain(gap: Gap) -> String {
    match gap {
        Gap::Pipe => "a pipe cannot be read".into(),
        Gap::ForeignPointer => "its memory is neither a buffer nor from clSVMAlloc".into(),
        Gap::IndirectMemory => "the memory that clSetKernelExecInfo names is not read".into(),
        Gap::NativeKernel => "what it writes is not read".into(),
        Gap::Unreadable(code) => format!("reading it failed with {}", error(code)),
        Gap::NoRoom => "there was not enough memory for a copy".into(),
    }
}
