//! Finds every dynamic library that some libraries need, by their install names.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::error::{Error, Result, fail};
use crate::install_name::InstallName;
use crate::library::{Library, Origin};
use crate::limits;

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

/// The dependencies of `root` and of the inserted libraries, and theirs, in link order.
pub(crate) fn dependencies(root: &Library, linkage: &Linkage) -> Result<Vec<Library>> {
    let mut walk = Walk {
        linkage,
        found: Vec::new(),
        handles: HashMap::default(),
        files: HashMap::from_iter(root.path().map(|path| (path.to_owned(), root.clone()))),
        finished: HashMap::default(),
    };
    for library in &linkage.inserted {
        library.dynamic_name()?;
    }
    for library in linkage.supplied.iter().chain(root.given()) {
        let name = library.dynamic_name()?;
        walk.handles.entry(name).or_insert(library);
    }
    for start in [root].into_iter().chain(&linkage.inserted) {
        walk.visit(start)?;
    }
    Ok(walk.found)
}

struct Walk<'a> {
    linkage: &'a Linkage,
    found: Vec<Library>,
    handles: HashMap<&'a InstallName, &'a Library>,
    files: HashMap<PathBuf, Library>,
    /// For each library that has been reached, whether all its dependencies have been too.
    finished: HashMap<usize, bool>,
}

impl Walk<'_> {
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
                    within.map_err(|error| Error::from(error).about(dependency.label()))?;
                    self.finished.insert(dependency.identity(), false);
                    self.found.push(dependency.clone());
                    chain.push((dependency, 0));
                }
            }
        }
        Ok(())
    }

    fn dependency(&mut self, user: &Library, index: usize) -> Result<Library> {
        let name = &user.dependencies()[index];
        let found = match user.origin(index) {
            Origin::Given(library) => Ok(library),
            Origin::Beside(folder) => self.find(name, folder.as_deref()),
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
