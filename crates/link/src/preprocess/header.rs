//! The names of headers.

use super::lex::lex;
use super::token::{Class, Spellings, Token};
use crate::error::Result;

/// A header's name as an `#include` writes it, with its quotes or angle brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Header(pub String);

impl Header {
    pub(crate) fn read(tokens: &[Token], spellings: &Spellings) -> Option<Self> {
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

    pub(crate) fn not_found(&self) -> String {
        format!("'{}' file not found; name its folder with -I", self.path())
    }

    pub fn is_quoted(&self) -> bool {
        self.0.starts_with('"')
    }
}

/// The headers that a file names in any branch, and whether it also computes a name with macros.
pub fn named_headers(name: &str, text: &[u8]) -> Result<(Vec<Header>, bool)> {
    let (mut headers, mut computed) = (Vec::new(), false);
    let mut spellings = Spellings::default();
    let tokens = lex(text, spellings.word(name.as_bytes()), &mut spellings)?.tokens;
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
