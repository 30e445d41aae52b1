//! The linker: from a graph of libraries to source that a driver can build without surprises.
//!
//! Every source file is preprocessed and parsed on its own. Then each external name gets one
//! definition ([`symbols`]), the parts that are needed are picked ([`select`]), declarations are
//! checked against definitions ([`unify`]), private names are kept apart ([`names`]), and the
//! result is written as one source that keeps its files and lines ([`emit`]). No driver is called.

mod emit;
mod log;
mod names;
mod select;
mod symbols;
#[cfg(test)]
mod tests;
mod unify;
mod writer;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::log::translate_log;
use self::select::{Roots, Selection};
use self::symbols::Symbols;
use self::unify::Unifier;
use crate::error::{Error, ErrorKind, Result};
use crate::options::DriverOptions;
use crate::oracle::Oracle;
use crate::preprocess::{Preprocessor, Spellings, Token, Word};
use crate::sources::{Member, Role, Sources};
use crate::syntax::{Declaration, Item, Types, Unit};

/// One declaration in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Site {
    unit: usize,
    item: usize,
    index: usize,
}

/// Where a unit comes from.
#[derive(Clone, Copy)]
struct Origin {
    /// The index of its library in the graph.
    library: usize,
    /// The index of its file in that library.
    file: usize,
}

/// Every source file of a program, parsed.
struct Program<'a> {
    members: &'a [Member],
    spellings: Spellings,
    types: Types,
    /// In the order that they are joined in.
    units: Vec<Unit>,
    origins: Vec<Origin>,
}

impl<'a> Program<'a> {
    fn parse(
        members: &'a [Member],
        oracle: &mut Oracle,
        mut preprocessor: Preprocessor<'a>,
    ) -> Result<Self> {
        let mut types = Types::default();
        let (mut units, mut origins) = (Vec::new(), Vec::new());
        // Inserted data comes first, so that the library that it overrides can see its size and value.
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|&library| members[library].role != Role::Inserted);
        for library in order {
            let sources = &members[library].sources;
            for file in 0..sources.units {
                let tokens = preprocessor.run(sources, file, oracle)?;
                units.push(Unit::parse(
                    tokens,
                    &mut preprocessor.spellings,
                    &mut types,
                )?);
                origins.push(Origin { library, file });
            }
        }
        Ok(Self {
            members,
            spellings: preprocessor.spellings,
            types,
            units,
            origins,
        })
    }

    fn item(&self, site: Site) -> &Item {
        &self.units[site.unit].items[site.item]
    }

    fn declaration(&self, site: Site) -> &Declaration {
        &self.item(site).declarations[site.index]
    }

    fn token(&self, site: Site) -> &Token {
        &self.units[site.unit].tokens[self.declaration(site).at]
    }

    fn name(&self, site: Site) -> Word {
        self.token(site).word
    }

    fn sites_in(&self, unit: usize, item: usize) -> impl Iterator<Item = Site> + use<> {
        (0..self.units[unit].items[item].declarations.len()).map(move |index| Site {
            unit,
            item,
            index,
        })
    }

    fn sites(&self, unit: usize) -> impl Iterator<Item = Site> {
        (0..self.units[unit].items.len()).flat_map(move |item| self.sites_in(unit, item))
    }

    fn library(&self, unit: usize) -> usize {
        self.origins[unit].library
    }

    fn role(&self, unit: usize) -> Role {
        self.members[self.library(unit)].role
    }

    /// `file:line (library)` of a token of `unit`.
    fn place(&self, unit: usize, token: &Token) -> String {
        format!(
            "{} ({})",
            self.spellings.place(token),
            self.members[self.library(unit)].label
        )
    }

    fn place_of(&self, site: Site) -> String {
        self.place(site.unit, self.token(site))
    }
}

/// Fails with all of `problems`, if there are any.
fn report(problems: Vec<String>) -> Result<()> {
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

/// A program whose symbols are resolved and checked.
pub struct Link<'a> {
    program: Program<'a>,
    symbols: Symbols,
    selection: Selection,
    unifier: Unifier,
    /// One for each symbol that a dynamic library uses and nothing in the graph defines.
    pub warnings: Vec<String>,
}

impl<'a> Link<'a> {
    pub fn new(members: &'a [Member], dynamic: bool, oracle: &mut Oracle) -> Result<Self> {
        let program = Program::parse(members, oracle, Preprocessor::default())?;
        let (symbols, mut problems) = Symbols::resolve(&program);
        let mut selection = Selection::new(&program, &symbols, Roots::Program);
        let mut undefined = selection.missing(&program, &symbols);
        if !dynamic {
            problems.append(&mut undefined);
        }
        selection.add_unused_source(&program, &symbols);
        let (unifier, mismatches) = Unifier::check(&program, &symbols, &selection);
        problems.extend(mismatches);
        report(problems)?;
        Ok(Self {
            program,
            symbols,
            selection,
            unifier,
            warnings: undefined
                .iter()
                .map(|problem| format!("warning: {problem}"))
                .collect(),
        })
    }

    /// The whole program as one source, to be built with `options`.
    pub fn joined(&self, options: &DriverOptions) -> Result<Vec<u8>> {
        emit::source(
            &self.program,
            &self.symbols,
            &self.selection,
            &self.unifier,
            Some(options),
        )
    }

    /// Whether the joined source has declarations that a compiler may refuse and a linker would not.
    pub fn may_clash_when_joined(&self) -> bool {
        self.unifier.loose || self.symbols.fixed_private_names
    }

    /// One library as a source of its own, for the driver's linker.
    pub fn object(&self, library: usize) -> Result<Vec<u8>> {
        let selection = Selection::new(&self.program, &self.symbols, Roots::Library(library));
        let (unifier, mismatches) = Unifier::check(&self.program, &self.symbols, &selection);
        report(mismatches)?;
        emit::source(&self.program, &self.symbols, &selection, &unifier, None)
    }

    /// Whether some definition in `library` gives way to another library's.
    pub fn is_overridden(&self, library: usize) -> bool {
        self.symbols.overridden.contains(&library)
    }

    /// Whether drivers' linkers can be trusted with the libraries' objects. They crash or miscompile
    /// where a symbol is missing or its types differ, and several cannot share data or kernels.
    pub fn suits_driver_linker(&self) -> bool {
        let (program, symbols) = (&self.program, &self.symbols);
        let everything = Selection::new(program, symbols, Roots::Everything);
        let (unifier, mismatches) = Unifier::check(program, symbols, &everything);
        mismatches.is_empty()
            && !unifier.doubtful
            && !symbols.repeated_constants
            && everything.calls_only_known_functions(program, symbols)
            && program
                .units
                .iter()
                .flat_map(|unit| &unit.items)
                .all(|item| !item.opaque)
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
        .partition(|&site| program.declaration(site).specifiers.kernel);
    let imports = selection
        .undefined_uses(&program, &symbols)
        .into_iter()
        .map(|(site, _)| site)
        .collect();
    Ok(Names {
        kernels: sorted(kernels),
        exports: sorted(exports),
        imports: sorted(imports),
    })
}
