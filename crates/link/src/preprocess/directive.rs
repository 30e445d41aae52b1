//! The directives other than conditionals.

use super::header::Header;
use super::pass::Pass;
use super::token::{Class, Token, unquote};
use super::transcript::Kind;
use crate::error::Result;
use crate::limits;

impl Pass<'_, '_> {
    /// Handles a line that starts with `#`.
    pub(super) fn directive(&mut self, line: &[Token]) -> Result<()> {
        let [_, name, rest @ ..] = line else {
            return Ok(());
        };
        if self.conditional(*name, rest)? || !self.active() {
            return Ok(());
        }
        let (start, counter) = (self.tokens.len(), self.counter);
        match self.bytes(name) {
            b"define" => self.define(self.macro_name(name, rest)?, &rest[1..])?,
            b"undef" => drop(self.macros.insert(self.macro_name(name, rest)?.word, None)),
            b"warning" => {}
            b"pragma" => {
                self.pragma(*name, rest)?;
                if self.tokens.len() == start {
                    return Ok(());
                }
            }
            b"include" => return self.include(name, rest),
            b"line" => return self.set_line(name, rest),
            _ if name.class == Class::Number => return self.set_line(name, &line[1..]),
            b"ident" | b"sccs" => return Ok(()),
            b"error" if self.shared.lenient => return Ok(()),
            // The driver may not take this branch at all.
            b"error" if self.transcript.blind_spot.is_some() => {}
            b"error" => {
                return self.error(
                    name,
                    String::from_utf8_lossy(&self.shared.spellings.spell(rest)),
                );
            }
            _ => {
                return self.error(
                    name,
                    format_args!("#{} is not a directive", self.text(name)),
                );
            }
        }
        // The directives that options stand for are in no file.
        if !self.files.is_empty() {
            self.record(Kind::Directive, line.len(), start);
            self.annotate(self.transcript.passages.len() - 1, counter);
        }
        Ok(())
    }

    pub(super) fn macro_name(&self, directive: &Token, rest: &[Token]) -> Result<Token> {
        match rest.first() {
            Some(name) if name.class == Class::Name => Ok(*name),
            _ => self.error(
                directive,
                format_args!("'{}' needs a macro's name", self.text(directive)),
            ),
        }
    }

    pub(super) fn header(&mut self, directive: &Token, operand: &[Token]) -> Result<Header> {
        if let Some(header) = Header::read(operand, &self.shared.spellings) {
            return Ok(header);
        }
        let expanded = self.expand(operand)?;
        if self.noticed.driver_operand {
            return self.error(directive, "the header's name is made of a macro of the driver's, whose text cllib cannot know");
        }
        match Header::read(&expanded, &self.shared.spellings) {
            Some(header) => Ok(header),
            None => self.error(directive, "expected \"file\" or <file>"),
        }
    }

    fn include(&mut self, directive: &Token, rest: &[Token]) -> Result<()> {
        let header = self.header(directive, rest)?;
        match self.find(&header) {
            Some(file) if self.is_guarded(file) => Ok(()),
            Some(file) => {
                limits::INCLUDE_DEPTH
                    .check(self.files.len())
                    .map_err(|error| error.about(self.shared.spellings.place(directive)))?;
                self.enter(file)
            }
            None if self.shared.lenient => Ok(()),
            None => self.error(&rest[0], header.not_found()),
        }
    }

    fn is_guarded(&self, file: usize) -> bool {
        let stored = &self.sources.files[file];
        self.once.get(&stored.name[..]).is_some_and(|texts| {
            texts
                .iter()
                .any(|&text| std::ptr::eq(text, &stored.text[..]) || text == stored.text)
        }) || self
            .guards
            .get(&file)
            .is_some_and(|name| matches!(self.macros.get(name), Some(Some(_))))
    }

    fn set_line(&mut self, directive: &Token, rest: &[Token]) -> Result<()> {
        let tokens = self.expand(rest)?;
        let Some(number) = tokens
            .first()
            .and_then(|token| self.text(token).parse::<u32>().ok())
        else {
            return self.error(directive, "#line needs a line number");
        };
        let name = tokens.get(1).and_then(|token| unquote(self.bytes(token)));
        let name = name.map(|name| self.shared.spellings.word(&name));
        if let Some(file) = self.files.last_mut() {
            file.line_shift = number.wrapping_sub(file.lexed.tokens[file.next - 1].line + 1);
            file.name = name.unwrap_or(file.name);
        }
        Ok(())
    }

    /// Handles `_Pragma("...")`, from its opening parenthesis on.
    pub(super) fn pragma_operator(&mut self, operator: Token) -> Result<()> {
        let operand = if self.next_is_parenthesis() {
            self.arguments(&operator, 1, false)?.concat()
        } else {
            Vec::new()
        };
        let text = match self.expand(&operand)?[..] {
            [text] => unquote(self.bytes(&text)),
            _ => None,
        };
        let Some(text) = text else {
            return self.error(&operator, "_Pragma takes one string in parentheses");
        };
        let tokens = self.lex_at(operator, &text)?;
        let name = self.made(operator, Class::Name, b"pragma");
        self.pragma(name, &tokens)
    }

    fn pragma(&mut self, name: Token, rest: &[Token]) -> Result<()> {
        let word = |index: usize| rest.get(index).map_or(&[][..], |token| self.bytes(token));
        let tokens = match (word(0), word(1)) {
            (b"once", _) => {
                if let Some(file) = self
                    .files
                    .last()
                    .map(|file| &self.sources.files[file.index])
                {
                    self.once.entry(&file.name).or_default().push(&file.text);
                }
                return Ok(());
            }
            (b"GCC" | b"clang", b"system_header") => return Ok(()),
            (action @ (b"push_macro" | b"pop_macro"), _) => {
                let push = action == b"push_macro";
                let Some(target) = unquote(word(2)) else {
                    return self.error(&name, "expected a macro's name in quotes");
                };
                let target = self.shared.spellings.word(&target);
                let saved = self.pushed_macros.entry(target).or_default();
                if push {
                    saved.push(self.macros.get(&target).cloned());
                } else if let Some(earlier) = saved.pop() {
                    self.macros.remove(&target);
                    self.macros
                        .extend(earlier.map(|definition| (target, definition)));
                }
                rest.to_vec()
            }
            (b"" | b"OPENCL" | b"STDC" | b"GCC", _) | (b"clang", b"diagnostic") => rest.to_vec(),
            // The rest, such as `unroll` and `pack`, take macros after their first word.
            _ => [&rest[..1], &self.expand(&rest[1..])?].concat(),
        };
        self.tokens.push(name.replaced(Class::Directive, name.word));
        self.tokens.extend(tokens);
        self.tokens
            .push(name.replaced(Class::DirectiveEnd, name.word));
        Ok(())
    }
}
