//! The symbols that a program uses and no library defines.

use foldhash::{HashMap, HashSet};

use super::program::{Program, Site};
use super::select::Selection;
use super::symbols::Symbols;
use crate::preprocess::Word;
use crate::syntax::{Entity, Role};
use crate::vocabulary::is_built_in_function;

/// Each symbol that is used in `selection` and defined by no library, with the token of its first use.
pub(super) fn uses(
    program: &Program,
    symbols: &Symbols,
    selection: &Selection,
) -> Vec<(Site, usize)> {
    let mut suspects: HashMap<(usize, Word), Site> = HashMap::default();
    for site in selection.external_sites(program, symbols) {
        let (declaration, name) = (program.declaration(site), program.name(site));
        let for_driver = || {
            declaration.specifiers.labelled
                || is_built_in_function(
                    &program.spellings.text(name),
                    declaration.specifiers.overloadable,
                )
        };
        if symbols.definitions(program, site.unit, name).is_empty()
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
    for (unit, item) in selection.items() {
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
        for at in selection
            .kept_ranges(program, symbols, unit, item)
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
                Entity::Function => {
                    source.is(at + 1, b'(') && !source.is_measured_at(at, &program.spellings)
                }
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
pub(super) fn messages(program: &Program, symbols: &Symbols, selection: &Selection) -> Vec<String> {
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
        let mut others = (0..program.units.len()).flat_map(|unit| symbols.declarations(unit, name));
        let hint = match others.find(|&&other| program.declaration(other).defines) {
            Some(&private) => format!(
                "; the definition at {} is {}",
                program.place_of(private),
                if program.is_hidden(private) {
                    "hidden in its library"
                } else {
                    "static or inline"
                }
            ),
            None => String::new(),
        };
        format!(
            "missing symbol '{}': used at {place}, and no library defines it{hint}",
            program.spellings.text(name)
        )
    };
    uses(program, symbols, selection)
        .into_iter()
        .filter(|&(site, _)| settled.insert(program.name(site)))
        .map(message)
        .collect()
}
