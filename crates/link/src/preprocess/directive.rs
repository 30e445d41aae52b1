//! The directives other than conditionals.

use super::{Class, Pass, Spellings, Token, lex, unquote};
use crate::error::Result;
use crate::limits;

/// A header's name as an `#include` writes it, with its quotes or angle brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Header(pub String);

impl Header {
    fn read(tokens: &[Token], spellings: &Spellings) -> Option<Self> {
        let first = tokens.first()?;
        if first.class == Class::Quoted && spellings.bytes(first.word).starts_with(b"\"") {
            return Some(Self(spellings.text(first.word).into_owned()));
        }
        let close = tokens
            .iter()
            .position(|token| token.is(b'>'))
            .filter(|_| first.is(b'<'))?;
        let mut name = String::new();
        for token in &tokens[..=close] {
            if token.spaced && !name.is_empty() {
                name.push(' ');
            }
            name += &spellings.text(token.word);
        }
        Some(Self(name))
    }

    pub fn path(&self) -> &str {
        &self.0[1..self.0.len() - 1]
    }

    pub fn is_quoted(&self) -> bool {
        self.0.starts_with('"')
    }
}

/// The headers that a file names in any branch, and whether it also computes a name with macros.
pub fn named_headers(name: &str, text: &[u8]) -> Result<(Vec<Header>, bool)> {
    let (mut headers, mut computed) = (Vec::new(), false);
    let mut spellings = Spellings::default();
    let tokens = lex(text, spellings.word(name.as_bytes()), &mut spellings)?;
    for line in tokens
        .chunk_by(|_, next| !next.starts_line)
        .filter(|line| line[0].is(b'#'))
    {
        for (index, token) in line.iter().enumerate() {
            let operand = match spellings.bytes(token.word) {
                b"include" if index == 1 => &line[2..],
                b"__has_include" if line.get(index + 1).is_some_and(|next| next.is(b'(')) => {
                    &line[index + 2..]
                }
                _ => continue,
            };
            match Header::read(operand, &spellings) {
                Some(header) => headers.push(header),
                None => computed = true,
            }
        }
    }
    Ok((headers, computed))
}

