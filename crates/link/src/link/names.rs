//! New names for what is private to a source file, where joining files would make names clash.

use foldhash::{HashMap, HashSet};

use super::Program;
use super::select::Selection;
use super::symbols::Symbols;
use super::unify::Unifier;
use crate::preprocess::Word;
use crate::syntax::{Entity, TagId};

/// Starts what is added to a name. Hexadecimal digits follow.
pub(super) const MARK: &str = "_cllib_";

/// How one unit's names are spelled. A name that is not here keeps its spelling.
#[derive(Default)]
pub(super) struct Renaming {
    pub ordinary: HashMap<Word, String>,
    pub tags: HashMap<Word, String>,
    /// The tag of each struct, union or enum that is one type with another.
    pub shared: HashMap<TagId, String>,
}

pub(super) fn choose(
    program: &Program,
    symbols: &Symbols,
    selection: &Selection,
    unifier: &Unifier,
) -> HashMap<usize, Renaming> {
    let mut renamings: HashMap<usize, Renaming> = selection
        .units
        .keys()
        .map(|&unit| (unit, Renaming::default()))
        .collect();
    // The first library keeps its names where it can: a kernel's argument types show them.
    let mut order: Vec<usize> = selection.units.keys().copied().collect();
    order.sort_by_key(|&unit| program.library(unit));
    let marked = |name: Word, unit: usize| {
        let origin = program.origins[unit];
        let hasher = foldhash::quality::FixedState::default();
        let files = &program.members[origin.library].sources.files;
        let library = std::hash::BuildHasher::hash_one(&hasher, &files[origin.file].text);
        format!(
            "{}{MARK}{library:x}{:x}{:x}",
            program.spellings.text(name),
            origin.library,
            origin.file
        )
    };

    let mut private = Vec::new();
    let mut taken = HashSet::default();
    for &unit in &order {
        for &name in &selection.units[&unit].names {
            if symbols.may_rename(program, unit, name) {
                private.push((unit, name));
            } else {
                taken.insert(name);
            }
        }
    }
    for (unit, name) in private {
        // Some drivers export inline functions, so in an object they need names that no library shares.
        let exposed = symbols.declarations(unit, name).iter().all(|&site| {
            let declaration = program.declaration(site);
            matches!(declaration.entity, Entity::Function | Entity::Data)
                && !declaration.specifiers.is_static
        });
        if !taken.insert(name) || (selection.is_one_library() && exposed) {
            renamings
                .entry(unit)
                .or_default()
                .ordinary
                .insert(name, marked(name, unit));
        }
    }

    let mut classes: Vec<Vec<(usize, TagId)>> = Vec::new();
    let mut class_of = HashMap::default();
    for &unit in &order {
        for &tag in &program.units[unit].tags {
            let class = *class_of.entry(unifier.leader(tag)).or_insert(classes.len());
            classes.resize(classes.len().max(class + 1), Vec::new());
            classes[class].push((unit, tag));
        }
    }
    let mut taken = HashSet::default();
    for (number, class) in classes.iter().enumerate() {
        let (first_unit, first) = (class[0].0, &program.types[class[0].1]);
        let spelling = match first.name {
            None if class.len() == 1 => continue,
            Some(name)
                if class
                    .iter()
                    .all(|&(_, tag)| program.types[tag].name == Some(name))
                    && taken.insert(name) =>
            {
                program.spellings.text(name).into_owned()
            }
            name => format!(
                "{}{number:04x}",
                marked(name.or(first.alias).unwrap_or(first.keyword), first_unit)
            ),
        };
        for &(unit, tag) in class {
            let renaming = renamings.entry(unit).or_default();
            renaming
                .tags
                .extend(program.types[tag].name.map(|name| (name, spelling.clone())));
            renaming
                .shared
                .extend((class.len() > 1).then(|| (tag, spelling.clone())));
        }
    }
    renamings
}
