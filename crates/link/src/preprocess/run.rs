//! Reads a source file from start to end, one passage at a time.

use std::mem::take;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::lex::lex;
use super::pass::{Noticed, OpenFile, Pass, Preprocessor};
use super::token::{Class, Token};
use super::transcript::{Kind, Transcript};
use crate::error::Result;
use crate::oracle::{DriverMacro, Oracle, depends_on_options};
use crate::sources::{Origin, Sources};

impl<'a> Preprocessor<'a> {
    /// The tokens and the transcript of one of the library's source files.
    pub fn run(
        &mut self,
        sources: &'a Sources,
        origin: Origin,
        oracle: &mut Oracle,
    ) -> Result<(Vec<Token>, Transcript<'a>)> {
        let mut pass = Pass {
            nesting: self.nesting,
            shared: self,
            sources,
            origin,
            options: sources.options.significant(),
            oracle,
            files: Vec::new(),
            conditionals: Vec::new(),
            macros: HashMap::default(),
            pushed_macros: HashMap::default(),
            expanding: HashSet::default(),
            pending: Vec::new(),
            once: HashMap::default(),
            guards: HashMap::default(),
            counter: 0,
            conditions: 0,
            digraphs: false,
            noticed: Noticed::default(),
            in_use: false,
            tokens: Vec::new(),
            transcript: Transcript::default(),
        };
        pass.apply_options()?;
        pass.enter(origin.file)?;
        while !pass.files.is_empty() {
            pass.plain_text();
            let passage = pass.transcript.passages.len();
            if let Some(token) = pass.read_file()? {
                pass.macro_use(token, passage)?;
            }
        }
        pass.transcript
            .macros
            .extend(pass.macros.keys().chain(pass.pushed_macros.keys()));
        pass.transcript.macros.sort();
        pass.transcript.macros.dedup();
        Ok((pass.tokens, pass.transcript))
    }
}

impl Pass<'_, '_> {
    fn apply_options(&mut self) -> Result<()> {
        let file = self.shared.spellings.word(b"<options>");
        for option in &self.sources.macros {
            let tokens = lex(
                option.directive().as_bytes(),
                file,
                &mut self.shared.spellings,
            )?
            .tokens;
            self.note_option_macros(&tokens);
            self.directive(&tokens)?;
        }
        Ok(())
    }

    pub(super) fn enter(&mut self, index: usize) -> Result<()> {
        let file = &self.sources.files[index];
        let name = self.shared.spellings.word(file.name.as_bytes());
        let lexed = match self.shared.lexed.get(&file.text[..]) {
            Some(lexed) => lexed.clone(),
            None => {
                let lexed = Rc::new(lex(&file.text, name, &mut self.shared.spellings)?);
                self.shared.lexed.insert(&file.text, lexed.clone());
                lexed
            }
        };
        if let Some(&first) = lexed.tokens.first() {
            self.spend(
                lexed.tokens.len(),
                &Token {
                    file: name,
                    ..first
                },
            )?;
        }
        self.tokens.reserve(lexed.tokens.len());
        self.digraphs |= lexed.digraphs;
        self.note_option_macros(&lexed.tokens);
        let outer_conditionals = self.conditionals.len();
        self.files.push(OpenFile {
            index,
            lexed,
            next: 0,
            name,
            line_shift: 0,
            outer_conditionals,
        });
        Ok(())
    }

    fn note_option_macros(&mut self, tokens: &[Token]) {
        if !self.shared.mixed_options {
            return;
        }
        for token in tokens {
            if !depends_on_options(self.bytes(token))
                || self
                    .transcript
                    .option_macros
                    .iter()
                    .any(|known| known.0 == token.word)
            {
                continue;
            }
            let value = match self.driver_macro(token) {
                DriverMacro::Undefined => None,
                DriverMacro::Number(value) => Some(value),
                DriverMacro::Unknown => continue,
            };
            self.transcript.option_macros.push((token.word, value));
        }
    }

