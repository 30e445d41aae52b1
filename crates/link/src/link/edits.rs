//! The changes to a source file's tokens that linking it needs.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::names::Renaming;
use super::program::Program;
use super::symbols::Symbols;
use super::unify::Unifier;
use crate::error::Result;
use crate::options::{DriverOptions, SINGLE_PRECISION};
use crate::preprocess::{Class, Word, outlives_its_block, quote};
use crate::syntax::{Entity, Role, TagId, Unit};
use crate::vocabulary::is_double_macro;

#[derive(Default)]
pub(super) struct Edits {
    /// At a token: text to write in place of the tokens up to another. No two overlap.
    pub replaced: BTreeMap<usize, (usize, Vec<u8>)>,
    /// Text to write before a token.
    pub inserted: BTreeMap<usize, String>,
}

impl Edits {
    /// The replaced range that holds the token `at`.
    pub fn around(&self, at: usize) -> Option<Range<usize>> {
        let (&start, &(end, _)) = self.replaced.range(..=at).next_back()?;
        (end > at).then_some(start..end)
    }

    /// The first token in `range` at which an edit starts.
    pub fn first_in(&self, range: Range<usize>) -> Option<usize> {
        let replaced = self.replaced.range(range.clone()).next().map(|(at, _)| *at);
        replaced
            .into_iter()
            .chain(self.inserted.range(range).next().map(|(at, _)| *at))
            .min()
    }
}

pub(super) struct Editor<'a> {
    pub program: &'a Program<'a>,
    pub symbols: &'a Symbols,
    pub unifier: &'a Unifier,
    pub renaming: &'a Renaming,
    /// Those that the source is built with.
    pub options: &'a DriverOptions,
    pub unit: usize,
    pub edits: Edits,
}

impl<'a> Editor<'a> {
    /// The edits that leave only the `taken` items.
    pub fn run(mut self, taken: &[bool]) -> Result<Edits> {
        let (items, mut first) = (&self.source().items, 0);
        for run in taken.chunk_by(|a, b| a == b) {
            let end = first + run.len();
            if run[0] {
                (first..end).try_for_each(|item| self.keep(item))?;
            } else {
                self.replace(items[first].tokens.start..items[end - 1].tokens.end, "");
            }
            first = end;
        }
        Ok(self.edits)
    }

    fn keep(&mut self, item: usize) -> Result<()> {
        // Outer types come first, since replacing one removes those inside it.
        for &tag in self.source().items[item].tags.iter().rev() {
            self.share_type(tag, item);
        }
        self.settle_symbols(item);
        self.respell(item)
    }

