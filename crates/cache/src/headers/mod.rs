//! Sums up every header that a build could read.
//!
//! Drivers search folders in different orders. So each name is looked up in every folder that some
//! driver searches, and every file that is found counts, along with the headers that it names.

mod macros;
mod options;
mod scan;
#[cfg(test)]
mod tests;

use clstub_store::{Digest, Hasher};
use macros::Macros;
use options::{FOLDER_VARIABLES, Options};
use scan::{Reference, Text};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

/// Intel's CPU runtime and Mesa's drivers search these too.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

const MAX_LOOKUPS: usize = 100_000;
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Headers {
    /// Covers which files were found, and their content. It holds no path, so folders can be moved.
    pub content: Digest,
    /// Covers when the files were written, which shows a change that was undone during a build.
    pub times: Digest,
}

impl Headers {
    /// `options` are all the option strings that the driver will see. An error says why the headers
    /// cannot be known.
    pub fn of(source: &[u8], options: &[&[u8]]) -> Result<Self, String> {
        let mut read = Options::default();
        options.iter().try_for_each(|text| read.read(text))?;

        let mut search = Search::default();
        search.folders.push(".".into());
        for folder in &read.folders {
            search.folders.push(path_of(folder)?.into());
        }
        for list in FOLDER_VARIABLES.iter().filter_map(std::env::var_os) {
            search.folders.extend(std::env::split_paths(&list));
        }
        search.folders.extend(SYSTEM_FOLDERS.map(PathBuf::from));

        let lines = read
            .definitions
            .iter()
            .map(|it| [b"#define ", &it[..], b"\n"]);
        let definitions = lines.flatten().collect::<Vec<_>>().concat();
        search.follow([source, &definitions])?;
        Ok(Self {
            content: search.content.finish(),
            times: search.times.finish(),
        })
    }
}

#[derive(Default)]
struct Search {
    folders: Vec<PathBuf>,
    /// The folder and the content of each file that was found.
    files: Vec<(PathBuf, Vec<u8>)>,
    /// The index in `files` for each path that was tried, and for the real path of each file.
    tried: BTreeMap<PathBuf, Option<usize>>,
    lookups: usize,
    bytes: u64,
    content: Hasher,
    times: Hasher,
}

impl Search {
    /// Finds the files that `roots` name, then those that they name, and so on.
    fn follow(&mut self, roots: [&[u8]; 2]) -> Result<(), String> {
        // The `#include` lines that use macros, each with the folder of its file.
        let mut computed = Vec::new();
        for root in roots {
            self.look_up_all(None, Text::new(root).references()?, &mut computed)?;
        }
        let (mut macros, mut scanned, mut defined) = (Macros::default(), 0, 0);
        loop {
            while let Some((folder, content)) = self.files.get(scanned) {
                let (folder, references) = (folder.clone(), Text::new(content).references()?);
                self.look_up_all(Some(folder), references, &mut computed)?;
                scanned += 1;
            }
            if computed.is_empty() {
                break;
            }
            for content in self.texts(roots).skip(defined) {
                let text = Text::new(content);
                text.definitions()?.iter().for_each(|it| macros.add(it));
                defined += 1;
            }
            let unresolved = self.look_up_computed(&macros, &computed)?;
            // A new file may define more macros, and so give the same lines other meanings.
            if scanned == self.files.len() {
                unresolved.map_or(Ok(()), Err)?;
                break;
            }
        }
        // Intel's runtime gives a header in the working folder its absolute name.
        let names_itself = |content| Text::new(content).contains("__FILE__");
        if !self.files.is_empty() && self.texts(roots).any(names_itself) {
            let folder = std::env::current_dir().unwrap_or_default();
            self.content.bytes(folder.as_os_str().as_encoded_bytes());
        }
        Ok(())
    }