    /// Takes the open file's tokens up to the next directive or macro, or skips excluded ones.
    fn plain_text(&mut self) {
        let (Some(file), active) = (self.files.last(), self.active()) else {
            return;
        };
        let plain = |token: &&Token| !token.is(b'#') && (!active || self.is_plain(token));
        let (start, length) = (
            self.tokens.len(),
            file.rest().iter().take_while(plain).count(),
        );
        if active {
            self.tokens
                .extend(file.rest()[..length].iter().map(|token| file.placed(token)));
        }
        let last = self.files.len() - 1;
        self.files[last].next += length;
        if active && length > 0 {
            self.record(Kind::Plain, length, start);
        }
    }

    /// Expands `first`, and all that its expansion reads from the file. Its first passage is at `passage`.
    fn macro_use(&mut self, first: Token, passage: usize) -> Result<()> {
        let (start, counter) = (self.tokens.len(), self.counter);
        self.noticed = Noticed::default();
        self.unread(&[first]);
        while let Some(token) = self.next_expanded()? {
            match token.class {
                Class::Name if self.bytes(&token) == b"_Pragma" => self.pragma_operator(token)?,
                _ => self.tokens.push(token),
            }
            self.take_plain_pending();
        }
        self.in_use = false;
        let expands_again = |at: usize| {
            if self.tokens[at].for_driver || self.tokens[at].class != Class::Name {
                return false;
            }
            let definition = self
                .macros
                .get(&self.tokens[at].word)
                .and_then(Option::as_ref);
            definition.is_some_and(|definition| {
                definition.parameters.is_none()
                    || self.tokens.get(at + 1).is_none_or(|next| next.is(b'('))
            })
        };
        if (start..self.tokens.len()).any(expands_again) {
            self.doubt("its expansion holds the name of a macro");
        }
        let passages = &self.transcript.passages[passage..];
        let one_line = || {
            !passages[0]
                .bytes(0, passages[0].written.len())
                .contains(&b'\n')
        };
        if passages.len() > 1 {
            self.doubt("it has directives among its arguments");
        } else if self.noticed.line_number && !one_line() {
            self.doubt("compilers differ on __LINE__ in a use that spans lines");
        }
        for index in passage..self.transcript.passages.len() {
            if self.transcript.passages[index].kind == Kind::Use {
                self.transcript.passages[index].tokens = start..self.tokens.len();
                // The passages of one use share its values of the counter, so the first takes them all.
                self.annotate(
                    index,
                    if index == passage {
                        counter
                    } else {
                        self.counter
                    },
                );
            }
        }
        Ok(())
    }

    /// Reads one token of a macro's use, or one directive, from the open file.
    pub(super) fn read_file(&mut self) -> Result<Option<Token>> {
        let active = self.active();
        let Some(file) = self.files.last_mut() else {
            return Ok(None);
        };
        let in_use = take(&mut self.in_use);
        let Some(token) = file.rest().first().map(|token| file.placed(token)) else {
            if let Some(open) = self.conditionals.get(file.outer_conditionals) {
                return self.error(&open.start, "this conditional has no #endif");
            }
            self.files.pop();
            return Ok(None);
        };
        if token.starts_line && token.is(b'#') {
            let length = 1 + file.rest()[1..]
                .iter()
                .take_while(|token| !token.starts_line)
                .count();
            let line: Vec<Token> = file.rest()[..length]
                .iter()
                .map(|token| file.placed(token))
                .collect();
            file.next += length;
            let outer = take(&mut self.noticed);
            self.directive(&line)?;
            self.noticed = outer;
            return Ok(None);
        }
        file.next += 1;
        match self.transcript.passages.last_mut() {
            _ if !active => return Ok(None),
            Some(passage) if in_use => passage.written.end += 1,
            _ => self.record(Kind::Use, 1, self.tokens.len()),
        }
        self.in_use = true;
        Ok(Some(token))
    }
}
