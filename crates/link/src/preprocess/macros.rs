//! Defining macros, and putting arguments in their bodies (C99 6.10.3, with the GNU forms of variadic macros).

use std::rc::Rc;

use foldhash::HashMap;

use super::lex::first_token;
use super::pass::{Macro, Part, Pass, Role};
use super::token::{Class, Token};
use crate::error::Result;
use crate::oracle::DriverMacro;
use crate::vocabulary::is_plain_type;

impl Pass<'_, '_> {
    /// Handles `#define name rest`.
    pub(super) fn define(&mut self, name: Token, mut rest: &[Token]) -> Result<()> {
        let mut indexes = HashMap::default();
        let mut definition = Macro {
            parameters: None,
            variadic: false,
            body: Vec::new(),
        };
        if rest
            .first()
            .is_some_and(|token| token.is(b'(') && !token.spaced)
        {
            let Some(close) = rest.iter().position(|token| token.is(b')')) else {
                return self.error(&name, "the macro's parameters have no closing ')'");
            };
            for parameter in rest[1..close]
                .split(|token| token.is(b','))
                .filter(|_| close > 1)
            {
                let (word, variadic) = match parameter {
                    [only] if only.class == Class::Name => (only.word, false),
                    [dots] if self.bytes(dots) == b"..." => {
                        (self.shared.spellings.word(b"__VA_ARGS__"), true)
                    }
                    [first, dots] if first.class == Class::Name && self.bytes(dots) == b"..." => {
                        (first.word, true)
                    }
                    _ => return self.error(&name, "a macro's parameters must be names"),
                };
                if definition.variadic || indexes.insert(word, indexes.len()).is_some() {
                    return self.error(
                        &name,
                        "a macro's parameters must differ, and '...' must be the last",
                    );
                }
                definition.variadic = variadic;
            }
            definition.parameters = Some(indexes.len());
            rest = &rest[close + 1..];
        }
        // The driver's macros name types, as `as_uint` does `uint`, and so can lead to such a body.
        let other_name =
            |token: &Token| token.class == Class::Name && !is_plain_type(self.bytes(token));
        if is_plain_type(self.bytes(&name)) && rest.iter().any(other_name) {
            self.blind_spot(
                name,
                format!(
                    "the driver's macros may use the macro '{}'",
                    self.text(&name)
                ),
            );
        }
        // `open` counts the parentheses of `__VA_OPT__` and those inside it.
        let (mut pasted, mut open) = (false, 0);
        while let Some(&token) = rest.split_off_first() {
            if open > 0 {
                open += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
                if open == 0 {
                    pasted = false;
                    continue;
                }
            } else if definition.variadic
                && self.bytes(&token) == b"__VA_OPT__"
                && rest.first().is_some_and(|next| next.is(b'('))
            {
                (open, rest) = (1, &rest[1..]);
                continue;
            }
            let role = if self.bytes(&token) == b"##" {
                if definition.body.is_empty() || rest.is_empty() {
                    return self.error(&token, "'##' cannot start or end a macro");
                }
                pasted = true;
                continue;
            } else if token.is(b'#') && definition.parameters.is_some() {
                match rest
                    .split_off_first()
                    .and_then(|next| indexes.get(&next.word))
                {
                    Some(&index) => Role::Stringified(index),
                    None => return self.error(&token, "'#' must be followed by a macro parameter"),
                }
            } else {
                indexes
                    .get(&token.word)
                    .map_or(Role::Itself, |&index| Role::Argument(index))
            };
            definition.body.push(Part {
                token,
                role,
                pasted: std::mem::take(&mut pasted),
                optional: open > 0,
            });
        }
        self.macros.insert(name.word, Some(Rc::new(definition)));
        Ok(())
    }

