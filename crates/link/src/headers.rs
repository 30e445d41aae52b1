//! Finds the headers that `#include MACRO` can name.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::error::Result;
use crate::limits;
use crate::oracle::{Answers, Oracle, may_vary_by_device};
use crate::preprocess::{Header, Preprocessor};
use crate::sources::{File, Origin, Sources};
use crate::stack::on_large_stack;

/// The headers that `sources` asks for and does not hold, each with the file that names it. They are
/// found by preprocessing: once as guessed, and then with the opposite answer to each condition on
/// the device. A header that is added may name others, so call this until it gives nothing new.
pub fn missing_headers(sources: &Sources) -> Vec<(usize, Header)> {
    on_large_stack(|| explore(sources))
}

fn explore(sources: &Sources) -> Vec<(usize, Header)> {
    let options = sources.options.significant();
    let mut preprocessor = Preprocessor::lenient();
    let mut flipped = HashSet::default();
    let mut devices = vec![Answers::new()];
    while let Some(facts) = devices.pop() {
        let mut oracle = Oracle::default();
        oracle.learn(&options, facts.clone());
        for unit in 0..sources.units {
            preprocessor.work = 0;
            // Source that makes no sense for an imagined device has nothing more to find.
            let _ = preprocessor.run(
                sources,
                Origin {
                    library: 0,
                    file: unit,
                },
                &mut oracle,
            );
        }
        for (condition, guess) in oracle.take_guesses().into_values().flatten() {
            if may_vary_by_device(&condition)
                && flipped.len() < limits::CONDITIONS_EXPLORED
                && flipped.insert(condition.clone())
            {
                let mut other = facts.clone();
                other.insert(condition, !guess);
                devices.push(other);
            }
        }
    }
    let mut seen = HashSet::default();
    let mut missing = preprocessor.missing_headers;
    missing.retain(|wanted| seen.insert(wanted.clone()));
    missing
}

/// `text` with its macros expanded, spelled as `#include` reads it. Each of `definitions` is what
/// follows `#define` on a line.
pub fn expand(definitions: &[&[u8]], text: &[u8]) -> Result<Vec<u8>> {
    let lines = definitions
        .iter()
        .flat_map(|definition| [b"#define ", *definition, b"\n\n"]);
    let file = File {
        name: "<macros>".into(),
        text: lines.chain([text]).collect::<Vec<_>>().concat(),
        includes: BTreeMap::new(),
    };
    let sources = Sources {
        files: [file].into(),
        units: 1,
        ..Sources::default()
    };
    let mut preprocessor = Preprocessor::default();
    // This runs on the caller's stack.
    preprocessor.nesting = limits::NESTING.most - 32;
    let tokens = preprocessor
        .run(&sources, Origin::default(), &mut Oracle::default())?
        .0;
    let mut spelled = Vec::new();
    for token in &tokens {
        if token.spaced && !spelled.is_empty() {
            spelled.push(b' ');
        }
        spelled.extend(preprocessor.spellings.bytes(token.word));
    }
    Ok(spelled)
}
