//! Collects a new library's source files, and every header that they could include on any device.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use clstub_link::{File, Header, Options, Sources, missing_headers, named_headers};
use foldhash::{HashMap, HashSet};

use crate::error::{Error, Result, fail};
use crate::limits;
use crate::load_options::LoadOptions;
use crate::text::{normalise, read_limited};

/// A source file or header for a new library.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    File(&'a Path),
    /// It stands for a file called `name` in the working folder.
    Text {
        name: &'a str,
        text: &'a [u8],
    },
}

/// Where a file came from, which is the first place to look for its quoted includes.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Folder(PathBuf),
    /// The index of a linked library's sources, and of the file in them.
    Linked(usize, usize),
}

pub(crate) struct Gatherer<'a> {
    options: &'a Options,
    linked: Vec<&'a Sources>,
    /// Their headers, by the last component of the name.
    linked_headers: HashMap<&'a OsStr, Vec<(usize, usize)>>,
    files: Vec<File>,
    places: Vec<Place>,
    /// The headers that were given by name.
    given: HashMap<PathBuf, usize>,
    /// By real path and real folder: through links, one file can have other neighbours.
    by_path: HashMap<(PathBuf, PathBuf), usize>,
    by_linked_place: HashMap<(usize, usize), usize>,
    /// `#pragma once` knows a file by its name and text, so each real file has one name of its own.
    names: HashMap<PathBuf, String>,
    names_taken: HashSet<String>,
    bytes: usize,
    /// How many files have had their includes followed.
    scanned: usize,
    has_computed_includes: bool,
    pub files_read: Vec<PathBuf>,
}

/// `path` without `.`, and without the `..` that can be dropped with the name before them.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(component),
        }
    }
    tidy
}

