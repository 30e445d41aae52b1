//! The state of the preprocessor, and its smallest steps.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::header::Header;
use super::lex::{Lexed, lex};
use super::token::{Class, Spellings, Token, Word, is_built_in};
use super::transcript::{Doubt, Kind, Passage, Transcript};
use crate::error::Result;
use crate::limits;
use crate::options::DriverOptions;
use crate::oracle::{DriverMacro, Oracle};
use crate::sources::{Origin, Sources};

/// What the source files of one program share.
#[derive(Default)]
pub(crate) struct Preprocessor<'a> {
    pub spellings: Spellings,
    /// Headers that many libraries hold are read once.
    pub(super) lexed: HashMap<&'a [u8], Rc<Lexed>>,
    /// Counts towards [`limits::EXPANSION`].
    pub work: usize,
    /// How much of [`limits::NESTING`] is withheld, where the stack may be small.
    pub nesting: usize,
    /// Carry on past `#error` and missing headers, to see as much of the source as possible.
    pub lenient: bool,
    /// The program's libraries have different options.
    pub mixed_options: bool,
    /// What a lenient run did not find, and in which file.
    pub missing_headers: Vec<(usize, Header)>,
}

impl Preprocessor<'_> {
    pub fn lenient() -> Self {
        Self {
            lenient: true,
            ..Self::default()
        }
    }
}

/// A file that is being read.
pub(super) struct OpenFile {
    pub index: usize,
    pub lexed: Rc<Lexed>,
    pub next: usize,
    /// What `#line` has made of the file's name and line numbers.
    pub name: Word,
    pub line_shift: u32,
    /// How many conditionals were open when the file was entered.
    pub outer_conditionals: usize,
}

impl OpenFile {
    pub fn placed(&self, token: &Token) -> Token {
        Token {
            file: self.name,
            line: token.line.wrapping_add(self.line_shift),
            ..*token
        }
    }

    pub fn rest(&self) -> &[Token] {
        &self.lexed.tokens[self.next..]
    }
}

pub(super) struct Conditional {
    pub start: Token,
    /// The current branch is being compiled.
    pub active: bool,
    /// No later branch may be.
    pub settled: bool,
    pub had_else: bool,
    /// The macro that it tests, while it may be its file's include guard.
    pub guard: Option<Word>,
}

pub(super) struct Macro {
    /// `None` for a macro without parentheses.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub body: Vec<Part>,
}

pub(super) struct Part {
    pub token: Token,
    pub role: Role,
    /// `##` joins it to the part before.
    pub pasted: bool,
    /// It is inside `__VA_OPT__`.
    pub optional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Itself,
    Argument(usize),
    Stringified(usize),
}

pub(super) enum Pending {
    Token(Token),
    /// The named macro's expansion ends here.
    MacroEnd(Word),
    /// The tokens that are being expanded on their own end here.
    Fence,
}

/// What has been noticed in the passage that is being read.
#[derive(Default)]
pub(super) struct Noticed {
    pub doubt: Option<&'static str>,
    pub about_files: bool,
    pub line_number: bool,
    /// A macro of the driver's was pasted or made a string.
    pub driver_operand: bool,
}

/// One run over one source file and its headers.
pub(super) struct Pass<'p, 'a> {
    pub shared: &'p mut Preprocessor<'a>,
    pub sources: &'a Sources,
    pub origin: Origin,
    pub options: DriverOptions,
    pub oracle: &'p mut Oracle,
    pub files: Vec<OpenFile>,
    pub conditionals: Vec<Conditional>,
    /// The user's macros. `None` is a name that the user has undefined.
    pub macros: HashMap<Word, Option<Rc<Macro>>>,
    pub pushed_macros: HashMap<Word, Vec<Option<Option<Rc<Macro>>>>>,
    pub expanding: HashSet<Word>,
    /// What is read before the file goes on. The last comes first.
    pub pending: Vec<Pending>,
    /// The name and text of each file with `#pragma once`.
    pub once: HashMap<&'a str, Vec<&'a [u8]>>,
    /// Files that are empty while this macro is defined, and so need not be read again.
    pub guards: HashMap<usize, Word>,
    pub nesting: usize,
    pub counter: usize,
    /// How many conditions have been evaluated.
    pub conditions: usize,
    /// Some file spells a punctuator as a digraph.
    pub digraphs: bool,
    pub noticed: Noticed,
    /// The last passage is a macro's use that the next token of the file continues.
    pub in_use: bool,
    pub tokens: Vec<Token>,
    pub transcript: Transcript<'a>,
}

impl Pass<'_, '_> {
    pub fn bytes(&self, token: &Token) -> &[u8] {
        self.shared.spellings.bytes(token.word)
    }

    pub fn text(&self, token: &Token) -> String {
        self.shared.spellings.text(token.word).into_owned()
    }

    pub fn error<T>(&self, token: &Token, message: impl std::fmt::Display) -> Result<T> {
        Err(self.shared.spellings.error(token, message))
    }

    pub fn made(&mut self, place: Token, class: Class, text: &[u8]) -> Token {
        place.replaced(class, self.shared.spellings.word(text))
    }

    /// The tokens of `text`, all in the place of `place`.
    pub fn lex_at(&mut self, place: Token, text: &[u8]) -> Result<Vec<Token>> {
        let tokens = lex(text, place.file, &mut self.shared.spellings)?.tokens;
        let placed = |token| Token {
            line: place.line,
            column: place.column,
            ..token
        };
        Ok(tokens.into_iter().map(placed).collect())
    }

    pub fn spend(&mut self, work: usize, place: &Token) -> Result<()> {
        self.shared.work += work;
        limits::EXPANSION
            .check(self.shared.work)
            .map_err(|error| error.about(self.shared.spellings.place(place)))
    }

    pub fn active(&self) -> bool {
        self.conditionals.last().is_none_or(|open| open.active)
    }

    /// Whether `token` is sure to stand for itself.
    pub fn is_plain(&self, token: &Token) -> bool {
        token.class != Class::Name || {
            let name = self.bytes(token);
            !(self.macros.contains_key(&token.word) || is_built_in(name) || name == b"_Pragma")
        }
    }

    /// Notes that a driver might expand the current passage to other tokens.
    pub fn doubt(&mut self, reason: &'static str) {
        self.noticed.doubt.get_or_insert(reason);
    }

    pub fn blind_spot(&mut self, place: Token, reason: String) {
        self.transcript
            .blind_spot
            .get_or_insert(Doubt { place, reason });
    }

    pub fn driver_macro(&mut self, name: &Token) -> DriverMacro {
        let name = self.shared.spellings.text(name.word);
        self.oracle.driver_macro(&self.options, &name)
    }

    /// Adds a passage for the last `length` tokens that were read from the open file. It became the
    /// tokens from `start` on.
    pub fn record(&mut self, kind: Kind, length: usize, start: usize) {
        let Some(file) = self.files.last() else {
            return;
        };
        let written = file.next - length..file.next;
        self.transcript.passages.push(Passage {
            kind,
            text: &self.sources.files[file.index].text,
            lexed: file.lexed.clone(),
            first: file.placed(&file.lexed.tokens[written.start]),
            written,
            tokens: start..self.tokens.len(),
            doubt: None,
            counter: 0..0,
            about_files: false,
        });
    }

    /// Puts what has been noticed since `__COUNTER__` was `counter` on the passage at `index`.
    pub fn annotate(&mut self, index: usize, counter: usize) {
        let passage = &mut self.transcript.passages[index];
        passage.doubt = self.noticed.doubt;
        passage.about_files = self.noticed.about_files;
        passage.counter = counter..self.counter;
    }
}
