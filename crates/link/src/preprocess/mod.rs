//! A C99 preprocessor that leaves the driver's macros to the driver.
//!
//! Linking needs to see what each source file defines, and joining files needs their macros gone,
//! so the user's macros, conditions and includes are all resolved here. A name that the user did not
//! define passes through untouched. A condition that tests such a name is put to an [`Oracle`].

mod conditional;
mod constant;
mod directive;
mod expand;
mod lex;
mod macros;
#[cfg(test)]
mod tests;
mod token;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

pub(crate) use self::constant::evaluate;
pub use self::directive::{Header, named_headers};
use self::expand::Pending;
use self::lex::lex;
use self::macros::Macro;
pub(crate) use self::token::{Class, Spellings, Token, Word, quote, unquote};
use crate::error::Result;
use crate::limits;
use crate::options::{DriverOptions, MacroOption};
use crate::oracle::Oracle;
use crate::sources::Sources;

/// What the source files of one program share.
#[derive(Default)]
pub(crate) struct Preprocessor<'a> {
    pub spellings: Spellings,
    /// Headers that many libraries hold are read once.
    lexed: HashMap<&'a [u8], Rc<[Token]>>,
    work: usize,
    /// Carry on past `#error` and missing headers, to see as much of the source as possible.
    lenient: bool,
    /// What a lenient run did not find, and in which file.
    pub missing_headers: Vec<(usize, Header)>,
}

impl<'a> Preprocessor<'a> {
    pub fn lenient() -> Self {
        Self {
            lenient: true,
            ..Self::default()
        }
    }

    /// Starts the count towards [`limits::EXPANSION`] again.
    pub fn renew_allowance(&mut self) {
        self.work = 0;
    }

    /// The tokens of one of the library's source files.
    pub fn run(
        &mut self,
        sources: &'a Sources,
        file: usize,
        oracle: &mut Oracle,
    ) -> Result<Vec<Token>> {
        let mut pass = Pass {
            shared: self,
            sources,
            options: sources.options.significant(),
            oracle,
            files: Vec::new(),
            conditionals: Vec::new(),
            macros: HashMap::default(),
            pushed_macros: HashMap::default(),
            expanding: HashSet::default(),
            pending: Vec::new(),
            once: HashSet::default(),
            guards: HashMap::default(),
            restore: Vec::new(),
            nesting: 0,
            counter: 0,
        };
        pass.apply_options()?;
        pass.enter(file)?;
        let mut tokens = Vec::new();
        while let Some(token) = pass.next_expanded()? {
            match token.class {
                Class::Name if pass.bytes(&token) == b"_Pragma" => pass.pragma_operator(token)?,
                _ => tokens.push(token),
            }
            pass.copy_plain_text(&mut tokens);
        }
        tokens.append(&mut pass.restore);
        Ok(tokens)
    }
}

/// A file that is being read.
struct OpenFile {
    index: usize,
    tokens: Rc<[Token]>,
    next: usize,
    /// What `#line` has made of the file's name and line numbers.
    name: Word,
    line_shift: u32,
    /// How many conditionals were open when the file was entered.
    outer_conditionals: usize,
}

impl OpenFile {
    fn placed(&self, token: &Token) -> Token {
        Token {
            file: self.name,
            line: token.line.wrapping_add(self.line_shift),
            ..*token
        }
    }
}

/// One run over one source file and its headers.
struct Pass<'p, 'a> {
    shared: &'p mut Preprocessor<'a>,
    sources: &'a Sources,
    options: DriverOptions,
    oracle: &'p mut Oracle,
    files: Vec<OpenFile>,
    conditionals: Vec<conditional::Conditional>,
    /// The user's macros. `None` is a name that the user has undefined.
    macros: HashMap<Word, Option<Rc<Macro>>>,
    pushed_macros: HashMap<Word, Vec<Option<Option<Rc<Macro>>>>>,
    expanding: HashSet<Word>,
    /// What is read before the file goes on. The last comes first.
    pending: Vec<Pending>,
    /// Files with `#pragma once`.
    once: HashSet<usize>,
    /// Files that are empty while this macro is defined, and so need not be read again.
    guards: HashMap<usize, Word>,
    /// Directives that give the next source file the driver's original state.
    restore: Vec<Token>,
    nesting: usize,
    counter: usize,
}

