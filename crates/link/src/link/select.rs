//! Which items go to the driver: those that the program's own code reaches.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use super::program::{Program, Site};
use super::symbols::{Key, Symbols};
use crate::preprocess::{Kind, Word};
use crate::sources::Role::Own;
use crate::syntax::{Entity, Role};
use crate::vocabulary::is_built_in_function;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Roots {
    /// Every kernel, but not what only code that a compiler might drop uses.
    LiveCode,
    /// Every kernel, and all that the program's own libraries export.
    Program,
    /// All that every library exports.
    Everything,
    /// All that this library exports. Other libraries are left out.
    Library(usize),
    /// All that this unit exports. Other units are left out.
    File(usize),
}

/// What is taken from one unit.
#[derive(Default)]
pub(super) struct Taken {
    pub items: Vec<bool>,
    /// The ordinary names in those items.
    pub names: HashSet<Word>,
    /// Names that may be other files' symbols: those that are declared here, or called.
    pub followed: HashSet<Word>,
}

pub(super) struct Selection {
    roots: Roots,
    pub units: BTreeMap<usize, Taken>,
    unread: Vec<(usize, usize)>,
}

impl Selection {
    pub fn new(program: &Program, symbols: &Symbols, roots: Roots) -> Self {
        let units: Vec<usize> = match roots {
            Roots::File(unit) => vec![unit],
            Roots::Library(only) => (0..program.units.len())
                .filter(|&unit| program.library(unit) == only)
                .collect(),
            _ => (0..program.units.len()).collect(),
        };
        let units = units.into_iter();
        let taken = |unit: usize| {
            (
                unit,
                Taken {
                    items: vec![false; program.units[unit].items.len()],
                    ..Taken::default()
                },
            )
        };
        let mut selection = Self {
            roots,
            units: units.clone().map(taken).collect(),
            unread: Vec::new(),
        };
        for site in units.flat_map(|unit| program.sites(unit)) {
            let declaration = program.declaration(site);
            let wanted = symbols.is_kernel(program, site)
                || match roots {
                    Roots::LiveCode => false,
                    Roots::Program => program.role(site.unit) == Own,
                    _ => true,
                };
            if wanted && declaration.defines && !symbols.is_private(site) {
                selection.take(site.unit, site.item);
            }
        }
        selection.follow(program, symbols);
        if !matches!(roots, Roots::Program | Roots::LiveCode) {
            selection.add_unused_source(program, symbols);
        }
        selection
    }

    /// Adds types, directives and unreadable items, and the program's own unused functions, whose
    /// errors its author should see. What only these use is not reported as missing.
    pub fn add_unused_source(&mut self, program: &Program, symbols: &Symbols) {
        for unit in self.units.keys().copied().collect::<Vec<_>>() {
            for (index, item) in program.units[unit].items.iter().enumerate() {
                let wanted = |declaration: &crate::syntax::Declaration| {
                    declaration.entity == Entity::Typedef
                        || (declaration.defines && program.role(unit) == Own)
                };
                if item.declarations.is_empty()
                    || !item.tags.is_empty()
                    || item.declarations.iter().any(wanted)
                {
                    self.take(unit, index);
                }
            }
            // A macro's use that only the driver can expand is written whole or not at all.
            let (items, blind) = (
                &program.units[unit].items,
                program.blind_spot(unit).is_some(),
            );
            for passage in program.texts[unit]
                .transcript
                .passages
                .iter()
                .filter(|passage| passage.kind == Kind::Use && (blind || passage.doubt.is_some()))
            {
                let first = items.partition_point(|item| item.tokens.end <= passage.tokens.start);
                let end = items.partition_point(|item| item.tokens.start < passage.tokens.end);
                if end > first + 1 {
                    (first..end).for_each(|item| self.take(unit, item));
                }
            }
        }
        self.follow(program, symbols);
    }

    fn take(&mut self, unit: usize, item: usize) {
        if self
            .units
            .get_mut(&unit)
            .is_some_and(|taken| !std::mem::replace(&mut taken.items[item], true))
        {
            self.unread.push((unit, item));
        }
    }

