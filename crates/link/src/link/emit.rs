//! Writes each source file as its author did, with its edits, and closed off from the next file.
//!
//! Macros and their uses reach the driver as text. Only a use that an edit falls into is written in
//! its expanded form, and only if every compiler would expand it so.

use std::mem::take;
use std::ops::Range;

use super::edits::{Editor, Edits};
use super::frame::Frame;
use super::program::Program;
use super::select::Selection;
use super::symbols::Symbols;
use super::unify::Unifier;
use super::writer::Writer;
use super::{names, visibility};
use crate::error::Result;
use crate::options::DriverOptions;
use crate::oracle::verdict;
use crate::preprocess::{Class, Kind, Passage, quote};
use crate::translation::{Translation, shared_macros};

/// Compilers give some warnings only outside macros, so an expansion must not be judged.
const MUTE: &str =
    r#"_Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")"#;
const UNMUTE: &str = r#"_Pragma("clang diagnostic pop")"#;

/// The source of `selection`, to be built with `options`.
pub(super) fn translation(
    program: &Program,
    symbols: &Symbols,
    selection: &Selection,
    mut unifier: Unifier,
    options: DriverOptions,
) -> Result<Translation> {
    let renamings = names::choose(program, symbols, selection, &mut unifier)?;
    visibility::check(program, symbols, selection, &renamings)?;
    let macros = shared_macros(selection.units.keys().map(|&unit| program.sources(unit)));
    let mut emitter = Emitter {
        program,
        writer: Writer::new(&program.spellings),
        unit: 0,
        edits: Edits::default(),
        counter: 0,
    };
    for (position, (&unit, taken)) in selection.units.iter().enumerate() {
        let renaming = &renamings[&unit];
        let editor = Editor {
            program,
            symbols,
            unifier: &unifier,
            renaming,
            options: &options,
            unit,
            edits: Edits::default(),
        };
        (emitter.unit, emitter.edits) = (unit, editor.run(&taken.items)?);
        let frame = Frame {
            program,
            unit,
            options: &options,
            shared_macros: &macros,
            repeats_typedef: renaming.repeats_typedef,
        };
        let [opening, closing] = frame.directives(position + 1 == selection.units.len())?;
        emitter.writer.own_lines(&opening);
        for passage in &program.texts[unit].transcript.passages {
            emitter.passage(passage)?;
        }
        emitter.writer.own_lines(&closing);
    }
    Ok(Translation {
        source: emitter.writer.finish(),
        options,
        macros,
        name: None,
    })
}

struct Emitter<'a> {
    program: &'a Program<'a>,
    writer: Writer<'a>,
    unit: usize,
    /// An edit's text is taken out when it is written.
    edits: Edits,
    /// The next value of the driver's `__COUNTER__`, which does not start again with each file.
    counter: usize,
}