fn last_name(file: &File) -> &OsStr {
    Path::new(&file.name).file_name().unwrap_or_default()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// What a library calls the file at `path`. It tells nothing of the folders above the working folder:
/// a file that is elsewhere is called `otherwise`, or by its last component.
fn stored_name(path: &Path, otherwise: &Path) -> String {
    let inside = || {
        let working = std::env::current_dir().ok()?;
        let real = folder_of(path).canonicalize().ok()?.join(path.file_name()?);
        let rest = real.strip_prefix(working.canonicalize().ok()?).ok()?;
        working.parent().map(|_| rest.to_owned())
    };
    let name = match path.has_root() {
        false => path.to_owned(),
        true => inside().unwrap_or_else(|| match otherwise.has_root() {
            false => tidy(otherwise),
            true => path.file_name().unwrap_or_default().into(),
        }),
    };
    name.to_string_lossy().into_owned()
}

impl<'a> Gatherer<'a> {
    /// The headers of the `linked` libraries are found after all others.
    pub fn new(options: &'a Options, linked: Vec<&'a Sources>) -> Self {
        let mut linked_headers: HashMap<_, Vec<_>> = HashMap::default();
        for (library, &sources) in linked.iter().enumerate() {
            for (index, file) in sources.files.iter().enumerate().skip(sources.units) {
                linked_headers
                    .entry(last_name(file))
                    .or_default()
                    .push((library, index));
            }
        }
        Self {
            options,
            linked,
            linked_headers,
            files: Vec::new(),
            places: Vec::new(),
            given: HashMap::default(),
            by_path: HashMap::default(),
            by_linked_place: HashMap::default(),
            names: HashMap::default(),
            names_taken: HashSet::default(),
            bytes: 0,
            scanned: 0,
            has_computed_includes: false,
            files_read: Vec::new(),
        }
    }

    pub fn gather(
        &mut self,
        units: &[Source],
        headers: &[Source],
        variants: &[LoadOptions],
    ) -> Result<Sources> {
        for unit in units {
            self.add_source(unit)?;
        }
        for header in headers {
            let index = self.add_source(header)?;
            let name = tidy(self.files[index].name.as_ref());
            self.given.entry(name).or_insert(index);
        }
        self.scan()?;
        let mut tried = HashSet::default();
        loop {
            let sources = self.sources(units.len());
            if !self.has_computed_includes {
                return Ok(sources);
            }
            let mut missing = missing_headers(&sources);
            for variant in variants
                .iter()
                .filter(|variant| !variant.words().is_empty())
            {
                missing.extend(missing_headers(&variant.apply(&sources)?));
            }
            missing.retain(|wanted| tried.insert(wanted.clone()));
            if missing.is_empty() {
                return Ok(sources);
            }
            for (from, header) in &missing {
                self.include(*from, header)?;
            }
            self.scan()?;
        }
    }

    fn sources(&self, units: usize) -> Sources {
        Sources {
            files: self.files.as_slice().into(),
            units,
            macros: self.options.macros.clone(),
            options: self.options.driver.clone(),
            exports: None,
        }
    }

    fn add(&mut self, name: String, text: &[u8], place: Place) -> Result<usize> {
        self.bytes += text.len();
        let index = self.files.len();
        let within = limits::SOURCE_BYTES.check(self.bytes);
        let within = within.and(limits::FILES.check(index + 1));
        within.map_err(|error| Error::from(error).about(&name))?;
        if text.contains(&0) {
            fail!(
                Invalid,
                "{name} has NUL bytes, so it is not OpenCL C source; if it is UTF-16, save it as UTF-8"
            );
        }
        self.files.push(File {
            name,
            text: normalise(text),
            includes: BTreeMap::new(),
        });
        self.places.push(place);
        Ok(index)
    }

    fn add_source(&mut self, source: &Source) -> Result<usize> {
        match *source {
            Source::File(path) => self.add_file(path, path),
            Source::Text { name, text } => {
                let folder = folder_of(name.as_ref()).to_owned();
                self.add(name.into(), text, Place::Folder(folder))
            }
        }
    }

    /// The real path of a file and of its folder. A pipe has neither.
    fn identify(path: &Path) -> Option<(PathBuf, PathBuf)> {
        let folder = Path::new(".").join(folder_of(path));
        path.canonicalize().ok().zip(folder.canonicalize().ok())
    }

    /// `short` is its name if `path` cannot be.
    fn add_file(&mut self, path: &Path, short: &Path) -> Result<usize> {
        let text = read_limited(path, limits::SOURCE_BYTES)?;
        let identity = Self::identify(path);
        let real = identity.as_ref().map_or(path, |(real, _)| real);
        let name = self.names.entry(real.to_owned()).or_insert_with(|| {
            let plain = stored_name(path, short);
            let (mut name, mut copies) = (plain.clone(), 1);
            while !self.names_taken.insert(name.clone()) {
                copies += 1;
                name = format!("{copies}/{plain}");
            }
            name
        });
        let name = name.clone();
        let index = self.add(name, &text, Place::Folder(folder_of(path).to_owned()))?;
        self.by_path
            .extend(identity.map(|identity| (identity, index)));
        self.files_read.push(path.to_owned());
        Ok(index)
    }

    fn add_linked(&mut self, library: usize, file: usize) -> Result<usize> {
        if let Some(&index) = self.by_linked_place.get(&(library, file)) {
            return Ok(index);
        }
        let stored = &self.linked[library].files[file];
        // Several libraries can have a copy of one header, each under a name of its own.
        let mut copies = self.files.iter().filter(|other| other.text == stored.text);
        let copy = copies.find(|other| last_name(other) == last_name(stored));
        let name = copy.unwrap_or(stored).name.clone();
        let index = self.add(name, &stored.text, Place::Linked(library, file))?;
        self.by_linked_place.insert((library, file), index);
        Ok(index)
    }

    /// In the first linked library that has any, the header with the shortest name that ends in `path`.
    fn find_linked(&self, path: &Path) -> Option<(usize, usize)> {
        let path = tidy(path);
        let name = |&(library, file): &(usize, usize)| &self.linked[library].files[file].name;
        let namesakes = self.linked_headers.get(path.file_name()?)?.iter().copied();
        let matching = namesakes.filter(|place| Path::new(name(place)).ends_with(&path));
        matching.min_by_key(|place| (place.0, name(place).len()))
    }

    fn find(&mut self, from: usize, header: &Header) -> Result<Option<usize>> {
        // Source from Windows writes `\` between folders, and compilers for it accept both.
        let path = PathBuf::from(header.path().replace('\\', "/"));
        let beside = match self.places[from].clone() {
            Place::Folder(folder) => header.is_quoted().then_some(folder),
            Place::Linked(library, file) => {
                if let Some(&file) = self.linked[library].files[file].includes.get(&header.0) {
                    return self.add_linked(library, file).map(Some);
                }
                None
            }
        };
        let neighbour = folder_of(self.files[from].name.as_ref()).join(&path);
        let mut names = beside.iter().map(|_| &neighbour).chain([&path]);
        if let Some(&index) = names.find_map(|name| self.given.get(&tidy(name))) {
            return Ok(Some(index));
        }
        // Drivers search the working folder too.
        let searched = self.options.include_dirs.iter().map(PathBuf::as_path);
        let searched = searched
            .chain([Path::new("")])
            .map(|folder| (folder, &path));
        let beside = beside.as_deref().map(|folder| (folder, &neighbour));
        let mut candidates =
            (beside.into_iter().chain(searched)).map(|(folder, short)| (folder.join(&path), short));
        if let Some((file, short)) = candidates.find(|(file, _)| file.is_file()) {
            return match Self::identify(&file).and_then(|identity| self.by_path.get(&identity)) {
                Some(&index) => Ok(Some(index)),
                None => self.add_file(&file, short).map(Some),
            };
        }
        let linked = self.find_linked(&path);
        linked
            .map(|(library, file)| self.add_linked(library, file))
            .transpose()
    }

    /// A header that is not found is left out: it is an error only if a device reaches its `#include`.
    fn include(&mut self, from: usize, header: &Header) -> Result<()> {
        if let Some(index) = self.find(from, header)? {
            self.files[from].includes.insert(header.0.clone(), index);
        }
        Ok(())
    }

    fn scan(&mut self) -> Result<()> {
        while let Some(file) = self.files.get(self.scanned) {
            if memchr::memmem::find(&file.text, b"include").is_some() {
                let (headers, computed) = named_headers(&file.name, &file.text)?;
                self.has_computed_includes |= computed;
                for header in headers {
                    self.include(self.scanned, &header)?;
                }
            }
            self.scanned += 1;
        }
        Ok(())
    }
}
