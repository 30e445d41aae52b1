//! Which names are private to a source file, and which definition each external name gets.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::program::{External, Program, Site};
use crate::preprocess::Word;
use crate::sources::Role;
use crate::syntax::{Declaration, Entity, Form, Qualifiers};
use crate::vocabulary::is_built_in_function;

/// A symbol: a name and, for an `overloadable` function, its parameters.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(External, Option<String>);

impl Key {
    pub fn of(program: &Program, site: Site) -> Self {
        let declaration = program.declaration(site);
        let parameters = match &program.types[declaration.ty].form {
            Form::Function { parameters, .. } if declaration.specifiers.overloadable => Some(
                parameters
                    .iter()
                    .map(|&ty| program.types.describe(ty, &program.spellings) + ",")
                    .collect(),
            ),
            _ => None,
        };
        Self(program.external(site.unit, program.name(site)), parameters)
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    /// For each unit, the declarations of each name, those inside functions too.
    pub scopes: Vec<HashMap<Word, Vec<Site>>>,
    private: HashSet<Site>,
    winners: HashMap<Key, Site>,
    /// The winning definitions of each name: more than one where it is overloaded.
    definitions: HashMap<External, Vec<Site>>,
    /// Definitions that are written out as mere declarations.
    pub losers: HashSet<Site>,
    /// The libraries that lose a definition to another library.
    pub overridden: HashSet<usize>,
    /// Pairs of units that define a constant by including a header.
    pub repeated_constants: Vec<(usize, usize)>,
}

impl Symbols {
    /// The symbols, and a message for each duplicate.
    pub fn resolve(program: &Program) -> (Self, Vec<String>) {
        let mut symbols = Self::default();
        let mut exports = Vec::new();
        for unit in 0..program.units.len() {
            exports.extend(symbols.read_scope(program, unit));
        }
        exports.sort_by_key(|site| {
            (
                program.role(site.unit) != Role::Inserted,
                program.texts[site.unit].origin,
            )
        });
        let duplicates = exports
            .into_iter()
            .filter_map(|site| symbols.offer(program, site))
            .collect();
        for &site in symbols.winners.values() {
            symbols
                .definitions
                .entry(program.external(site.unit, program.name(site)))
                .or_default()
                .push(site);
        }
        (symbols, duplicates)
    }

    /// Notes what `unit` declares, and gives the definitions that other files can use.
    fn read_scope(&mut self, program: &Program, unit: usize) -> Vec<Site> {
        let mut scope: HashMap<Word, Vec<Site>> = HashMap::default();
        let mut by_key: HashMap<Key, Vec<Site>> = HashMap::default();
        for site in program.sites(unit) {
            scope.entry(program.name(site)).or_default().push(site);
            by_key.entry(Key::of(program, site)).or_default().push(site);
        }
        self.scopes.push(scope);
        let mut exports = Vec::new();
        for sites in by_key.into_values() {
            let definitions = sites
                .iter()
                .copied()
                .filter(|&site| program.declaration(site).defines);
            if is_private(program, &sites) {
                self.private.extend(sites);
            } else if definitions
                .clone()
                .any(|site| program.declaration(site).content.is_some())
            {
                exports.extend(
                    definitions.filter(|&site| program.declaration(site).content.is_some()),
                );
            } else {
                // `global int x;` may be repeated, and is one definition.
                exports.extend(definitions.take(1));
            }
        }
        exports.sort_by_key(|site| (site.item, site.index));
        exports
    }

    /// Sets a definition against the best one so far. Inserted libraries offer theirs first.
    fn offer(&mut self, program: &Program, site: Site) -> Option<String> {
        let mut best = match self.winners.entry(Key::of(program, site)) {
            Entry::Occupied(best) => best,
            Entry::Vacant(empty) => {
                empty.insert(site);
                return None;
            }
        };
        let earlier = *best.get();
        let library = |site: Site| program.library(site.unit);
        let inserted = |site: Site| program.role(site.unit) == Role::Inserted;
        let weak = |site: Site| {
            self.scopes[site.unit][&program.name(site)]
                .iter()
                .any(|&any| program.declaration(any).specifiers.weak.is_some())
        };
        let elsewhere = library(earlier) != library(site);
        let loser = if (inserted(earlier) && elsewhere) || weak(site) {
            site
        } else if weak(earlier) {
            best.insert(site)
        } else if earlier.unit != site.unit
            && is_header_constant(program, earlier)
            && is_header_constant(program, site)
        {
            // Pasted sources get such a constant once, through the header's guard. Here each file keeps its own.
            self.private
                .extend(&self.scopes[site.unit][&program.name(site)]);
            self.repeated_constants.push((earlier.unit, site.unit));
            return None;
        } else {
            let name = program.spellings.text(program.name(site));
            return Some(format!(
                "duplicate symbol '{name}': defined at {} and at {}",
                program.place_of(earlier),
                program.place_of(site)
            ));
        };
        self.losers.insert(loser);
        self.overridden.extend(elsewhere.then(|| library(loser)));
        None
    }

