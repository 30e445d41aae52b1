//! When two numbers count as equal, and how one is shown.

use clstub_capture_record::Scalar;

/// The relative difference that floating-point numbers may have. `None` is each type's default.
#[derive(Clone, Copy)]
pub struct Tolerance(pub Option<f64>);

impl Tolerance {
    pub fn parse(text: &str) -> Result<f64, &'static str> {
        let number = text.parse().ok().filter(|n| (0.0..1.0).contains(n));
        number.ok_or("expected a number from 0 up to but not including 1, such as 1e-6")
    }

    /// For floating-point numbers of `size` bytes.
    pub fn of(self, size: usize) -> f64 {
        self.0.unwrap_or(match size {
            2 => 1e-2,
            4 => 1e-4,
            _ => 1e-9,
        })
    }

    /// A quick test of two rows of numbers. If it fails, [`Self::allows`] may still pass them all.
    pub fn allows_all(self, scalar: Scalar, [ours, theirs]: &[Vec<u8>; 2]) -> bool {
        // Without an early exit, the compiler tests several numbers at once.
        macro_rules! all_close {
            ($type:ty) => {{
                let tolerance = self.of(size_of::<$type>()) as $type;
                let pairs = ours.as_chunks().0.iter().zip(theirs.as_chunks().0);
                pairs.fold(true, |all, (a, b)| {
                    let (x, y) = (<$type>::from_ne_bytes(*a), <$type>::from_ne_bytes(*b));
                    all & ((a == b) | ((x - y).abs() < tolerance * x.abs()))
                })
            }};
        }
        match scalar {
            Scalar::Float(4) => all_close!(f32),
            Scalar::Float(8) => all_close!(f64),
            _ => false,
        }
    }

    /// Whether two numbers with different bits count as equal. Floating-point numbers that are
    /// smaller than `scale` are allowed the difference that a number of that size is.
    pub fn allows(self, scalar: Scalar, bits: [u64; 2], scale: f64) -> bool {
        let tolerance = self.of(scalar.size());
        let are_close = |[a, b]: [f64; 2], scale: f64| {
            let distance = (a - b).abs();
            distance.is_finite() && distance <= tolerance * a.abs().max(b.abs()).max(scale)
        };
        match scalar {
            Scalar::Signed(_) | Scalar::Unsigned(_) => false,
            // OpenCL lets a device round a fraction either way.
            Scalar::SignedNormalized(_) | Scalar::UnsignedNormalized(_) => {
                let [a, b] = bits.map(|bits| integer(scalar, bits));
                tolerance > 0.0 && a.abs_diff(b) == 1
            }
            Scalar::Float(size) => {
                let pair = bits.map(|bits| float(size, bits));
                // A device may flush numbers below the normal range to zero.
                let is_tiny = |number: &f64| number.abs() < smallest_normal(size);
                are_close(pair, scale)
                    || pair.iter().all(|number| number.is_nan())
                    || (tolerance > 0.0 && pair.iter().all(is_tiny))
            }
            // Small integers are not normal floats, and so must be equal.
            Scalar::Unknown(size) => {
                let pair = bits.map(|bits| f32::from_bits(bits as u32));
                size == 4
                    && pair.iter().all(|number| number.is_normal())
                    && are_close(pair.map(f64::from), 0.0)
            }
        }
    }
}

/// The bits of the number that `bytes` starts with.
#[inline]
pub fn bits(scalar: Scalar, bytes: &[u8]) -> u64 {
    match (scalar.size(), bytes) {
        (8, &[a, b, c, d, e, f, g, h, ..]) => u64::from_ne_bytes([a, b, c, d, e, f, g, h]),
        (4, &[a, b, c, d, ..]) => u32::from_ne_bytes([a, b, c, d]).into(),
        (2, &[a, b, ..]) => u16::from_ne_bytes([a, b]).into(),
        _ => bytes[0].into(),
    }
}

fn integer(scalar: Scalar, bits: u64) -> i128 {
    let unused = 64 - 8 * scalar.size();
    match scalar {
        Scalar::Signed(_) | Scalar::SignedNormalized(_) => {
            ((bits << unused).cast_signed() >> unused).into()
        }
        _ => bits.into(),
    }
}

