//! What we print: a line for what the user asked for and did not get, or everything on request.

use super::report::{Entry, Report};
use crate::discovery::Step;
use crate::outcome::Verdict;
use clstub_api::variables::{CACHE, CHOOSERS, TRACE};

fn describe(entry: &Entry) -> String {
    format!("{}: {}", entry.candidate.label(), entry.outcome.reason)
}

/// Whether the user asked for this very file, and it is of no use.
fn disappoints(entry: &Entry) -> bool {
    let candidate = &entry.candidate;
    let is_preloaded = || {
        let list = clstub_host::variable("LD_PRELOAD").unwrap_or_default();
        std::env::split_paths(&list).any(|file| file.as_os_str() == candidate.name.as_os_str())
    };
    match entry.outcome.verdict {
        Verdict::Used | Verdict::Untried | Verdict::Ignored | Verdict::Duplicate => false,
        _ if [CACHE, TRACE].contains(&candidate.source) => true,
        // The next variable of the chain is there for this case.
        Verdict::Missing => false,
        // That is how a C stub inside the program is pointed at us.
        Verdict::Stub if is_preloaded() => false,
        _ => candidate.named,
    }
}

pub fn lines(report: &Report) -> Vec<String> {
    if report.settings.debug {
        return report.entries().iter().map(describe).collect();
    }
    let entries = || report.entries.iter();
    let found_none = entries().all(|entry| entry.platforms.is_empty());
    let chain = || entries().filter(|entry| entry.candidate.step == Step::Chain);
    let chain_failed = !chain().any(|entry| entry.is(Verdict::Used));

    let mut line = String::new();
    for entry in chain().filter(|_| chain_failed) {
        line = line + &describe(entry) + "; ";
    }
    // Without the values, which a less privileged user has chosen.
    for entry in entries().filter(|_| found_none && report.settings.is_privileged()) {
        if CHOOSERS.contains(&entry.candidate.source) {
            line = line + entry.candidate.source + ": " + &entry.outcome.reason + "; ";
        }
    }
    let mut lines = Vec::new();
    if !line.is_empty() {
        lines.push(
            line + if found_none {
                "no other driver was found"
            } else {
                "using other drivers instead"
            },
        );
    }
    // Several variables may name one file.
    let is_said = |entry: &Entry| {
        let name = entry.candidate.name.as_os_str();
        chain_failed && chain().any(|said| said.candidate.name.as_os_str() == name)
    };
    lines.extend(
        entries()
            .filter(|it| disappoints(it) && !is_said(it))
            .map(describe),
    );
    lines
}