impl Pass<'_, '_> {
    /// Handles a line that starts with `#`.
    pub(super) fn directive(&mut self, line: &[Token]) -> Result<()> {
        let [_, name, rest @ ..] = line else {
            return Ok(());
        };
        if self.conditional(*name, rest)? || !self.active() {
            return Ok(());
        }
        match self.bytes(name) {
            b"define" => self.define(self.macro_name(name, rest)?, &rest[1..]),
            b"undef" => self.undefine(self.macro_name(name, rest)?),
            b"include" => self.include(name, rest),
            b"pragma" => self.pragma(*name, rest),
            b"line" => self.set_line(name, rest),
            _ if name.class == Class::Number => self.set_line(name, &line[1..]),
            b"error" if self.shared.lenient => Ok(()),
            b"error" => self.error(
                name,
                String::from_utf8_lossy(&self.shared.spellings.spell(rest)),
            ),
            b"warning" => {
                let message = super::quote(&self.shared.spellings.spell(rest));
                let message = self.made(*name, Class::Quoted, &message);
                self.unread(&for_driver(*name, &[message]));
                Ok(())
            }
            b"ident" => Ok(()),
            _ => self.error(
                name,
                format_args!("#{} is not a directive", self.text(name)),
            ),
        }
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

    /// A directive of our own for the driver. `text` has no `#`.
    fn own_directive(&mut self, place: Token, text: &str) -> Result<Vec<Token>> {
        let tokens = self.lex_at(place, text.as_bytes())?;
        Ok(for_driver(tokens[0], &tokens[1..]))
    }

    fn restore_with(&mut self, place: Token, text: &str) -> Result<()> {
        let directive = self.own_directive(place, text)?;
        self.restore.extend(directive);
        Ok(())
    }

    fn undefine(&mut self, name: Token) -> Result<()> {
        // A name that the user never defined may be the driver's, so the driver must hear of it.
        if self.macros.insert(name.word, None).is_none() {
            let text = self.text(&name);
            for directive in [
                format!("undef {text}"),
                format!("pragma push_macro(\"{text}\")"),
            ] {
                let directive = self.own_directive(name, &directive)?;
                self.unread(&directive);
            }
            self.restore_with(name, &format!("pragma pop_macro(\"{text}\")"))?;
        }
        Ok(())
    }

    pub(super) fn header(&mut self, directive: &Token, operand: &[Token]) -> Result<Header> {
        if let Some(header) = Header::read(operand, &self.shared.spellings) {
            return Ok(header);
        }
        let expanded = self.expand(operand)?;
        match Header::read(&expanded, &self.shared.spellings) {
            Some(header) => Ok(header),
            None => self.error(directive, "expected \"file\" or <file>"),
        }
    }

    fn include(&mut self, directive: &Token, rest: &[Token]) -> Result<()> {
        let header = self.header(directive, rest)?;
        match self.find(&header) {
            Some(file) if self.once.contains(&file) || self.is_guarded(file) => Ok(()),
            Some(file) => {
                limits::INCLUDE_DEPTH
                    .check(self.files.len())
                    .map_err(|error| error.about(self.shared.spellings.place(directive)))?;
                self.enter(file)
            }
            None if self.shared.lenient => Ok(()),
            None => self.error(
                &rest[0],
                format_args!(
                    "'{}' file not found; name its folder with -I",
                    header.path()
                ),
            ),
        }
    }

    fn is_guarded(&self, file: usize) -> bool {
        self.guards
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
            file.line_shift = number.wrapping_sub(file.tokens[file.next - 1].line + 1);
            file.name = name.unwrap_or(file.name);
        }
        Ok(())
    }

    /// Handles `_Pragma("...")`, from its opening parenthesis on.
    pub(super) fn pragma_operator(&mut self, operator: Token) -> Result<()> {
        let text = match [
            self.next_expanded()?,
            self.next_expanded()?,
            self.next_expanded()?,
        ] {
            [Some(open), Some(text), Some(close)] if open.is(b'(') && close.is(b')') => {
                unquote(self.bytes(&text))
            }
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
                self.once.extend(self.files.last().map(|file| file.index));
                return Ok(());
            }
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
            (b"OPENCL" | b"STDC", b"FP_CONTRACT") | (b"clang", b"fp") => {
                self.restore_with(name, "pragma OPENCL FP_CONTRACT ON")?;
                rest.to_vec()
            }
            // Older compilers would refuse the next file's doubles, or make floats of its constants.
            (b"OPENCL", b"EXTENSION")
                if matches!(word(2), b"cl_khr_fp64" | b"all") && word(4) == b"disable" =>
            {
                for line in [
                    "ifdef cl_khr_fp64",
                    "pragma OPENCL EXTENSION cl_khr_fp64 : enable",
                    "endif",
                ] {
                    self.restore_with(name, line)?;
                }
                rest.to_vec()
            }
            (b"" | b"OPENCL" | b"STDC" | b"GCC", _) => rest.to_vec(),
            // The rest, such as `unroll` and `pack`, take macros after their first word.
            (first, _) => {
                if first == b"pack" {
                    self.restore_with(name, "pragma pack()")?;
                }
                [&rest[..1], &self.expand(&rest[1..])?].concat()
            }
        };
        self.unread(&for_driver(name, &tokens));
        Ok(())
    }
}

/// The tokens that carry a directive through to the driver.
fn for_driver(name: Token, rest: &[Token]) -> Vec<Token> {
    let inside = rest.iter().map(|token| Token {
        frozen: true,
        ..*token
    });
    let edge = |class| [name.replaced(class, name.word)];
    edge(Class::Directive)
        .into_iter()
        .chain(inside)
        .chain(edge(Class::DirectiveEnd))
        .collect()
}