impl Pass<'_, '_> {
    fn bytes(&self, token: &Token) -> &[u8] {
        self.shared.spellings.bytes(token.word)
    }

    fn text(&self, token: &Token) -> String {
        self.shared.spellings.text(token.word).into_owned()
    }

    fn error<T>(&self, token: &Token, message: impl std::fmt::Display) -> Result<T> {
        Err(self.shared.spellings.error(token, message))
    }

    fn made(&mut self, place: Token, class: Class, text: &[u8]) -> Token {
        place.replaced(class, self.shared.spellings.word(text))
    }

    /// The tokens of `text`, all in the place of `place`.
    fn lex_at(&mut self, place: Token, text: &[u8]) -> Result<Vec<Token>> {
        let tokens = lex(text, place.file, &mut self.shared.spellings)?;
        Ok(tokens
            .into_iter()
            .map(|token| Token {
                line: place.line,
                column: place.column,
                ..token
            })
            .collect())
    }

    fn spend(&mut self, work: usize, place: &Token) -> Result<()> {
        self.shared.work += work;
        limits::EXPANSION
            .check(self.shared.work)
            .map_err(|error| error.about(self.shared.spellings.place(place)))
    }

    fn apply_options(&mut self) -> Result<()> {
        let file = self.shared.spellings.word(b"<options>");
        for option in &self.sources.macros {
            let line = match option {
                MacroOption::Define(text) => {
                    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
                    format!("#define {name} {value}")
                }
                MacroOption::Undefine(name) => format!("#undef {name}"),
            };
            let tokens = lex(line.as_bytes(), file, &mut self.shared.spellings)?;
            self.directive(&tokens)?;
        }
        Ok(())
    }

    fn enter(&mut self, index: usize) -> Result<()> {
        let file = &self.sources.files[index];
        let name = self.shared.spellings.word(file.name.as_bytes());
        let tokens = match self.shared.lexed.get(&file.text[..]) {
            Some(tokens) => tokens.clone(),
            None => {
                let tokens: Rc<[Token]> = lex(&file.text, name, &mut self.shared.spellings)?.into();
                self.shared.lexed.insert(&file.text, tokens.clone());
                tokens
            }
        };
        if let Some(&first) = tokens.first() {
            self.spend(
                tokens.len(),
                &Token {
                    file: name,
                    ..first
                },
            )?;
        }
        let outer_conditionals = self.conditionals.len();
        self.files.push(OpenFile {
            index,
            tokens,
            next: 0,
            name,
            line_shift: 0,
            outer_conditionals,
        });
        Ok(())
    }

    /// Takes the open file's tokens up to the next directive or macro in one step. Most source is
    /// such text, and this is several times quicker than asking for each token.
    fn copy_plain_text(&mut self, tokens: &mut Vec<Token>) {
        let Some(file) = self.files.last_mut().filter(|_| self.pending.is_empty()) else {
            return;
        };
        let plain = |token: &&Token| match token.class {
            Class::Name => {
                !self.macros.contains_key(&token.word)
                    && !self.shared.spellings.bytes(token.word).starts_with(b"_")
            }
            _ => !token.is(b'#'),
        };
        let before = tokens.len();
        tokens.extend(
            file.tokens[file.next..]
                .iter()
                .take_while(plain)
                .map(|token| file.placed(token)),
        );
        file.next += tokens.len() - before;
    }

    /// Reads one token or one directive from the open file. A directive may leave tokens pending.
    fn read_file(&mut self) -> Result<Option<Token>> {
        let Some(file) = self.files.last_mut() else {
            return Ok(None);
        };
        let placed = |token: &Token| file.placed(token);
        let Some(token) = file.tokens.get(file.next).map(placed) else {
            if let Some(open) = self.conditionals.get(file.outer_conditionals) {
                return self.error(&open.start, "this conditional has no #endif");
            }
            self.files.pop();
            return Ok(None);
        };
        if !(token.starts_line && token.is(b'#')) {
            file.next += 1;
            return Ok(self.active().then_some(token));
        }
        let line: Vec<Token> = first_line(&file.tokens[file.next..])
            .iter()
            .map(placed)
            .collect();
        file.next += line.len();
        self.directive(&line)?;
        Ok(None)
    }
}

fn first_line(tokens: &[Token]) -> &[Token] {
    &tokens[..1 + tokens[1..]
        .iter()
        .take_while(|token| !token.starts_line)
        .count()]
}
