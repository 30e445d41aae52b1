//! Finds every library that a program needs, each once.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::error::{Error, Result, fail};
use crate::hash::Hasher;
use crate::{Digest, InstallName, Kind, Library, limits};

/// What to link a library with, besides the files that its install names lead to.
#[derive(Clone, Debug, Default)]
pub struct Linkage {
    /// Libraries that stand in for dependencies with their install names.
    pub supplied: Vec<Library>,
    /// Libraries whose definitions win over all others. Of two, the earlier wins.
    pub inserted: Vec<Library>,
    /// Where to look, by file name, for a dependency that is not at its install name.
    pub search_dirs: Vec<PathBuf>,
    /// The folder that `@executable_path` means, if not this process's.
    pub executable_dir: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub library: Library,
    pub inserted: bool,
}

/// A library with all that it is linked with: first itself, then the inserted ones, then the rest.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) members: Vec<Member>,
}

impl Graph {
    pub(crate) fn of_one(library: &Library) -> Self {
        Self {
            members: vec![Member {
                library: library.clone(),
                inserted: false,
            }],
        }
    }

    /// Reads the dependencies of `root`, and theirs, as they are now.
    pub fn resolve(root: &Library, linkage: &Linkage) -> Result<Self> {
        let mut walk = Walk {
            linkage,
            graph: Self::of_one(root),
            contents: HashSet::default(),
            handles: HashMap::default(),
            files: HashMap::default(),
            finished: HashMap::default(),
        };
        walk.files
            .extend(root.path().map(|path| (path.to_owned(), root.clone())));
        walk.contents.insert(root.digest());
        for library in linkage.inserted.iter().chain(&linkage.supplied) {
            library.dynamic_name()?;
        }
        for library in linkage.supplied.iter().chain(root.linked()) {
            walk.handles
                .entry(library.dynamic_name()?)
                .or_insert(library);
        }
        for library in &linkage.inserted {
            walk.add(library, true);
        }
        for start in [root].into_iter().chain(&linkage.inserted) {
            walk.visit(start)?;
        }
        Ok(walk.graph)
    }

    pub fn root(&self) -> &Library {
        &self.members[0].library
    }

    /// The hash of all that the root's machine code is made from, which its slices must match.
    /// A dynamic library's object holds nothing of its dependencies.
    pub(crate) fn inputs(&self) -> Digest {
        let members = if self.root().kind() == Kind::Dynamic {
            &self.members[..1]
        } else {
            &self.members[..]
        };
        let mut hasher = Hasher::default();
        hasher.value(&(clstub_link::REVISION, self.root().kind()));
        for member in members {
            hasher.value(&(member.library.digest(), member.inserted));
        }
        hasher.finish()
    }

    /// The libraries as the linker takes them.
    pub(crate) fn for_linker(&self) -> Vec<clstub_link::Member> {
        let member = |(index, member): (usize, &Member)| clstub_link::Member {
            sources: member.library.sources().clone(),
            label: member.library.label(),
            role: match (index, member.inserted) {
                (0, _) => clstub_link::Role::Own,
                (_, true) => clstub_link::Role::Inserted,
                _ => clstub_link::Role::Dependency,
            },
        };
        self.members.iter().enumerate().map(member).collect()
    }

    pub(crate) fn inserted_names(&self) -> Vec<String> {
        let inserted = self.members.iter().filter(|member| member.inserted);
        inserted
            .filter_map(|member| member.library.install_name().map(ToString::to_string))
            .collect()
    }
}

struct Walk<'a> {
    linkage: &'a Linkage,
    graph: Graph,
    /// Two copies of a library are linked once, wherever they are.
    contents: HashSet<Digest>,
    handles: HashMap<&'a InstallName, &'a Library>,
    files: HashMap<PathBuf, Library>,
    /// For each library that has been reached, whether all its dependencies have been too.
    finished: HashMap<usize, bool>,
}

impl Walk<'_> {
    fn add(&mut self, library: &Library, inserted: bool) {
        if self.contents.insert(library.digest()) {
            self.graph.members.push(Member {
                library: library.clone(),
                inserted,
            });
        }
    }

    fn visit(&mut self, start: &Library) -> Result<()> {
        if self.finished.insert(start.identity(), false).is_some() {
            self.finished.insert(start.identity(), true);
            return Ok(());
        }
        let mut chain = vec![(start.clone(), 0)];
        while let Some((user, next)) = chain.last_mut() {
            if *next == user.dependencies().len() {
                self.finished.insert(user.identity(), true);
                chain.pop();
                continue;
            }
            let dependency = self.dependency(user, *next)?;
            *next += 1;
            match self.finished.get(&dependency.identity()) {
                Some(true) => {}
                Some(false) => {
                    let cycle = chain
                        .iter()
                        .map(|(library, _)| library)
                        .skip_while(|library| library.identity() != dependency.identity());
                    let labels: Vec<_> = cycle.chain([&dependency]).map(Library::label).collect();
                    fail!(
                        Link,
                        "error: libraries depend on each other in a cycle: {}",
                        labels.join(" -> ")
                    );
                }
                None => {
                    let within = limits::LIBRARIES
                        .check(self.finished.len() + 1)
                        .and(limits::DEPENDENCY_DEPTH.check(chain.len()));
                    within.map_err(|error| error.about(dependency.label()))?;
                    self.finished.insert(dependency.identity(), false);
                    self.add(&dependency, false);
                    chain.push((dependency, 0));
                }
            }
        }
        Ok(())
    }

    fn dependency(&mut self, user: &Library, index: usize) -> Result<Library> {
        let name = &user.dependencies()[index];
        let found = match user.linked().get(index) {
            Some(linked) => Ok(linked.clone()),
            None => self.find(name, user.folder()),
        };
        let dynamic = found.and_then(|library| library.dynamic_name().map(drop).map(|()| library));
        dynamic.map_err(|error| error.about(format_args!("{} needs {name}", user.label())))
    }

    fn find(&mut self, name: &InstallName, loader: Option<&Path>) -> Result<Library> {
        let real = |path: PathBuf| {
            // The loader's folder is real already, and resolving costs a system call for each part.
            if path.parent() == loader && path.symlink_metadata().is_ok_and(|file| file.is_file()) {
                return Ok(path);
            }
            path.canonicalize()
                .map_err(|cause| Error::file("read", &path, cause))
        };
        let installed = name
            .path(loader, self.linkage.executable_dir.as_deref())
            .and_then(real);
        // Files in two folders can share a name that is relative to their users, and be unrelated.
        let meant = |handle: &&&Library| {
            handle.path().is_none() || !name.follows_loader() || installed.is_err()
        };
        if let Some(&handle) = self.handles.get(name).filter(meant) {
            return Ok(handle.clone());
        }
        let searched = |error| {
            self.linkage
                .search_dirs
                .iter()
                .find_map(|folder| real(folder.join(name.file_name())).ok())
                .ok_or(error)
        };
        let path = installed.or_else(searched)?;
        if let Some(library) = self.files.get(&path) {
            return Ok(library.clone());
        }
        let library = Library::open_real(path.clone())?;
        self.files.insert(path, library.clone());
        Ok(library)
    }
}