    pub fn is_private(&self, site: Site) -> bool {
        self.private.contains(&site)
    }

    pub fn winner(&self, key: &Key) -> Option<Site> {
        self.winners.get(key).copied()
    }

    pub fn winners(&self) -> impl Iterator<Item = Site> {
        self.winners.values().copied()
    }

    pub fn definitions(&self, program: &Program, unit: usize, name: Word) -> &[Site] {
        self.definitions
            .get(&program.external(unit, name))
            .map_or(&[], Vec::as_slice)
    }

    pub fn declarations(&self, unit: usize, name: Word) -> &[Site] {
        self.scopes[unit].get(&name).map_or(&[], Vec::as_slice)
    }

    /// Whether the function at `site` is a kernel. A prototype in its file may be what says so.
    pub fn is_kernel(&self, program: &Program, site: Site) -> bool {
        let declaration = program.declaration(site);
        let others = || {
            self.declarations(site.unit, program.name(site))
                .iter()
                .any(|&other| program.declaration(other).specifiers.kernel)
        };
        declaration.specifiers.kernel
            || (declaration.defines && !declaration.specifiers.overloadable && others())
    }

    /// Whether `unit` declares `name` as a symbol, and would mean the same with that symbol renamed.
    pub fn may_rename_in_library(&self, program: &Program, unit: usize, name: Word) -> bool {
        let sites = self.declarations(unit, name);
        sites.iter().any(|&site| !self.is_private(site))
            && !sites.iter().any(|&site| overloads_built_in(program, site))
    }

    /// Whether `unit` declares `name`, and would mean the same with every use of it renamed.
    pub fn may_rename(&self, program: &Program, unit: usize, name: Word) -> bool {
        let sites = self.declarations(unit, name);
        !sites.is_empty()
            && sites
                .iter()
                .all(|&site| self.is_private(site) && !overloads_built_in(program, site))
    }
}

/// Whether one file's declarations of one symbol keep it from other files.
fn is_private(program: &Program, sites: &[Site]) -> bool {
    let mut declarations = sites
        .iter()
        .map(|&site| program.declaration(site))
        .filter(|declaration| !declaration.local);
    // C99 6.7.4: a function that is `inline` in every declaration, and never `extern`, is not exported.
    let inline = declarations.clone().any(|declaration| declaration.defines)
        && declarations
            .clone()
            .map(|declaration| declaration.specifiers)
            .all(|words| words.inline && !words.is_extern && !words.kernel);
    let is_sampler = |declaration: &Declaration| match program.types[declaration.ty].form {
        Form::Named(name) => program.spellings.bytes(name) == b"sampler_t",
        _ => false,
    };
    inline
        || declarations.any(|declaration| {
            declaration.specifiers.is_static
                || matches!(declaration.entity, Entity::Typedef | Entity::Enumerator)
                || (declaration.defines && is_sampler(declaration))
        })
}

fn overloads_built_in(program: &Program, site: Site) -> bool {
    program.declaration(site).specifiers.overloadable
        && is_built_in_function(&program.spellings.text(program.name(site)), true)
}

fn is_header_constant(program: &Program, site: Site) -> bool {
    let (declaration, origin) = (program.declaration(site), program.texts[site.unit].origin);
    let source = &program.members[origin.library].sources.files[origin.file];
    let read_only = program.types[declaration.ty].qualifiers
        & (Qualifiers::CONSTANT | Qualifiers::CONST)
        != Qualifiers::NONE;
    declaration.entity == Entity::Data
        && read_only
        && program.spellings.bytes(program.token(site).file) != source.name.as_bytes()
}
