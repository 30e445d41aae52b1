//! A program of one file goes to the driver as it was written, with its headers' text in place.
//!
//! No macro is expanded and no condition is evaluated here, so every branch keeps its headers.

use std::rc::Rc;

use memchr::memmem;

use crate::limits;
use crate::preprocess::{Header, Lexed, Spellings, Token, Word, lex, quote};
use crate::sources::Sources;
use crate::translation::{Translation, line_directive, own_macros, shared_macros};
use crate::vocabulary::is_usual_macro;

/// The driver's log has this if a header was left out as a repeat, and its guard was not defined.
pub const HEADER_NEEDED_AGAIN: &str = "cllib left out a header that is needed again";

/// The only source file of `sources`. `None` if its headers cannot be placed without preprocessing.
pub fn verbatim(sources: &Sources) -> Option<Translation> {
    let (file, macros) = (&sources.files[0], shared_macros([sources].into_iter()));
    let mentions = |word: &str| {
        sources
            .files
            .iter()
            .any(|file| memmem::find(&file.text, word.as_bytes()).is_some())
            || sources
                .macros
                .iter()
                .any(|option| option.to_string().contains(word))
    };
    let mut inliner = Inliner {
        sources,
        spellings: Spellings::default(),
        lexed: vec![None; sources.files.len()],
        text: Vec::new(),
        room: (1 << 20)
            + 8 * sources
                .files
                .iter()
                .map(|file| file.text.len())
                .sum::<usize>(),
        guards: Vec::new(),
        edits: 0,
        counts_lines: mentions("__LINE__"),
    };
    for option in own_macros(sources, &macros) {
        if is_usual_macro(option.name()) {
            return None;
        }
        inliner.text.extend((option.directive() + "\n\n").bytes());
    }
    if ["__has_include", "__INCLUDE_LEVEL__", "__BASE_FILE__"]
        .into_iter()
        .any(mentions)
    {
        return None;
    }
    let has_options = !inliner.text.is_empty();
    inliner.file(0, 0)?;
    let untouched = !has_options && inliner.edits == 0 && !mentions("__FILE");
    Some(Translation {
        source: if untouched {
            file.text.clone()
        } else {
            inliner.text
        },
        options: sources.options.clone(),
        macros,
        name: untouched.then(|| file.name.clone()),
    })
}

struct Inliner<'a> {
    sources: &'a Sources,
    spellings: Spellings,
    lexed: Vec<Option<Rc<Lexed>>>,
    text: Vec<u8>,
    /// The most that `text` may hold. Headers that are repeated in many branches can multiply.
    room: usize,
    /// The guards of the headers that were placed in the branches that are still open.
    guards: Vec<Vec<u8>>,
    /// How many directives have been replaced.
    edits: usize,
    counts_lines: bool,
}

/// A conditional that is open, with the lengths of the inliner's records at its start.
struct Open {
    guards: usize,
    edits: usize,
}

/// A directive's tokens after the `#`, and the indexes of its first and last token.
type Line<'a> = (&'a [Token], usize, usize);

fn directives(lexed: &Lexed) -> Vec<Line<'_>> {
    let mut next = 0;
    let lines = lexed
        .tokens
        .chunk_by(|_, next| !next.starts_line)
        .filter_map(|line| {
            next += line.len();
            (line[0].is(b'#') && line.len() > 1).then(|| (&line[1..], next - line.len(), next - 1))
        });
    lines.collect()
}

