//! Checks each declaration of a symbol against its definition.
//!
//! Every source file has its own structs, but the compiler needs a declaration and a definition to
//! use the very same ones. So the tags that meet in a symbol's type are merged into one class.

use foldhash::HashMap;

use super::program::{Program, Site};
use super::select::Selection;
use super::symbols::{Key, Symbols};
use crate::syntax::{Form, Piece, Qualifiers, TagId, TypeId};
use crate::vocabulary::is_plain_type;

/// How well two types agree, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Same,
    /// They differ in `const` or `volatile`, which changes no machine code.
    Loose,
    /// Only the compiler can tell, as with `size_t` and `ulong`.
    Unsure,
    Different,
}

/// How much is known of a type without asking the device.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Known,
    KnownInteger,
    /// An enum or a `size_t`: an integer type of the device's choice.
    SomeInteger,
    Unknown,
}

#[derive(Clone, Default)]
pub(super) struct Unifier {
    /// Leads from a tag towards the first one of its class to have a body.
    parents: HashMap<TagId, TagId>,
    /// Pairs of units with a declaration and a definition that may not be the same to a linker.
    pub doubtful: Vec<(usize, usize)>,
}

impl Unifier {
    /// The classes, and a message for each declaration that plainly does not fit.
    pub fn check(
        program: &Program,
        symbols: &Symbols,
        selection: &Selection,
    ) -> (Self, Vec<String>) {
        let mut unifier = Self::default();
        let mut problems = Vec::new();
        let mut first_seen: HashMap<Key, Site> = HashMap::default();
        for site in selection.external_sites(program, symbols) {
            let key = Key::of(program, site);
            let winner = symbols
                .winner(&key)
                .filter(|winner| selection.units.contains_key(&winner.unit));
            let model = winner.unwrap_or_else(|| *first_seen.entry(key).or_insert(site));
            if model != site {
                problems.extend(unifier.check_pair(program, site, model));
            }
        }
        (unifier, problems)
    }

    fn check_pair(&mut self, program: &Program, site: Site, model: Site) -> Option<String> {
        let [own, wanted] = [site, model].map(|site| program.declaration(site).ty);
        let standards = [site, model].map(|site| {
            program.members[program.library(site.unit)]
                .sources
                .options
                .standard()
        });
        let mut comparison = Comparison::new(program, self, standards[0] != standards[1]);
        let fit = comparison.symbol(own, wanted);
        let Comparison {
            differing_tag,
            fragile,
            ..
        } = comparison;
        self.doubtful
            .extend((fit == Fit::Unsure || fragile).then_some((site.unit, model.unit)));
        if fit != Fit::Different {
            return None;
        }
        let side = |site: Site| {
            let declaration = program.declaration(site);
            let verb = if declaration.defines {
                "defined"
            } else {
                "declared"
            };
            format!(
                "{verb} as {} at {}",
                program.types.describe(declaration.ty, &program.spellings),
                program.place_of(site)
            )
        };
        let detail = differing_tag.map(|tag| {
            format!(
                "; the two definitions of '{}' differ",
                program.types.describe_tag(tag, &program.spellings)
            )
        });
        let name = program.spellings.text(program.name(site));
        Some(format!(
            "mismatched signature of '{name}': {}, but {}{}",
            side(site),
            side(model),
            detail.unwrap_or_default()
        ))
    }

    /// Makes two files' types one, if they surely agree.
    pub fn merge(&mut self, program: &Program, a: TypeId, b: TypeId) -> bool {
        Comparison::new(program, self, false).value(a, b) == Fit::Same
    }

    /// The tag that stands for the class of `tag`.
    pub fn leader(&self, mut tag: TagId) -> TagId {
        while let Some(&parent) = self.parents.get(&tag) {
            tag = parent;
        }
        tag
    }
}

struct Comparison<'a> {
    program: &'a Program<'a>,
    unifier: &'a mut Unifier,
    /// Pairs still to compare, and whether each is inside a struct.
    pending: Vec<(TypeId, TypeId, bool)>,
    /// The tags that were given a parent on trust, before their members were compared.
    merged: Vec<TagId>,
    differing_tag: Option<TagId>,
    /// The types agree as source, but separate objects might lower them differently.
    fragile: bool,
    /// The two sides have different language versions, so a bare pointer may be private or generic.
    generic_varies: bool,
}

impl<'a> Comparison<'a> {
    fn new(program: &'a Program<'a>, unifier: &'a mut Unifier, generic_varies: bool) -> Self {
        Self {
            program,
            unifier,
            pending: Vec::new(),
            merged: Vec::new(),
            differing_tag: None,
            fragile: false,
            generic_varies,
        }
    }

    fn symbol(&mut self, a: TypeId, b: TypeId) -> Fit {
        let types = &self.program.types;
        match (&types[a].form, &types[b].form) {
            (
                Form::Function {
                    result: a,
                    parameters: all_a,
                    variadic,
                    ..
                },
                Form::Function {
                    result: b,
                    parameters: all_b,
                    variadic: variadic_b,
                    ..
                },
            ) => {
                if all_a.len() != all_b.len() || variadic != variadic_b {
                    return Fit::Different;
                }
                all_a
                    .iter()
                    .zip(all_b.iter())
                    .chain([(a, b)])
                    .map(|(&a, &b)| self.value(a, b))
                    .max()
                    .unwrap_or(Fit::Same)
            }
            _ => self.value(a, b),
        }
    }

