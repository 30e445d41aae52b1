//! The portable form of a library: its source files, their headers and their options.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use clstub_link::{File, Header, MacroOption, Options, Sources, missing_headers, named_headers};
use foldhash::{HashMap, HashSet};

use crate::error::{Error, Result, fail};
use crate::hash::{Digest, Hasher};
use crate::limits::{self, Limit};

/// One source file for a new library.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    File(&'a Path),
    /// Its quoted includes are looked for in the working folder first, as drivers do.
    Text {
        name: &'a str,
        text: &'a [u8],
    },
}

/// Reads `inputs` and every header that they could include on any device.
pub(crate) fn gather(inputs: &[Source], options: Options) -> Result<Sources> {
    if inputs.is_empty() {
        fail!(Invalid, "a library needs at least one source file");
    }
    let sources = Sources {
        files: [].into(),
        exports: None,
        units: inputs.len(),
        macros: options.macros,
        options: options.driver,
    };
    let mut gatherer = Gatherer {
        sources,
        files: Vec::new(),
        include_dirs: options.include_dirs,
        folders: Vec::new(),
        by_path: HashMap::default(),
        bytes: 0,
        scanned: 0,
        computed_includes: false,
    };
    for input in inputs {
        match *input {
            Source::File(path) => gatherer.add_path(path)?,
            Source::Text { name, text } => gatherer.add(Path::new(name), text)?,
        };
    }
    gatherer.scan()?;
    gatherer.follow_computed_includes()?;
    Ok(gatherer.sources())
}

/// Covers everything that can change the compiled code. Files' names count only where code can see them.
pub(crate) fn digest(sources: &Sources) -> Digest {
    let mut hasher = Hasher::default();
    hasher.value(&(sources.units, &sources.macros, &sources.options));
    let sees_names = |text: &[u8]| memchr::memmem::find(text, b"__FILE").is_some();
    let names_count = sources.files.iter().any(|file| sees_names(&file.text))
        || sources.macros.iter().any(
            |option| matches!(option, MacroOption::Define(text) if sees_names(text.as_bytes())),
        );
    for file in sources.files.iter() {
        hasher
            .value(&(names_count.then_some(&file.name), &file.includes))
            .bytes(&file.text);
    }
    hasher.finish()
}

/// Reads a whole file, but no more of it than `limit` allows.
pub(crate) fn read_limited(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    let failed = |cause| Error::file("read", path, cause);
    let within = |length: usize| {
        limit
            .check(length)
            .map_err(|error| error.about(path.display()))
    };
    let file = std::fs::File::open(path).map_err(failed)?;
    let length = usize::try_from(file.metadata().map_err(failed)?.len()).unwrap_or(usize::MAX);
    within(length)?;
    let mut bytes = Vec::with_capacity(length + 1);
    file.take(limit.most as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    within(bytes.len())?;
    Ok(bytes)
}

/// The same text however it was saved: no byte order mark, and `\n` for every kind of line end.
fn normalise(text: &[u8]) -> Vec<u8> {
    let mut lines = text
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(text)
        .split(|&byte| byte == b'\r');
    let mut normal = lines.next().unwrap_or_default().to_vec();
    for line in lines {
        normal.push(b'\n');
        normal.extend(line.strip_prefix(b"\n").unwrap_or(line));
    }
    normal
}

struct Gatherer {
    sources: Sources,
    files: Vec<File>,
    include_dirs: Vec<PathBuf>,
    /// The folder of each file.
    folders: Vec<PathBuf>,
    by_path: HashMap<PathBuf, usize>,
    bytes: usize,
    /// How many files have had their includes followed.
    scanned: usize,
    computed_includes: bool,
}

impl Gatherer {
    fn sources(&self) -> Sources {
        Sources {
            files: self.files[..].into(),
            ..self.sources.clone()
        }
    }

    fn add(&mut self, path: &Path, text: &[u8]) -> Result<usize> {
        let name = path.to_string_lossy().into_owned();
        self.bytes += text.len();
        let index = self.files.len();
        limits::SOURCE_BYTES
            .check(self.bytes)
            .and(limits::FILES.check(index + 1))
            .map_err(|error| error.about(&name))?;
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
        self.folders.push(path.parent().unwrap_or(path).to_owned());
        Ok(index)
    }

    fn add_path(&mut self, path: &Path) -> Result<usize> {
        let index = self.add(path, &read_limited(path, limits::SOURCE_BYTES)?)?;
        self.by_path
            .extend(path.canonicalize().map(|real| (real, index)));
        Ok(index)
    }

    /// A header that is not found is left out: it is an error only if a device reaches its `#include`.
    fn include(&mut self, from: usize, header: &Header) -> Result<()> {
        let beside = header.is_quoted().then(|| &self.folders[from]);
        // Source from Windows writes `\` between folders, and compilers for it accept both.
        let name = header.path().replace('\\', "/");
        let mut candidates = beside
            .into_iter()
            .chain(&self.include_dirs)
            .map(|folder| folder.join(&name));
        let Some(path) = candidates.find(|path| path.is_file()) else {
            return Ok(());
        };
        let index = match path
            .canonicalize()
            .ok()
            .and_then(|real| self.by_path.get(&real))
        {
            Some(&index) => index,
            None => self.add_path(&path)?,
        };
        self.files[from].includes.insert(header.0.clone(), index);
        Ok(())
    }

    fn scan(&mut self) -> Result<()> {
        while let Some(file) = self.files.get(self.scanned) {
            if memchr::memmem::find(&file.text, b"include").is_some() {
                let (headers, computed) = named_headers(&file.name, &file.text)?;
                self.computed_includes |= computed;
                for header in headers {
                    self.include(self.scanned, &header)?;
                }
            }
            self.scanned += 1;
        }
        Ok(())
    }

    fn follow_computed_includes(&mut self) -> Result<()> {
        let mut tried = HashSet::default();
        while self.computed_includes {
            let mut missing = missing_headers(&self.sources());
            missing.retain(|wanted| tried.insert(wanted.clone()));
            if missing.is_empty() {
                break;
            }
            for (from, header) in &missing {
                self.include(*from, header)?;
            }
            self.scan()?;
        }
        Ok(())
    }
}
