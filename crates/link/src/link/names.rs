//! New names for what is private to a file or a library, where joining would make names clash.
//!
//! A host can ask for the names of a kernel's parameter types, so those never change.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, HashSet};

use super::program::Program;
use super::select::Selection;
use super::symbols::Symbols;
use super::unify::Unifier;
use crate::error::Result;
use crate::preprocess::{Token, Word};
use crate::sources::Sources;
use crate::syntax::{Entity, Role, TagId, TypeId};
use crate::translation::RENAMED;

/// How one unit's names are spelled. A name that is not here keeps its spelling.
#[derive(Default)]
pub(super) struct Renaming {
    pub ordinary: HashMap<Word, String>,
    pub tags: HashMap<Word, String>,
    /// The tag of each struct, union or enum that is one type with another.
    pub shared: HashMap<TagId, String>,
    /// It repeats a typedef of another file.
    pub repeats_typedef: bool,
}

pub(super) type Renamings = HashMap<usize, Renaming>;

pub(super) fn choose(
    program: &Program,
    symbols: &Symbols,
    selection: &Selection,
    unifier: &mut Unifier,
) -> Result<Renamings> {
    // The earlier keep their names: files that cannot be renamed, and then the program's own.
    let mut order: Vec<usize> = selection.units.keys().copied().collect();
    order.sort_by_key(|&unit| (program.blind_spot(unit).is_none(), program.library(unit)));
    let mut chooser = Chooser {
        program,
        symbols,
        selection,
        renamings: order
            .iter()
            .map(|&unit| (unit, Renaming::default()))
            .collect(),
        order,
        suffixes: HashMap::default(),
        fixed_typedefs: HashSet::default(),
        fixed_tags: HashMap::default(),
    };
    chooser.fix_parameter_types(unifier)?;
    chooser.ordinary_names();
    chooser.tags(unifier)?;
    for &unit in &chooser.order {
        let Some(doubt) = program.blind_spot(unit) else {
            continue;
        };
        let renaming = &chooser.renamings[&unit];
        let merged = renaming
            .shared
            .keys()
            .filter(|&&tag| unifier.leader(tag) != tag && program.types[tag].definition.is_some());
        let names = renaming
            .ordinary
            .keys()
            .chain(renaming.tags.keys())
            .map(|&name| program.spellings.text(name).into_owned());
        if let Some(name) = names
            .chain(merged.map(|&tag| program.types.describe_tag(tag, &program.spellings)))
            .min()
        {
            let reason = format!(
                "{}, so cllib cannot find every use of '{name}', which another file has too",
                doubt.reason
            );
            return Err(program.unsure(unit, &doubt.place, reason));
        }
    }
    Ok(chooser.renamings)
}

struct Chooser<'a> {
    program: &'a Program<'a>,
    symbols: &'a Symbols,
    selection: &'a Selection,
    order: Vec<usize>,
    renamings: Renamings,
    /// For each library, what tells its names from those of any other, whenever that was compiled.
    suffixes: HashMap<usize, u64>,
    fixed_typedefs: HashSet<(usize, Word)>,
    /// Each with its use in a kernel's parameter.
    fixed_tags: HashMap<TagId, Token>,
}

fn fingerprint(sources: &Sources) -> u64 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    (
        sources.units,
        &sources.macros,
        &sources.options,
        &sources.exports,
    )
        .hash(&mut hasher);
    for file in sources.files.iter() {
        (&file.name, &file.text, &file.includes).hash(&mut hasher);
    }
    hasher.finish()
}

