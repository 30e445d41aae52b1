//! The type that a declaration's specifiers and declarators spell.

use std::ops::Range;

use super::{Declared, Reader};
use crate::preprocess::{Class, Word, evaluate};
use crate::syntax::keywords::Keyword;
use crate::syntax::shape::{Base, Body, Declarator, Shape, Slot, Step};
use crate::syntax::types::{Definition, Form, Piece, Qualifiers, TagId, TypeId};
use crate::syntax::unit::{Declaration, Entity, Role, Specifiers};

impl Reader<'_> {
    pub(super) fn follow_packing(&mut self, directive: Range<usize>) {
        if directive.len() < 5 || self.bytes(directive.start + 1) != b"pack" {
            return;
        }
        let has = |word: &[u8]| directive.clone().any(|at| self.bytes(at) == word);
        let (push, pop) = (has(b"push"), has(b"pop"));
        let numbers = directive.filter(|&at| self.unit.tokens[at].class == Class::Number);
        let size: Vec<Piece> = numbers.map(|at| Piece::Word(self.word(at))).collect();
        if push {
            self.packing.extend_from_within(self.packing.len() - 1..);
        } else if pop && self.packing.len() > 1 {
            self.packing.pop();
        }
        if let Some(current) = self
            .packing
            .last_mut()
            .filter(|_| !size.is_empty() || !(push || pop))
        {
            *current = size;
        }
    }

    /// The declared type together with its attributes and bit width.
    pub(super) fn attributed(&mut self, declared: &Declared) -> TypeId {
        let ranges = declared.attributes.iter().chain(&declared.value).cloned();
        let pieces: Vec<Piece> = ranges.flat_map(|range| self.pieces(range)).collect();
        if pieces.is_empty() {
            return declared.ty;
        }
        let plain = self.types.with(declared.ty, Qualifiers::NONE);
        self.types.add(
            Form::Attributed(plain, pieces.into()),
            self.types[declared.ty].qualifiers,
        )
    }

    fn qualifiers(&self, slots: &[Slot]) -> Qualifiers {
        slots.iter().fold(Qualifiers::NONE, |all, &slot| {
            match self.unit.keyword(self.slots[slot], self.spellings) {
                Some(Keyword::Qualifier(qualifier)) => all | qualifier,
                _ => all,
            }
        })
    }

    /// The type that the specifiers name, and the tokens that are the type's own.
    pub(super) fn base(&mut self, shape: &Shape) -> (TypeId, Range<usize>) {
        let (ty, tokens) = match &shape.base {
            Base::Named(slot) => (
                self.named(self.slots[*slot]),
                self.slots[*slot]..self.slots[*slot] + 1,
            ),
            Base::Tagged {
                keyword,
                name,
                body,
            } => {
                let at = self.slots[*keyword];
                let tag = self.tag(self.word(at), name.map(|slot| self.word(self.slots[slot])));
                let end = body
                    .as_ref()
                    .map_or(at + 1, |body| self.define(tag, at, body));
                (self.types[tag].ty, at..end)
            }
        };
        (
            self.types.with(
                ty,
                self.types[ty].qualifiers | self.qualifiers(&shape.qualifiers),
            ),
            tokens,
        )
    }

    fn named(&mut self, at: usize) -> TypeId {
        let word = match self.unit.keyword(at, self.spellings) {
            Some(Keyword::Sized) => self.sized(at),
            Some(Keyword::Typeof) => {
                let operand = self.pieces(at + 1..self.unit.after(at + 1));
                let name = self.types.add(Form::Named(self.word(at)), Qualifiers::NONE);
                return self
                    .types
                    .add(Form::Attributed(name, operand.into()), Qualifiers::NONE);
            }
            _ => match self.names.get(&self.word(at)) {
                Some(Piece::Type(ty)) => return *ty,
                _ => self.word(at),
            },
        };
        self.types.add(Form::Named(word), Qualifiers::NONE)
    }

    /// OpenCL's one-word name for a type such as `unsigned long int`.
    fn sized(&mut self, start: usize) -> Word {
        let words = (start..).take_while(|&at| self.unit.keyword(at, self.spellings).is_some());
        let count = |word: &[u8]| words.clone().filter(|&at| self.bytes(at) == word).count();
        let size = match (count(b"char"), count(b"short"), count(b"long")) {
            // A type of its own to the compiler, though it behaves as `char` does.
            (1.., ..) if count(b"signed") > 0 => "signed char",
            (1.., ..) => "char",
            (_, 1.., _) => "short",
            (.., 0) => "int",
            (.., 1) => "long",
            _ => "long long",
        };
        let sign = if count(b"unsigned") > 0 { "u" } else { "" };
        self.spellings.word(format!("{sign}{size}").as_bytes())
    }

    fn tag(&mut self, keyword: Word, name: Option<Word>) -> TagId {
        if let Some(&tag) = name.and_then(|name| self.tags_by_name.get(&name)) {
            return tag;
        }
        let tag = self.types.add_tag(keyword, name);
        self.tags.push(tag);
        self.tags_by_name.extend(name.map(|name| (name, tag)));
        tag
    }

    /// Reads the body of the tag whose keyword is at `start`, and gives where its tokens end.
    fn define(&mut self, tag: TagId, start: usize, body: &Body) -> usize {
        let open = self.slots[body.open];
        let close = self.unit.after(open);
        let end = self.unit.skip_attributes(close, self.spellings);
        let mut layout: Vec<Piece> = self
            .attributes(start..end)
            .into_iter()
            .flat_map(|range| self.pieces(range))
            .collect();
        let is_enum = self.bytes(start) == b"enum";
        layout.extend(if is_enum {
            self.enumerators(tag, &body.enumerators, close)
        } else {
            self.packing.last().cloned().unwrap_or_default()
        });
        let mut members = Vec::new();
        for member in &body.members {
            for declared in self.declarators(member, self.slots[member.slots.start - 1] + 1) {
                if let (None, Form::Tagged(inner)) =
                    (declared.name, self.types[declared.ty].form.clone())
                    && let Some(inner) = &mut self.types[inner].definition
                {
                    inner.anonymous_member = true;
                }
                members.push((
                    declared.name.map(|at| self.word(at)),
                    self.attributed(&declared),
                ));
            }
        }
        // A second body is the compiler's error to report, so it is left as it is.
        if self.types[tag].definition.is_none() {
            self.types[tag].definition = Some(Definition {
                tokens: start..end,
                open,
                members,
                layout,
                is_enum,
                anonymous_member: false,
            });
            self.defined_tags.push(tag);
        }
        end
    }

    /// Declares an enum's constants, and gives what decides the integer type that holds them.
    fn enumerators(&mut self, tag: TagId, slots: &[Slot], end: usize) -> Vec<Piece> {
        let ty = self.types[tag].ty;
        let (mut next, mut negative, mut wide) = (Some(0), false, false);
        for &slot in slots {
            let at = self.slots[slot];
            let equals = self.unit.skip_attributes(at + 1, self.spellings);
            let value = if self.unit.is(equals, b'=') {
                self.value(equals + 1..self.unit.end_of_value(equals, end))
            } else {
                next
            };
            negative |= value.is_some_and(|value| value < 0);
            wide |= value.is_some_and(|value| value.unsigned_abs() > u32::MAX.into());
            next = value.map(|value| value.wrapping_add(1));
            self.names
                .insert(self.word(at), value.map_or(Piece::Unknown, Piece::Value));
            let (entity, specifiers) = (Entity::Enumerator, Specifiers::default());
            self.declarations.push(Declaration {
                at,
                entity,
                ty,
                specifiers,
                defines: true,
                content: None,
                parameters: Vec::new(),
                local: false,
            });
        }
        vec![Piece::Value(i64::from(negative) + 2 * i64::from(wide))]
    }

    pub(super) fn derive(&mut self, mut ty: TypeId, declarator: &Declarator) -> TypeId {
        for step in &declarator.steps {
            ty = match step {
                Step::Pointer { qualifiers } => self
                    .types
                    .add(Form::Pointer(ty), self.qualifiers(qualifiers)),
                Step::Array { open } => {
                    let size = self.slots[*open] + 1..self.unit.after(self.slots[*open]) - 1;
                    let size = self
                        .value(size.clone())
                        .map_or_else(|| self.pieces(size), |value| vec![Piece::Value(value)]);
                    let element = self.types.with(ty, Qualifiers::NONE);
                    self.types
                        .add(Form::Array(element, size.into()), self.types[ty].qualifiers)
                }
                Step::Function {
                    parameters,
                    variadic,
                } => {
                    let (parameters, bounds): (Vec<_>, Vec<_>) = parameters
                        .iter()
                        .filter_map(|parameter| self.parameter(parameter))
                        .unzip();
                    let result = self.types.with(ty, Qualifiers::NONE);
                    self.types.add(
                        Form::Function {
                            result,
                            parameters: parameters.into(),
                            bounds: bounds.into(),
                            variadic: *variadic,
                        },
                        Qualifiers::NONE,
                    )
                }
            };
        }
        ty
    }

    /// A parameter's type as callers see it, and its size if it is written as an array. `None` for `void`.
    fn parameter(&mut self, shape: &Shape) -> Option<(TypeId, Option<i64>)> {
        let base = self.base(shape).0;
        let ty = shape
            .declarators
            .first()
            .map_or(base, |declarator| self.derive(base, declarator));
        let qualifiers = self.types[ty].qualifiers;
        match self.types[ty].form {
            Form::Named(word) if self.spellings.bytes(word) == b"void" => None,
            Form::Array(element, ref size) => {
                let bound = if let [Piece::Value(bound)] = size[..] {
                    Some(bound)
                } else {
                    None
                };
                let target = self.types.with(element, qualifiers);
                Some((
                    self.types.add(Form::Pointer(target), Qualifiers::NONE),
                    bound,
                ))
            }
            _ => Some((self.types.with(ty, qualifiers & Qualifiers::ACCESS), None)),
        }
    }

    pub(super) fn value(&self, range: Range<usize>) -> Option<i64> {
        let value_of = |token: &crate::preprocess::Token| match self.names.get(&token.word) {
            Some(Piece::Value(value)) => Some(*value),
            _ => None,
        };
        evaluate(&self.unit.tokens[range], self.spellings, &value_of).ok()
    }

    /// An expression in terms that mean the same in every source file.
    fn pieces(&self, range: Range<usize>) -> Vec<Piece> {
        let piece = |at: usize| match (self.unit.roles[at], self.word(at)) {
            (Role::Ordinary, word) => self.names.get(&word).copied().unwrap_or(Piece::Word(word)),
            (Role::Tag, word) => match self.tags_by_name.get(&word) {
                Some(&tag) => Piece::Type(self.types[tag].ty),
                None => Piece::Unknown,
            },
            (Role::Other, _) if self.unit.tokens[at].class == Class::Number => self
                .value(at..at + 1)
                .map_or(Piece::Word(self.word(at)), Piece::Value),
            (Role::Other, word) => Piece::Word(word),
        };
        range.map(piece).collect()
    }
}