    /// Takes the declarations and definitions of every name in the items taken so far.
    fn follow(&mut self, program: &Program, symbols: &Symbols) {
        let mut needed = Vec::new();
        while let Some((unit, item)) = self.unread.pop() {
            let source = &program.units[unit];
            let ranges = self.kept_ranges(program, symbols, unit, item);
            let Some(taken) = self.units.get_mut(&unit) else {
                continue;
            };
            for at in ranges
                .into_iter()
                .flatten()
                .filter(|&at| source.roles[at] == Role::Ordinary)
            {
                let name = source.tokens[at].word;
                let called = source.is(at + 1, b'(');
                if !taken.names.insert(name) && !called {
                    continue;
                }
                let declarations = symbols.declarations(unit, name);
                if (called || !declarations.is_empty()) && taken.followed.insert(name) {
                    needed.extend(
                        declarations
                            .iter()
                            .filter(|&&site| !program.declaration(site).local),
                    );
                    if declarations.is_empty()
                        || declarations.iter().any(|&site| !symbols.is_private(site))
                    {
                        needed.extend(symbols.definitions(program, unit, name));
                    }
                }
            }
            needed
                .drain(..)
                .for_each(|site: Site| self.take(site.unit, site.item));
        }
    }

    /// An item's tokens, without the bodies and values of definitions that lost.
    pub fn kept_ranges(
        &self,
        program: &Program,
        symbols: &Symbols,
        unit: usize,
        item: usize,
    ) -> Vec<Range<usize>> {
        let source = &program.units[unit];
        let Range { mut start, end } = source.items[item].tokens;
        let mut ranges = Vec::new();
        for site in program.sites_in(unit, item) {
            let declaration = program.declaration(site);
            let cuts = if symbols.losers.contains(&site) {
                Vec::from_iter(declaration.content.clone())
            } else if self.roots == Roots::LiveCode {
                source.perhaps_dead(declaration, &program.spellings)
            } else {
                continue;
            };
            for cut in cuts {
                ranges.push(start..cut.start.max(start));
                start = start.max(cut.end);
            }
        }
        ranges.push(start..end);
        ranges
    }

    /// Whether it is one of several sources for a driver's linker.
    pub fn is_object(&self) -> bool {
        matches!(self.roots, Roots::Library(_) | Roots::File(_))
    }

    pub fn items(&self) -> impl Iterator<Item = (usize, usize)> {
        self.units.iter().flat_map(|(&unit, taken)| {
            (0..taken.items.len())
                .filter(|&item| taken.items[item])
                .map(move |item| (unit, item))
        })
    }

    /// The taken declarations that are not private to their files, in order.
    pub fn external_sites(&self, program: &Program, symbols: &Symbols) -> Vec<Site> {
        let gone_with_body = |site: Site| {
            program.declaration(site).local && symbols.losers.contains(&Site { index: 0, ..site })
        };
        let sites = self
            .items()
            .flat_map(|(unit, item)| program.sites_in(unit, item));
        sites
            .filter(|&site| !symbols.is_private(site) && !gone_with_body(site))
            .collect()
    }

    /// Whether all that a unit uses of those `apart` from it is a declared, ordinary function that is there.
    pub fn calls_only_known_functions(
        &self,
        program: &Program,
        symbols: &Symbols,
        apart: impl Fn(usize, usize) -> bool,
    ) -> bool {
        let declared = self.units.iter().all(|(&unit, taken)| {
            taken.followed.iter().all(|&name| {
                symbols.definitions(program, unit, name).is_empty()
                    || !symbols.declarations(unit, name).is_empty()
                    || is_built_in_function(&program.spellings.text(name), true)
            })
        });
        declared
            && self
                .external_sites(program, symbols)
                .into_iter()
                .all(|site| {
                    symbols
                        .winner(&Key::of(program, site))
                        .is_some_and(|winner| {
                            let definition = program.declaration(winner);
                            !apart(winner.unit, site.unit)
                                || (definition.entity == Entity::Function
                                    && !definition.specifiers.kernel)
                        })
                })
    }
}
