//! In one source a call sees the functions of earlier files. That must not change which one it calls.

use foldhash::{HashMap, HashSet};

use super::names::Renamings;
use super::program::{Program, Site};
use super::select::Selection;
use super::symbols::{Key, Symbols};
use crate::error::Result;
use crate::preprocess::Word;
use crate::syntax::{Entity, Role};
use crate::vocabulary::is_built_in_function;

/// Fails at the first call that would see an overload, or a namesake of a built-in function, that
/// its own file has not declared by then.
pub(super) fn check(
    program: &Program,
    symbols: &Symbols,
    selection: &Selection,
    renamings: &Renamings,
) -> Result<()> {
    // By name, and by the library that a renamed one is hidden in.
    let mut earlier: HashMap<(Word, Option<usize>), HashMap<Key, Site>> = HashMap::default();
    for (&unit, taken) in &selection.units {
        let (source, renaming) = (&program.units[unit], &renamings[&unit]);
        let visible = |name: Word| match renaming.ordinary.get(&name) {
            None => Some((name, None)),
            Some(_) if symbols.may_rename(program, unit, name) => None,
            Some(_) => Some((name, Some(program.library(unit)))),
        };
        let (mut own, mut checked) = (HashMap::default(), HashSet::default());
        for (index, item) in source
            .items
            .iter()
            .enumerate()
            .filter(|(index, _)| taken.items[*index])
        {
            for site in program.sites_in(unit, index) {
                let (declaration, name) = (program.declaration(site), program.name(site));
                let hides_built_in = || {
                    declaration.defines
                        && is_built_in_function(&program.spellings.text(name), false)
                };
                if declaration.entity == Entity::Function
                    && (declaration.specifiers.overloadable
                        || hides_built_in()
                        || visible(name).is_some_and(|name| earlier.contains_key(&name)))
                {
                    own.insert(Key::of(program, site), site);
                }
            }
            for at in item.tokens.clone().filter(|&at| {
                !earlier.is_empty() && source.is(at + 1, b'(') && source.roles[at] == Role::Ordinary
            }) {
                let token = &source.tokens[at];
                let Some(others) = visible(token.word).and_then(|name| earlier.get(&name)) else {
                    continue;
                };
                if item
                    .declarations
                    .iter()
                    .any(|declaration| declaration.at == at)
                    || !checked.insert(token.word)
                {
                    continue;
                }
                let unseen = others
                    .iter()
                    .filter(|(key, _)| !own.contains_key(*key))
                    .map(|(_, &site)| site);
                if let Some(site) = unseen.min_by_key(|site| (site.unit, site.item)) {
                    let name = program.spellings.text(token.word);
                    let reason = format!(
                        "the call would also see the '{name}' at {}; declare that before the call",
                        program.place_of(site)
                    );
                    return Err(program.unsure(unit, token, reason));
                }
            }
        }
        for (key, site) in own {
            if let Some(name) = visible(program.name(site)) {
                earlier.entry(name).or_default().entry(key).or_insert(site);
            }
        }
    }
    Ok(())
}
