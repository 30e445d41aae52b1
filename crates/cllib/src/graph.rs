//! A library together with all that it is linked with, and the options that it is loaded with.

use std::path::Path;

use clstub_link::{Member, Role};
use clstub_store::{Digest, Hasher};
use foldhash::HashSet;

use crate::error::{Result, fail};
use crate::library::{Kind, Library};
use crate::load_options::LoadOptions;
use crate::part::Part;
use crate::resolve::{self, Linkage};
use crate::slice::Slice;

/// One part of one of a graph's libraries.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub library: Library,
    part: usize,
    pub role: Role,
}

impl Node {
    pub fn part(&self) -> &Part {
        &self.library.parts()[self.part]
    }
}

#[derive(Clone, Debug)]
pub struct Graph {
    root: Library,
    /// Every other library that was given or read, copies too.
    others: Vec<Library>,
    /// First the root's own parts, then the inserted ones, then the rest. Copies are linked once.
    pub(crate) nodes: Vec<Node>,
    options: LoadOptions,
}

impl Graph {
    /// Reads the dependencies of `root`, and theirs, as they are now.
    pub fn resolve(root: &Library, linkage: &Linkage) -> Result<Self> {
        if !root.has_source() && !linkage.inserted.is_empty() {
            fail!(
                Link,
                "{} has no source, so no library can be inserted",
                root.label()
            );
        }
        let dependencies = resolve::dependencies(root, linkage)?;
        let (mut nodes, mut seen) = (Vec::new(), HashSet::default());
        let mut add = |libraries: &[Library], bundled: bool, role: Role| {
            for library in libraries {
                for (index, part) in library.parts().iter().enumerate() {
                    if part.bundled == bundled && seen.insert(part.digest()) {
                        nodes.push(Node {
                            library: library.clone(),
                            part: index,
                            role,
                        });
                    }
                }
            }
        };
        add(std::slice::from_ref(root), false, Role::Own);
        add(&linkage.inserted, false, Role::Inserted);
        add(std::slice::from_ref(root), true, Role::Dependency);
        add(&dependencies, false, Role::Dependency);
        Ok(Self {
            root: root.clone(),
            others: [&linkage.inserted[..], &linkage.supplied, &dependencies].concat(),
            nodes,
            options: LoadOptions::default(),
        })
    }

    /// The same libraries, to be loaded with `options`.
    pub fn with_options(self, options: LoadOptions) -> Self {
        Self { options, ..self }
    }

    pub fn root(&self) -> &Library {
        &self.root
    }

    pub fn options(&self) -> &LoadOptions {
        &self.options
    }

    /// The real paths of the libraries other than the root.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.others.iter().filter_map(Library::path)
    }

    /// What the linker is given: one member for each node.
    pub(crate) fn members(&self) -> Result<Vec<Member>> {
        if !self.root.has_source() {
            fail!(Invalid, "{} has no source to compile", self.root.label());
        }
        let member = |node: &Node| {
            Ok(Member {
                sources: self.options.apply(&node.part().sources)?,
                label: node.library.label(),
                role: node.role,
            })
        };
        self.nodes.iter().map(member).collect()
    }

    /// The hash of all that the machine code of `library` is made from, under the load options
    /// `words`. It is the root, or a dynamic library, whose object holds nothing of any other.
    pub(crate) fn inputs(&self, library: &Library, words: &[String]) -> Digest {
        let mut hasher = Hasher::default();
        hasher.value(&(clstub_link::REVISION, library.kind(), words));
        if library.kind() == Kind::Dynamic {
            return hasher.value(&library.digest()).finish();
        }
        for node in &self.nodes {
            hasher.value(&(node.part().digest(), node.role as u8));
        }
        hasher.finish()
    }

    /// Whether a slice of the root was made from other contents of some library. One for inserted
    /// libraries counts as current, since they are not known until it is linked.
    pub fn outdates(&self, slice: &Slice) -> bool {
        self.root.has_source()
            && slice.inserted().is_empty()
            && slice.description.inputs != self.inputs(&self.root, slice.load_options())
    }

    pub(crate) fn inserted_names(&self) -> Vec<String> {
        let inserted = self.nodes.iter().filter(|node| node.role == Role::Inserted);
        let names = inserted.filter_map(|node| node.library.install_name());
        names.map(ToString::to_string).collect()
    }
}
