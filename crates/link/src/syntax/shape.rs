//! The grammar of one declaration.
//!
//! The tokens are first reduced to a skeleton: every name is `x`, every qualifier is `const`, and
//! attributes, storage classes, array sizes and initialisers are left out.

use std::ops::Range;

use super::keywords::Keyword;
use super::unit::Unit;
use crate::preprocess::{Class, Spellings};

/// A word of the skeleton, by its index.
pub(super) type Slot = usize;

pub(super) struct Shape {
    /// From its first word to its `;`.
    pub slots: Range<Slot>,
    pub qualifiers: Vec<Slot>,
    pub base: Base,
    pub declarators: Vec<Declarator>,
}

pub(super) enum Base {
    Named(Slot),
    Tagged {
        keyword: Slot,
        name: Option<Slot>,
        body: Option<Body>,
    },
}

pub(super) struct Body {
    pub open: Slot,
    pub members: Vec<Shape>,
    pub enumerators: Vec<Slot>,
}

pub(super) struct Declarator {
    pub first: Slot,
    pub name: Option<Slot>,
    /// What to make of the base type, in turn, to get the declared one.
    pub steps: Vec<Step>,
}

pub(super) enum Step {
    Pointer {
        qualifiers: Vec<Slot>,
    },
    Array {
        open: Slot,
    },
    Function {
        parameters: Vec<Shape>,
        variadic: bool,
    },
}

#[derive(Default)]
pub(super) struct Skeleton {
    words: Vec<&'static str>,
    /// The token of each word.
    pub tokens: Vec<usize>,
}

impl Skeleton {
    pub fn new(unit: &Unit, head: Range<usize>, spellings: &Spellings) -> Self {
        let mut skeleton = Self::default();
        let (mut at, mut in_sized_type) = (head.start, false);
        while at < head.end {
            let token = &unit.tokens[at];
            let keyword = unit.keyword(at, spellings);
            let mut next = at + 1;
            let word = match (keyword, spellings.bytes(token.word)) {
                (Some(Keyword::Qualifier(_)), _) => "const",
                (Some(Keyword::Sized), _) if in_sized_type => "",
                (Some(Keyword::Tag), b"enum") => "enum",
                (Some(Keyword::Tag), _) => "struct",
                (Some(keyword @ (Keyword::Attribute | Keyword::Typeof)), _)
                    if unit.is(next, b'(') =>
                {
                    next = unit.after(next);
                    if keyword == Keyword::Typeof { "x" } else { "" }
                }
                (
                    Some(
                        Keyword::Static
                        | Keyword::Extern
                        | Keyword::Inline
                        | Keyword::Kernel
                        | Keyword::Typedef
                        | Keyword::Idle,
                    ),
                    _,
                ) => "",
                _ if token.class == Class::Name => "x",
                _ if token.class == Class::Directive => {
                    next = unit.after(at);
                    ""
                }
                (_, b"[") => {
                    next = unit.after(at);
                    "[]"
                }
                (_, b"=" | b":") => {
                    next = unit.end_of_value(at, head.end);
                    ""
                }
                (_, text) => ["*", "(", ")", "{", "}", ",", ";", "..."]
                    .into_iter()
                    .find(|word| word.as_bytes() == text)
                    .unwrap_or("@"),
            };
            in_sized_type =
                keyword == Some(Keyword::Sized) || (in_sized_type && matches!(word, "" | "const"));
            if !word.is_empty() {
                skeleton.push(word, at);
            }
            at = next;
        }
        skeleton.push(";", head.end);
        skeleton
    }

    /// `None` if the skeleton is not one declaration.
    pub fn parse(&self) -> Option<Shape> {
        let mut parser = Parser {
            words: &self.words,
            next: 0,
        };
        parser
            .declaration()
            .filter(|_| parser.next == self.words.len())
    }

    fn push(&mut self, word: &'static str, token: usize) {
        self.words.push(word);
        self.tokens.push(token);
    }
}

