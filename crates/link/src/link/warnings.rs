//! What links, but is probably not what its author meant.

use foldhash::{HashMap, HashSet};

use super::program::{Program, Site};
use super::select::Selection;
use super::symbols::{Key, Symbols};
use crate::preprocess::Word;
use crate::sources::Role;
use crate::syntax::{Entity, Form};

/// A message for each declaration that gives an array parameter another size than the definition.
/// C ignores the sizes, but they usually come from a macro that the two files should share.
pub(super) fn array_parameters(
    program: &Program,
    symbols: &Symbols,
    selection: &Selection,
) -> Vec<String> {
    let bounds = |site: Site| match &program.types[program.declaration(site).ty].form {
        Form::Function { bounds, .. } => &bounds[..],
        _ => &[],
    };
    let message = |site: Site| {
        bounds(site).iter().flatten().next()?;
        let definition = symbols.winner(&Key::of(program, site))?;
        let pairs = bounds(site)
            .iter()
            .zip(bounds(definition))
            .map(|(a, b)| a.zip(*b));
        let (index, (own, defined)) = pairs
            .enumerate()
            .find_map(|(index, pair)| Some((index, pair.filter(|(a, b)| a != b)?)))?;
        Some(format!(
            "the declarations of '{}' disagree: parameter {} is an array of {own} at {}, and of {defined} at {}",
            program.spellings.text(program.name(site)),
            index + 1,
            program.place_of(site),
            program.place_of(definition),
        ))
    };
    selection
        .external_sites(program, symbols)
        .into_iter()
        .filter_map(message)
        .collect()
}

/// A message for each definition in an inserted library that nothing gives way to and nothing uses.
pub(super) fn idle_insertions(program: &Program, symbols: &Symbols) -> Vec<String> {
    let inserted = || (0..program.units.len()).filter(|&unit| program.role(unit) == Role::Inserted);
    if inserted().next().is_none() {
        return Vec::new();
    }
    let mut used: HashSet<Word> = HashSet::default();
    for unit in inserted().map(|unit| &program.units[unit]) {
        for item in &unit.items {
            let declared: HashSet<Word> = item
                .declarations
                .iter()
                .filter(|own| !own.local)
                .map(|own| unit.tokens[own.at].word)
                .collect();
            used.extend(
                unit.tokens[item.tokens.clone()]
                    .iter()
                    .map(|token| token.word)
                    .filter(|word| !declared.contains(word)),
            );
        }
    }
    let (mut wanted, mut kept) = (HashSet::default(), HashMap::default());
    for site in (0..program.units.len())
        .filter(|&unit| program.role(unit) != Role::Inserted)
        .flat_map(|unit| program.sites(unit))
    {
        let declaration = program.declaration(site);
        if !symbols.is_private(site) && !program.is_hidden(site) {
            wanted.insert(Key::of(program, site));
        } else if declaration.defines
            && matches!(declaration.entity, Entity::Function | Entity::Data)
        {
            kept.entry(program.name(site)).or_insert(site);
        }
    }
    let message = |site: Site| {
        let (key, name) = (Key::of(program, site), program.name(site));
        if symbols.winner(&key) != Some(site)
            || wanted.contains(&key)
            || program.is_hidden(site)
            || program.declaration(site).specifiers.kernel
        {
            return None;
        }
        let reason = match kept.get(&name) {
            Some(&kept) => format!(
                "the definition at {} is static, inline or hidden",
                program.place_of(kept)
            ),
            None if used.contains(&name) => return None,
            None => "no other library declares it".into(),
        };
        Some(format!(
            "the inserted '{}' at {} overrides nothing: {reason}",
            program.spellings.text(name),
            program.place_of(site)
        ))
    };
    inserted()
        .flat_map(|unit| program.sites(unit))
        .filter_map(message)
        .collect()
}
