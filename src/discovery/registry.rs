//! Registries: folders of `.icd` or `.lay` files.

use super::candidate::{Candidate, Step};
use crate::os::{self, FileId};
use crate::outcome::{Outcome, Verdict};
use std::fs;
use std::path::{Path, PathBuf};

/// Reads registries, each once however many links lead to it.
#[derive(Default)]
pub struct Registries {
    seen: Vec<FileId>,
}

impl Registries {
    /// The entry files in `folder`, sorted by name, and then those of the folders linked into it.
    /// A plain subfolder is not read: that is where people put the entries that they have disabled.
    pub fn read(&mut self, step: Step, source: &'static str, folder: &Path) -> Vec<Candidate> {
        let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            match self.list(&folder) {
                Ok(files) => {
                    let next = folders.len();
                    for (path, is_link) in files {
                        if is_link && path.is_dir() {
                            folders.insert(next, path);
                        } else {
                            let file = Candidate::new(step, source, path);
                            found.extend(file.is_entry_file().then_some(file));
                        }
                    }
                }
                Err(outcome) if outcome.verdict == Verdict::Missing => {}
                Err(outcome) => found.push(Candidate {
                    settled: Some(outcome),
                    ..Candidate::new(step, source, folder)
                }),
            }
        }
        found
    }

    /// Each file in name order, and whether it is a link. Nothing for a folder that was read before.
    fn list(&mut self, folder: &Path) -> Result<Vec<(PathBuf, bool)>, Outcome> {
        let id = os::file_id(folder, &fs::metadata(folder)?);
        let mut files: Vec<(PathBuf, bool)> = Vec::new();
        if !self.seen.contains(&id) {
            self.seen.push(id);
            // Sorted by insertion: the standard library's sort would add 12 KB to our size.
            for file in fs::read_dir(folder)?.flatten() {
                let path = file.path();
                let at = files.partition_point(|old| old.0.as_os_str() < path.as_os_str());
                files.insert(at, (path, file.file_type().is_ok_and(|it| it.is_symlink())));
            }
        }
        Ok(files)
    }
}
