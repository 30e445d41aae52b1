//! From bytes to preprocessing tokens: phases 1 to 3 of C99's translation.

use std::ops::Range;

use super::token::{Class, Spellings, Token, Word};
use crate::error::Result;

/// Punctuators of several bytes, longest first, each with the spelling that it stands for.
const PUNCTUATORS: [(&str, &str); 29] = [
    ("%:%:", "##"),
    ("...", "..."),
    ("<<=", "<<="),
    (">>=", ">>="),
    ("->", "->"),
    ("++", "++"),
    ("--", "--"),
    ("<<", "<<"),
    (">>", ">>"),
    ("<=", "<="),
    (">=", ">="),
    ("==", "=="),
    ("!=", "!="),
    ("&&", "&&"),
    ("||", "||"),
    ("*=", "*="),
    ("/=", "/="),
    ("%=", "%="),
    ("+=", "+="),
    ("-=", "-="),
    ("&=", "&="),
    ("^=", "^="),
    ("|=", "|="),
    ("##", "##"),
    ("<:", "["),
    (":>", "]"),
    ("<%", "{"),
    ("%>", "}"),
    ("%:", "#"),
];

pub(crate) struct Lexed {
    pub tokens: Vec<Token>,
    /// The bytes of the source that each token was made of.
    pub spans: Vec<Range<u32>>,
    /// Some punctuator is written as a digraph, such as `<:`.
    pub digraphs: bool,
}

/// The tokens of `source`, whose lines end in `\n`.
pub(crate) fn lex(source: &[u8], file: Word, spellings: &mut Spellings) -> Result<Lexed> {
    let Spliced {
        text,
        line_starts,
        shifts,
    } = splice(source);
    let mut shifts = shifts.into_iter().peekable();
    let mut shift = 0;
    let mut in_source = |at: usize| {
        while let Some((_, later)) = shifts.next_if(|&(from, _)| from <= at) {
            shift = later;
        }
        at + shift
    };
    let (mut spans, mut digraphs) = (Vec::with_capacity(text.len() / 3), false);
    let mut tokens = Vec::with_capacity(text.len() / 3);
    let (mut at, mut line, mut spaced, mut starts_line) = (0, 1, false, true);
    while let Some(&byte) = text.get(at) {
        if matches!(byte, b' ' | b'\t'..=b'\r') {
            (at, spaced, starts_line) = (at + 1, true, starts_line || byte == b'\n');
            continue;
        }
        while line_starts.get(line).is_some_and(|&start| start <= at) {
            line += 1;
        }
        let rest = &text[at..];
        let column = u16::try_from(at - line_starts[line - 1] + 1).unwrap_or(u16::MAX);
        let token = |class, word| Token {
            word,
            class,
            spaced,
            starts_line,
            expanded: false,
            frozen: false,
            for_driver: false,
            column,
            line: line as u32,
            file,
        };
        if rest.starts_with(b"//") {
            at += line_length(rest);
        } else if rest.starts_with(b"/*") {
            let Some(inside) = memchr::memmem::find(&rest[2..], b"*/") else {
                return Err(spellings.error(&token(Class::Symbol, file), "this comment never ends"));
            };
            (at, spaced) = (at + inside + 4, true);
        } else if let Some(length) = unicode_space(rest) {
            (at, spaced) = (at + length, true);
        } else {
            let (class, length, spelling) = first_token(rest);
            let (start, last) = (in_source(at), in_source(at + length - 1));
            let trigraph = source[last] != rest[length - 1];
            spans.push(start as u32..(last + if trigraph { 3 } else { 1 }) as u32);
            digraphs |= spelling.len() != length;
            tokens.push(token(class, spellings.word(spelling)));
            (at, spaced, starts_line) = (at + length, false, false);
        }
    }
    Ok(Lexed {
        tokens,
        spans,
        digraphs,
    })
}

struct Spliced {
    text: Vec<u8>,
    /// Where each original line now starts.
    line_starts: Vec<usize>,
    /// From each of these offsets on, the text is this many bytes behind the source.
    shifts: Vec<(usize, usize)>,
}

