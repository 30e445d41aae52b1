//! What we print: a line for what the user asked for and did not get, or everything on request.

use super::report::{Entry, Report};
use crate::discovery::Step;
use crate::outcome::Verdict;
use clstub_api::variables::{CACHE, CHOOSERS, TRACE};

fn describe(entry: &Entry) -> String {
    format!("{}: {}", entry.candidate.label(), entry.outcome.reason)
}

/// Whether this is a stub that is preloaded too. That is how a C stub inside the program is pointed
/// at us, so the entry is not meant for us.
fn is_preloaded_stub(entry: &Entry) -> bool {
    let name = entry.candidate.name.as_os_str();
    entry.is(Verdict::Stub)
        && clstub_host::variable("LD_PRELOAD")
            .is_some_and(|list| std::env::split_paths(&list).any(|file| file.as_os_str() == name))
}

/// Whether the user asked for this very file, and it is of no use.
fn disappoints(entry: &Entry) -> bool {
    let candidate = &entry.candidate;
    match entry.outcome.verdict {
        Verdict::Used | Verdict::Untried | Verdict::Ignored | Verdict::Duplicate => false,
        _ if [CACHE, TRACE].contains(&candidate.source) => true,
        // The next variable of the chain is there for this case.
        Verdict::Missing => false,
        _ => candidate.named && !is_preloaded_stub(entry),
    }
}

pub fn lines(report: &Report) -> Vec<String> {
    if report.settings.debug {
        return report.entries().iter().map(describe).collect();
    }
    let entries = || report.entries.iter();
    let found_none = entries().all(|entry| entry.platforms.is_empty());
    let chain =
        || entries().filter(|it| it.candidate.step == Step::Chain && !is_preloaded_stub(it));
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
    // Only Android's linker refuses a library with a name to add to the manifest. Several default
    // paths lead to each name.
    if cfg!(target_os = "android") && found_none {
        let is_refused = |it: &&Entry| {
            let has_name = !it.outcome.detail.as_os_str().is_empty();
            it.candidate.step == Step::Default && it.is(Verdict::LoadFailed) && has_name
        };
        for entry in entries().filter(is_refused) {
            if !lines
                .iter()
                .any(|line| line.contains(&entry.outcome.reason))
            {
                lines.push(describe(entry));
            }
        }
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