impl Inliner<'_> {
    fn lexed(&mut self, index: usize) -> Option<Rc<Lexed>> {
        if self.lexed[index].is_none() {
            let lexed = lex(
                &self.sources.files[index].text,
                Word::byte(0),
                &mut self.spellings,
            );
            self.lexed[index] = Some(Rc::new(lexed.ok()?));
        }
        self.lexed[index].clone()
    }

    fn word(&self, line: &[Token], index: usize) -> &[u8] {
        line.get(index)
            .map_or(&[], |token| self.spellings.bytes(token.word))
    }

    fn is_once(&self, line: &[Token]) -> bool {
        self.word(line, 0) == b"pragma" && self.word(line, 1) == b"once"
    }

    /// The macro that stands for `#pragma once` in a file.
    fn once_macro(&self, index: usize) -> String {
        let (files, file) = (&self.sources.files, &self.sources.files[index]);
        let first = files
            .iter()
            .position(|other| other.name == file.name && other.text == file.text);
        format!("cllib_once_{}", first.unwrap_or(index))
    }

    /// The macro of an `#ifndef` that holds the whole file, and whose next line defines it.
    fn guard(&self, lexed: &Lexed, lines: &[Line]) -> Option<Vec<u8>> {
        let [(test, 0, _), (define, 3, _), ..] = lines[..] else {
            return None;
        };
        let name = self.word(test, 1);
        let mut depth = 0;
        let end = lines.iter().find(|(line, ..)| {
            let directive = self.word(line, 0);
            depth += i32::from(directive.starts_with(b"if")) - i32::from(directive == b"endif");
            depth == 0 || (depth == 1 && directive.starts_with(b"el"))
        })?;
        let words = [
            self.word(test, 0),
            self.word(define, 0),
            self.word(define, 1),
            self.word(end.0, 0),
        ];
        (words == [b"ifndef", b"define", name, b"endif"] && end.2 + 1 == lexed.tokens.len())
            .then(|| name.to_vec())
    }

    fn file(&mut self, index: usize, depth: usize) -> Option<()> {
        let file = &self.sources.files[index];
        if depth > limits::INCLUDE_DEPTH.most || self.text.len() > self.room {
            return None;
        }
        if depth == 0 && memmem::find(&file.text, b"include").is_none() {
            self.text.extend(line_directive(1, file.name.as_bytes()));
            self.text.extend(&file.text);
            return Some(());
        }
        let lexed = self.lexed(index)?;
        let lines = directives(&lexed);
        let once = lines.iter().position(|(line, ..)| self.is_once(line));
        let once_macro = once.map(|_| self.once_macro(index));
        let guard = self.guard(&lexed, &lines);
        let guarded = guard.is_some();
        if let Some(guard) = guard.or(once_macro
            .clone()
            .filter(|_| once == Some(0))
            .map(Vec::from))
        {
            if self.guards.contains(&guard) {
                let test = format!("\n#error {HEADER_NEEDED_AGAIN}\n#endif\n");
                self.text
                    .extend([b"#ifndef ", &guard[..], test.as_bytes()].concat());
                return Some(());
            }
            self.guards.push(guard);
        }
        self.text.extend(
            once_macro
                .iter()
                .flat_map(|name| format!("#ifndef {name}\n").into_bytes()),
        );
        self.text.extend(line_directive(1, file.name.as_bytes()));

        let (mut copied, mut number, mut open) = (0, 1, Vec::new());
        for (line, first, last) in lines {
            let (start, end) = (
                lexed.spans[first].start as usize,
                lexed.spans[last].end as usize,
            );
            match self.word(line, 0) {
                b"if" | b"ifdef" | b"ifndef" => {
                    open.push(Open {
                        guards: self.guards.len(),
                        edits: self.edits,
                    });
                    continue;
                }
                name @ (b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif") => {
                    let (ends, tests) = (name == b"endif", name == b"elif");
                    let &Open { guards, edits } = open.last()?;
                    open.pop_if(|_| ends);
                    if !(guarded && open.is_empty()) {
                        self.guards.truncate(guards);
                    }
                    // A `#line` in a branch that is not taken has no effect, so it is repeated here.
                    if edits == self.edits {
                        continue;
                    } else if tests && self.counts_lines {
                        return None;
                    }
                    self.text.extend(&file.text[copied..end]);
                }
                b"include" => {
                    let header = Header::read(&line[1..], &self.spellings)?;
                    let stored = file.includes.get(&header.0);
                    if stored.is_none() && !header.is_quoted() {
                        // It may be one of the driver's own.
                        continue;
                    }
                    self.text.extend(&file.text[copied..start]);
                    match stored {
                        Some(&stored) => {
                            self.text.push(b'\n');
                            self.file(stored, depth + 1)?;
                        }
                        None => self.text.extend(
                            [&b"#error "[..], &quote(header.not_found().as_bytes())].concat(),
                        ),
                    }
                }
                _ if self.is_once(line) => {
                    self.text.extend(&file.text[copied..start]);
                    self.text
                        .extend(format!("#define {}", once_macro.as_ref()?).bytes());
                }
                b"line" | b"include_next" | b"import" | [b'0'..=b'9', ..] => return None,
                _ => continue,
            }
            self.edits += 1;
            number += memchr::memchr_iter(b'\n', &file.text[copied..end]).count();
            self.text.push(b'\n');
            self.text
                .extend(line_directive(number, file.name.as_bytes()));
            copied = end;
        }
        self.text.extend(&file.text[copied..]);
        // The file may end with a backslash.
        self.text.extend(b"\n\n");
        self.text.extend(once.iter().flat_map(|_| b"#endif\n"));
        open.is_empty().then_some(())
    }
}
