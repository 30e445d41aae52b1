//! Keeps the Clangs of different drivers apart. Unlike LLVM's, Clang's symbols have no versions, so
//! one that is global captures every call to another that is bound later. PoCL 7 makes its Clang
//! global when it is asked for devices.

use crate::os::elf::Elf;
use crate::os::{
    Address, Module, contains, file_at, global_symbol, loaded, open_with, search_path,
};
use crate::outcome::{Because, Outcome, Verdict};
use once_cell::race::OnceNonZeroUsize;
use std::ffi::{CStr, c_int};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

#[cfg(target_env = "gnu")]
const DEEP_BINDING: Option<c_int> = Some(libc::RTLD_DEEPBIND);
#[cfg(not(target_env = "gnu"))]
const DEEP_BINDING: Option<c_int> = None;

/// A function of every Clang. Its address stands for the Clang that it is in.
const CLANG: &CStr = c"_ZN5clang19getClangFullVersionB5cxx11Ev";

/// The first Clang that a driver brought. Drivers may be bound lazily while it is the only one.
static FIRST: OnceNonZeroUsize = OnceNonZeroUsize::new();
static FIRST_IS_LAZY: AtomicBool = AtomicBool::new(false);
static MIXED: AtomicBool = AtomicBool::new(false);

fn first() -> Option<Address> {
    FIRST.get().map(|address| address.get() as Address)
}

/// Takes note of a driver that was loaded.
#[inline(never)]
pub fn note(driver: Module, lazy: bool) {
    if let Some(clang) = driver
        .symbol(CLANG)
        .and_then(|it| NonZero::new(it as usize))
    {
        MIXED.fetch_or(FIRST.get_or_init(|| clang) != clang, Relaxed);
        FIRST_IS_LAZY.fetch_or(lazy, Relaxed);
    }
}

/// Whether drivers have brought more than one Clang.
pub fn is_mixed() -> bool {
    MIXED.load(Relaxed)
}

#[inline(never)]
pub fn differs_from_first(driver: &Path) -> bool {
    first().is_some_and(|first| other_than(first, driver).is_some())
}

/// Keeps calls that are not bound yet from a Clang that is about to become global, by making their
/// own Clang global ahead of it.
#[inline(never)]
pub fn protect_first() {
    if let Some(file) = first()
        .filter(|_| FIRST_IS_LAZY.load(Relaxed))
        .and_then(file_at)
    {
        // It is loaded, so this cannot fail.
        let _ = open_with(&file, libc::RTLD_NOLOAD | libc::RTLD_GLOBAL);
    }
}

/// The flags that keep `driver` from a Clang that is global already, or why none can.
#[inline(never)]
pub fn flags_against_global(driver: &Path) -> Result<c_int, Outcome> {
    let Some(global) = global_symbol(CLANG) else {
        return Ok(0);
    };
    let Some(own) = other_than(global, driver) else {
        return Ok(0);
    };
    DEEP_BINDING.filter(|_| !is_interposed()).ok_or_else(|| {
        let global = file_at(global).unwrap_or_default();
        Verdict::Conflict
            .because(format!(
                "needs the Clang in {}, but {} is global in this process, and a sanitizer, an \
             allocator or the program's C++ streams rule out keeping them apart",
                own.display(),
                global.display(),
            ))
            .about(global)
    })
}

/// The library that holds a Clang other than `clang`, among `driver` and all that it needs.
fn other_than(clang: Address, driver: &Path) -> Option<PathBuf> {
    let is_that_clang = |name: &PathBuf| {
        contains(name.as_os_str().as_encoded_bytes(), b"clang")
            && loaded(name).and_then(|library| library.symbol(CLANG)) == Some(clang)
    };
    let system = search_path();
    let (mut files, mut seen) = (vec![driver.to_owned()], Vec::new());
    while let Some(file) = files.pop() {
        let Ok(elf) = Elf::open(&file) else { continue };
        let dynamic = elf.dynamic();
        if dynamic.needed.iter().any(is_that_clang) {
            return None;
        }
        if elf.mentions(CLANG) {
            return Some(file);
        }
        for name in dynamic.needed {
            if !seen.contains(&name) {
                let folders = dynamic.folders.iter().chain(&system);
                let mut paths = folders.map(|folder| match folder.strip_prefix("$ORIGIN") {
                    Ok(rest) => file.with_file_name(rest).join(&name),
                    Err(_) => folder.join(&name),
                });
                files.extend(paths.find(|path| path.exists()));
                seen.push(name);
            }
        }
    }
    None
}

/// Whether the program replaces something that a deeply bound library would take from its own
/// dependencies: it would then free with the wrong allocator, or write to a stream never set up.
fn is_interposed() -> bool {
    const HOMES: [(&CStr, &str); 4] = [
        (c"malloc", "libc.so.6"),
        (c"_ZdlPv", "libstdc++.so.6"),
        (c"_ZSt4cout", "libstdc++.so.6"),
        (c"_ZSt4cerr", "libstdc++.so.6"),
    ];
    HOMES.into_iter().any(|(name, home)| {
        global_symbol(name).is_some_and(|used| {
            loaded(home.as_ref()).and_then(|home| home.symbol(name)) != Some(used)
        })
    })
}
