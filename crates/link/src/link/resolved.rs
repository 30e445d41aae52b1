//! A program whose symbols are resolved and checked, and the sources that can be made of it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::program::{Program, Site};
use super::select::{Roots, Selection};
use super::symbols::Symbols;
use super::unify::Unifier;
use super::{emit, missing, warnings};
use crate::error::{Error, ErrorKind, Result};
use crate::options::DriverOptions;
use crate::oracle::Oracle;
use crate::preprocess::Preprocessor;
use crate::sources::{Member, Role, Sources};
use crate::stack::on_large_stack;
use crate::translation::Translation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Program,
    /// A dynamic library, which may leave symbols undefined.
    Library,
    /// A program of one file. Its compiler will find all but the missing symbols.
    OneFile,
}

/// What one object for a driver's linker holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Library,
    File,
}

pub struct Link<'a> {
    program: Program<'a>,
    symbols: Symbols,
    selection: Selection,
    unifier: Unifier,
    /// The symbols that no library defines, but that the program may do without.
    undefined: Vec<String>,
    pub warnings: Vec<String>,
}

impl<'a> Link<'a> {
    pub fn new(members: &'a [Member], purpose: Purpose, oracle: &mut Oracle) -> Result<Self> {
        let program = Program::parse(members, oracle, Preprocessor::default())?;
        let (symbols, mut problems) = Symbols::resolve(&program);
        let mut selection = Selection::new(&program, &symbols, Roots::Program);
        let undefined = missing::messages(&program, &symbols, &selection);
        let blind = (0..program.units.len()).any(|unit| program.blind_spot(unit).is_some());
        if blind {
            // The driver may see calls that are not seen here, so nothing is left out that can stay.
            let everything = Selection::new(&program, &symbols, Roots::Everything);
            if missing::messages(&program, &symbols, &everything).len() == undefined.len() {
                selection = everything;
            }
        }
        selection.add_unused_source(&program, &symbols);
        let (unifier, mismatches) = Unifier::check(&program, &symbols, &selection);
        problems.extend(mismatches);
        if purpose == Purpose::OneFile {
            problems.clear();
        }
        if purpose != Purpose::Library && !undefined.is_empty() && !blind {
            let surely_run = Selection::new(&program, &symbols, Roots::LiveCode);
            problems.extend(missing::messages(&program, &symbols, &surely_run));
        }
        report(&problems)?;
        let warnings = undefined
            .iter()
            .cloned()
            .chain(warnings::array_parameters(&program, &symbols, &selection))
            .chain(warnings::idle_insertions(&program, &symbols))
            .map(|problem| format!("warning: {problem}"))
            .collect();
        Ok(Self {
            program,
            symbols,
            selection,
            unifier,
            undefined,
            warnings,
        })
    }

    /// The error to give if a driver fails on a program whose dead code has undefined symbols.
    pub fn undefined(&self) -> Option<Error> {
        report(&self.undefined).err()
    }

    /// The whole program as one source.
    pub fn joined(&self) -> Result<Translation> {
        let all: Vec<_> = self
            .program
            .members
            .iter()
            .map(|member| &member.sources.options)
            .collect();
        let own = self
            .program
            .members
            .iter()
            .filter(|member| member.role == Role::Own)
            .count();
        emit::translation(
            &self.program,
            &self.symbols,
            &self.selection,
            self.unifier.clone(),
            DriverOptions::common(&all, own)?,
        )
    }

    /// One library as sources of its own, for the driver's linker.
    pub fn objects(&self, library: usize, split: Split) -> Result<Vec<Translation>> {
        let (program, symbols) = (&self.program, &self.symbols);
        let object = |roots| {
            let selection = Selection::new(program, symbols, roots);
            let (unifier, mismatches) = Unifier::check(program, symbols, &selection);
            report(&mismatches)?;
            emit::translation(
                program,
                symbols,
                &selection,
                unifier,
                program.members[library].sources.options.clone(),
            )
        };
        match split {
            Split::Library => Ok(vec![object(Roots::Library(library))?]),
            Split::File => (0..program.units.len())
                .filter(|&unit| program.library(unit) == library)
                .map(|unit| object(Roots::File(unit)))
                .collect(),
        }
    }

    /// Whether some definition in `library` gives way to another library's.
    pub fn is_overridden(&self, library: usize) -> bool {
        self.symbols.overridden.contains(&library)
    }

    /// Whether drivers' linkers can be trusted with the objects. They crash or miscompile where a
    /// symbol is missing or its types differ, and several cannot share data or kernels.
    pub fn suits_driver_linker(&self, split: Split) -> bool {
        let (program, symbols) = (&self.program, &self.symbols);
        let apart = |a: usize, b: usize| match split {
            Split::Library => program.library(a) != program.library(b),
            Split::File => a != b,
        };
        let everything = Selection::new(program, symbols, Roots::Everything);
        let (unifier, mismatches) = Unifier::check(program, symbols, &everything);
        mismatches.is_empty()
            && !unifier
                .doubtful
                .iter()
                .chain(&symbols.repeated_constants)
                .any(|&(a, b)| apart(a, b))
            && everything.calls_only_known_functions(program, symbols, apart)
            && program
                .units
                .iter()
                .flat_map(|unit| &unit.items)
                .all(|item| !item.opaque)
    }
}

/// Fails with all of `problems`, if there are any.
fn report(problems: &[String]) -> Result<()> {
    const SHOWN: usize = 50;
    let mut lines: Vec<String> = problems
        .iter()
        .take(SHOWN)
        .map(|problem| format!("error: {problem}"))
        .collect();
    if problems.len() > SHOWN {
        lines.push(format!("and {} more", problems.len() - SHOWN));
    }
    if lines.is_empty() {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Link, lines.join("\n")))
    }
}

/// A library's symbols on a typical device, each list sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    pub kernels: Vec<String>,
    /// The other functions and data that it defines for other libraries.
    pub exports: Vec<String>,
    /// What it needs from other libraries.
    pub imports: Vec<String>,
}

/// The names that a library offers and needs, on a typical device.
pub fn names(sources: &Sources) -> Result<Names> {
    let members = [Member {
        sources: sources.clone(),
        label: String::new(),
        role: Role::Own,
    }];
    on_large_stack(|| {
        let program = Program::parse(&members, &mut Oracle::default(), Preprocessor::lenient())?;
        let symbols = Symbols::resolve(&program).0;
        let selection = Selection::new(&program, &symbols, Roots::Program);
        let text = |site: Site| program.spellings.text(program.name(site)).into_owned();
        let sorted = |sites: Vec<Site>| {
            sites
                .into_iter()
                .map(text)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        let (kernels, exports) = symbols
            .winners()
            .filter(|&site| !program.is_hidden(site))
            .partition(|&site| program.declaration(site).specifiers.kernel);
        let imports = missing::uses(&program, &symbols, &selection)
            .into_iter()
            .map(|(site, _)| site)
            .collect();
        Ok(Names {
            kernels: sorted(kernels),
            exports: sorted(exports),
            imports: sorted(imports),
        })
    })
}
