//! Gives meaning to parsed declarations: their names, their linkage words and their types.

mod types;

use std::mem::take;
use std::ops::Range;

use foldhash::HashMap;

use super::keywords::Keyword;
use super::shape::{Declarator, Shape, Skeleton, Step};
use super::split::pair_brackets;
use super::types::{Form, Piece, Qualifiers, TagId, TypeId, Types};
use super::unit::{Declaration, Entity, Item, Specifiers, Unit};
use crate::error::Result;
use crate::preprocess::{Spellings, Token, Word};

impl Unit {
    pub fn parse(tokens: Vec<Token>, spellings: &mut Spellings, types: &mut Types) -> Result<Self> {
        let partners = pair_brackets(&tokens, spellings)?;
        let mut unit = Self {
            tokens,
            roles: Vec::new(),
            partners,
            items: Vec::new(),
            tags: Vec::new(),
        };
        unit.roles = unit.find_roles(spellings);
        (unit.items, unit.tags) = items(&unit, spellings, types)?;
        Ok(unit)
    }
}

/// The unit's items, and its tags.
fn items(
    unit: &Unit,
    spellings: &mut Spellings,
    types: &mut Types,
) -> Result<(Vec<Item>, Vec<TagId>)> {
    let mut reader = Reader {
        unit,
        spellings,
        types,
        names: HashMap::default(),
        tags_by_name: HashMap::default(),
        tags: Vec::new(),
        packing: vec![Vec::new()],
        slots: Vec::new(),
        declarations: Vec::new(),
        defined_tags: Vec::new(),
    };
    let mut items = Vec::new();
    let mut start = 0;
    while start < unit.tokens.len() {
        let extent = unit.extent(start, reader.spellings)?;
        let body = unit
            .is(extent.head.end, b'{')
            .then_some(extent.head.end..extent.end);
        let understood = if extent.head.is_empty()
            || unit.keyword(start, reader.spellings) == Some(Keyword::Statement)
        {
            reader.follow_packing(start..extent.end);
            body.is_none()
        } else {
            reader.declaration(extent.head, body.clone(), false)
        };
        for head in body
            .filter(|_| understood)
            .map(|body| unit.local_declarations(body, reader.spellings))
            .unwrap_or_default()
        {
            reader.declaration(head, None, true);
        }
        let (declarations, tags) = (
            take(&mut reader.declarations),
            take(&mut reader.defined_tags),
        );
        items.push(Item {
            tokens: start..extent.end,
            declarations,
            tags,
            opaque: !understood,
        });
        start = extent.end;
    }
    Ok((items, reader.tags))
}

struct Reader<'a> {
    unit: &'a Unit,
    spellings: &'a mut Spellings,
    types: &'a mut Types,
    /// What each file-scope name stands for in a type or a constant expression.
    names: HashMap<Word, Piece>,
    tags_by_name: HashMap<Word, TagId>,
    tags: Vec<TagId>,
    /// The stack of `#pragma pack`.
    packing: Vec<Vec<Piece>>,
    /// The token of each slot in the declaration that is being read.
    slots: Vec<usize>,
    declarations: Vec<Declaration>,
    defined_tags: Vec<TagId>,
}

/// A declarator, with the tokens around it that are outside all brackets.
struct Declared {
    name: Option<usize>,
    ty: TypeId,
    attributes: Vec<Range<usize>>,
    /// Its `= value` or `: width`.
    value: Option<Range<usize>>,
    parameters: Vec<usize>,
}