    fn texts<'a>(&'a self, roots: [&'a [u8]; 2]) -> impl Iterator<Item = &'a [u8]> {
        let contents = self.files.iter().map(|(_, content)| &content[..]);
        roots.into_iter().chain(contents)
    }

    fn look_up_all(
        &mut self,
        beside: Option<PathBuf>,
        references: Vec<Reference>,
        computed: &mut Vec<(Option<PathBuf>, Vec<u8>)>,
    ) -> Result<(), String> {
        for reference in references {
            match reference {
                Reference::Name(name) => _ = self.look_up(beside.as_deref(), &name)?,
                Reference::Macros(operand) => computed.push((beside.clone(), operand)),
            }
        }
        Ok(())
    }

    /// Gives a complaint if some line names no file here, though it might with the driver's macros.
    fn look_up_computed(
        &mut self,
        macros: &Macros,
        computed: &[(Option<PathBuf>, Vec<u8>)],
    ) -> Result<Option<String>, String> {
        let (mut expanded, mut unresolved) = (BTreeMap::new(), None);
        for (beside, operand) in computed {
            if !expanded.contains_key(operand) {
                expanded.insert(operand, macros.candidates(operand)?);
            }
            let (candidates, mut found) = (&expanded[operand], false);
            for name in &candidates.names {
                found |= self.look_up(beside.as_deref(), name)?;
            }
            if candidates.assembled && !found {
                let operand = String::from_utf8_lossy(operand);
                unresolved = Some(format!("#include {operand} names no file that is known"));
            }
        }
        Ok(unresolved)
    }

    /// Tries `name` in every folder, and in `beside`. Says whether it is in any.
    fn look_up(&mut self, beside: Option<&Path>, name: &[u8]) -> Result<bool, String> {
        let name = path_of(name)?;
        let folders = self.folders.iter().map(PathBuf::as_path).chain(beside);
        let paths: Vec<PathBuf> = folders.map(|folder| folder.join(name)).collect();
        self.lookups += paths.len();
        if self.lookups > MAX_LOOKUPS {
            return Err(format!("its headers may be in over {MAX_LOOKUPS} places"));
        }
        let mut found = false;
        for path in paths {
            let file = match self.tried.get(&path) {
                Some(&file) => Ok(file),
                None => self.load(&path),
            };
            let file = file.map_err(|error| format!("{}: {error}", path.display()))?;
            self.tried.insert(path, file);
            self.content.number(file.map_or(u64::MAX, |it| it as u64));
            found |= file.is_some();
        }
        Ok(found)
    }

    /// The file's index, or `None` where a compiler would go on to the next folder.
    fn load(&mut self, path: &Path) -> io::Result<Option<usize>> {
        use ErrorKind::{InvalidFilename, NotADirectory, NotFound};
        let metadata = match path.metadata() {
            Ok(metadata) if !metadata.is_dir() => metadata,
            Err(error) if !matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => {
                return Err(error);
            }
            _ => return Ok(None),
        };
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // Only the folder is resolved: a link's own folder is where its includes are looked for.
        let folder = path.parent().filter(|it| *it != Path::new(""));
        let folder = folder.unwrap_or(Path::new(".")).to_owned();
        let real = folder
            .canonicalize()?
            .join(path.file_name().unwrap_or_default());
        if let Some(&Some(file)) = self.tried.get(&real) {
            return Ok(Some(file));
        }
        self.bytes += metadata.len();
        if self.bytes > MAX_BYTES {
            return Err(io::Error::other("the headers are larger than 256 MiB"));
        }
        let content = std::fs::read(path)?;
        let time = metadata.modified()?.duration_since(UNIX_EPOCH);
        self.times
            .number(time.unwrap_or_default().as_nanos() as u64);
        self.content.bytes(&content);
        let file = Some(self.files.len());
        self.files.push((folder, content));
        self.tried.insert(real, file);
        Ok(file)
    }
}

#[cfg(unix)]
fn path_of(name: &[u8]) -> Result<&Path, String> {
    use std::os::unix::ffi::OsStrExt;
    Ok(std::ffi::OsStr::from_bytes(name).as_ref())
}

/// Windows drivers differ on the encoding of names.
#[cfg(not(unix))]
fn path_of(name: &[u8]) -> Result<&Path, String> {
    let text = str::from_utf8(name).ok().filter(|text| text.is_ascii());
    let doubt = || format!("the name {} is not ASCII", String::from_utf8_lossy(name));
    text.map(Path::new).ok_or_else(doubt)
}
