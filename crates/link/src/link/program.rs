//! Every source file of a program, preprocessed and parsed.

use foldhash::HashSet;

use crate::error::{Error, ErrorKind, Result};
use crate::options::MacroOption;
use crate::oracle::{DriverMacro, Oracle};
use crate::preprocess::{Aftermath, Doubt, Preprocessor, Spellings, Token, Transcript, Word};
use crate::sources::{Member, Origin, Role, Sources};
use crate::syntax::{Declaration, Entity, Item, Types, Unit};
use crate::translation::{final_macros, shared_macros};

/// One declaration in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub unit: usize,
    pub item: usize,
    pub index: usize,
}

/// A name as the linker sees it: with the library that it is hidden in, if it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct External(pub Word, pub Option<usize>);

/// Where a unit comes from, and how it was written.
pub(super) struct Text<'a> {
    pub origin: Origin,
    pub transcript: Transcript<'a>,
    pub aftermath: Aftermath,
}

pub(super) struct Program<'a> {
    pub members: &'a [Member],
    pub spellings: Spellings,
    pub types: Types,
    /// In the order that they are joined in.
    pub units: Vec<Unit>,
    pub texts: Vec<Text<'a>>,
    /// The functions and data that a library keeps to itself.
    hidden: HashSet<External>,
    /// For each library, its `-D` options that name a macro of the driver's. Whether such an option
    /// or the driver's header wins is for the driver to say.
    pub contested: Vec<Vec<&'a MacroOption>>,
}

impl<'a> Program<'a> {
    pub fn parse(
        members: &'a [Member],
        oracle: &mut Oracle,
        mut preprocessor: Preprocessor<'a>,
    ) -> Result<Self> {
        let options = members[0].sources.options.significant();
        preprocessor.mixed_options = members
            .iter()
            .any(|member| member.sources.options.significant() != options);
        let shared = shared_macros(members.iter().map(|member| &member.sources));
        let shared: HashSet<&MacroOption> = shared.iter().collect();
        let (mut files, mut contested) = (Vec::new(), Vec::new());
        for (library, Member { sources, .. }) in members.iter().enumerate() {
            let own = contested_options(sources, &shared, oracle);
            for file in 0..sources.units {
                let origin = Origin { library, file };
                let (tokens, mut transcript) = preprocessor.run(sources, origin, oracle)?;
                if let Some((option, &place)) = own.first().zip(tokens.first()) {
                    let reason = format!("the option {option} names a macro of the driver's");
                    transcript.blind_spot = Some(Doubt { place, reason });
                }
                let aftermath = Aftermath::of(&tokens, &preprocessor.spellings);
                files.push((
                    tokens,
                    Text {
                        origin,
                        transcript,
                        aftermath,
                    },
                ));
            }
            contested.push(own);
        }
        // Inserted data comes first, so that the library that it overrides can see its size and value.
        files.sort_by_key(|(_, text)| {
            (
                text.aftermath.permanent.is_some(),
                members[text.origin.library].role != Role::Inserted,
            )
        });
        let mut program = Self {
            members,
            spellings: preprocessor.spellings,
            types: Types::default(),
            units: Vec::new(),
            texts: Vec::new(),
            hidden: HashSet::default(),
            contested,
        };
        for (tokens, text) in files {
            program.units.push(Unit::parse(
                tokens,
                &mut program.spellings,
                &mut program.types,
            )?);
            program.texts.push(text);
        }
        let sites = (0..program.units.len()).flat_map(|unit| program.sites(unit));
        let hidden = sites.filter(|&site| program.hides(site));
        program.hidden = hidden
            .map(|site| External(program.name(site), Some(program.library(site.unit))))
            .collect();
        Ok(program)
    }

    /// Whether this declaration keeps its name inside its library.
    fn hides(&self, site: Site) -> bool {
        let declaration = self.declaration(site);
        let words = declaration.specifiers;
        let unlisted = || {
            let exports = &self.sources(site.unit).exports;
            exports
                .as_ref()
                .is_some_and(|exports| !exports.contains(&*self.spellings.text(self.name(site))))
        };
        matches!(declaration.entity, Entity::Function | Entity::Data)
            && !(words.kernel || words.is_static)
            && (words.hidden
                || (declaration.defines && (words.is_extern || !words.inline) && unlisted()))
    }

    /// What `name` refers to outside `unit`.
    pub fn external(&self, unit: usize, name: Word) -> External {
        let hidden = External(name, Some(self.library(unit)));
        if self.hidden.contains(&hidden) {
            hidden
        } else {
            External(name, None)
        }
    }

    pub fn is_hidden(&self, site: Site) -> bool {
        self.external(site.unit, self.name(site)).1.is_some()
    }

    pub fn item(&self, site: Site) -> &Item {
        &self.units[site.unit].items[site.item]
    }

    pub fn declaration(&self, site: Site) -> &Declaration {
        &self.item(site).declarations[site.index]
    }

    pub fn token(&self, site: Site) -> &Token {
        &self.units[site.unit].tokens[self.declaration(site).at]
    }

    pub fn name(&self, site: Site) -> Word {
        self.token(site).word
    }

    pub fn sites_in(&self, unit: usize, item: usize) -> impl Iterator<Item = Site> + use<> {
        (0..self.units[unit].items[item].declarations.len()).map(move |index| Site {
            unit,
            item,
            index,
        })
    }

    pub fn sites(&self, unit: usize) -> impl Iterator<Item = Site> {
        (0..self.units[unit].items.len()).flat_map(move |item| self.sites_in(unit, item))
    }

    pub fn library(&self, unit: usize) -> usize {
        self.texts[unit].origin.library
    }

    pub fn sources(&self, unit: usize) -> &'a Sources {
        &self.members[self.library(unit)].sources
    }

    pub fn role(&self, unit: usize) -> Role {
        self.members[self.library(unit)].role
    }

    pub fn blind_spot(&self, unit: usize) -> Option<&Doubt> {
        self.texts[unit].transcript.blind_spot.as_ref()
    }

    /// `file:line (library)` of a token of `unit`.
    pub fn place(&self, unit: usize, token: &Token) -> String {
        format!(
            "{} ({})",
            self.spellings.place(token),
            self.members[self.library(unit)].label
        )
    }

    pub fn place_of(&self, site: Site) -> String {
        self.place(site.unit, self.token(site))
    }

    /// The refusal to hand over text that might not mean what `unit` means alone.
    pub fn unsure(&self, unit: usize, token: &Token, reason: impl std::fmt::Display) -> Error {
        let place = self.place(unit, token);
        Error::new(
            ErrorKind::Link,
            format!("error: {place}: linking might change what this means: {reason}"),
        )
    }
}

fn contested_options<'a>(
    sources: &'a Sources,
    shared: &HashSet<&MacroOption>,
    oracle: &mut Oracle,
) -> Vec<&'a MacroOption> {
    let (options, mut macros) = (sources.options.significant(), final_macros(sources));
    macros.retain(|option| match option {
        MacroOption::Undefine(_) => false,
        // The driver is given this option, and so would call the name defined in any case.
        _ if shared.contains(option) => oracle.likely_macro(option.name(), &options).is_some(),
        _ => oracle.driver_macro(&options, option.name()) != DriverMacro::Undefined,
    });
    macros
}