#[inline]
pub fn float(size: u8, bits: u64) -> f64 {
    match size {
        2 => half(bits),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rust has no stable type for these.
fn half(bits: u64) -> f64 {
    let size = match ((bits >> 10) & 0x1f, bits & 0x3ff) {
        (0x1f, 0) => f64::INFINITY,
        (0x1f, _) => f64::NAN,
        (0, fraction) => fraction as f64 / f64::from(1 << 24),
        (exponent, fraction) => ((0x400 | fraction) << exponent) as f64 / f64::from(1 << 25),
    };
    if bits & 0x8000 == 0 { size } else { -size }
}

fn smallest_normal(size: u8) -> f64 {
    match size {
        2 => half(0x0400),
        4 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

pub fn show(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Float(8) => format!("{:?}", float(8, bits)),
        Scalar::Float(size) => format!("{:?}", float(size, bits) as f32),
        Scalar::Unknown(size) => format!("{bits:#0width$x}", width = 2 + 2 * usize::from(size)),
        _ => integer(scalar, bits).to_string(),
    }
}

/// Counts finite numbers other than zero by their power of two.
pub struct Magnitudes(Vec<u64>);

impl Default for Magnitudes {
    fn default() -> Self {
        Self(vec![0; 1 << 11])
    }
}

impl Magnitudes {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

    #[inline]
    pub fn add(&mut self, number: f64) {
        if number.is_normal() {
            self.0[(number.abs().to_bits() >> Self::FRACTION_BITS) as usize] += 1;
        }
    }

    /// The median, rounded down to a power of two; or 0 if there is no number.
    pub fn median(&self) -> f64 {
        let (total, mut passed) = (self.0.iter().sum::<u64>(), 0);
        let exponent = self.0.iter().position(|count| {
            passed += count;
            2 * passed >= total
        });
        f64::from_bits((exponent.unwrap_or(0) as u64) << Self::FRACTION_BITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(tolerance: Option<f64>, pair: [f32; 2], scale: f64) -> bool {
        let bits = pair.map(|number| number.to_bits().into());
        Tolerance(tolerance).allows(Scalar::Float(4), bits, scale)
    }

    #[test]
    fn floats_may_differ_by_rounding_and_no_more() {
        for pair in [[1e20, 1.00001e20], [0.0, 1e-40], [f32::NAN, -f32::NAN]] {
            assert!(allows(None, pair, 0.0), "{pair:?}");
        }
        let infinity = f32::INFINITY;
        for pair in [[1.0, 1.001], [1.0, f32::NAN], [f32::MAX, infinity]] {
            assert!(!allows(None, pair, 1.0), "{pair:?}");
        }
        assert!(allows(None, [1e-7, -1e-8], 1.0) && !allows(None, [1e-7, -1e-8], 1e-7));
        assert!(allows(Some(0.0), [0.0, -0.0], 0.0) && !allows(Some(0.0), [0.0, 1e-40], 1.0));
    }

    #[test]
    fn the_quick_test_passes_only_what_the_full_one_does() {
        let numbers = [
            0.0,
            -0.0,
            1e-40,
            1.0,
            1.00001,
            1.001,
            f32::MAX,
            f32::INFINITY,
            f32::NAN,
        ];
        let mut passed = 0;
        for pair in numbers.into_iter().flat_map(|a| numbers.map(|b| [a, b])) {
            let rows = pair.map(|number| number.to_ne_bytes().to_vec());
            if Tolerance(None).allows_all(Scalar::Float(4), &rows) {
                assert!(rows[0] == rows[1] || allows(None, pair, 0.0), "{pair:?}");
                passed += 1;
            }
        }
        assert_eq!(passed, numbers.len() + 2);
    }

    #[test]
    fn each_type_has_its_own_rule_and_spelling() {
        let allows = |scalar, bits| Tolerance(None).allows(scalar, bits, 0.0);
        assert!(!allows(Scalar::Unsigned(4), [0x3f80_0000, 0x3f80_0001]));
        assert!(allows(Scalar::Unknown(4), [0x3f80_0000, 0x3f80_0001]));
        assert!(!allows(Scalar::Unknown(4), [100_000, 100_001]));
        assert!(allows(Scalar::SignedNormalized(1), [0xff, 0]));
        assert!(!allows(Scalar::UnsignedNormalized(1), [0xff, 0]));
        assert!(allows(Scalar::Float(2), [0x3c00, 0x3c01]));
        assert!(!allows(Scalar::Float(8), [1.0, 1.000001].map(f64::to_bits)));
        assert_eq!(show(Scalar::Signed(2), 0xfffe), "-2");
        assert_eq!(show(Scalar::Float(2), 0xbe00), "-1.5");
        assert_eq!(show(Scalar::Unknown(4), 10), "0x0000000a");
    }
}
