//! Finds every place where a text might read a file.
//!
//! Drivers differ on trigraphs and raw strings, and so on where a comment ends, and only the driver
//! knows which side of an `#if` it takes. So this looks at every occurrence of a few words, also in
//! comments, strings and skipped code. Finding too much is harmless.

use memchr::{memchr_iter, memchr2, memmem};
use std::borrow::Cow;

/// A way in which a text names a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// What stands between the quotes or the angle brackets.
    Name(Vec<u8>),
    /// The rest of an `#include` line, which macros turn into a name.
    Macros(Vec<u8>),
}

/// Words that make a build depend on the clock, or read files in a way that is not followed here.
const UNFOLLOWED: [&str; 7] = [
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "??/",
    ".incbin",
    ".include ",
    "include_alias",
];

const MAX_REFERENCES: usize = 4096;

/// Source text whose continued lines are joined.
pub struct Text<'a>(Cow<'a, [u8]>);

impl<'a> Text<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let (mut joined, mut start) = (Vec::new(), 0);
        for at in memchr_iter(b'\\', source) {
            // Compilers allow stray spaces after the backslash.
            let rest = skip(&source[at + 1..], |byte| b" \t\x0b\x0c".contains(&byte));
            if let [b'\r', b'\n', rest @ ..]
            | [b'\n', b'\r', rest @ ..]
            | [b'\n' | b'\r', rest @ ..] = rest
            {
                joined.extend(&source[start..at]);
                start = source.len() - rest.len();
            }
        }
        if start == 0 {
            return Self(source.into());
        }
        joined.extend(&source[start..]);
        Self(joined.into())
    }

    pub fn contains(&self, word: &str) -> bool {
        memmem::find(&self.0, word.as_bytes()).is_some()
    }

    /// For each occurrence of `word`: the text before it, and the text after it.
    fn around(&self, word: &'static str) -> impl Iterator<Item = (&[u8], &[u8])> {
        let places = memmem::find_iter(&self.0, word);
        let sides = places.map(|at| (&self.0[..at], &self.0[at + word.len()..]));
        sides.filter(|(_, after)| !after.first().is_some_and(|&byte| in_identifier(byte)))
    }

    /// The rest of the line of each directive called `name`.
    fn directives(&self, name: &'static str) -> impl Iterator<Item = Result<&[u8], String>> {
        let found = self.around(name).filter(|(before, _)| {
            let before = skip_back(before, is_blank);
            // A comment may stand between the sign and the name.
            ["#", "%:", "??=", "*/"]
                .iter()
                .any(|sign| before.ends_with(sign.as_bytes()))
        });
        found.map(|(_, after)| line(after))
    }

    /// What follows `#define`, for each macro.
    pub fn definitions(&self) -> Result<Vec<&[u8]>, String> {
        self.directives("define").collect()
    }

    /// The files that the text may read or test for. Fails if no key can cover what it depends on.
    pub fn references(&self) -> Result<Vec<Reference>, String> {
        if let Some(word) = UNFOLLOWED.iter().find(|word| self.contains(word)) {
            return Err(format!("it uses {}", word.trim_end()));
        }
        let mut references = Vec::new();
        for name in [
            "include",
            "include_next",
            "import",
            "embed",
            "__include_macros",
        ] {
            for operand in self.directives(name) {
                let operand = operand?;
                if references.len() == MAX_REFERENCES {
                    return Err(format!("a file has over {MAX_REFERENCES} #include lines"));
                }
                references.push(match file_name(operand) {
                    Some(name) => Reference::Name(name.to_vec()),
                    None => Reference::Macros(operand.to_vec()),
                });
            }
        }
        for test in ["__has_include", "__has_include_next", "__has_embed"] {
            for (before, after) in self.around(test) {
                let before = skip_back(before, |byte| is_blank(byte) || byte == b'(');
                let mut askers = ["defined", "ifdef", "ifndef"].iter();
                if askers.any(|word| before.ends_with(word.as_bytes())) {
                    continue;
                }
                let operand = line(after)?.strip_prefix(b"(").map(skip_spaces);
                // In a macro, the test is made from the folder of whichever file uses the macro.
                match operand.and_then(file_name) {
                    Some(name) if !ends_in_definition(before) => {
                        references.push(Reference::Name(name.to_vec()));
                    }
                    _ => return Err(format!("it uses {test} through a macro")),
                }
            }
        }
        if references.iter().any(Reference::has_trigraph) {
            return Err("the name of a header may hold a trigraph".into());
        }
        Ok(references)
    }
}

impl Reference {
    fn has_trigraph(&self) -> bool {
        let (Self::Name(text) | Self::Macros(text)) = self;
        memmem::find(text, b"??").is_some()
    }
}

/// No directive that is read here may be longer, which keeps the work in step with the input.
const MAX_LINE_BYTES: usize = 1 << 16;

/// From the first token of `text` to the end of its line. A comment may carry the line on.
fn line(text: &[u8]) -> Result<&[u8], String> {
    let window = &text[..text.len().min(MAX_LINE_BYTES)];
    let mut end = 0;
    loop {
        let start = end;
        let Some(length) = memchr2(b'\n', b'\r', &window[start..]) else {
            return match window.len() == text.len() {
                true => Ok(skip_spaces(text)),
                false => Err("a directive is longer than 64 KiB".into()),
            };
        };
        end += length;
        let opened = memmem::rfind(&window[start..end], b"/*").map(|at| start + at + 2);
        let closed = opened.and_then(|at| Some(at + memmem::find(&window[at..], b"*/")? + 2));
        match closed {
            Some(closed) if closed > end => end = closed,
            _ => return Ok(skip_spaces(&text[..end])),
        }
    }
}

/// Whether the last line of `text` may be that of a `#define`.
fn ends_in_definition(text: &[u8]) -> bool {
    let window = &text[text.len().saturating_sub(MAX_LINE_BYTES)..];
    let mut lines = window.rsplit(|byte| b"\n\r".contains(byte));
    let last = lines.next().unwrap_or_default();
    let mut words = identifiers(last);
    last.len() == MAX_LINE_BYTES || words.any(|word| word == b"define")
}

/// The name that `text` starts with, in quotes or in angle brackets.
pub fn file_name(text: &[u8]) -> Option<&[u8]> {
    let (closing, rest) = match text {
        [b'"', rest @ ..] => (b'"', rest),
        [b'<', rest @ ..] => (b'>', rest),
        _ => return None,
    };
    Some(&rest[..memchr::memchr(closing, rest)?])
}

pub fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = text.split(|&byte| !in_identifier(byte));
    words.filter(|word| !word.is_empty())
}

fn in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// Clang also takes NUL and Unicode's spaces for white space.
fn is_blank(byte: u8) -> bool {
    matches!(byte, 0 | b' ' | b'\t' | 0x0b | 0x0c | 0x80..)
}

/// Skips white space and comments.
fn skip_spaces(mut text: &[u8]) -> &[u8] {
    loop {
        text = skip(text, is_blank);
        let comment = text.strip_prefix(b"/*");
        match comment.and_then(|rest| Some(&rest[memmem::find(rest, b"*/")? + 2..])) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}

fn skip(text: &[u8], skipped: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.iter().take_while(|&&byte| skipped(byte)).count()..]
}

fn skip_back(text: &[u8], skipped: impl Fn(u8) -> bool) -> &[u8] {
    let count = text.iter().rev().take_while(|&&byte| skipped(byte)).count();
    &text[..text.len() - count]
}
