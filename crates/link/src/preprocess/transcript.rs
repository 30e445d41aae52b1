//! A source file as its author wrote it, with its headers in place, cut into passages.

use std::ops::Range;
use std::rc::Rc;

use super::lex::Lexed;
use super::token::{Token, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Tokens that are not macros.
    Plain,
    /// The use of a macro, with its arguments. Directives among those cut it into several passages.
    Use,
    /// A `#define`, `#undef`, `#pragma` or `#warning`.
    Directive,
    /// An `#if`, `#elif` or `#ifdef` that was evaluated. The text that it excluded has no passage.
    Condition { holds: bool, number: usize },
}

#[derive(Clone)]
pub(crate) struct Passage<'a> {
    pub kind: Kind,
    /// The whole file that it is in.
    pub text: &'a [u8],
    pub lexed: Rc<Lexed>,
    /// Its tokens in `lexed`.
    pub written: Range<usize>,
    /// The first of them, in the place that `#line` gave it.
    pub first: Token,
    /// What it became, among the tokens of the run.
    pub tokens: Range<usize>,
    /// Why a driver might expand it to other tokens.
    pub doubt: Option<&'static str>,
    /// The values of `__COUNTER__` that it took.
    pub counter: Range<usize>,
    /// It asks about files, which the driver does not see as files.
    pub about_files: bool,
}

impl<'a> Passage<'a> {
    /// The text of its written tokens from `start` up to `end`, both counted from its first.
    pub fn bytes(&self, start: usize, end: usize) -> &'a [u8] {
        let spans = &self.lexed.spans[self.written.clone()];
        &self.text[spans[start].start as usize..spans[end - 1].end as usize]
    }
}

/// Something that only the driver knows, and where.
pub(crate) struct Doubt {
    pub place: Token,
    pub reason: String,
}

#[derive(Default)]
pub(crate) struct Transcript<'a> {
    pub passages: Vec<Passage<'a>>,
    /// Every name that the file or its options define or undefine as a macro.
    pub macros: Vec<Word>,
    /// Why the driver may see names in the file that are not among its tokens.
    pub blind_spot: Option<Doubt>,
    /// The driver's macros that the file names and that depend on options, each with its value
    /// under the file's own. It is filled only in a program whose libraries' options differ.
    pub option_macros: Vec<(Word, Option<i64>)>,
}
