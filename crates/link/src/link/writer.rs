//! Turns tokens back into source, each on the line and column where the user wrote it.

use super::log::DRIVERS_NAMES;
use crate::error::Result;
use crate::limits;
use crate::preprocess::{Class, Spellings, Token, Word, quote};

/// A gap of up to this many lines is written as blank lines, and a longer one as `#line`.
const BLANK_LINES: u32 = 24;

pub(super) struct Writer<'a> {
    spellings: &'a Spellings,
    text: Vec<u8>,
    line_start: usize,
    /// The file and line that the compiler takes the current line for.
    place: Option<(Word, u32)>,
    in_directive: bool,
    /// The next token did not follow the last one in the source, so they must not touch.
    apart: bool,
}

impl<'a> Writer<'a> {
    pub fn new(spellings: &'a Spellings) -> Self {
        Self {
            spellings,
            text: Vec::new(),
            line_start: 0,
            place: None,
            in_directive: false,
            apart: false,
        }
    }

    fn at_line_start(&self) -> bool {
        self.line_start == self.text.len()
    }

    fn new_line(&mut self) {
        self.text.push(b'\n');
        self.line_start = self.text.len();
        if let Some((_, line)) = &mut self.place {
            *line = line.wrapping_add(1);
        }
    }

    fn end_line(&mut self) {
        if !self.at_line_start() {
            self.new_line();
        }
    }

    /// Writes directives that are not the user's.
    pub fn own_line(&mut self, text: &str) {
        self.end_line();
        self.text.extend(text.bytes());
        self.new_line();
        self.place = None;
    }

    /// Writes tokens that are not the user's, on the line of `place`.
    pub fn own_text(&mut self, place: &Token, text: &str) -> Result<()> {
        self.token(
            &Token {
                starts_line: false,
                ..place.replaced(Class::Name, place.word)
            },
            text.as_bytes(),
        )
    }

    fn go_to(&mut self, token: &Token) {
        match self.place {
            Some((file, line))
                if file == token.file
                    && (line..=line.saturating_add(BLANK_LINES)).contains(&token.line) =>
            {
                (line..token.line).for_each(|_| self.new_line());
            }
            // A macro's own tokens have the line of its name, and its arguments may have later ones.
            Some((file, line))
                if file == token.file
                    && token.expanded
                    && token.line < line
                    && !self.at_line_start()
                    && !self.text.ends_with(b"}")
                    && !self.text.ends_with(b";") => {}
            _ => {
                self.end_line();
                self.text
                    .extend(format!("#line {} ", token.line.clamp(1, i32::MAX as u32)).bytes());
                // In a log, the user's file must not be taken for the driver's own.
                let file = self.spellings.bytes(token.file);
                let taken = DRIVERS_NAMES.iter().any(|name| name.as_bytes() == file);
                self.text.extend(quote(
                    &[if taken { &b"./"[..] } else { b"" }, file].concat(),
                ));
                self.new_line();
                self.place = Some((token.file, token.line));
            }
        }
    }

    pub fn token(&mut self, token: &Token, spelling: &[u8]) -> Result<()> {
        match token.class {
            Class::Directive => {
                self.end_line();
                self.go_to(token);
                self.text.push(b'#');
                self.in_directive = true;
            }
            Class::DirectiveEnd => {
                self.new_line();
                self.in_directive = false;
                return Ok(());
            }
            _ => {
                let mut padding = 0;
                if !self.in_directive {
                    self.go_to(token);
                    padding = usize::from(token.column)
                        .saturating_sub(self.text.len() - self.line_start + 1);
                }
                if !self.at_line_start() && (token.spaced || token.expanded || self.apart) {
                    padding = padding.max(1);
                }
                self.text.resize(self.text.len() + padding, b' ');
            }
        }
        self.text.extend(spelling);
        self.apart = token.expanded;
        limits::JOINED_BYTES.check(self.text.len())
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.new_line();
        self.text
    }
}
