//! Tokens, and the table of their spellings.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;

use crate::error::{Error, ErrorKind};

/// A spelling in a [`Spellings`] table. A spelling of one byte has that byte's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Word(u32);

impl Word {
    pub const fn byte(byte: u8) -> Self {
        Self(byte as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Name,
    Number,
    /// A string or character constant.
    Quoted,
    /// A punctuator, or a byte that C has no use for.
    Symbol,
    /// Opens a pragma, whether it was written with `#pragma` or `_Pragma`.
    Directive,
    /// Closes a pragma.
    DirectiveEnd,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub word: Word,
    pub class: Class,
    /// White space came before it.
    pub spaced: bool,
    pub starts_line: bool,
    /// It came out of a macro, and has the place of the macro's use.
    pub expanded: bool,
    /// It named a macro while that was being expanded, and is never expanded again.
    pub frozen: bool,
    /// It was read where macros are expanded and is not the user's, so the driver may have replaced it.
    pub for_driver: bool,
    pub column: u16,
    pub line: u32,
    pub file: Word,
}

impl Token {
    pub fn is(&self, byte: u8) -> bool {
        self.word == Word::byte(byte)
    }

    pub fn opens(&self) -> bool {
        self.is(b'(') || self.is(b'[') || self.is(b'{')
    }

    pub fn closes(&self) -> bool {
        self.is(b')') || self.is(b']') || self.is(b'}')
    }

    /// Another token in the place of this one.
    pub fn replaced(self, class: Class, word: Word) -> Self {
        Self {
            word,
            class,
            expanded: true,
            frozen: false,
            for_driver: false,
            ..self
        }
    }
}

/// Names that the preprocessor itself gives a value.
pub(super) fn is_built_in(name: &[u8]) -> bool {
    matches!(
        name,
        b"__LINE__" | b"__FILE__" | b"__COUNTER__" | b"__INCLUDE_LEVEL__" | b"__BASE_FILE__"
    )
}

/// Every spelling in a program, each held once. Source is bytes: it need not be UTF-8.
pub(crate) struct Spellings {
    texts: Vec<Rc<[u8]>>,
    words: HashMap<Rc<[u8]>, Word>,
}

impl Default for Spellings {
    fn default() -> Self {
        Self {
            texts: (0..=u8::MAX).map(|byte| Rc::from([byte])).collect(),
            words: HashMap::default(),
        }
    }
}

impl Spellings {
    pub fn word(&mut self, text: &[u8]) -> Word {
        if let [byte] = text {
            return Word::byte(*byte);
        }
        if let Some(word) = self.words.get(text) {
            return *word;
        }
        let word = Word(self.texts.len() as u32);
        let text: Rc<[u8]> = text.into();
        self.texts.push(text.clone());
        self.words.insert(text, word);
        word
    }

    pub fn bytes(&self, word: Word) -> &[u8] {
        &self.texts[word.0 as usize]
    }

    pub fn text(&self, word: Word) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(word))
    }

    /// The tokens on one line, with a space wherever they had one or might merge.
    pub fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            if index > 0 && (token.spaced || token.expanded || tokens[index - 1].expanded) {
                text.push(b' ');
            }
            text.extend(self.bytes(token.word));
        }
        text
    }

    /// `file:line` of a token.
    pub fn place(&self, token: &Token) -> String {
        format!("{}:{}", self.text(token.file), token.line)
    }

    /// A compile error at a token, worded as compilers do.
    pub fn error(&self, token: &Token, message: impl std::fmt::Display) -> Error {
        Error::new(
            ErrorKind::Compile,
            format!("{}:{}: error: {message}", self.place(token), token.column),
        )
    }
}

/// `text` as a C string constant.
pub(crate) fn quote(text: &[u8]) -> Vec<u8> {
    let mut quoted = vec![b'"'];
    for &byte in text {
        match byte {
            b'"' | b'\\' | b'?' => quoted.extend([b'\\', byte]),
            ..b' ' => quoted.extend(format!("\\{byte:03o}").bytes()),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'"');
    quoted
}

/// The text of a string constant, with `\\`, `\"` and `\?` undone.
pub(crate) fn unquote(quoted: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = quoted
        .strip_prefix(b"\"")?
        .strip_suffix(b"\"")?
        .iter()
        .copied()
        .peekable();
    let mut text = Vec::new();
    while let Some(byte) = bytes.next() {
        text.push(
            bytes
                .next_if(|next| byte == b'\\' && b"\\\"?".contains(next))
                .unwrap_or(byte),
        );
    }
    Some(text)
}
