//! Looks for a library that is installed where the dynamic linker does not search.

use clstub_api::variables::CONDA_PREFIX;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Where vendors' installers and `make install` put libraries.
const ROOTS: [&str; 4] = ["/opt", "/usr/local", "/usr/lib64", "/usr/lib"];
/// The walk reads no more entries than this below each root, the shallowest first.
const MAX_ENTRIES: usize = 50_000;

/// A library for this processor that is called `name`. `near` is a file that was installed with it.
pub fn find(name: &OsStr, near: &Path) -> Option<PathBuf> {
    static WALKED: Mutex<BTreeMap<PathBuf, Libraries>> = Mutex::new(BTreeMap::new());
    if name.as_encoded_bytes().contains(&b'/') {
        return None;
    }
    // PREFIX/etc/OpenCL/vendors/NAME.icd belongs with PREFIX/lib.
    let prefixes = near.ancestors().skip(1).take(4).map(Path::to_owned);
    let prefixes = prefixes.chain(std::env::var_os(CONDA_PREFIX).map(PathBuf::from));
    let nearby = prefixes.flat_map(|prefix| ["lib", "lib64"].map(|lib| prefix.join(lib)));
    let roots = nearby.chain(ROOTS.map(PathBuf::from));
    let ours = machine(&std::env::current_exe().ok()?);
    let mut walked = WALKED.lock().ok()?;
    roots.flat_map(std::fs::canonicalize).find_map(|root| {
        let libraries = walked.entry(root).or_insert_with_key(|root| walk(root));
        libraries
            .get(name)?
            .iter()
            .find(|file| machine(file) == ours)
            .cloned()
    })
}

/// The bytes of an ELF header that give the word size, the byte order and the processor.
fn machine(file: &Path) -> Option<[u8; 4]> {
    let mut header = [0; 20];
    let mut file = file.is_file().then(|| File::open(file).ok())??;
    file.read_exact(&mut header).ok()?;
    header
        .starts_with(b"\x7fELF")
        .then(|| [4, 5, 18, 19].map(|at| header[at]))
}

type Libraries = HashMap<OsString, Vec<PathBuf>>;

fn walk(root: &Path) -> Libraries {
    let mut libraries = Libraries::new();
    let (mut folders, mut left) = (VecDeque::from([root.to_owned()]), MAX_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| left > 0) {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(left) {
            left -= 1;
            let name = entry.file_name();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(entry.path());
            } else if name.to_string_lossy().contains(".so") {
                libraries.entry(name).or_default().push(entry.path());
            }
        }
    }
    libraries
}
