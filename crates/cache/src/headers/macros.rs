//! The names that `#include SOME_MACRO` might stand for.
//!
//! Which definitions are in force depends on `#if` lines that only the driver can decide. So the
//! line is expanded with every combination of the definitions that exist anywhere in the build.

use super::scan::{file_name, identifiers};
use memchr::memmem;
use std::collections::{BTreeMap, BTreeSet};

const MAX_COMBINATIONS: usize = 1024;

/// Every definition of each macro, as it stands after `#define`.
#[derive(Default)]
pub struct Macros(BTreeMap<Vec<u8>, BTreeSet<Vec<u8>>>);

#[derive(Default)]
pub struct Candidates {
    pub names: BTreeSet<Vec<u8>>,
    /// A name was put together from bare words, any of which the driver may define as a macro.
    pub assembled: bool,
}

impl Macros {
    pub fn add(&mut self, definition: &[u8]) {
        if let Some(name) = identifiers(definition).next() {
            let definitions = self.0.entry(name.to_vec()).or_default();
            definitions.insert(definition.to_vec());
        }
    }

    /// The definitions of each macro that expanding `text` might use.
    fn reachable(&self, text: &[u8]) -> Vec<&BTreeSet<Vec<u8>>> {
        let (mut found, mut unread) = (BTreeMap::new(), vec![text]);
        while let Some(text) = unread.pop() {
            for (name, definitions) in identifiers(text).filter_map(|it| self.0.get_key_value(it)) {
                if found.insert(name, definitions).is_none() {
                    unread.extend(definitions.iter().map(Vec::as_slice));
                }
            }
        }
        found.into_values().collect()
    }

    /// The names that `operand`, the rest of an `#include` line, might give.
    pub fn candidates(&self, operand: &[u8]) -> Result<Candidates, String> {
        let doubt = |why: &str| format!("#include {} {why}", String::from_utf8_lossy(operand));
        let macros = self.reachable(operand);
        let uses = |signs: [&str; 2]| {
            let mut definitions = macros.iter().copied().flatten();
            definitions.any(|text| {
                signs
                    .iter()
                    .any(|it| memmem::find(text, it.as_bytes()).is_some())
            })
        };
        // Pasting makes names, and so can reach macros that no text mentions.
        if uses(["##", "%:%:"]) || uses(["??", "_Pragma"]) {
            return Err(doubt("pastes tokens"));
        }
        let definitions = macros.iter().copied().flatten().map(Vec::as_slice);
        if definitions.chain([operand]).any(has_reserved_name) {
            return Err(doubt("may use one of the driver's macros"));
        }
        let stringifies = uses(["#", "%:"]);

        let mut combinations: Vec<Vec<&[u8]>> = vec![Vec::new()];
        for definitions in macros {
            if combinations.len() * (definitions.len() + 1) > MAX_COMBINATIONS {
                return Err(doubt("can be expanded in too many ways"));
            }
            // The combinations so far stay, for the case that this macro is not defined.
            for without in combinations.clone() {
                let with = definitions.iter().map(|it| [&without[..], &[it]].concat());
                combinations.extend(with);
            }
        }

        let mut candidates = Candidates::default();
        for definitions in combinations {
            let text = match definitions[..] {
                [] => operand.to_vec(),
                _ => clstub_link::expand(&definitions, operand)
                    .map_err(|_| doubt("cannot be expanded"))?,
            };
            let text = text.trim_ascii();
            // Any other result is a compile error, unless the line is skipped.
            if let Some(name) = file_name(text) {
                candidates.names.insert(name.to_vec());
                candidates.assembled |= stringifies || text.starts_with(b"<");
            }
        }
        Ok(candidates)
    }
}

fn has_reserved_name(text: &[u8]) -> bool {
    let outside_quotes = text.split(|&byte| byte == b'"').step_by(2);
    let mut names = outside_quotes.flat_map(identifiers);
    names.any(|name| is_reserved(name) && name != b"__VA_ARGS__")
}

/// Whether C or OpenCL keeps this name for the compiler.
fn is_reserved(name: &[u8]) -> bool {
    matches!(name, [b'_', b'_' | b'A'..=b'Z', ..])
        || ["CL_", "CLK_", "cl_", "cles_"]
            .iter()
            .any(|start| name.starts_with(start.as_bytes()))
}
