//! Writes the selected items out, with the few changes that joining them needs.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Program;
use super::names::{self, Renaming};
use super::select::Selection;
use super::symbols::Symbols;
use super::unify::Unifier;
use super::writer::Writer;
use crate::error::Result;
use crate::options::{DriverOptions, SINGLE_PRECISION};
use crate::preprocess::Class;
use crate::syntax::{Entity, Role, Unit};

/// The source of `selection`. `options` are those that it is built with, unless they are its own.
pub(super) fn source(
    program: &Program,
    symbols: &Symbols,
    selection: &Selection,
    unifier: &Unifier,
    options: Option<&DriverOptions>,
) -> Result<Vec<u8>> {
    let renamings = names::choose(program, symbols, selection, unifier);
    let mut writer = Writer::new(&program.spellings);
    for (&unit, taken) in &selection.units {
        let own = &program.members[program.library(unit)].sources.options;
        let options = options.unwrap_or(own);
        let muted = options.has("-Werror") && (own.has("-w") || !own.has("-Werror"));
        if muted {
            writer.own_line(
                "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"",
            );
        }
        let mut emitter = Emitter {
            program,
            unit: &program.units[unit],
            renaming: &renamings[&unit],
            suffix_floats: own.has(SINGLE_PRECISION) && !options.has(SINGLE_PRECISION),
            has_static: options.standard().is_none_or(|standard| standard >= 120),
            edits: BTreeMap::new(),
            writer: &mut writer,
        };
        for (item, &wanted) in taken.items.iter().enumerate() {
            if wanted {
                emitter.item(symbols, unifier, unit, item)?;
            } else {
                emitter.skip(program.units[unit].items[item].tokens.clone())?;
            }
        }
        if muted {
            writer.own_line("#pragma clang diagnostic pop");
        }
    }
    Ok(writer.finish())
}

struct Emitter<'a, 'w> {
    program: &'a Program<'a>,
    unit: &'a Unit,
    renaming: &'a Renaming,
    suffix_floats: bool,
    /// Functions can be `static` from OpenCL C 1.2 on.
    has_static: bool,
    /// At a token: text to write in place of the tokens up to another. With none, it is inserted.
    edits: BTreeMap<usize, (usize, String)>,
    writer: &'w mut Writer<'a>,
}

impl Emitter<'_, '_> {
    fn item(
        &mut self,
        symbols: &Symbols,
        unifier: &Unifier,
        unit: usize,
        index: usize,
    ) -> Result<()> {
        let (program, item) = (self.program, &self.unit.items[index]);
        let first = &self.unit.tokens[item.tokens.start];
        self.edits.clear();
        for &tag in &item.tags {
            let (Some(name), Some(definition)) = (
                self.renaming.shared.get(&tag),
                &program.types[tag].definition,
            ) else {
                continue;
            };
            if unifier.leader(tag) != tag {
                // The type is an earlier one's. An enum's constants stay this file's own.
                if definition.is_enum {
                    self.writer.own_text(first, "enum")?;
                    self.tokens(definition.open..self.unit.after(definition.open))?;
                    self.writer.own_text(first, ";")?;
                }
                let keyword = program.spellings.text(program.types[tag].keyword);
                self.edits.insert(
                    definition.tokens.start,
                    (definition.tokens.end, format!("{keyword} {name}")),
                );
            } else if program.types[tag].name.is_none() && !definition.anonymous_member {
                self.edits
                    .insert(definition.open, (definition.open, name.clone()));
            }
        }
        let mut storage = None;
        for site in program.sites_in(unit, index) {
            let declaration = program.declaration(site);
            // Weak symbols are settled here. Some drivers' linkers ignore or refuse them.
            self.edits.extend(
                declaration
                    .specifiers
                    .weak
                    .map(|at| (at, (at + 1, String::new()))),
            );
            let function = declaration.entity == Entity::Function;
            // A call to an inline function may go to its external twin, which a new name has lost.
            let renamed = self.renaming.ordinary.contains_key(&program.name(site));
            if function
                && renamed
                && self.has_static
                && !declaration.local
                && !declaration.specifiers.is_static
            {
                storage = Some("static");
            }
            if symbols.losers.contains(&site) {
                if !function && !declaration.specifiers.is_extern {
                    storage = Some("extern");
                }
                let ending = if function { ";" } else { "" };
                self.edits.extend(
                    declaration
                        .content
                        .clone()
                        .map(|content| (content.start, (content.end, ending.into()))),
                );
            }
        }
        if let Some(word) = storage {
            self.writer.own_text(first, word)?;
        }
        self.tokens(item.tokens.clone())
    }

    fn tokens(&mut self, range: Range<usize>) -> Result<()> {
        let mut at = range.start;
        while at < range.end {
            let token = &self.unit.tokens[at];
            if let Some((end, text)) = self.edits.remove(&at) {
                self.writer.own_text(token, &text)?;
                self.skip(at..end)?;
                at = end;
                continue;
            }
            let text = self.program.spellings.bytes(token.word);
            let renamed = match self.unit.roles[at] {
                Role::Ordinary => self.renaming.ordinary.get(&token.word),
                Role::Tag => self.renaming.tags.get(&token.word),
                Role::Other => None,
            };
            if self.suffix_floats && token.class == Class::Number && is_double_constant(text) {
                self.writer.token(token, &[text, b"f"].concat())?;
            } else {
                self.writer
                    .token(token, renamed.map_or(text, |name| name.as_bytes()))?;
            }
            at += 1;
        }
        Ok(())
    }

    /// Leaves tokens out, except for directives about the driver's macros, which reach beyond them.
    fn skip(&mut self, range: Range<usize>) -> Result<()> {
        let (unit, spellings) = (self.unit, &self.program.spellings);
        for at in range.filter(|&at| unit.tokens[at].class == Class::Directive) {
            if spellings.bytes(unit.tokens[at].word) == b"undef"
                || spellings
                    .bytes(unit.tokens[at + 1].word)
                    .ends_with(b"_macro")
            {
                self.tokens(at..unit.after(at))?;
            }
        }
        Ok(())
    }
}

fn is_double_constant(number: &[u8]) -> bool {
    let marks: &[u8] = if matches!(number, [b'0', b'x' | b'X', ..]) {
        b"pP"
    } else {
        b".eE"
    };
    number.iter().any(|byte| marks.contains(byte))
        && matches!(number.last(), Some(b'0'..=b'9' | b'.'))
}
