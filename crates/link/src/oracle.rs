//! Answers to `#if` conditions that depend on the driver's own macros.
//!
//! Asking the driver costs a build, so each answer is first guessed from what the device reports.
//! The program that goes to the driver tests the guesses in its own preprocessor. Where one is wrong
//! it turns into a probe, whose kernels' names say which, and linking starts again with the facts.
//!
//! The driver also evaluates each condition as it was written, and stops with a [`verdict`] where it
//! disagrees. That catches what no question could, such as a macro of the driver's that uses the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::options::DriverOptions;
use crate::sources::Origin;
use crate::vocabulary::{is_built_in_function, is_usual_macro};

/// What a device says about itself, as far as it suggests predefined macros.
#[derive(Clone, Debug)]
pub struct Traits {
    /// As in `__OPENCL_VERSION__`.
    pub version: i64,
    /// As in `__OPENCL_C_VERSION__`, when there is no `-cl-std`.
    pub default_standard: i64,
    /// Macros that are defined as 1. `None` stands for a device with every Khronos extension.
    pub features: Option<Vec<String>>,
    /// The built-in functions are macros, as on PoCL.
    pub built_ins_are_macros: bool,
}

impl Default for Traits {
    fn default() -> Self {
        Self {
            version: 300,
            default_standard: 120,
            features: None,
            built_ins_are_macros: false,
        }
    }
}

/// Conditions, each with whether it holds.
pub type Answers = BTreeMap<String, bool>;

/// Answers for one device, for each set of options.
#[derive(Clone, Default)]
pub struct Oracle {
    traits: Traits,
    facts: BTreeMap<DriverOptions, Answers>,
    guesses: BTreeMap<DriverOptions, Answers>,
    /// The conditions that the driver evaluates otherwise, each by its number in its source file.
    overruled: BTreeSet<(Origin, usize)>,
}

/// What a name is to the driver's preprocessor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DriverMacro {
    Undefined,
    /// A version or a feature, which is one decimal number.
    Number(i64),
    /// A macro whose text is not known.
    Unknown,
}

impl Oracle {
    pub fn new(traits: Traits) -> Self {
        Self {
            traits,
            ..Self::default()
        }
    }

    /// The likely value of an operand: a name, `defined(name)` or a call such as `__has_builtin(x)`.
    pub(crate) fn guess(&self, operand: &str, options: &DriverOptions) -> i64 {
        match operand
            .strip_prefix("defined(")
            .and_then(|rest| rest.strip_suffix(')'))
        {
            Some(name) => self.likely_macro(name, options).is_some().into(),
            None if likely_has(operand) => 1,
            None => self.likely_macro(operand, options).unwrap_or(0),
        }
    }

