//! From bytes to preprocessing tokens: phases 1 to 3 of C99's translation.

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

/// The tokens of `source`, whose lines end in `\n`.
pub(crate) fn lex(source: &[u8], file: Word, spellings: &mut Spellings) -> Result<Vec<Token>> {
    let (text, line_starts) = splice(source);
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
            column,
            line: line as u32,
            file,
        };
        if rest.starts_with(b"//") {
            at += line_length(rest);
        } else if rest.starts_with(b"/*") {
            let Some(inside) = rest[2..].windows(2).position(|pair| pair == b"*/") else {
                return Err(spellings.error(&token(Class::Symbol, file), "this comment never ends"));
            };
            (at, spaced) = (at + inside + 4, true);
        } else {
            let (class, length, spelling) = first_token(rest);
            tokens.push(token(class, spellings.word(spelling)));
            (at, spaced, starts_line) = (at + length, false, false);
        }
    }
    Ok(tokens)
}

/// Replaces trigraphs and joins continued lines. Also gives where each original line now starts.
fn splice(source: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let mut text = Vec::with_capacity(source.len());
    let mut line_starts = vec![0];
    for line in source.split_inclusive(|&byte| byte == b'\n') {
        let start = text.len();
        let mut rest = line;
        while let Some(mark) = rest.iter().position(|&byte| byte == b'?') {
            let trigraph = match rest[mark..] {
                [_, b'?', third, ..] => b"=/'()!<>-".iter().position(|&byte| byte == third),
                _ => None,
            };
            text.extend(&rest[..mark]);
            text.push(trigraph.map_or(b'?', |index| b"#\\^[]|{}~"[index]));
            rest = &rest[mark + if trigraph.is_some() { 3 } else { 1 }..];
        }
        text.extend(rest);
        // Compilers allow stray spaces after the backslash.
        if let Some(kept) = text[start..].trim_ascii_end().strip_suffix(b"\\") {
            text.truncate(start + kept.len());
        }
        line_starts.push(text.len());
    }
    line_starts.pop_if(|last| *last > 0);
    (text, line_starts)
}

fn line_length(text: &[u8]) -> usize {
    text.iter()
        .position(|&byte| byte == b'\n')
        .unwrap_or(text.len())
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The class, length and spelling of the token that `text` starts with.
pub(super) fn first_token(text: &[u8]) -> (Class, usize, &[u8]) {
    let (class, length) = match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let ends = |pair: &[u8]| {
                let exponent_sign = b"eEpP".contains(&pair[0]) && b"+-".contains(&pair[1]);
                !(in_name(pair[1]) || pair[1] == b'.' || exponent_sign)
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
        [first, ..] if in_name(*first) => (
            Class::Name,
            text.iter().take_while(|&&byte| in_name(byte)).count(),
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
