//! `#if` and its relatives.

use super::constant::evaluate;
use super::header::Header;
use super::pass::{Conditional, Pass};
use super::token::{Class, Token, is_built_in};
use super::transcript::Kind;
use crate::error::Result;

impl Pass<'_, '_> {
    /// Handles the directive if it is a conditional one, and says whether it was.
    pub(super) fn conditional(&mut self, name: Token, rest: &[Token]) -> Result<bool> {
        let directive = self.text(&name);
        let mut open = match directive.as_str() {
            "if" | "ifdef" | "ifndef" => Conditional {
                start: name,
                active: false,
                settled: !self.active(),
                had_else: false,
                guard: None,
            },
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                let outer = self.files.last().map_or(0, |file| file.outer_conditionals);
                let inside = self.conditionals.len() > outer;
                match self.conditionals.pop_if(|_| inside) {
                    None => return self.error(&name, format_args!("#{directive} without #if")),
                    Some(open) if directive == "endif" => {
                        let ended = self.files.last().filter(|file| file.rest().is_empty());
                        self.guards
                            .extend(ended.map(|file| file.index).zip(open.guard));
                        return Ok(true);
                    }
                    Some(open) if open.had_else => {
                        return self.error(&name, format_args!("#{directive} after #else"));
                    }
                    Some(open) => open,
                }
            }
            _ => return Ok(false),
        };
        let guards = directive == "ifndef" && self.opens_include_guard(rest);
        open.guard = guards.then(|| rest[0].word);
        open.active = !open.settled && (directive == "else" || self.decide(name, rest, guards)?);
        open.settled |= open.active;
        open.had_else = directive == "else";
        self.conditionals.push(open);
        Ok(true)
    }

    /// Evaluates a condition, and records it for the driver to confirm.
    fn decide(&mut self, name: Token, rest: &[Token], guards: bool) -> Result<bool> {
        let (directive, counter, number) = (self.text(&name), self.counter, self.conditions);
        let computed = match directive.as_str() {
            "if" | "elif" => self.holds(name, rest)?,
            _ if guards => true,
            _ => {
                let test = [
                    self.made(name, Class::Name, b"defined"),
                    self.macro_name(&name, rest)?,
                ];
                self.holds(name, &test)? != directive.ends_with("ndef")
            }
        };
        let holds = computed != self.oracle.is_overruled(self.origin, number);
        self.conditions += 1;
        self.record(
            Kind::Condition { holds, number },
            rest.len() + 2,
            self.tokens.len(),
        );
        self.annotate(self.transcript.passages.len() - 1, counter);
        Ok(holds)
    }

    /// Whether `#ifndef rest` is a header's first line, met for the first time, with a bare `#define`
    /// of the same name next. No driver defines such a name, so there is nothing to ask.
    fn opens_include_guard(&self, rest: &[Token]) -> bool {
        let ([name], [_, .., file]) = (rest, &self.files[..]) else {
            return false;
        };
        let defines_it = match file.rest() {
            [hash, define, defined, after, ..] => {
                hash.is(b'#')
                    && self.bytes(define) == b"define"
                    && defined.word == name.word
                    && after.starts_line
            }
            _ => false,
        };
        let drivers_own = || {
            let name = self.text(name);
            name.starts_with("cl_")
                || self
                    .oracle
                    .guess(&format!("defined({name})"), &self.options)
                    != 0
        };
        file.next == 3 && defines_it && !self.macros.contains_key(&name.word) && !drivers_own()
    }

    /// The next token of a condition. What the user's macros decide comes back as a number.
    /// A test that only the driver can answer comes back whole, as one name: `defined(X)`, `f(x)`.
    fn next_operand(&mut self) -> Result<Option<Token>> {
        let Some(token) = self.next_expanded()? else {
            return Ok(None);
        };
        let known = match self.bytes(&token) {
            _ if token.class != Class::Name => return Ok(Some(token)),
            b"defined" => {
                let operand = self.operand_of(&token)?;
                let name = self.macro_name(&token, &operand)?;
                match self.macros.get(&name.word) {
                    Some(definition) => definition.is_some(),
                    None if is_built_in(self.bytes(&name))
                        || self.bytes(&name) == b"__has_include" =>
                    {
                        true
                    }
                    None => return Ok(Some(self.call(token, &[name]))),
                }
            }
            b"__has_include" => {
                let operand = self.operand_of(&token)?;
                let header = self.header(&token, &operand)?;
                let stored = self.find(&header).is_some();
                if !stored && !header.is_quoted() {
                    // It may be one of the driver's own.
                    let name = self.made(token, Class::Name, header.0.as_bytes());
                    return Ok(Some(self.call(token, &[name])));
                }
                self.noticed.about_files = true;
                stored
            }
            name if name.starts_with(b"__has_") || name.starts_with(b"__is_") => {
                let operand = self.operand_of(&token)?;
                return Ok(Some(self.call(token, &operand)));
            }
            _ if self.macros.contains_key(&token.word) => false,
            _ => return Ok(Some(token)),
        };
        Ok(Some(self.made(
            token,
            Class::Number,
            if known { b"1" } else { b"0" },
        )))
    }

    fn call(&mut self, operator: Token, operand: &[Token]) -> Token {
        let text = [
            self.bytes(&operator),
            b"(",
            &self.shared.spellings.spell(operand),
            b")",
        ]
        .concat();
        self.made(operator, Class::Name, &text)
    }

    /// One token, or those up to the next `)` if it is `(`.
    fn operand_of(&mut self, operator: &Token) -> Result<Vec<Token>> {
        let mut operand = Vec::new();
        while let Some(token) = self.next_plain()? {
            match operand[..] {
                [] if !token.is(b'(') => return Ok(vec![token]),
                [_, ..] if token.is(b')') => return Ok(operand.split_off(1)),
                _ => operand.push(token),
            }
        }
        self.error(
            operator,
            format_args!("'{}' needs an operand", self.text(operator)),
        )
    }

    fn holds(&mut self, directive: Token, condition: &[Token]) -> Result<bool> {
        let tokens = self.fenced(condition, Self::next_operand)?;
        let spellings = &self.shared.spellings;
        let guess = evaluate(&tokens, spellings, &|name| {
            Some(self.oracle.guess(&spellings.text(name.word), &self.options))
        });
        let for_driver = tokens.iter().any(|token| token.class == Class::Name);
        let guess = match guess {
            Ok(value) => value != 0,
            // The divisor may be zero only because it was guessed.
            Err(_) if for_driver && evaluate(&tokens, spellings, &|_| Some(1)).is_ok() => false,
            // The driver will evaluate it as it was written, and may know more forms.
            Err(_) if self.oracle.has_device() => return Ok(false),
            Err(message) => return self.error(&directive, message),
        };
        if !for_driver {
            return Ok(guess);
        }
        let words: Vec<_> = tokens
            .iter()
            .map(|token| spellings.text(token.word))
            .collect();
        Ok(self.oracle.ask(&self.options, words.join(" "), guess))
    }

    /// The library's file for `header`, as named from the open file.
    pub(super) fn find(&mut self, header: &Header) -> Option<usize> {
        let from = self.files.last()?.index;
        let found = self.sources.files[from].includes.get(&header.0).copied();
        if found.is_none() && self.shared.lenient {
            self.shared.missing_headers.push((from, header.clone()));
        }
        found
    }
}
