//! A parsed source file: its tokens, its items and their declarations.

use std::ops::Range;

use foldhash::HashSet;

use super::keywords::{Keyword, keyword};
use super::types::{TagId, TypeId};
use crate::preprocess::{Class, Spellings, Token, Word};
use crate::vocabulary::is_plain_type;

/// Which name space a token is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A function, variable, typedef or enumerator, or a keyword.
    Ordinary,
    /// The name after `struct`, `union` or `enum`.
    Tag,
    /// A member, an attribute, or no name at all.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entity {
    Function,
    Data,
    Typedef,
    Enumerator,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Specifiers {
    pub is_static: bool,
    pub is_extern: bool,
    pub inline: bool,
    pub kernel: bool,
    pub typedef: bool,
    pub overloadable: bool,
    /// The token of the `weak` attribute.
    pub weak: Option<usize>,
    /// It has an `asm` label, so its symbol has another name.
    pub labelled: bool,
    /// It has the attribute `visibility("hidden")`.
    pub hidden: bool,
}

pub(crate) struct Declaration {
    /// The token that is its name.
    pub at: usize,
    pub entity: Entity,
    pub ty: TypeId,
    pub specifiers: Specifiers,
    pub defines: bool,
    /// A function's body, or the `= value` of data.
    pub content: Option<Range<usize>>,
    /// The tokens that name a function's parameters.
    pub parameters: Vec<usize>,
    /// It stands inside the item's function body.
    pub local: bool,
}

/// One top-level declaration, function or directive.
pub(crate) struct Item {
    pub tokens: Range<usize>,
    pub declarations: Vec<Declaration>,
    /// The structs, unions and enums whose bodies are here.
    pub tags: Vec<TagId>,
    /// The parser could not read it. It goes to the driver as it is, and may declare anything.
    pub opaque: bool,
}

/// One source file, preprocessed and parsed.
pub(crate) struct Unit {
    pub tokens: Vec<Token>,
    pub roles: Vec<Role>,
    /// For each bracket or directive edge, the index of its other end.
    pub(super) partners: Vec<u32>,
    pub items: Vec<Item>,
    /// Every struct, union and enum that it declares outside functions.
    pub tags: Vec<TagId>,
}

impl Unit {
    /// The index after the token at `at`, or after all that it opens.
    pub fn after(&self, at: usize) -> usize {
        at.max(self.partners[at] as usize) + 1
    }

    /// The indexes in `range` that are not inside its brackets or directives.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let within = move |at: usize| (at < range.end).then_some(at);
        std::iter::successors(within(range.start), move |&at| within(self.after(at)))
    }

    pub fn is(&self, at: usize, byte: u8) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is(byte))
    }

    pub(super) fn keyword(&self, at: usize, spellings: &Spellings) -> Option<Keyword> {
        keyword(
            spellings.bytes(
                self.tokens
                    .get(at)
                    .filter(|token| token.class == Class::Name)?
                    .word,
            ),
        )
    }

    /// The index after the attribute at `at`, if one is there.
    pub(super) fn after_attribute(&self, at: usize, spellings: &Spellings) -> Option<usize> {
        (self.is(at + 1, b'(') && self.keyword(at, spellings) == Some(Keyword::Attribute))
            .then(|| self.after(at + 1))
    }

    pub(super) fn skip_attributes(&self, mut at: usize, spellings: &Spellings) -> usize {
        while let Some(next) = self.after_attribute(at, spellings) {
            at = next;
        }
        at
    }

    /// Whether the name at `at` starts the operand of `sizeof`, which needs no definition.
    pub fn is_measured_at(&self, at: usize, spellings: &Spellings) -> bool {
        let before = self.tokens[..at]
            .iter()
            .rev()
            .find(|token| !token.is(b'(') && !token.is(b'*'));
        before.is_some_and(|token| {
            matches!(
                spellings.bytes(token.word),
                b"sizeof" | b"vec_step" | b"typeof" | b"__typeof__"
            )
        })
    }

    /// Whether the name at `at` looks like the declaration of a parameter or local variable.
    pub fn looks_declared_at(
        &self,
        at: usize,
        typedefs: &HashSet<Word>,
        spellings: &Spellings,
    ) -> bool {
        let starts_type = |at: usize| {
            let word = self.tokens[at].word;
            let text = spellings.bytes(word);
            let keyword = matches!(
                self.keyword(at, spellings),
                Some(Keyword::Qualifier(_) | Keyword::Sized | Keyword::Tag)
            );
            keyword
                || self.roles[at] == Role::Tag
                || is_plain_type(text)
                || text.ends_with(b"_t")
                || typedefs.contains(&word)
        };
        let Some(mut before) = (0..at).rev().find(|&at| !self.is(at, b'*')) else {
            return false;
        };
        if self.is(before, b',') {
            // One of a list: go to where the list's statement starts.
            let boundary = |token: &Token| token.opens() || token.is(b';') || token.is(b'}');
            while before > 0 && !boundary(&self.tokens[before - 1]) {
                before = (before - 1).min(self.partners[before - 1] as usize);
            }
        }
        starts_type(before)
    }
}
