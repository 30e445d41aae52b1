//! The stream of tokens, with macros expanded and their results read again.

use super::pass::{Pass, Pending};
use super::token::{Class, Token, quote};
use crate::error::Result;
use crate::limits;

/// A plain token after it has been read where macros are expanded.
fn scanned(token: &Token) -> Token {
    Token {
        for_driver: token.class == Class::Name,
        ..*token
    }
}

impl Pass<'_, '_> {
    /// Puts `tokens` next in line to be read.
    pub(super) fn unread(&mut self, tokens: &[Token]) {
        self.pending
            .extend(tokens.iter().rev().copied().map(Pending::Token));
    }

    /// The next token as it stands, or `None` at a fence or the end of the source.
    pub(super) fn next_plain(&mut self) -> Result<Option<Token>> {
        loop {
            match self.pending.pop_if(|next| !matches!(next, Pending::Fence)) {
                Some(Pending::Token(mut token)) => {
                    token.frozen |=
                        token.class == Class::Name && self.expanding.contains(&token.word);
                    return Ok(Some(token));
                }
                Some(Pending::MacroEnd(name)) => drop(self.expanding.remove(&name)),
                _ if !self.pending.is_empty() || self.files.is_empty() => return Ok(None),
                _ => {
                    if let Some(token) = self.read_file()? {
                        return Ok(Some(token));
                    }
                }
            }
        }
    }

    /// Leaves the macros whose expansions have ended, and says whether anything is still pending.
    fn has_pending(&mut self) -> bool {
        while let Some(&Pending::MacroEnd(name)) = self.pending.last() {
            self.expanding.remove(&name);
            self.pending.pop();
        }
        !self.pending.is_empty()
    }

    pub(super) fn next_is_parenthesis(&mut self) -> bool {
        self.has_pending();
        match self.pending.last() {
            Some(next) => matches!(next, Pending::Token(token) if token.is(b'(')),
            None => self
                .files
                .last()
                .and_then(|file| file.rest().first())
                .is_some_and(|token| token.is(b'(')),
        }
    }

    /// The next pending token that is not the use of a macro. Only a macro's arguments are read from the file.
    pub(super) fn next_expanded(&mut self) -> Result<Option<Token>> {
        let (mut after_macro, mut owed_space) = (false, false);
        while self.has_pending()
            && let Some(mut token) = self.next_plain()?
        {
            // What follows an empty expansion must not run into what came before it.
            token.expanded |= std::mem::replace(&mut after_macro, true);
            token.spaced |= owed_space;
            if token.class != Class::Name || token.frozen {
                return Ok(Some(token));
            }
            let Some(Some(definition)) = self.macros.get(&token.word).cloned() else {
                return Ok(Some(self.built_in(token)));
            };
            let arguments = match definition.parameters {
                None => Vec::new(),
                Some(count) if self.next_is_parenthesis() => {
                    self.arguments(&token, count, definition.variadic)?
                }
                Some(_) => return Ok(Some(token)),
            };
            let expansion = self.substitute(&token, &definition, &arguments)?;
            self.expanding.insert(token.word);
            self.pending.push(Pending::MacroEnd(token.word));
            self.unread(&expansion);
            owed_space = token.spaced && expansion.is_empty();
        }
        Ok(None)
    }

    fn built_in(&mut self, token: Token) -> Token {
        let (class, text) = match self.bytes(&token) {
            b"__LINE__" => {
                self.noticed.line_number = true;
                (Class::Number, token.line.to_string().into())
            }
            b"__INCLUDE_LEVEL__" => {
                self.noticed.about_files = true;
                (
                    Class::Number,
                    self.files.len().saturating_sub(1).to_string().into(),
                )
            }
            b"__BASE_FILE__" => {
                self.noticed.about_files = true;
                (
                    Class::Quoted,
                    quote(self.sources.files[self.origin.file].name.as_bytes()),
                )
            }
            b"__FILE__" => (
                Class::Quoted,
                quote(self.shared.spellings.bytes(token.file)),
            ),
            b"__COUNTER__" => {
                self.counter += 1;
                (Class::Number, (self.counter - 1).to_string().into())
            }
            _ => {
                let for_driver = !self.macros.contains_key(&token.word);
                return Token {
                    for_driver,
                    ..token
                };
            }
        };
        self.made(token, class, &text)
    }

    /// Reads `tokens`, and nothing after them, with `read`.
    pub(super) fn fenced(
        &mut self,
        tokens: &[Token],
        read: fn(&mut Self) -> Result<Option<Token>>,
    ) -> Result<Vec<Token>> {
        let Some(first) = tokens.first() else {
            return Ok(Vec::new());
        };
        self.nesting += 1;
        limits::NESTING
            .check(self.nesting)
            .map_err(|error| error.about(self.shared.spellings.place(first)))?;
        self.spend(tokens.len(), first)?;
        self.pending.push(Pending::Fence);
        self.unread(tokens);
        let mut result = Vec::with_capacity(tokens.len());
        while let Some(token) = read(self)? {
            result.push(token);
        }
        self.pending.pop();
        self.nesting -= 1;
        Ok(result)
    }

    pub(super) fn expand(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        // Most arguments have no macro in them.
        if tokens.iter().all(|token| self.is_plain(token)) {
            return Ok(tokens.iter().map(scanned).collect());
        }
        self.fenced(tokens, Self::next_expanded)
    }

    /// Moves the pending tokens up to the next macro to the output, which is quicker than reading each.
    pub(super) fn take_plain_pending(&mut self) {
        let plain = |next: &&Pending| matches!(next, Pending::Token(token) if self.is_plain(token));
        let kept = self.pending.len() - self.pending.iter().rev().take_while(plain).count();
        for next in self.pending[kept..].iter().rev() {
            if let Pending::Token(token) = next {
                self.tokens.push(scanned(token));
            }
        }
        self.pending.truncate(kept);
    }

    /// Reads a macro's arguments, from its opening parenthesis on. Omitted variadic ones are left off.
    pub(super) fn arguments(
        &mut self,
        name: &Token,
        count: usize,
        variadic: bool,
    ) -> Result<Vec<Vec<Token>>> {
        self.next_plain()?;
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let Some(token) = self.next_plain()? else {
                return self.error(
                    name,
                    format_args!(
                        "the arguments of macro '{}' have no closing ')'",
                        self.text(name)
                    ),
                );
            };
            if depth == 0 && token.is(b')') {
                break;
            }
            if depth == 0 && token.is(b',') && !(variadic && arguments.len() + 1 == count) {
                arguments.push(std::mem::take(&mut argument));
                continue;
            }
            depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
            argument.push(token);
        }
        if count > 0 || !argument.is_empty() || !arguments.is_empty() {
            arguments.push(argument);
        }
        if arguments.len() != count && !(variadic && arguments.len() + 1 == count) {
            let message = format!(
                "macro '{}' takes {count} arguments, not {}",
                self.text(name),
                arguments.len()
            );
            return self.error(name, message);
        }
        Ok(arguments)
    }
}
