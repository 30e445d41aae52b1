//! Compares what a buffer or an image holds in two runs.

use super::numbers::{self, Magnitudes, Tolerance};
use clstub_capture_record::{Contents, Field, Layout, Memory, Reader, Scalar};
use std::io;

/// About this much of each run is in memory at a time.
const WINDOW_BYTES: usize = 64 << 10;

/// How many times the median rounding error the largest among millions may be.
const ROUNDING_SPREAD: f64 = 64.0;

/// The elements that differ beyond the tolerance.
pub struct Mismatch {
    /// The first of them, and its two values.
    pub element: String,
    pub values: [String; 2],
    pub count: usize,
    pub total: usize,
}

/// The same argument in two runs. Both have the same size.
pub struct Pair<'a> {
    pub readers: [&'a Reader; 2],
    pub memory: [&'a Memory; 2],
    pub layout: &'a Layout,
    pub tolerance: Tolerance,
}

/// One number in both runs.
struct Number {
    element: usize,
    field: usize,
    lane: usize,
    scalar: Scalar,
    bits: [u64; 2],
}

/// Which contents are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Before,
    /// Numbers that the kernel changed in neither run are left out.
    After,
}

impl Pair<'_> {
    fn contents(&self, time: Time) -> [&Contents; 2] {
        self.memory.map(|memory| match time {
            Time::Before => &memory.before,
            Time::After => memory.result(),
        })
    }

    pub fn is_identical(&self, time: Time) -> bool {
        let [a, b] = self.contents(time);
        a.agrees(b, 0..self.memory[0].size)
    }

    pub fn mismatch(&self, time: Time) -> io::Result<Option<Mismatch>> {
        // Most buffers pass number by number, and need no scale.
        let unscaled = self.count(time, &vec![0.0; self.layout.fields.len()])?;
        let is_float = |field: &Field| matches!(field.scalar, Scalar::Float(_));
        if unscaled.is_none() || !self.layout.fields.iter().any(is_float) {
            return Ok(unscaled);
        }
        self.count(time, &self.scales(time)?)
    }

    fn count(&self, time: Time, scales: &[f64]) -> io::Result<Option<Mismatch>> {
        let (mut first, mut last, mut count) = (None, None, 0);
        let is_fine = |window: &[Vec<u8>; 2]| match &self.layout.fields[..] {
            [only] if only.offset == 0 && self.layout.size.is_multiple_of(only.scalar.size()) => {
                self.tolerance.allows_all(only.scalar, window)
            }
            _ => false,
        };
        self.walk(time, is_fine, |number| {
            let Number { scalar, bits, .. } = number;
            if bits[0] != bits[1] && !self.tolerance.allows(scalar, bits, scales[number.field]) {
                count += usize::from(last.replace(number.element) != Some(number.element));
                first.get_or_insert(number);
            }
        })?;
        Ok(first.map(|number| Mismatch {
            element: self.name(&number),
            values: number.bits.map(|bits| numbers::show(number.scalar, bits)),
            count,
            total: self.memory[0].size.div_ceil(self.layout.size),
        }))
    }

    /// A result near zero has the rounding error of the larger numbers that it came from, so each
    /// field gets a scale: the median size of its numbers. A large scale would hide faults in small
    /// numbers, so above 1 it goes only as far as the rounding that is seen elsewhere calls for.
    fn scales(&self, time: Time) -> io::Result<Vec<f64>> {
        let fields = &self.layout.fields;
        let mut seen: Vec<[Magnitudes; 2]> = fields.iter().map(|_| Default::default()).collect();
        self.walk(
            time,
            |_| false,
            |number| {
                if let Scalar::Float(size) = number.scalar {
                    let [a, b] = number.bits.map(|bits| numbers::float(size, bits));
                    let [sizes, rounding] = &mut seen[number.field];
                    sizes.add(a.abs().min(b.abs()));
                    if self.tolerance.allows(number.scalar, number.bits, 0.0) {
                        rounding.add(a - b);
                    }
                }
            },
        )?;
        let scale = |(field, [sizes, rounding]): (&Field, &[Magnitudes; 2])| {
            let needed =
                ROUNDING_SPREAD * rounding.median() / self.tolerance.of(field.scalar.size());
            sizes.median().min(needed.max(1.0))
        };
        Ok(fields.iter().zip(&seen).map(scale).collect())
    }

    /// Visits the numbers of the windows whose bytes differ, unless `is_fine` passes a window whole.
    fn walk(
        &self,
        time: Time,
        is_fine: impl Fn(&[Vec<u8>; 2]) -> bool,
        mut visit: impl FnMut(Number),
    ) -> io::Result<()> {
        let (size, stride) = (self.memory[0].size, self.layout.size);
        let step = WINDOW_BYTES.next_multiple_of(stride);
        let (contents, earlier) = (self.contents(time), self.contents(Time::Before));
        let (mut now, mut before): ([Vec<u8>; 2], [Vec<u8>; 2]) = Default::default();
        for start in (0..size).step_by(step) {
            let window = || start..size.min(start + step);
            let is_untouched = |run: usize| contents[run].agrees(earlier[run], window());
            if contents[0].agrees(contents[1], window())
                || (time == Time::After && is_untouched(0) && is_untouched(1))
            {
                continue;
            }
            // Where the runs began alike, whatever differs now was changed in one of them.
            let has_leftovers = time == Time::After && !earlier[0].agrees(earlier[1], window());
            for (run, reader) in self.readers.iter().enumerate() {
                reader.read(contents[run], window(), &mut now[run])?;
                if has_leftovers {
                    reader.read(earlier[run], window(), &mut before[run])?;
                }
            }
            if is_fine(&now) {
                continue;
            }
            let length = now[0].len();
            for (element, base) in (start / stride..).zip((0..length).step_by(stride)) {
                for (index, field) in self.layout.fields.iter().enumerate() {
                    let scalar = field.scalar;
                    for lane in 0..field.count {
                        let at = base + field.offset + lane * scalar.size();
                        if at + scalar.size() > length {
                            break;
                        }
                        let load = |[a, b]: &[Vec<u8>; 2]| {
                            [
                                numbers::bits(scalar, &a[at..]),
                                numbers::bits(scalar, &b[at..]),
                            ]
                        };
                        let bits = load(&now);
                        if !has_leftovers || bits != load(&before) {
                            visit(Number {
                                element,
                                field: index,
                                lane,
                                scalar,
                                bits,
                            });
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Such as `17`, `17.y`, `17.position[2]` or, in an image, `(3, 5).x`.
    fn name(&self, number: &Number) -> String {
        let (at, field) = (number.element, &self.layout.fields[number.field]);
        let place = match self.memory[0].image {
            None | Some([_, 1, 1]) => at.to_string(),
            Some([width, _, 1]) => format!("({}, {})", at % width, at / width),
            Some([width, height, _]) => {
                let row = at / width;
                format!("({}, {}, {})", at % width, row % height, row / height)
            }
        };
        match (&*field.name, field.count, number.lane) {
            ("", 1, _) => place,
            ("", ..=4, lane) => format!("{place}.{}", ["x", "y", "z", "w"][lane]),
            ("", _, lane) => format!("{place}.s{lane:x}"),
            (member, 1, _) => format!("{place}.{member}"),
            (member, _, lane) => format!("{place}.{member}[{lane}]"),
        }
    }
}
