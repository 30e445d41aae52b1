//! Which items go to the driver: those that the program's own code reaches.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::symbols::{Key, Symbols};
use super::{Program, Site};
use crate::preprocess::Word;
use crate::syntax::{Entity, Role, is_built_in_function};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Roots {
    /// Every kernel, and all that the first library exports.
    Program,
    /// All that every library exports.
    Everything,
    /// All that this library exports. Other libraries are left out.
    Library(usize),
}

/// What is taken from one unit.
#[derive(Default)]
pub(super) struct Taken {
    pub items: Vec<bool>,
    /// The ordinary names in those items.
    pub names: HashSet<Word>,
    /// Names that may be other files' symbols: those that are declared here, or called.
    followed: HashSet<Word>,
}

pub(super) struct Selection {
    roots: Roots,
    pub units: BTreeMap<usize, Taken>,
    unread: Vec<(usize, usize)>,
}

impl Selection {
    pub fn new(program: &Program, symbols: &Symbols, roots: Roots) -> Self {
        let units = (0..program.units.len()).filter(
            |&unit| !matches!(roots, Roots::Library(only) if only != program.library(unit)),
        );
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
            let wanted = roots != Roots::Program
                || program.role(site.unit) == crate::sources::Role::Own
                || declaration.specifiers.kernel;
            if wanted && declaration.defines && !symbols.is_private(site) {
                selection.take(site.unit, site.item);
            }
        }
        selection.follow(program, symbols);
        if roots != Roots::Program {
            selection.add_unused_source(program, symbols);
        }
        selection
    }

    /// Adds types, directives and unreadable items, and the first library's unused functions, whose
    /// errors its author should see. What only these use is not reported as missing.
    pub fn add_unused_source(&mut self, program: &Program, symbols: &Symbols) {
        for unit in self.units.keys().copied().collect::<Vec<_>>() {
            for (index, item) in program.units[unit].items.iter().enumerate() {
                let wanted = |declaration: &crate::syntax::Declaration| {
                    declaration.entity == Entity::Typedef
                        || (declaration.defines && program.role(unit) == crate::sources::Role::Own)
                };
                if item.declarations.is_empty()
                    || !item.tags.is_empty()
                    || item.declarations.iter().any(wanted)
                {
                    self.take(unit, index);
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
            let Some(taken) = self.units.get_mut(&unit) else {
                continue;
            };
            for at in kept_ranges(program, symbols, unit, item)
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
                        needed.extend(symbols.definitions(name));
                    }
                }
            }
            needed
                .drain(..)
                .for_each(|site: Site| self.take(site.unit, site.item));
        }
    }

    pub fn is_one_library(&self) -> bool {
        matches!(self.roots, Roots::Library(_))
    }

    fn items(&self) -> impl Iterator<Item = (usize, usize)> {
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

    /// Each symbol that is certainly used and defined by no library, with the token of its first use.
    pub fn undefined_uses(&self, program: &Program, symbols: &Symbols) -> Vec<(Site, usize)> {
        let mut suspects: HashMap<(usize, Word), Site> = HashMap::default();
        for site in self.external_sites(program, symbols) {
            let (declaration, name) = (program.declaration(site), program.name(site));
            let for_driver = || {
                declaration.specifiers.labelled
                    || is_built_in_function(
                        &program.spellings.text(name),
                        declaration.specifiers.overloadable,
                    )
            };
            if symbols.definitions(name).is_empty()
                && !for_driver()
                && !symbols
                    .declarations(site.unit, name)
                    .iter()
                    .any(|&any| program.declaration(any).defines)
            {
                suspects.entry((site.unit, name)).or_insert(site);
            }
        }
        let mut uses = Vec::new();
        let mut typedefs: HashMap<usize, HashSet<Word>> = HashMap::default();
        for (unit, item) in self.items() {
            if suspects.is_empty() {
                break;
            }
            let source = &program.units[unit];
            let typedefs = typedefs.entry(unit).or_insert_with(|| {
                program
                    .sites(unit)
                    .filter(|&site| program.declaration(site).entity == Entity::Typedef)
                    .map(|site| program.name(site))
                    .collect()
            });
            let declared: HashSet<usize> = source.items[item]
                .declarations
                .iter()
                .map(|declaration| declaration.at)
                .collect();
            // A parameter or variable is declared before its uses, so the first mention tells.
            let mut shadowed = HashSet::default();
            for at in kept_ranges(program, symbols, unit, item)
                .into_iter()
                .flatten()
                .filter(|&at| source.roles[at] == Role::Ordinary)
            {
                let name = source.tokens[at].word;
                let Some(&site) = suspects
                    .get(&(unit, name))
                    .filter(|_| !declared.contains(&at) && !shadowed.contains(&name))
                else {
                    continue;
                };
                let used = match program.declaration(site).entity {
                    Entity::Function => source.is(at + 1, b'('),
                    _ if source.looks_declared_at(at, typedefs, &program.spellings) => {
                        !shadowed.insert(name)
                    }
                    _ => !source.is_measured_at(at, &program.spellings),
                };
                if used {
                    suspects.remove(&(unit, name));
                    uses.push((site, at));
                }
            }
        }
        uses
    }

    /// A message for each undefined symbol, unless an unreadable item might define it.
    pub fn missing(&self, program: &Program, symbols: &Symbols) -> Vec<String> {
        let mut settled = HashSet::default();
        for unit in &program.units {
            for item in unit.items.iter().filter(|item| item.opaque) {
                settled.extend(
                    unit.tokens[item.tokens.clone()]
                        .iter()
                        .map(|token| token.word),
                );
            }
        }
        let message = |(site, at): (Site, usize)| {
            let name = program.name(site);
            let place = program.place(site.unit, &program.units[site.unit].tokens[at]);
            let mut others =
                (0..program.units.len()).flat_map(|unit| symbols.declarations(unit, name));
            let hint = match others.find(|&&other| program.declaration(other).defines) {
                Some(&private) => format!(
                    "; the definition at {} is static or inline",
                    program.place_of(private)
                ),
                None => String::new(),
            };
            format!(
                "missing symbol '{}': used at {place}, and no library defines it{hint}",
                program.spellings.text(name)
            )
        };
        self.undefined_uses(program, symbols)
            .into_iter()
            .filter(|&(site, _)| settled.insert(program.name(site)))
            .map(message)
            .collect()
    }

    /// Whether all that one library uses of another is a declared, ordinary function that is there.
    pub fn calls_only_known_functions(&self, program: &Program, symbols: &Symbols) -> bool {
        let declared = self.units.iter().all(|(&unit, taken)| {
            taken.followed.iter().all(|&name| {
                symbols.definitions(name).is_empty() || !symbols.declarations(unit, name).is_empty()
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
                            program.library(winner.unit) == program.library(site.unit)
                                || (definition.entity == Entity::Function
                                    && !definition.specifiers.kernel)
                        })
                })
    }
}

/// An item's tokens, without the bodies and values of definitions that lost.
fn kept_ranges(
    program: &Program,
    symbols: &Symbols,
    unit: usize,
    item: usize,
) -> Vec<Range<usize>> {
    let mut ranges = vec![program.units[unit].items[item].tokens.clone()];
    let losers = program
        .sites_in(unit, item)
        .filter(|site| symbols.losers.contains(site));
    for content in losers.filter_map(|site| program.declaration(site).content.clone()) {
        ranges.extend(ranges.last().map(|last| content.end..last.end));
        let cut = ranges.len() - 2;
        ranges[cut].end = content.start;
    }
    ranges
}
