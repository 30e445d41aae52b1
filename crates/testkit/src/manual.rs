//! The manual's examples, for tests that run them as they stand.

use crate::target::root;
use std::fs;

/// The first block of code in `language` after `heading`, on a page of the manual.
pub fn manual_block(page: &str, heading: &str, language: &str) -> String {
    let text = fs::read_to_string(root().join("docs").join(page)).unwrap();
    let (_, section) = text.split_once(&format!("# {heading}\n")).unwrap();
    let (_, block) = section.split_once(&format!("```{language}\n")).unwrap();
    block.split_once("```").unwrap().0.to_owned()
}