impl Unit {
    /// Where the initialiser or bit width that `start` introduces ends.
    pub(super) fn end_of_value(&self, start: usize, end: usize) -> usize {
        let ends = |&at: &usize| self.is(at, b',') || self.is(at, b';') || self.tokens[at].closes();
        self.outermost(start..end).find(ends).unwrap_or(end)
    }
}

/// It recurses only into brackets, whose depth has been checked.
struct Parser<'a> {
    words: &'a [&'static str],
    next: Slot,
}

impl Parser<'_> {
    fn peek(&self) -> &'static str {
        self.words.get(self.next).copied().unwrap_or_default()
    }

    fn take(&mut self, word: &str) -> Option<Slot> {
        (self.peek() == word).then(|| {
            self.next += 1;
            self.next - 1
        })
    }

    fn qualifiers(&mut self) -> Vec<Slot> {
        std::iter::from_fn(|| self.take("const")).collect()
    }

    /// A declaration or a member, with its `;`.
    fn declaration(&mut self) -> Option<Shape> {
        let mut shape = self.specifiers()?;
        while self.peek() != ";" {
            if !shape.declarators.is_empty() {
                self.take(",")?;
            }
            shape.declarators.push(self.declarator()?);
        }
        shape.slots.end = self.take(";")?;
        Some(shape)
    }

    fn specifiers(&mut self) -> Option<Shape> {
        let start = self.next;
        let mut qualifiers = self.qualifiers();
        let base = match self.take("x") {
            Some(name) => Base::Named(name),
            None => {
                let keyword = self.take("struct").or_else(|| self.take("enum"))?;
                let name = self.take("x");
                let body = match self.take("{") {
                    Some(open) => Some(self.body(open, self.words[keyword] == "enum")?),
                    None => name.map(|_| None)?,
                };
                Base::Tagged {
                    keyword,
                    name,
                    body,
                }
            }
        };
        qualifiers.extend(self.qualifiers());
        Some(Shape {
            slots: start..self.next,
            qualifiers,
            base,
            declarators: Vec::new(),
        })
    }

    fn body(&mut self, open: Slot, is_enum: bool) -> Option<Body> {
        let (mut members, mut enumerators) = (Vec::new(), Vec::new());
        while self.take("}").is_none() {
            if is_enum {
                enumerators.push(self.take("x")?);
                self.take(",");
            } else if self.take(";").is_none() {
                members.push(self.declaration()?);
            }
        }
        Some(Body {
            open,
            members,
            enumerators,
        })
    }

    fn declarator(&mut self) -> Option<Declarator> {
        let (first, mut steps) = (self.next, Vec::new());
        while self.take("*").is_some() {
            steps.push(Step::Pointer {
                qualifiers: self.qualifiers(),
            });
        }
        // OpenCL C has no function parameters, so a parenthesis before the name only groups.
        let (name, inner) = if self.take("(").is_some() {
            let inner = self.declarator()?;
            self.take(")")?;
            (inner.name, inner.steps)
        } else {
            (self.take("x"), Vec::new())
        };
        let pointers = steps.len();
        loop {
            if let Some(open) = self.take("[]") {
                steps.push(Step::Array { open });
            } else if self.take("(").is_some() {
                steps.push(self.parameters()?);
            } else {
                break;
            }
        }
        steps[pointers..].reverse();
        steps.extend(inner);
        Some(Declarator { first, name, steps })
    }

    fn parameters(&mut self) -> Option<Step> {
        let (mut parameters, mut variadic) = (Vec::new(), false);
        while self.take(")").is_none() {
            if variadic || !parameters.is_empty() {
                self.take(",")?;
            }
            variadic = self.take("...").is_some();
            if !variadic {
                let mut parameter = self.specifiers()?;
                parameter.declarators.push(self.declarator()?);
                parameters.push(parameter);
            }
        }
        Some(Step::Function {
            parameters,
            variadic,
        })
    }
}