impl Emitter<'_> {
    fn passage(&mut self, passage: &Passage) -> Result<()> {
        let (tokens, whole) = (passage.tokens.clone(), || {
            passage.bytes(0, passage.written.len())
        });
        let misread = passage.about_files
            || (!passage.counter.is_empty() && passage.counter.start != self.counter);
        match passage.kind {
            Kind::Plain => return self.plain(passage),
            Kind::Condition { .. } if misread => {
                return self.require_certainty(passage, "evaluated by cllib");
            }
            Kind::Condition { holds, number } => self.condition(passage, holds, number)?,
            Kind::Directive if tokens.is_empty() => {
                self.writer.directive(&passage.first, whole())?
            }
            Kind::Use | Kind::Directive => {
                if !tokens.is_empty()
                    && let Some(text) = self.edits.inserted.remove(&tokens.start)
                {
                    self.writer.own_text(&passage.first, text.as_bytes())?;
                }
                let edit = self
                    .edits
                    .around(tokens.start)
                    .filter(|edit| edit.start < tokens.start || !tokens.is_empty());
                if edit.as_ref().is_some_and(|edit| edit.end >= tokens.end) {
                    let text = self.replacement(tokens.start);
                    return self.writer.own_text(&passage.first, &text);
                } else if misread || edit.is_some() || self.edits.first_in(tokens).is_some() {
                    return self.expansion(passage);
                } else if passage.kind == Kind::Use {
                    self.writer.copy(&passage.first, whole())?;
                } else {
                    self.writer.directive(&passage.first, whole())?;
                }
            }
        }
        self.counter += passage.counter.len();
        Ok(())
    }

    /// The text of the edit that starts at the token `at`, if one does.
    fn replacement(&mut self, at: usize) -> Vec<u8> {
        self.edits
            .replaced
            .get_mut(&at)
            .map(|(_, text)| take(text))
            .unwrap_or_default()
    }

    /// Writes the edits that start at the token `at`. If they replace it, gives the next token to write.
    fn edit_at(&mut self, at: usize, text: &mut Vec<u8>) -> Option<usize> {
        text.extend(self.edits.inserted.remove(&at).unwrap_or_default().bytes());
        text.extend(self.replacement(at));
        self.edits.around(at).map(|edit| edit.end)
    }

    fn plain(&mut self, passage: &Passage) -> Result<()> {
        let Range { start, end } = passage.tokens;
        let mut at = start;
        while at < end {
            let (token, mut text) = (&self.program.units[self.unit].tokens[at], Vec::new());
            let after_edit = self.edit_at(at, &mut text);
            if after_edit.is_some() || !text.is_empty() {
                self.writer.own_text(token, &text)?;
            }
            let next = after_edit
                .or_else(|| self.edits.first_in(at + 1..end))
                .unwrap_or(end);
            if after_edit.is_none() {
                self.writer
                    .copy(token, passage.bytes(at - start, next - start))?;
            }
            at = next;
        }
        Ok(())
    }

    /// Has the driver evaluate a condition, and stop if it would have taken other text.
    fn condition(&mut self, passage: &Passage, holds: bool, number: usize) -> Result<()> {
        let name = self
            .program
            .spellings
            .bytes(passage.lexed.tokens[passage.written.start + 1].word);
        let ending = format!(
            "\n{}{}\n#endif",
            if holds { "#else\n" } else { "" },
            verdict(self.program.texts[self.unit].origin, number)
        );
        let text = [
            b"#",
            name.strip_prefix(b"el").unwrap_or(name),
            b" ",
            passage.bytes(2, passage.written.len()),
            ending.as_bytes(),
        ];
        self.writer.directive(&passage.first, &text.concat())
    }

    fn require_certainty(&self, passage: &Passage, treatment: &str) -> Result<()> {
        let blind_spot = self
            .program
            .blind_spot(self.unit)
            .map(|doubt| &doubt.reason[..]);
        match passage.doubt.or(blind_spot) {
            Some(reason) => Err(self.program.unsure(
                self.unit,
                &passage.first,
                format_args!("it must be {treatment}, and {reason}"),
            )),
            None => Ok(()),
        }
    }

    fn expansion(&mut self, passage: &Passage) -> Result<()> {
        self.require_certainty(passage, "expanded by cllib to fit with the other files")?;
        let (tokens, spellings) = (
            &self.program.units[self.unit].tokens,
            &self.program.spellings,
        );
        let (mut at, mut text, mut pragma) = (passage.tokens.start, Vec::new(), 0);
        while at < passage.tokens.end {
            at = self.edit_at(at, &mut text).unwrap_or_else(|| {
                match tokens[at].class {
                    Class::Directive => pragma = text.len(),
                    Class::DirectiveEnd => {
                        let words = quote(&text.split_off(pragma));
                        text.extend([&b"_Pragma("[..], &words, b")"].concat());
                    }
                    _ => text.extend(spellings.bytes(tokens[at].word)),
                }
                at + 1
            });
            text.push(b' ');
        }
        // A pragma of the user's about warnings must not be undone with ours.
        if passage.tokens.len() > 1
            && tokens[passage.tokens.clone()]
                .iter()
                .all(|token| token.class != Class::Directive)
        {
            text = [MUTE.as_bytes(), b" ", &text, UNMUTE.as_bytes()].concat();
        }
        self.writer.own_text(&passage.first, &text)
    }
}