    fn source(&self) -> &'a Unit {
        &self.program.units[self.unit]
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.edits
            .inserted
            .entry(at)
            .or_default()
            .extend([text, " "]);
    }

    /// Replaces tokens, but keeps the pragmas among them that reach further.
    fn replace(&mut self, range: Range<usize>, text: impl Into<Vec<u8>>) {
        let (source, mut start, mut text) = (self.source(), range.start, text.into());
        if self.edits.around(start).is_some() {
            return;
        }
        let lasting = |&at: &usize| {
            source.tokens[at].class == Class::Directive
                && outlives_its_block(&source.tokens[at + 1..], &self.program.spellings)
        };
        for end in range.clone().filter(lasting).chain([range.end]) {
            if end > start {
                self.edits
                    .replaced
                    .insert(start, (end, std::mem::take(&mut text)));
            }
            start = if end < range.end {
                source.after(end)
            } else {
                end
            };
        }
    }

    /// Makes the definition of `tag` name the one type that its class has in the whole source.
    fn share_type(&mut self, tag: TagId, item: usize) {
        let (source, types) = (self.source(), &self.program.types);
        let (Some(name), Some(definition)) =
            (self.renaming.shared.get(&tag), &types[tag].definition)
        else {
            return;
        };
        let (tokens, open) = (definition.tokens.clone(), definition.open);
        if definition.anonymous_member || self.edits.around(tokens.start).is_some() {
            return;
        } else if self.unifier.leader(tag) == tag {
            if types[tag].name.is_none() {
                self.insert(open, name);
            }
            return;
        }
        let shared = format!("{} {name}", self.program.spellings.text(types[tag].keyword));
        let is_enum = |at: usize| self.program.spellings.bytes(source.tokens[at].word) == b"enum";
        if !tokens.clone().any(is_enum) {
            return self.replace(tokens, shared);
        }
        // An enum's constants stay this file's own. So the body stays, as a type that nothing uses.
        let spare = format!("{name}{:04x}", self.unit);
        match types[tag].name {
            Some(_) => self.replace(open - 1..open, spare),
            None => self.insert(open, &spare),
        }
        if tokens.start != source.items[item].tokens.start || !source.is(tokens.end, b';') {
            let value = if definition.is_enum {
                format!("({shared})")
            } else {
                format!("(void)0, *({shared} *)")
            };
            self.insert(tokens.start, &format!("__typeof__(({value}sizeof("));
            self.insert(tokens.end, ")))");
        }
    }

    /// Turns the definitions that lost into declarations.
    fn settle_symbols(&mut self, item: usize) {
        let (program, mut storage) = (self.program, None);
        for site in program.sites_in(self.unit, item) {
            let declaration = program.declaration(site);
            let (words, function) = (
                declaration.specifiers,
                declaration.entity == Entity::Function,
            );
            // Weak symbols are settled here. Some drivers' linkers ignore or refuse them.
            if let Some(at) = words.weak {
                self.replace(at..at + 1, "");
            }
            // A call to an inline function may go to its external twin, which a new name has lost.
            let renamed = self.symbols.is_private(site)
                && self.renaming.ordinary.contains_key(&program.name(site));
            let has_static = self
                .options
                .standard()
                .is_none_or(|standard| standard >= 120);
            if function && renamed && has_static && !declaration.local && !words.is_static {
                storage = Some("static");
            }
            if self.symbols.losers.contains(&site) {
                if !function && !words.is_extern {
                    storage = Some("extern");
                }
                if let Some(content) = declaration.content.clone() {
                    self.replace(content, if function { ";" } else { "" });
                }
            }
        }
        if let Some(word) = storage {
            let text = self
                .edits
                .inserted
                .entry(self.source().items[item].tokens.start)
                .or_default();
            *text = format!("{word} {text}");
        }
    }

    /// Writes the new names, and gives constants the precision that the file's options ask for.
    fn respell(&mut self, index: usize) -> Result<()> {
        let (program, source, renaming) = (self.program, self.source(), self.renaming);
        let single = program.sources(self.unit).options.has(SINGLE_PRECISION)
            && !self.options.has(SINGLE_PRECISION);
        if renaming.ordinary.is_empty() && renaming.tags.is_empty() && !single {
            return Ok(());
        }
        let item = &source.items[index];
        let function = program.sites_in(self.unit, index).next().filter(|&site| {
            program.declaration(site).entity == Entity::Function
                && program.declaration(site).defines
        });
        // A kernel's parameter keeps its name, and hides its namesake to the end of the kernel.
        let parameters = function
            .filter(|&site| self.symbols.is_kernel(program, site))
            .map(|site| &program.declaration(site).parameters);
        let parameters: HashMap<Word, usize> = parameters
            .into_iter()
            .flatten()
            .map(|&at| (source.tokens[at].word, at))
            .collect();
        let old_name = function
            .map(|site| program.name(site))
            .filter(|name| renaming.ordinary.contains_key(name));
        for at in item.tokens.clone() {
            let token = &source.tokens[at];
            let text = program.spellings.bytes(token.word);
            let spelling = match (source.roles[at], text, old_name) {
                (Role::Ordinary, b"__func__" | b"__FUNCTION__", Some(name)) => {
                    Some(quote(program.spellings.bytes(name)))
                }
                (Role::Ordinary, b"__PRETTY_FUNCTION__" | b"__builtin_FUNCTION", Some(_)) => {
                    return Err(program.unsure(self.unit, token, "it shows the name of a function that must be renamed, since another file has that name too"));
                }
                (Role::Ordinary, ..)
                    if single && is_double_macro(&program.spellings.text(token.word)) =>
                {
                    return Err(program.unsure(self.unit, token, format_args!("this constant of the driver's needs {SINGLE_PRECISION}, which not all libraries have")));
                }
                (Role::Ordinary, ..)
                    if parameters
                        .get(&token.word)
                        .is_some_and(|&declared| declared <= at) =>
                {
                    None
                }
                (Role::Ordinary, ..) => renaming.ordinary.get(&token.word).cloned().map(Vec::from),
                (Role::Tag, ..) => renaming.tags.get(&token.word).cloned().map(Vec::from),
                (Role::Other, ..) => {
                    (single && token.class == Class::Number && is_double_constant(text))
                        .then(|| [text, b"f"].concat())
                }
            };
            if let Some(spelling) = spelling {
                self.replace(at..at + 1, spelling);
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