impl Reader<'_> {
    fn word(&self, at: usize) -> Word {
        self.unit.tokens[at].word
    }

    fn bytes(&self, at: usize) -> &[u8] {
        self.spellings.bytes(self.word(at))
    }

    /// Reads the declaration in `head`, and says whether that was possible.
    fn declaration(&mut self, head: Range<usize>, body: Option<Range<usize>>, local: bool) -> bool {
        let skeleton = Skeleton::new(self.unit, head.clone(), self.spellings);
        let Some(shape) = skeleton.parse() else {
            return false;
        };
        self.slots = skeleton.tokens;
        let all = self.declarators(&shape, head.start);
        let is_function = |types: &Types, declared: &Declared| {
            matches!(types[declared.ty].form, Form::Function { .. })
        };
        if body.is_some() && !matches!(&all[..], [only] if is_function(self.types, only)) {
            return false;
        }
        let storage = self.storage(head);
        for declared in all {
            let Some(at) = declared.name else { continue };
            let (entity, ty, meaning) = if storage.typedef {
                let ty = self.attributed(&declared);
                if let Form::Tagged(tag) = self.types[declared.ty].form {
                    let name = self.word(at);
                    self.types[tag].alias.get_or_insert(name);
                }
                (Entity::Typedef, ty, Piece::Type(ty))
            } else if is_function(self.types, &declared) {
                (Entity::Function, declared.ty, Piece::Unknown)
            } else {
                let value = declared
                    .value
                    .clone()
                    .and_then(|value| self.value(value.start + 1..value.end));
                // Data outside functions is `global` unless it says otherwise.
                let mut qualifiers = self.types[declared.ty].qualifiers;
                if qualifiers & Qualifiers::SPACES == Qualifiers::NONE {
                    qualifiers = qualifiers | Qualifiers::GLOBAL;
                }
                (
                    Entity::Data,
                    self.types.with(declared.ty, qualifiers),
                    value.map_or(Piece::Unknown, Piece::Value),
                )
            };
            if !local {
                self.names.insert(self.word(at), meaning);
            }
            let specifiers = self.with_attributes(storage, &declared.attributes);
            let content = body.clone().or(declared.value);
            let defines = content.is_some() || (entity == Entity::Data && !storage.is_extern);
            self.declarations.push(Declaration {
                at,
                entity,
                ty,
                specifiers,
                defines,
                content,
                parameters: declared.parameters,
                local,
            });
        }
        true
    }

    fn storage(&self, head: Range<usize>) -> Specifiers {
        let mut specifiers = Specifiers::default();
        for at in self.unit.outermost(head) {
            match self.unit.keyword(at, self.spellings) {
                Some(Keyword::Static) => specifiers.is_static = true,
                Some(Keyword::Extern) => specifiers.is_extern = true,
                Some(Keyword::Inline) => specifiers.inline = true,
                Some(Keyword::Kernel) => specifiers.kernel = true,
                Some(Keyword::Typedef) => specifiers.typedef = true,
                Some(Keyword::Attribute) => {
                    specifiers.kernel |= self.bytes(at).ends_with(b"kernel_exec")
                }
                _ => {}
            }
        }
        specifiers
    }

    fn with_attributes(
        &self,
        mut specifiers: Specifiers,
        attributes: &[Range<usize>],
    ) -> Specifiers {
        for at in attributes.iter().cloned().flatten() {
            match self.bytes(at) {
                b"overloadable" | b"__overloadable__" => specifiers.overloadable = true,
                b"\"hidden\"" | b"\"internal\"" => {
                    specifiers.hidden |=
                        matches!(self.bytes(at - 2), b"visibility" | b"__visibility__")
                }
                b"weak" | b"__weak__" => specifiers.weak = Some(at),
                b"asm" | b"__asm" | b"__asm__" | b"alias" => specifiers.labelled = true,
                _ => {}
            }
        }
        specifiers
    }

    fn attributes(&self, range: Range<usize>) -> Vec<Range<usize>> {
        self.unit
            .outermost(range)
            .filter_map(|at| Some(at..self.unit.after_attribute(at, self.spellings)?))
            .collect()
    }

    /// The declarators of a declaration or member whose tokens begin at `start`.
    fn declarators(&mut self, shape: &Shape, start: usize) -> Vec<Declared> {
        let (base, own_tokens) = self.base(shape);
        let end = self.slots[shape.slots.end];
        let starts: Vec<usize> = shape
            .declarators
            .iter()
            .map(|declarator| self.slots[declarator.first])
            .chain([end])
            .collect();
        let shared = [
            self.attributes(start..own_tokens.start),
            self.attributes(own_tokens.end..starts[0]),
        ]
        .concat();
        if shape.declarators.is_empty() {
            return vec![Declared {
                name: None,
                ty: base,
                attributes: shared,
                value: None,
                parameters: Vec::new(),
            }];
        }
        let declared = |(declarator, span): (&Declarator, &[usize])| {
            let value = self
                .unit
                .outermost(span[0]..span[1])
                .find(|&at| self.unit.is(at, b'=') || self.unit.is(at, b':'));
            let parameters = match declarator.steps.last() {
                Some(Step::Function { parameters, .. }) => &parameters[..],
                _ => &[],
            };
            let names = parameters
                .iter()
                .filter_map(|shape| shape.declarators.first()?.name);
            Declared {
                parameters: names.map(|slot| self.slots[slot]).collect(),
                name: declarator.name.map(|slot| self.slots[slot]),
                ty: self.derive(base, declarator),
                attributes: [&shared[..], &self.attributes(span[0]..span[1])].concat(),
                value: value.map(|at| at..self.unit.end_of_value(at, span[1])),
            }
        };
        shape
            .declarators
            .iter()
            .zip(starts.windows(2))
            .map(declared)
            .collect()
    }
}
