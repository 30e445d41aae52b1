//! Makes a new library from source files and other libraries. Nothing is compiled.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clstub_link::Options;
use foldhash::HashSet;

use crate::error::{Result, fail};
use crate::gather::{Gatherer, Source};
use crate::install_name::InstallName;
use crate::library::{Contents, Kind, Library, Origin};
use crate::limits;
use crate::load_options::LoadOptions;
use crate::part::Part;

#[derive(Default)]
pub struct Recipe<'a> {
    pub sources: &'a [Source<'a>],
    /// Stored whether or not they are included, and found by their names before any other.
    pub headers: &'a [Source<'a>],
    pub options: Options,
    /// With a list, other libraries can use only those of its functions and data.
    pub exports: Option<BTreeSet<String>>,
    /// With one it is a dynamic library, and else a kernel library.
    pub install_name: Option<InstallName>,
    /// Dynamic libraries to link against, and kernel libraries to combine with the sources.
    pub libraries: &'a [Library],
    /// Load options under which `#include MACRO` is followed too.
    pub variants: &'a [LoadOptions],
}

impl Recipe<'_> {
    /// The library, and the source files and headers that were read for it.
    pub fn build(self) -> Result<(Library, Vec<PathBuf>)> {
        let (mut combined, mut linked) = (Vec::new(), Vec::new());
        for library in self.libraries {
            if self.install_name.is_some() || library.kind() == Kind::Dynamic {
                let name = library.dynamic_name()?.clone();
                linked.push((name, Origin::Given(library.clone())));
            } else if library.has_source() {
                combined.extend_from_slice(library.parts());
                let names = library.dependencies().iter().cloned().enumerate();
                linked.extend(names.map(|(index, name)| (name, library.origin(index))));
            } else {
                fail!(
                    Invalid,
                    "{} has no source, so it cannot be combined",
                    library.label()
                );
            }
        }
        let (own, read) = self.gather(combined.is_empty())?;
        let mut parts: Vec<Part> = own.into_iter().chain(combined).collect();
        let mut seen = HashSet::default();
        parts.retain(|part| seen.insert(part.digest()));
        let mut seen = HashSet::default();
        linked.retain(|(name, origin)| {
            seen.insert(match origin {
                Origin::Given(library) => (name.clone(), Some(library.digest()), None),
                Origin::Beside(folder) => (name.clone(), None, folder.clone()),
            })
        });
        limits::LIBRARIES.check(parts.len().max(linked.len()))?;

        let (dependencies, origins) = linked.into_iter().unzip();
        let contents = Contents {
            install_name: self.install_name,
            dependencies,
            parts,
            ..Contents::default()
        };
        let library = Library::assemble(contents, Vec::new(), origins);
        limits::DEPENDENCY_DEPTH.check(library.depth())?;
        Ok((library, read))
    }

    fn gather(&self, required: bool) -> Result<(Option<Part>, Vec<PathBuf>)> {
        if self.sources.is_empty() {
            let has_options =
                !self.options.macros.is_empty() || !self.options.driver.words().is_empty();
            if required {
                fail!(Invalid, "a library needs at least one source file");
            } else if has_options || !self.headers.is_empty() || self.exports.is_some() {
                fail!(
                    Invalid,
                    "options, headers and exports need a source file: combined libraries keep their own"
                );
            }
            return Ok((None, Vec::new()));
        }
        let parts = self.libraries.iter().flat_map(Library::parts);
        let mut gatherer = Gatherer::new(&self.options, parts.map(|part| &part.sources).collect());
        let mut sources = gatherer.gather(self.sources, self.headers, self.variants)?;
        sources.exports = self.exports.clone();
        Ok((Some(Part::new(sources, false)), gatherer.files_read))
    }
}

impl Library {
    /// A [`Recipe`] with only its usual fields.
    pub fn new(
        sources: &[Source],
        options: Options,
        install_name: Option<InstallName>,
        libraries: &[Library],
    ) -> Result<Self> {
        let recipe = Recipe {
            sources,
            options,
            install_name,
            libraries,
            ..Recipe::default()
        };
        Ok(recipe.build()?.0)
    }
}
