//! The structure that brackets alone give: where items end, and which names are tags or members.

use std::ops::Range;

use super::keywords::Keyword;
use super::unit::{Role, Unit};
use crate::error::Result;
use crate::limits;
use crate::preprocess::{Class, Spellings, Token};

/// For each token, the index of its partner if it is a bracket or a directive's edge, and else its own.
pub(super) fn pair_brackets(tokens: &[Token], spellings: &Spellings) -> Result<Vec<u32>> {
    let mut partners: Vec<u32> = (0..tokens.len() as u32).collect();
    let mut open: Vec<usize> = Vec::new();
    let mut directive = None;
    for (at, token) in tokens.iter().enumerate() {
        let opener = match token.class {
            Class::Directive => {
                directive = Some(at);
                None
            }
            Class::DirectiveEnd => directive.take(),
            Class::Symbol if directive.is_none() => match spellings.bytes(token.word) {
                b"(" | b"[" | b"{" => {
                    open.push(at);
                    limits::NESTING
                        .check(open.len())
                        .map_err(|error| error.about(spellings.place(token)))?;
                    None
                }
                &[closer @ (b')' | b']' | b'}')] => match open.pop() {
                    Some(opener)
                        if tokens[opener].is(if closer == b')' { b'(' } else { closer - 2 }) =>
                    {
                        Some(opener)
                    }
                    Some(opener) => {
                        let (text, place) = (
                            spellings.text(tokens[opener].word),
                            spellings.place(&tokens[opener]),
                        );
                        return Err(spellings.error(
                            token,
                            format_args!(
                                "'{}' does not close the '{text}' at {place}",
                                closer as char
                            ),
                        ));
                    }
                    None => {
                        return Err(spellings.error(
                            token,
                            format_args!("this '{}' closes nothing", closer as char),
                        ));
                    }
                },
                [b'"' | b'\'' | b'L', ..] => {
                    return Err(spellings.error(token, "this quote is never closed"));
                }
                [b'#', ..] => return Err(spellings.error(token, "stray '#'")),
                _ => None,
            },
            _ => None,
        };
        if let Some(opener) = opener {
            partners.swap(opener, at);
        }
    }
    match open.pop() {
        Some(at) => Err(spellings.error(
            &tokens[at],
            format_args!("this '{}' is never closed", spellings.text(tokens[at].word)),
        )),
        None => Ok(partners),
    }
}

/// An item's tokens up to its `;` or its body, and where the item ends.
pub(super) struct Extent {
    pub head: Range<usize>,
    pub end: usize,
}

impl Unit {
    /// The item that starts at `start`. A directive has an empty head.
    pub(super) fn extent(&self, start: usize, spellings: &Spellings) -> Result<Extent> {
        if self.tokens[start].class == Class::Directive {
            return Ok(Extent {
                head: start..start,
                end: self.after(start),
            });
        }
        let (mut at, mut last) = (start, start);
        let (mut body_may_follow, mut initialised) = (true, false);
        while let Some(token) = self.tokens.get(at) {
            if token.is(b';') || (token.is(b'{') && body_may_follow && !initialised) {
                return Ok(Extent {
                    head: start..at,
                    end: self.after(at),
                });
            }
            let attribute_end = self.after_attribute(at, spellings);
            if attribute_end.is_none() && token.class != Class::Directive {
                body_may_follow = token.is(b'(') || token.is(b'[');
                initialised |= token.is(b'=');
                last = self.after(at) - 1;
            }
            at = attribute_end.unwrap_or_else(|| self.after(at));
        }
        Err(spellings.error(
            &self.tokens[last],
            "expected ';' before the end of the file",
        ))
    }

    /// The heads of statements in `body` that declare a function or something `extern`.
    pub(super) fn local_declarations(
        &self,
        body: Range<usize>,
        spellings: &Spellings,
    ) -> Vec<Range<usize>> {
        let is_name = |at: usize| self.tokens[at].class == Class::Name;
        let starts = (body.start + 1..body.end)
            .filter(|&at| is_name(at) && b";{}".iter().any(|&byte| self.is(at - 1, byte)));
        let head = |start: usize| {
            let first = self.keyword(start, spellings);
            let names = (start..body.end).take_while(|&at| is_name(at)).count();
            let prototype = names > 1
                && self.is(start + names, b'(')
                && self.keyword(start + names - 1, spellings).is_none();
            if first != Some(Keyword::Extern) && (!prototype || first == Some(Keyword::Statement)) {
                return None;
            }
            let end = self
                .outermost(start..body.end)
                .find(|&at| b";{}=".iter().any(|&byte| self.is(at, byte)))?;
            self.is(end, b';').then_some(start..end)
        };
        starts.filter_map(head).collect()
    }

    pub(super) fn find_roles(&self, spellings: &Spellings) -> Vec<Role> {
        let role = |token: &Token| {
            if token.class == Class::Name {
                Role::Ordinary
            } else {
                Role::Other
            }
        };
        let mut roles: Vec<Role> = self.tokens.iter().map(role).collect();
        let mut other = |at: usize, role| {
            if let Some(old @ Role::Ordinary) = roles.get_mut(at) {
                *old = role;
            }
        };
        for (at, token) in self.tokens.iter().enumerate() {
            match spellings.bytes(token.word) {
                _ if token.class == Class::Directive => {
                    // A directive's words are its own, such as `OFF`, except in a loop's constants.
                    let unroll = spellings.bytes(self.tokens[at + 1].word) == b"unroll";
                    let mut constant = false;
                    for inner in at + 1..self.after(at) {
                        if !constant {
                            other(inner, Role::Other);
                        }
                        let word = spellings.bytes(self.tokens[inner].word);
                        constant = unroll
                            || word.ends_with(b"_count")
                            || word.ends_with(b"_width")
                            || (constant && word != b")");
                    }
                }
                b"." | b"->" => other(at + 1, Role::Other),
                b"offsetof" | b"__builtin_offsetof" if self.is(at + 1, b'(') => {
                    let commas = self
                        .outermost(at + 2..self.after(at + 1))
                        .filter(|&at| self.is(at, b','));
                    commas.for_each(|comma| other(comma + 1, Role::Other));
                }
                b"__attribute__" | b"__attribute"
                    if self.is(at + 1, b'(') && self.is(at + 2, b'(') =>
                {
                    self.outermost(at + 3..self.after(at + 2))
                        .for_each(|name| other(name, Role::Other));
                }
                keyword @ (b"struct" | b"union" | b"enum") => {
                    let mut next = self.skip_attributes(at + 1, spellings);
                    if self
                        .tokens
                        .get(next)
                        .is_some_and(|token| token.class == Class::Name)
                    {
                        other(next, Role::Tag);
                        next += 1;
                    }
                    if keyword != b"enum" && self.is(next, b'{') {
                        self.member_names(next, spellings)
                            .for_each(|member| other(member, Role::Other));
                    }
                }
                _ => {}
            }
        }
        roles
    }

    /// The names that the struct body opening at `open` declares. OpenCL C has no function pointers,
    /// so a member's name is the last word before `;`, `,`, `[` or `:`, or else is in `(*name)`.
    fn member_names(&self, open: usize, spellings: &Spellings) -> impl Iterator<Item = usize> {
        self.outermost(open + 1..self.after(open) - 1)
            .filter_map(move |at| {
                if self.is(at, b'(') {
                    return self.is(at + 1, b'*').then(|| at + 2);
                }
                let next = self.skip_attributes(at + 1, spellings);
                b";,[:"
                    .iter()
                    .any(|&byte| self.is(next, byte))
                    .then_some(at)
            })
    }
}
