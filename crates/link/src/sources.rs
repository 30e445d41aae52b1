//! The linker's input: libraries as source files, headers and options.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::options::{DriverOptions, MacroOption};

/// Two files with the same name and text count as one for `#pragma once`.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// What messages call it.
    pub name: String,
    /// Without a byte order mark, and with `\n` line ends.
    pub text: Vec<u8>,
    /// The file that each header named here resolved to.
    pub includes: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sources {
    pub files: Arc<[File]>,
    /// How many of `files`, from the first, are compiled. The rest are headers.
    pub units: usize,
    pub macros: Vec<MacroOption>,
    pub options: DriverOptions,
    /// The only functions and data, besides kernels, that other libraries see. `None` is all.
    pub exports: Option<BTreeSet<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The library that is being built, or one of several that are combined.
    Own,
    /// Its definitions win over all others. Of two, the earlier wins.
    Inserted,
    Dependency,
}

/// One library of a program. A list of them has the `Own` ones first, and then the inserted ones.
#[derive(Clone, Debug)]
pub struct Member {
    pub sources: Sources,
    /// What messages call it.
    pub label: String,
    pub role: Role,
}

/// One source file of a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    /// The index of its library among the members.
    pub library: usize,
    /// The index of the file in that library.
    pub file: usize,
}
