//! Compiler options: include folders, macros, and those for the driver's compiler.

mod driver;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(crate) use self::driver::SINGLE_PRECISION;
pub use self::driver::{DriverOptions, version_number};
use crate::error::{Result, fail};

/// The options that a library's sources are compiled with.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    pub macros: Vec<MacroOption>,
    pub driver: DriverOptions,
}

/// A `-D` or `-U` option.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MacroOption {
    Define(String),
    Undefine(String),
}

impl MacroOption {
    /// The macro that it defines or undefines.
    pub(crate) fn name(&self) -> &str {
        let (Self::Define(text) | Self::Undefine(text)) = self;
        text.split(['=', '(']).next().unwrap_or_default().trim()
    }

    /// The directive that it stands for.
    pub(crate) fn directive(&self) -> String {
        match self {
            Self::Define(text) => {
                let (name, value) = text.split_once('=').unwrap_or((text, "1"));
                format!("#define {name} {value}")
            }
            Self::Undefine(name) => format!("#undef {name}"),
        }
    }
}

impl std::fmt::Display for MacroOption {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Define(text) => write!(f, "-D{text}"),
            Self::Undefine(name) => write!(f, "-U{name}"),
        }
    }
}

impl Options {
    /// Reads an option string such as `clBuildProgram` takes.
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_words(Self::split(text)?)
    }

    /// The words of an option string, as drivers split it. Double quotes keep spaces in a word, and
    /// a backslash does so for a double quote or a space. Other backslashes and `'` are plain text.
    pub fn split(text: &str) -> Result<Vec<String>> {
        let (mut words, mut word, mut quoted) = (Vec::new(), None::<String>, false);
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            if character.is_ascii_whitespace() && !quoted {
                words.extend(word.take());
                continue;
            }
            let word = word.get_or_insert_default();
            let escapable = |&next: &char| next == '"' || (next == ' ' && !quoted);
            match character {
                '"' => quoted = !quoted,
                '\\' => word.push(characters.next_if(escapable).unwrap_or(character)),
                _ => word.push(character),
            }
        }
        if quoted {
            fail!(Invalid, "the options have an unclosed quote: {text}");
        }
        words.extend(word);
        Ok(words)
    }

    /// Reads options that are already split into words.
    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<Self> {
        let mut options = Self::default();
        let mut driver = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let Some((flag @ ("-I" | "-D" | "-U"), attached)) = word.split_at_checked(2) else {
                driver.push(word);
                continue;
            };
            let value = if attached.is_empty() {
                words.next()
            } else {
                Some(attached.to_owned())
            };
            let Some(value) = value else {
                fail!(Invalid, "the option {flag} needs a value")
            };
            match flag {
                "-I" => options.include_dirs.push(value.into()),
                _ if value.contains(['\n', '\r']) => {
                    fail!(Invalid, "the value of {flag} must be one line: {value:?}")
                }
                "-D" => options.macros.push(MacroOption::Define(value)),
                _ => options.macros.push(MacroOption::Undefine(value)),
            }
        }
        options.driver = DriverOptions::try_from(driver)?;
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn common(all: &[&str]) -> Result<String> {
        let all: Vec<_> = all
            .iter()
            .map(|text| Options::parse(text).unwrap().driver)
            .collect();
        Ok(DriverOptions::common(&all.iter().collect::<Vec<_>>(), 1)?
            .words()
            .join(" "))
    }

    #[test]
    fn options_are_sorted_by_who_applies_them() {
        let options =
            Options::parse(r#"-I "my dir" -Iother -D A=1 -DB="x y" -UC -cl-mad-enable"#).unwrap();
        assert_eq!(
            options.include_dirs,
            [PathBuf::from("my dir"), "other".into()]
        );
        let define = |text: &str| MacroOption::Define(text.into());
        assert_eq!(
            options.macros,
            [
                define("A=1"),
                define("B=x y"),
                MacroOption::Undefine("C".into())
            ]
        );
        assert_eq!(options.driver.words(), ["-cl-mad-enable"]);
    }

    #[test]
    fn words_are_split_as_drivers_split_them() {
        let words =
            Options::split(r#" -DCH='a'  -I o'brien -I a\b -DS=\"x\" -DA=a\ b "" -DB="x y"z"#);
        let expected = [
            "-DCH='a'",
            "-I",
            "o'brien",
            "-I",
            r"a\b",
            r#"-DS="x""#,
            "-DA=a b",
            "",
            "-DB=x yz",
        ];
        assert_eq!(words.unwrap(), expected);
    }

    #[test]
    fn bad_options_are_named() {
        for (text, cause) in [
            ("-D", "-D needs a value"),
            ("-DA=\"x", "unclosed quote"),
            ("-include x.h", "-include cannot go to the driver"),
            ("\"-w -DA\"", "\"-w -DA\""),
            ("-cl-std=CLC++", "not C++"),
            ("file.cl", "'file.cl' is not an option"),
        ] {
            let message = Options::parse(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn common_options_never_loosen_a_library() {
        assert_eq!(
            common(&["-cl-fast-relaxed-math -cl-mad-enable", "-cl-mad-enable"]).unwrap(),
            "-cl-mad-enable"
        );
        assert_eq!(
            common(&["", "-cl-opt-disable -Werror"]).unwrap(),
            "-cl-opt-disable"
        );
        assert_eq!(
            common(&["-cl-std=CL1.2", "-cl-std=CL3.0", ""]).unwrap(),
            "-cl-std=CL3.0"
        );
        assert_eq!(common(&["-cl-std=CL1.1", ""]).unwrap(), "");
        assert!(
            common(&["-cl-nv-verbose", ""])
                .unwrap_err()
                .to_string()
                .contains("-cl-nv-verbose")
        );
    }
}