    /// Compares two types through and through. Their tags stay merged only if they surely agree.
    fn value(&mut self, a: TypeId, b: TypeId) -> Fit {
        let (mut fit, mut of_members) = (Fit::Same, Fit::Same);
        let mut seen = foldhash::HashSet::default();
        self.pending.push((a, b, false));
        while let Some((a, b, inside)) = self.pending.pop() {
            if a != b && seen.insert((a, b, inside)) {
                let step = self.step(a, b, inside);
                fit = fit.max(step);
                if inside || matches!(self.program.types[a].form, Form::Tagged(_)) {
                    of_members = of_members.max(step);
                }
            }
        }
        if of_members == Fit::Different {
            self.differing_tag = self.differing_tag.or(self.merged.first().copied());
        }
        for tag in self.merged.drain(..).filter(|_| of_members > Fit::Loose) {
            self.unifier.parents.remove(&tag);
        }
        fit
    }

    /// Compares the outermost layer of two types, and queues what is inside.
    fn step(&mut self, a: TypeId, b: TypeId, inside: bool) -> Fit {
        let (types, spellings) = (&self.program.types, &self.program.spellings);
        let certainty = |form: &Form| match form {
            Form::Named(name) => match spellings.bytes(*name) {
                b"char" | b"uchar" | b"short" | b"ushort" | b"int" | b"uint" | b"long"
                | b"ulong" => Certainty::KnownInteger,
                b"size_t" | b"ptrdiff_t" | b"intptr_t" | b"uintptr_t" | b"signed char" => {
                    Certainty::SomeInteger
                }
                name if is_plain_type(name) => Certainty::Known,
                _ => Certainty::Unknown,
            },
            Form::Tagged(tag) if spellings.bytes(types[*tag].keyword) == b"enum" => {
                Certainty::SomeInteger
            }
            Form::Attributed(..) => Certainty::Unknown,
            _ => Certainty::Known,
        };
        let fit = match (&types[a].form, &types[b].form) {
            (Form::Named(a), Form::Named(b)) if a == b => Fit::Same,
            (Form::Tagged(a), Form::Tagged(b)) => self.tags(*a, *b),
            (Form::Pointer(a), Form::Pointer(b)) => {
                self.fragile |= self.generic_varies
                    && types[*a].qualifiers & Qualifiers::SPACES == Qualifiers::NONE;
                self.pending.push((*a, *b, inside));
                Fit::Same
            }
            (Form::Array(a, size_a), Form::Array(b, size_b)) => {
                self.pending.push((*a, *b, inside));
                match (&size_a[..], &size_b[..]) {
                    ([], _) | (_, []) if !inside => Fit::Same,
                    ([Piece::Value(a)], [Piece::Value(b)]) if a != b => Fit::Different,
                    _ => self.pieces(size_a, size_b, inside),
                }
            }
            (Form::Attributed(a, attributes_a), Form::Attributed(b, attributes_b)) => {
                self.pending.push((*a, *b, inside));
                self.pieces(attributes_a, attributes_b, inside)
            }
            (Form::Function { .. }, Form::Function { .. }) => Fit::Unsure,
            (a, b) => match (
                certainty(a).min(certainty(b)),
                certainty(a).max(certainty(b)),
            ) {
                (_, Certainty::Unknown)
                | (Certainty::KnownInteger | Certainty::SomeInteger, Certainty::SomeInteger) => {
                    Fit::Unsure
                }
                _ => Fit::Different,
            },
        };
        fit.max(qualifiers(types[a].qualifiers, types[b].qualifiers))
    }

    fn tags(&mut self, a: TagId, b: TagId) -> Fit {
        let types = &self.program.types;
        self.fragile |= types[a].definition.is_some() != types[b].definition.is_some();
        let mut pair = [a, b].map(|tag| self.unifier.leader(tag));
        pair.sort_by_key(|&tag| (types[tag].definition.is_none(), tag));
        let [leader, other] = pair;
        if leader == other {
            return Fit::Same;
        }
        if types[leader].keyword != types[other].keyword {
            return Fit::Different;
        }
        self.unifier.parents.insert(other, leader);
        self.merged.push(other);
        let (Some(a), Some(b)) = (&types[leader].definition, &types[other].definition) else {
            return Fit::Same;
        };
        if !a
            .members
            .iter()
            .map(|member| member.0)
            .eq(b.members.iter().map(|member| member.0))
        {
            return Fit::Different;
        }
        self.pending.extend(
            a.members
                .iter()
                .zip(&b.members)
                .map(|(a, b)| (a.1, b.1, true)),
        );
        self.pieces(&a.layout, &b.layout, true)
    }

    fn pieces(&mut self, a: &[Piece], b: &[Piece], inside: bool) -> Fit {
        let alike = |pair: (&Piece, &Piece)| {
            matches!(pair, (Piece::Type(_), Piece::Type(_)))
                || (pair.0 == pair.1 && *pair.0 != Piece::Unknown)
        };
        if a.len() != b.len() || !a.iter().zip(b).all(alike) {
            return Fit::Unsure;
        }
        for pair in a.iter().zip(b) {
            if let (Piece::Type(a), Piece::Type(b)) = pair {
                self.pending.push((*a, *b, inside));
            }
        }
        Fit::Same
    }
}

fn qualifiers(a: Qualifiers, b: Qualifiers) -> Fit {
    let differ = |mask| a & mask != b & mask;
    if differ(Qualifiers::NAMED_SPACES | Qualifiers::ACCESS) {
        Fit::Different
    } else if differ(Qualifiers::SPACES) {
        Fit::Unsure
    } else if a != b {
        Fit::Loose
    } else {
        Fit::Same
    }
}
