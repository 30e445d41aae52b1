//! Options that a host gives when it loads a program. They apply to every library in it.

use std::collections::BTreeMap;

use clstub_link::{DriverOptions, MacroOption, Options, Sources};

use crate::error::{Result, fail};

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    macros: Vec<MacroOption>,
    driver: DriverOptions,
    words: Vec<String>,
}

fn macro_name(option: &MacroOption) -> &str {
    let (MacroOption::Define(text) | MacroOption::Undefine(text)) = option;
    text.split(['=', '(']).next().unwrap_or_default().trim()
}

impl LoadOptions {
    /// Reads an option string such as `clBuildProgram` takes.
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text)?;
        if let Some(folder) = options.include_dirs.first() {
            fail!(
                Invalid,
                "-I {} cannot be a load option: a library's headers are stored when it is built",
                folder.display()
            );
        }
        // Only the last option for a macro counts, so their order need not tell slices apart.
        let last: BTreeMap<&str, &MacroOption> = options
            .macros
            .iter()
            .map(|option| (macro_name(option), option))
            .collect();
        let macros: Vec<MacroOption> = last.into_values().cloned().collect();
        let words = macros.iter().map(ToString::to_string);
        Ok(Self {
            words: words.chain(options.driver.words().to_vec()).collect(),
            macros,
            driver: options.driver,
        })
    }

    /// What a slice records of them: the macros, sorted by name, and then the driver's options.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// `sources` with these options after its own. They win where both set a macro, or `-cl-std`.
    pub(crate) fn apply(&self, sources: &Sources) -> Result<Sources> {
        let mut sources = sources.clone();
        sources.macros.extend_from_slice(&self.macros);
        let added = self.driver.words();
        if !added.is_empty() {
            let is_standard = |word: &String| word.starts_with("-cl-std=");
            let mut words = sources.options.words().to_vec();
            words.retain(|word| !(is_standard(word) && added.iter().any(is_standard)));
            words.extend_from_slice(added);
            sources.options = words.try_into()?;
        }
        Ok(sources)
    }
}