    pub(crate) fn likely_macro(&self, name: &str, options: &DriverOptions) -> Option<i64> {
        let standard = options.standard().unwrap_or(self.traits.default_standard);
        if let Some(version) = name.strip_prefix("CL_VERSION_") {
            return crate::options::version_number(&version.replace('_', "."));
        }
        let defined = match (name, &self.traits.features) {
            ("__OPENCL_VERSION__", _) => return Some(self.traits.version),
            ("__OPENCL_C_VERSION__", _) => return Some(standard),
            ("__FAST_RELAXED_MATH__", _) => options.has("-cl-fast-relaxed-math"),
            ("__FINITE_MATH_ONLY__", _) => {
                return Some(
                    (options.has("-cl-fast-relaxed-math") || options.has("-cl-finite-math-only"))
                        .into(),
                );
            }
            ("__OPTIMIZE__", _) => !options.has("-cl-opt-disable"),
            _ if is_usual_macro(name) => true,
            _ if self.traits.built_ins_are_macros
                && is_built_in_function(name, false)
                && !name.starts_with(['_', 'g']) =>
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
    pub(crate) fn ask(&mut self, options: &DriverOptions, condition: String, guess: bool) -> bool {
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

    pub(crate) fn driver_macro(&mut self, options: &DriverOptions, name: &str) -> DriverMacro {
        let likely = self.likely_macro(name, options);
        // Without a device nothing can be confirmed, and nothing will run.
        let has_device = self.has_device();
        let mut holds = |condition, guess| {
            if has_device {
                self.ask(options, condition, guess)
            } else {
                guess
            }
        };
        if !holds(format!("defined({name})"), likely.is_some()) {
            return DriverMacro::Undefined;
        }
        let numeric = depends_on_options(name.as_bytes())
            || ["cl_", "CL_VERSION_"]
                .iter()
                .any(|start| name.starts_with(start))
            || matches!(
                name,
                "__OPENCL_VERSION__" | "__IMAGE_SUPPORT__" | "__ENDIAN_LITTLE__"
            );
        let likely = likely.unwrap_or(1);
        let mut values = [likely, 0, 1, 100, 110, 120, 200, 210, 220, 300, 310].into_iter();
        // The sum keeps the condition valid for a macro that is empty.
        values
            .find(|&value| numeric && holds(format!("({name} + 0) == {value}"), value == likely))
            .map_or(DriverMacro::Unknown, DriverMacro::Number)
    }

    pub(crate) fn has_device(&self) -> bool {
        self.traits.features.is_some()
    }

    pub(crate) fn is_overruled(&self, origin: Origin, number: usize) -> bool {
        self.overruled.contains(&(origin, number))
    }

    /// Takes the driver's side on the first condition that it disputes in `log`, if that is news.
    pub fn accept_verdict(&mut self, log: &str) -> bool {
        let condition = || {
            let mut numbers = log
                .split_once(VERDICT)?
                .1
                .split(|c: char| !c.is_ascii_digit());
            let mut next = || numbers.next()?.parse().ok();
            Some((
                Origin {
                    library: next()?,
                    file: next()?,
                },
                next()?,
            ))
        };
        condition().is_some_and(|condition| self.overruled.insert(condition))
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

/// Whether `test`, such as `__has_builtin(x)`, asks for something that Clang has on every target.
fn likely_has(test: &str) -> bool {
    let vendors = ["amdgcn", "nvvm", "ia32", "arm", "neon", "spirv", "IB"];
    match test.split_once('(') {
        Some(("__has_builtin", name)) => name
            .strip_prefix("__builtin_")
            .is_some_and(|name| !vendors.iter().any(|vendor| name.starts_with(vendor))),
        Some(("__has_attribute", name)) => {
            !name.starts_with("amdgpu") && !name.starts_with("intel")
        }
        _ => false,
    }
}

const VERDICT: &str = "the driver and cllib disagree about the condition above, number ";

/// The directive that the driver reaches if it evaluates this condition otherwise.
pub(crate) fn verdict(origin: Origin, number: usize) -> String {
    format!(
        "#error {VERDICT}{}.{}.{number}",
        origin.library, origin.file
    )
}

/// Whether the driver's macro `name` can change with the build options.
pub(crate) fn depends_on_options(name: &[u8]) -> bool {
    name.starts_with(b"__opencl_c_")
        || matches!(
            name,
            b"__OPENCL_C_VERSION__"
                | b"__FAST_RELAXED_MATH__"
                | b"__FINITE_MATH_ONLY__"
                | b"__OPTIMIZE__"
        )
}

/// Whether a condition has a name of the sort that drivers define, and not only users' switches.
pub(crate) fn may_vary_by_device(condition: &str) -> bool {
    let drivers = |name: &str| {
        [
            "_", "cl_", "CL_", "CLK_", "FP_", "POCL_", "LLVM_", "CLANG_", "HALF_",
        ]
        .iter()
        .any(|start| name.starts_with(start))
            || is_usual_macro(name)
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
    let kernel =
        |name: &str| format!("__kernel void {name}(__global int *cllib_p) {{ *cllib_p = 0; }}");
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
