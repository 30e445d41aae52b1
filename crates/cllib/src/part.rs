//! A part: source files that share their options. A library has one, unless it was combined from
//! others or its source was removed.

use clstub_link::{MacroOption, Sources};
use clstub_store::{Digest, Hasher};

#[derive(Clone, Debug)]
pub struct Part {
    pub(crate) sources: Sources,
    /// Whether it is a copy of a dynamic library, which is still linked as a dependency.
    pub(crate) bundled: bool,
    digest: Digest,
}

impl Part {
    pub(crate) fn new(sources: Sources, bundled: bool) -> Self {
        let mut hasher = Hasher::default();
        hasher.value(&(sources.units, &sources.macros, &sources.options));
        if let Some(exports) = &sources.exports {
            hasher.value(exports);
        }
        // Names count only where code can see them, so that a library built in another folder is the same.
        let sees_names = |text: &[u8]| memchr::memmem::find(text, b"__FILE").is_some();
        let names_count = sources.files.iter().any(|file| sees_names(&file.text))
            || (sources.macros.iter()).any(|option| sees_names(option.to_string().as_bytes()));
        for file in sources.files.iter() {
            hasher
                .value(&(names_count.then_some(&file.name), &file.includes))
                .bytes(&file.text);
        }
        Self {
            sources,
            bundled,
            digest: hasher.finish(),
        }
    }

    /// The hash of everything in it that can change the compiled code.
    pub(crate) fn digest(&self) -> Digest {
        self.digest
    }

    /// The names of its source files, and of its headers.
    pub fn file_names(&self) -> [Vec<&str>; 2] {
        let (units, headers) = self.sources.files.split_at(self.sources.units);
        [units, headers].map(|files| files.iter().map(|file| file.name.as_str()).collect())
    }

    /// Its `-D`, `-U` and driver options.
    pub fn options(&self) -> Vec<String> {
        let macros = self.sources.macros.iter().map(MacroOption::to_string);
        macros
            .chain(self.sources.options.words().to_vec())
            .collect()
    }
}
