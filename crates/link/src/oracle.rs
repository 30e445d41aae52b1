//! Answers to `#if` conditions that depend on the driver's own macros.
//!
//! Asking the driver costs a build, so each answer is first guessed from what the device reports.
//! The program that goes to the driver tests the guesses in its own preprocessor. Where one is wrong
//! it turns into a probe, whose kernels' names say which, and linking starts again with the facts.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::options::DriverOptions;

/// Macros that nearly every driver defines, and that source often tests for.
const USUAL_MACROS: &str = "__ENDIAN_LITTLE__ __clang__ __STDC__ __STDC_VERSION__ __has_attribute \
    __has_builtin NULL NAN INFINITY MAXFLOAT HUGE_VALF FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN \
    DBL_EPSILON INT_MAX INT_MIN UINT_MAX M_E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_SQRT2 M_SQRT1_2";

/// What a device says about itself, as far as it suggests predefined macros.
#[derive(Clone, Debug)]
pub struct Traits {
    /// As in `__OPENCL_VERSION__`.
    pub version: i64,
    /// As in `__OPENCL_C_VERSION__`, when there is no `-cl-std`.
    pub default_standard: i64,
    /// Macros that are defined as 1. `None` stands for a device with every Khronos extension.
    pub features: Option<Vec<String>>,
}

impl Default for Traits {
    fn default() -> Self {
        Self {
            version: 300,
            default_standard: 120,
            features: None,
        }
    }
}

/// Conditions, each with whether it holds.
pub type Answers = BTreeMap<String, bool>;

/// Answers for one device, for each set of options.
#[derive(Default)]
pub struct Oracle {
    traits: Traits,
    facts: BTreeMap<DriverOptions, Answers>,
    guesses: BTreeMap<DriverOptions, Answers>,
}

impl Oracle {
    pub fn new(traits: Traits) -> Self {
        Self {
            traits,
            ..Self::default()
        }
    }

    /// The likely value of an operand: a name, `defined(name)` or a call such as `__has_builtin(x)`.
    pub fn guess(&self, operand: &str, options: &DriverOptions) -> i64 {
        match operand
            .strip_prefix("defined(")
            .and_then(|rest| rest.strip_suffix(')'))
        {
            Some(name) => self.likely_macro(name, options).is_some().into(),
            None => self.likely_macro(operand, options).unwrap_or(0),
        }
    }

    fn likely_macro(&self, name: &str, options: &DriverOptions) -> Option<i64> {
        let standard = options.standard().unwrap_or(self.traits.default_standard);
        if let Some(version) = name.strip_prefix("CL_VERSION_") {
            return crate::options::version_number(&version.replace('_', "."));
        }
        let defined = match (name, &self.traits.features) {
            ("__OPENCL_VERSION__", _) => return Some(self.traits.version),
            ("__OPENCL_C_VERSION__", _) => return Some(standard),
            ("__FAST_RELAXED_MATH__", _) => options.has("-cl-fast-relaxed-math"),
            _ if USUAL_MACROS
                .split(' ')
                .any(|usual| usual == name.trim_end_matches("_F")) =>
            {
                true
            }
            _ if name.starts_with("__opencl_c_") && standard < 300 => name == "__opencl_c_int64",
            (_, Some(features)) => features.iter().any(|feature| feature == name),
            (_, None) => name.starts_with("cl_khr_") || name == "__IMAGE_SUPPORT__",
        };
        defined.then_some(1)
    }

    /// Whether `condition` holds: the fact if it is known, or else `guess`, which is noted.
    pub fn ask(&mut self, options: &DriverOptions, condition: String, guess: bool) -> bool {
        match self
            .facts
            .get(options)
            .and_then(|facts| facts.get(&condition))
        {
            Some(&fact) => fact,
            None => *self
                .guesses
                .entry(options.clone())
                .or_default()
                .entry(condition)
                .or_insert(guess),
        }
    }

    /// Hands over the guesses made since the last call.
    pub fn take_guesses(&mut self) -> BTreeMap<DriverOptions, Answers> {
        std::mem::take(&mut self.guesses)
    }

    pub fn learn(&mut self, options: &DriverOptions, facts: Answers) {
        self.facts.entry(options.clone()).or_default().extend(facts);
    }

    pub fn facts(&self, options: &DriverOptions) -> Answers {
        self.facts.get(options).cloned().unwrap_or_default()
    }

    /// A condition that holds on this device and on none of `others` that answered differently.
    pub fn distinguishing_condition(&self, others: &[&Self]) -> String {
        let mut condition = String::from("1");
        for (options, facts) in &self.facts {
            for (question, fact) in facts {
                let contrary = |other: &&Self| {
                    other
                        .facts
                        .get(options)
                        .and_then(|facts| facts.get(question))
                        == Some(&!fact)
                };
                if others.iter().any(contrary) {
                    let _ = write!(
                        condition,
                        " && {}({question})",
                        if *fact { "" } else { "!" }
                    );
                }
            }
        }
        condition
    }
}

/// Whether a condition has a name of the sort that drivers define, and not only users' switches.
pub fn may_vary_by_device(condition: &str) -> bool {
    let drivers = |name: &str| {
        ["_", "cl_", "CL", "FP_"]
            .iter()
            .any(|start| name.starts_with(start))
            || ["_MAX", "_MIN"].iter().any(|end| name.ends_with(end))
    };
    condition
        .split([' ', '('])
        .any(|word| drivers(word.trim_end_matches(')')))
}

/// The kernel that a guarded program has in place of its own when any guess is wrong.
pub const PROBE_KERNEL: &str = "cllib_probe";

/// The kernel that a guarded program has when the guess with this index is wrong.
pub fn probe_kernel(index: usize) -> String {
    format!("{PROBE_KERNEL}_{index}")
}

/// A program that is `source` where all `guesses` are right, and a probe where they are not.
pub fn guard(guesses: &Answers, source: Vec<u8>) -> Vec<u8> {
    if guesses.is_empty() {
        return source;
    }
    let kernel = |name: &str| format!("__kernel void {name}(__global int *p) {{ *p = 0; }}");
    let mut text = String::new();
    for (index, (condition, guess)) in guesses.iter().enumerate() {
        let wrong = if *guess { "!" } else { "" };
        let _ = writeln!(
            text,
            "#if {wrong}({condition})\n#define CLLIB_PROBE\n{}\n#endif",
            kernel(&probe_kernel(index))
        );
    }
    let _ = writeln!(text, "#ifdef CLLIB_PROBE\n{}\n#else", kernel(PROBE_KERNEL));
    [text.as_bytes(), &source, b"\n#endif\n"].concat()
}

/// A program that does nothing but test `guesses`.
pub fn probe(guesses: &Answers) -> Vec<u8> {
    guard(
        guesses,
        b"__kernel void cllib_guessed_right(__global int *p) { *p = 0; }".to_vec(),
    )
}
