//! Builds one source of pieces, each on the line and column where the user wrote it.

use crate::error::Result;
use crate::limits;
use crate::preprocess::{Spellings, Token, Word};
use crate::translation::line_directive;

/// A gap of up to this many lines is written as blank lines, and a longer one as `#line`.
const BLANK_LINES: u32 = 24;

pub(super) struct Writer<'a> {
    spellings: &'a Spellings,
    text: Vec<u8>,
    line_start: usize,
    /// The file and line that the compiler takes the current line for.
    place: Option<(Word, u32)>,
    /// The next piece did not follow the last one in the source, so they must not touch.
    apart: bool,
}

impl<'a> Writer<'a> {
    pub fn new(spellings: &'a Spellings) -> Self {
        Self {
            spellings,
            text: Vec::new(),
            line_start: 0,
            place: None,
            apart: false,
        }
    }

    fn at_line_start(&self) -> bool {
        self.line_start == self.text.len()
    }

    fn push(&mut self, text: &[u8]) {
        for end in memchr::memchr_iter(b'\n', text) {
            self.line_start = self.text.len() + end + 1;
            self.place = self.place.map(|(file, line)| (file, line.wrapping_add(1)));
        }
        self.text.extend(text);
    }

    fn end_line(&mut self) {
        if !self.at_line_start() {
            self.push(b"\n");
        }
    }

    fn go_to(&mut self, token: &Token) {
        match self.place {
            Some((file, line))
                if file == token.file
                    && (line..=line.saturating_add(BLANK_LINES)).contains(&token.line) =>
            {
                (line..token.line).for_each(|_| self.push(b"\n"));
            }
            _ => {
                self.end_line();
                self.push(&line_directive(
                    token.line as usize,
                    self.spellings.bytes(token.file),
                ));
                self.place = Some((token.file, token.line));
            }
        }
        let padding =
            usize::from(token.column).saturating_sub(self.text.len() - self.line_start + 1);
        let separate = !self.at_line_start() && (token.spaced || token.starts_line || self.apart);
        self.text
            .resize(self.text.len() + padding.max(separate.into()), b' ');
    }

    /// Writes whole lines that are not the user's.
    pub fn own_lines(&mut self, text: &str) {
        self.end_line();
        self.push(text.as_bytes());
        self.place = None;
    }

    /// Writes the user's text, whose first token is `first`.
    pub fn copy(&mut self, first: &Token, text: &[u8]) -> Result<()> {
        self.go_to(first);
        self.push(text);
        self.apart = false;
        limits::JOINED_BYTES.check(self.text.len())
    }

    /// Writes tokens that are not the user's in the place of `place`. They may be none.
    pub fn own_text(&mut self, place: &Token, text: &[u8]) -> Result<()> {
        self.apart = true;
        if !text.is_empty() {
            self.copy(place, text)?;
        }
        self.apart = true;
        Ok(())
    }

    pub fn directive(&mut self, first: &Token, text: &[u8]) -> Result<()> {
        self.end_line();
        self.copy(first, text)?;
        // The comment keeps a last token that is a backslash from joining the next line.
        self.push(if text.ends_with(b"\\") {
            b"/**/\n"
        } else {
            b"\n"
        });
        Ok(())
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.push(b"\n");
        self.text
    }
}