impl Chooser<'_> {
    /// `name`, as no other library spells it.
    fn in_library(&mut self, name: Word, unit: usize) -> String {
        let program = self.program;
        let suffix = self
            .suffixes
            .entry(program.library(unit))
            .or_insert_with(|| fingerprint(program.sources(unit)));
        format!("{}{RENAMED}{suffix:016x}", program.spellings.text(name))
    }

    /// `name`, as no other file spells it.
    fn in_file(&mut self, name: Word, unit: usize) -> String {
        format!(
            "{}{:03x}",
            self.in_library(name, unit),
            self.program.texts[unit].origin.file
        )
    }

    fn renaming(&mut self, unit: usize) -> &mut Renaming {
        self.renamings.entry(unit).or_default()
    }

    /// Notes the typedefs and tags in kernels' parameters. Where files share such a name, their types become one.
    fn fix_parameter_types(&mut self, unifier: &mut Unifier) -> Result<()> {
        let (program, symbols) = (self.program, self.symbols);
        let mut first: HashMap<(Word, bool), (usize, &Token, TypeId)> = HashMap::default();
        for (&unit, taken) in &self.selection.units {
            let source = &program.units[unit];
            let tags: HashMap<Word, TagId> = source
                .tags
                .iter()
                .filter_map(|&tag| Some((program.types[tag].name?, tag)))
                .collect();
            for site in program
                .sites(unit)
                .filter(|site| taken.items[site.item] && !symbols.losers.contains(site))
            {
                let kernel = program.declaration(site);
                let Some(body) = kernel
                    .content
                    .as_ref()
                    .filter(|_| symbols.is_kernel(program, site))
                else {
                    continue;
                };
                let parameters: HashSet<&usize> = kernel.parameters.iter().collect();
                for at in (kernel.at + 1..body.start).filter(|at| !parameters.contains(at)) {
                    let (token, is_tag) = (&source.tokens[at], source.roles[at] == Role::Tag);
                    let named = symbols
                        .declarations(unit, token.word)
                        .first()
                        .map(|&site| program.declaration(site));
                    let ty = match (tags.get(&token.word), named) {
                        (Some(&tag), _) if is_tag => self
                            .fixed_tags
                            .insert(tag, *token)
                            .is_none()
                            .then(|| program.types[tag].ty),
                        (_, Some(named))
                            if named.entity == Entity::Typedef
                                && source.roles[at] == Role::Ordinary =>
                        {
                            self.fixed_typedefs
                                .insert((unit, token.word))
                                .then_some(named.ty)
                        }
                        _ => None,
                    };
                    let Some(ty) = ty else { continue };
                    let &mut (other, place, model) = first
                        .entry((token.word, is_tag))
                        .or_insert((unit, token, ty));
                    if other != unit && !unifier.merge(program, model, ty) {
                        let name = program.spellings.text(token.word);
                        let reason = format!(
                            "the kernel at {} takes another type that is called '{name}', and the types of kernels' arguments keep their names; rename one",
                            program.place(other, place)
                        );
                        return Err(program.unsure(unit, token, reason));
                    }
                    self.renaming(unit).repeats_typedef |= other != unit && !is_tag;
                }
            }
        }
        Ok(())
    }

    fn ordinary_names(&mut self) {
        let (program, symbols, selection) = (self.program, self.symbols, self.selection);
        let (mut private, mut hidden, mut taken) = (Vec::new(), Vec::new(), HashSet::default());
        // The part of `taken` that is more than some function's variable.
        let mut symbols_used: HashSet<Word> = HashSet::default();
        for &unit in &self.order {
            for &name in &selection.units[&unit].names {
                if symbols.may_rename(program, unit, name)
                    && !self.fixed_typedefs.contains(&(unit, name))
                {
                    private.push((unit, name));
                } else if program.external(unit, name).1.is_some()
                    && symbols.may_rename_in_library(program, unit, name)
                {
                    hidden.push((unit, name));
                } else {
                    taken.insert(name);
                    symbols_used.extend(selection.units[&unit].followed.get(&name));
                }
            }
        }
        let mut keepers = HashMap::default();
        for (unit, name) in hidden {
            let library = program.library(unit);
            if selection.is_object()
                || taken.contains(&name)
                || *keepers.entry(name).or_insert(library) != library
            {
                let spelling = self.in_library(name, unit);
                self.renaming(unit).ordinary.insert(name, spelling);
            }
        }
        taken.extend(keepers.keys());
        symbols_used.extend(keepers.keys());
        for (unit, name) in private {
            // Some drivers export inline functions, so in an object they need names that no other has.
            let exposed = symbols.declarations(unit, name).iter().all(|&site| {
                let declaration = program.declaration(site);
                matches!(declaration.entity, Entity::Function | Entity::Data)
                    && !declaration.specifiers.is_static
            });
            // A file that cannot be renamed gives way only where it must.
            let clashes = [&mut taken, &mut symbols_used].map(|names| !names.insert(name));
            if clashes[usize::from(program.blind_spot(unit).is_some())]
                || (selection.is_object() && exposed)
            {
                let spelling = self.in_file(name, unit);
                self.renaming(unit).ordinary.insert(name, spelling);
            }
        }
    }

    fn tags(&mut self, unifier: &Unifier) -> Result<()> {
        let program = self.program;
        let mut classes: Vec<Vec<(usize, TagId)>> = Vec::new();
        let mut class_of = HashMap::default();
        for &unit in &self.order {
            for &tag in &program.units[unit].tags {
                let class = *class_of.entry(unifier.leader(tag)).or_insert(classes.len());
                classes.resize(classes.len().max(class + 1), Vec::new());
                classes[class].push((unit, tag));
            }
        }
        let mut taken: HashSet<Word> = self.fixed_tags.values().map(|token| token.word).collect();
        for (number, class) in classes.iter().enumerate() {
            let (first_unit, first) = (class[0].0, &program.types[class[0].1]);
            let mut uses = class
                .iter()
                .filter_map(|(unit, tag)| Some((*unit, self.fixed_tags.get(tag)?)));
            let fixed = uses.next().map(|(_, token)| token.word);
            if let Some((unit, token)) = uses.find(|(_, token)| Some(token.word) != fixed) {
                return Err(program.unsure(unit, token, "another kernel has this type under another tag, and the types of kernels' arguments keep their names"));
            }
            let kept = fixed.or_else(|| {
                first.name.filter(|&name| {
                    class
                        .iter()
                        .all(|&(_, tag)| program.types[tag].name == Some(name))
                        && taken.insert(name)
                })
            });
            let spelling = match kept {
                Some(name) => program.spellings.text(name).into_owned(),
                None if first.name.is_none() && class.len() == 1 => continue,
                None => format!(
                    "{}{number:04x}",
                    self.in_file(
                        first.name.or(first.alias).unwrap_or(first.keyword),
                        first_unit
                    )
                ),
            };
            for &(unit, tag) in class {
                let renaming = self.renaming(unit);
                let name = program.types[tag].name.filter(|&name| Some(name) != kept);
                renaming
                    .tags
                    .extend(name.map(|name| (name, spelling.clone())));
                renaming
                    .shared
                    .extend((class.len() > 1).then(|| (tag, spelling.clone())));
            }
        }
        Ok(())
    }
}