    pub(super) fn substitute(
        &mut self,
        name: &Token,
        definition: &Macro,
        arguments: &[Vec<Token>],
    ) -> Result<Vec<Token>> {
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut result: Vec<Token> = Vec::with_capacity(definition.body.len());
        let mut has_optional = false;
        if definition.body.iter().any(|part| part.optional) {
            self.doubt("compilers differ on __VA_OPT__");
            if let Some(last) = arguments
                .last()
                .filter(|_| Some(arguments.len()) == definition.parameters)
            {
                has_optional = !expanded[arguments.len() - 1]
                    .insert(self.expand(last)?)
                    .is_empty();
            }
        }
        // Where the run of parts that `##` joins began, and whether a space is owed to the next token.
        let (mut run_start, mut spaced) = (0, name.spaced);
        for (position, part) in definition.body.iter().enumerate() {
            let written = |index: usize| arguments.get(index).map_or(&[][..], Vec::as_slice);
            let pasted_to_next = definition
                .body
                .get(position + 1)
                .is_some_and(|next| next.pasted);
            let own;
            let mut tokens = match part.role {
                _ if part.optional && !has_optional => &[],
                Role::Argument(index)
                    if part.pasted || pasted_to_next || written(index).is_empty() =>
                {
                    written(index)
                }
                Role::Argument(index) => match &mut expanded[index] {
                    Some(tokens) => tokens,
                    slot => slot.insert(self.expand(&arguments[index])?),
                },
                Role::Stringified(index) => {
                    own = [self.stringify(name, written(index))?];
                    &own[..]
                }
                Role::Itself => {
                    own = [Token {
                        file: name.file,
                        line: name.line,
                        column: name.column,
                        ..part.token
                    }];
                    &own[..]
                }
            };
            self.spend(tokens.len() + 1, name)?;
            let variadic_part = definition.variadic
                && definition
                    .parameters
                    .is_some_and(|count| part.role == Role::Argument(count - 1));
            if !part.pasted {
                run_start = result.len();
                spaced |= position > 0 && part.token.spaced;
            } else if variadic_part && definition.body[position - 1].token.is(b',') {
                // GNU: `, ## __VA_ARGS__` drops the comma when the arguments are omitted.
                if Some(arguments.len()) != definition.parameters {
                    result.pop();
                } else if tokens.is_empty() {
                    self.doubt("compilers differ on the comma before an empty ## __VA_ARGS__");
                }
                spaced = tokens.first().is_some_and(|first| first.spaced);
            } else if result.len() > run_start
                && let Some(right) = tokens.split_off_first()
            {
                let last = result.len() - 1;
                result[last] = self.paste(result[last], right)?;
                spaced = tokens.first().is_some_and(|first| first.spaced);
            }
            for (index, token) in tokens.iter().enumerate() {
                let spaced = if index == 0 {
                    std::mem::take(&mut spaced)
                } else {
                    token.spaced
                };
                result.push(Token {
                    spaced,
                    expanded: true,
                    ..*token
                });
            }
        }
        Ok(result)
    }

    /// An operand of `#` or `##`, as a compiler has it after replacing its own macros.
    fn operand(&mut self, token: Token) -> Token {
        if !token.for_driver {
            return token;
        }
        match self.driver_macro(&token) {
            DriverMacro::Undefined => token,
            DriverMacro::Number(value) => {
                self.made(token, Class::Number, value.to_string().as_bytes())
            }
            DriverMacro::Unknown => {
                self.noticed.driver_operand = true;
                self.doubt("it applies # or ## to a macro of the driver's");
                self.blind_spot(
                    token,
                    format!(
                        "# or ## is applied to the driver's macro '{}'",
                        self.text(&token)
                    ),
                );
                token
            }
        }
    }

    fn stringify(&mut self, name: &Token, tokens: &[Token]) -> Result<Token> {
        let may_be_digraph = |token: &Token| {
            token.class == Class::Symbol && b"[]{}#".contains(&self.bytes(token)[0])
        };
        if (self.digraphs && tokens.iter().any(may_be_digraph))
            || (tokens.len() > 1 && tokens.iter().any(|token| token.expanded))
        {
            self.doubt("compilers differ on how # spells its argument");
        }
        let mut text = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            let token = &self.operand(*token);
            self.spend(self.bytes(token).len(), name)?;
            if index > 0 && token.spaced {
                text.push(b' ');
            }
            for &byte in self.bytes(token) {
                if token.class == Class::Quoted && matches!(byte, b'"' | b'\\') {
                    text.push(b'\\');
                }
                text.push(byte);
            }
        }
        text.push(b'"');
        Ok(self.made(*name, Class::Quoted, &text))
    }

    fn paste(&mut self, left: Token, right: &Token) -> Result<Token> {
        let (left, right) = (self.operand(left), &self.operand(*right));
        let text = [self.bytes(&left), self.bytes(right)].concat();
        self.spend(text.len() / 8, &left)?;
        match first_token(&text) {
            (class, length, spelling) if length == text.len() => {
                Ok(self.made(left, class, spelling))
            }
            _ => self.error(
                &left,
                format_args!(
                    "pasting gives '{}', which is not one token",
                    String::from_utf8_lossy(&text)
                ),
            ),
        }
    }
}
