//! The options that go to the driver, and what they mean for libraries that are built together.

use serde::{Deserialize, Serialize};

use crate::error::{Result, fail};

/// Options for the driver's compiler. No word needs quoting, and none reads a file or sets a macro.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct DriverOptions(Vec<String>);

impl TryFrom<Vec<String>> for DriverOptions {
    type Error = crate::error::Error;

    fn try_from(words: Vec<String>) -> Result<Self> {
        for word in &words {
            let plain = |c: char| c.is_ascii_graphic() && !"\"'\\".contains(c);
            if word.is_empty() || !word.chars().all(plain) {
                fail!(
                    Invalid,
                    "drivers do not agree on how to read the option {word:?}"
                );
            }
            if [
                "-include", "-imacros", "-isystem", "-iquote", "-I", "-D", "-U", "@",
            ]
            .iter()
            .any(|p| word.starts_with(p))
            {
                fail!(
                    Invalid,
                    "the option {word} cannot go to the driver; use #include, -I or -D"
                );
            }
            if word.to_ascii_lowercase().starts_with("-cl-std=clc++") {
                fail!(
                    Invalid,
                    "{word}: libraries hold OpenCL C, not C++ for OpenCL"
                );
            }
        }
        if let Some(first) = words.first().filter(|word| !word.starts_with('-')) {
            fail!(Invalid, "'{first}' is not an option");
        }
        Ok(Self(words))
    }
}

/// What an option means for source that is compiled together with source that lacks it.
#[derive(PartialEq)]
enum Effect {
    /// Changes only the warnings.
    Warnings,
    /// Adds information or accuracy, so it is safe to give to all.
    Requirement,
    /// Lets the compiler cut a corner, so it is safe to withhold.
    Permission,
    /// `-cl-std`.
    Standard,
    Unknown,
}

pub const SINGLE_PRECISION: &str = "-cl-single-precision-constant";

fn effect(word: &str) -> Effect {
    match word {
        "-w" | "-Werror" => Effect::Warnings,
        "-g"
        | "-cl-kernel-arg-info"
        | "-cl-opt-disable"
        | "-cl-fp32-correctly-rounded-divide-sqrt" => Effect::Requirement,
        // Where the option for constants is withheld, the constants get an `f` suffix instead.
        "-cl-mad-enable"
        | "-cl-no-signed-zeros"
        | "-cl-unsafe-math-optimizations"
        | "-cl-finite-math-only"
        | "-cl-fast-relaxed-math"
        | "-cl-denorms-are-zero"
        | "-cl-uniform-work-group-size"
        | "-cl-strict-aliasing"
        | "-cl-no-subgroup-ifp"
        | SINGLE_PRECISION => Effect::Permission,
        _ if word.starts_with("-cl-std=") => Effect::Standard,
        _ => Effect::Unknown,
    }
}

impl DriverOptions {
    pub fn words(&self) -> &[String] {
        &self.0
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.iter().any(|own| own == word)
    }

    fn with_effect(&self, wanted: Effect) -> impl Iterator<Item = &String> {
        self.0.iter().filter(move |word| effect(word) == wanted)
    }

    /// The language version that `-cl-std` asks for, as in `__OPENCL_C_VERSION__`.
    pub fn standard(&self) -> Option<i64> {
        version_number(
            self.with_effect(Effect::Standard)
                .last()?
                .get("-cl-std=CL".len()..)?,
        )
    }

    /// The options that can change the generated code or a predefined macro, in a fixed order.
    pub fn significant(&self) -> Self {
        let idle = |word: &&String| {
            effect(word) == Effect::Warnings
                || matches!(word.as_str(), "-g" | "-cl-kernel-arg-info")
        };
        let mut words: Vec<String> = self.0.iter().filter(|word| !idle(word)).cloned().collect();
        if self.with_effect(Effect::Unknown).next().is_none()
            && self.with_effect(Effect::Standard).count() < 2
        {
            words.sort();
            words.dedup();
        }
        Self(words)
    }

    /// Whether joining loses nothing: code for an older language version keeps its meaning in a newer.
    pub fn differs_in_standard_at_most(&self, other: &Self) -> bool {
        let rest = |word: &&String| effect(word) != Effect::Standard;
        self.0.iter().filter(rest).eq(other.0.iter().filter(rest))
    }

    /// Options under which every one of `all` keeps its meaning. The first `own` choose the warnings.
    pub fn common(all: &[&Self], own: usize) -> Result<Self> {
        let first = all[0];
        let warnings = all[..own]
            .iter()
            .flat_map(|options| options.with_effect(Effect::Warnings));
        let mut words: Vec<&String> = warnings
            .filter(|&word| word != "-w" || all[..own].iter().all(|other| other.has(word)))
            .collect();
        words.extend(
            first
                .with_effect(Effect::Permission)
                .filter(|word| all.iter().all(|other| other.has(word))),
        );
        let newest = all
            .iter()
            .max_by_key(|other| other.standard().unwrap_or(120));
        words.extend(newest.and_then(|newest| newest.with_effect(Effect::Standard).last()));
        words.extend(
            all.iter()
                .flat_map(|other| other.with_effect(Effect::Requirement)),
        );
        words.sort();
        words.dedup();
        let vendors = |options: &Self| {
            options
                .with_effect(Effect::Unknown)
                .cloned()
                .collect::<Vec<_>>()
        };
        if let Some(other) = all.iter().find(|other| vendors(other) != vendors(first)) {
            fail!(
                Link,
                "these libraries must be built as one source here, but their vendor options differ: '{}' and '{}'",
                vendors(first).join(" "),
                vendors(other).join(" ")
            );
        }
        Ok(Self(
            words.into_iter().cloned().chain(vendors(first)).collect(),
        ))
    }
}

/// Turns text that starts with `1.2` into 120.
pub fn version_number(text: &str) -> Option<i64> {
    match text.as_bytes() {
        [major @ b'0'..=b'9', b'.', minor @ b'0'..=b'9', ..] => {
            Some(i64::from(major - b'0') * 100 + i64::from(minor - b'0') * 10)
        }
        _ => None,
    }
}
