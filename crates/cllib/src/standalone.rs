//! The two forms of a kernel library that need no other file.

use clstub_link::{Names, Role};

use crate::error::{Result, fail};
use crate::graph::Graph;
use crate::library::{Contents, Kind, Library, digest_of};

impl Graph {
    /// The root, a kernel library, with a copy of each dependency inside it. Its slices still match.
    pub fn bundled(&self) -> Library {
        let root = self.root();
        if root.kind() == Kind::Dynamic || root.dependencies().is_empty() {
            return root.clone();
        }
        let nodes = self.nodes.iter().filter(|node| node.role != Role::Inserted);
        let parts = nodes.map(|node| {
            let mut part = node.part().clone();
            part.bundled = node.role == Role::Dependency;
            part
        });
        let contents = Contents {
            parts: parts.collect(),
            names: Names {
                imports: Vec::new(),
                ..root.names().clone()
            }
            .into(),
            ..Contents::default()
        };
        Library::assemble(contents, root.slices().to_vec(), Vec::new())
    }

    /// The root with only its slices and the names of its kernels. Nothing can check the slices
    /// against their source afterwards, so they must be current now.
    pub fn without_source(&self) -> Result<Library> {
        let (root, label) = (self.root(), self.root().label());
        if !root.has_source() {
            return Ok(root.clone());
        } else if root.kind() == Kind::Dynamic {
            fail!(
                Invalid,
                "{label} is a dynamic library, which is linked by its source; remove the source of the kernel libraries that use it, and they no longer need it"
            );
        }
        for slice in root.slices() {
            let device = slice.device_name();
            if self.outdates(slice) {
                fail!(
                    Invalid,
                    "the slice for {device} in {label} is stale; make it again, or remove it"
                );
            } else if !slice.inserted().is_empty() {
                fail!(
                    Invalid,
                    "a slice for {device} in {label} is for inserted libraries, which need the source; make the slices again without them"
                );
            }
        }
        let names = Names {
            kernels: root.names().kernels.clone(),
            ..Names::default()
        };
        let contents = Contents {
            removed_source: Some(digest_of(self.nodes.iter().map(|node| node.part()))),
            names: names.into(),
            ..Contents::default()
        };
        Ok(Library::assemble(
            contents,
            root.slices().to_vec(),
            Vec::new(),
        ))
    }
}