/// Replaces trigraphs and joins continued lines.
fn splice(source: &[u8]) -> Spliced {
    let (mut shifts, mut read) = (Vec::new(), 0);
    let mut text = Vec::with_capacity(source.len());
    let mut line_starts = vec![0];
    for line in source.split_inclusive(|&byte| byte == b'\n') {
        let start = text.len();
        let mut rest = line;
        read += line.len();
        while let Some(mark) = memchr::memchr(b'?', rest) {
            let trigraph = match rest[mark..] {
                [_, b'?', third, ..] => b"=/'()!<>-".iter().position(|&byte| byte == third),
                _ => None,
            };
            text.extend(&rest[..mark]);
            text.push(trigraph.map_or(b'?', |index| b"#\\^[]|{}~"[index]));
            rest = &rest[mark + if trigraph.is_some() { 3 } else { 1 }..];
            shifts.extend(trigraph.map(|_| (text.len(), read - rest.len() - text.len())));
        }
        text.extend(rest);
        // Compilers allow stray spaces after the backslash.
        if let Some(kept) = text[start..].trim_ascii_end().strip_suffix(b"\\") {
            text.truncate(start + kept.len());
            while shifts.pop_if(|(from, _)| *from >= text.len()).is_some() {}
            shifts.push((text.len(), read - text.len()));
        }
        line_starts.push(text.len());
    }
    line_starts.pop_if(|last| *last > 0);
    Spliced {
        text,
        line_starts,
        shifts,
    }
}

fn line_length(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length of the Unicode space, such as U+00A0, that `text` starts with. Clang takes it for a space.
fn unicode_space(text: &[u8]) -> Option<usize> {
    if text[0].is_ascii() {
        return None;
    }
    let first = text[..text.len().min(4)]
        .utf8_chunks()
        .next()?
        .valid()
        .chars()
        .next()?;
    (first.is_whitespace() || first == '\u{180e}').then(|| first.len_utf8())
}

/// Whether `text` goes on with a byte of a name, or with a universal character name such as `\u00e9`.
fn continues_name(text: &[u8]) -> bool {
    matches!(text, [b'\\', b'u' | b'U', ..]) || (in_name(text[0]) && unicode_space(text).is_none())
}

/// The class, length and spelling of the token that `text` starts with.
pub(super) fn first_token(text: &[u8]) -> (Class, usize, &[u8]) {
    let (class, length) = match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let ends = |pair: &[u8]| {
                let exponent_sign = b"eEpP".contains(&pair[0]) && b"+-".contains(&pair[1]);
                !((in_name(pair[1]) && pair[1].is_ascii()) || pair[1] == b'.' || exponent_sign)
            };
            (
                Class::Number,
                text.windows(2)
                    .position(ends)
                    .map_or(text.len(), |last| last + 1),
            )
        }
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L', b'"' | b'\'', ..] => quoted(text, 1),
        [_, ..] if continues_name(text) => (
            Class::Name,
            (0..text.len())
                .take_while(|&at| continues_name(&text[at..]))
                .count(),
        ),
        [
            _,
            b'%' | b'.' | b'<' | b'>' | b'+' | b'-' | b'=' | b'&' | b'|' | b'#' | b':',
            ..,
        ] => {
            match PUNCTUATORS
                .iter()
                .find(|(written, _)| text.starts_with(written.as_bytes()))
            {
                Some((written, meant)) => return (Class::Symbol, written.len(), meant.as_bytes()),
                None => (Class::Symbol, 1),
            }
        }
        _ => (Class::Symbol, 1),
    };
    (class, length, &text[..length])
}

/// An unclosed quote, such as an apostrophe in skipped prose, takes the rest of its line.
fn quoted(text: &[u8], opening: usize) -> (Class, usize) {
    let mut at = opening + 1;
    loop {
        match text[at..] {
            [] | [b'\n', ..] => return (Class::Symbol, at),
            [b'\\', escaped, ..] if escaped != b'\n' => at += 2,
            [byte, ..] if byte == text[opening] => return (Class::Quoted, at + 1),
            _ => at += 1,
        }
    }
}
