//! The rules of the search, in a world that is a list.

use super::report::Kind;
use super::rules::{Found, run};
use super::world::{LibraryId, Listed, World};
use crate::discovery::{Candidate, NO_FIXED_PATHS, Settings, System};
use crate::driver::{Origin, Role};
use crate::outcome::{Because, Outcome, Verdict};
use std::path::{Path, PathBuf};

const SYSTEM: System = System {
    default_paths: &["first", "second"],
    well_known: &["known", "other"],
    ..NO_FIXED_PATHS
};

const GPU: [u32; 3] = [1, 0, 1];
const CPU: [u32; 3] = [0, 1, 1];
const NONE: [u32; 3] = [0; 3];

/// A platform's handle, whether it is opaque, its origin and its devices.
type Fake = (usize, bool, Origin, [u32; 3]);

#[derive(Default)]
struct Machine {
    libraries: Vec<(&'static str, Role, Vec<Fake>)>,
    damaged: Vec<&'static str>,
    listed: Vec<Fake>,
    /// Each attempt, as `o` for opening or `s` for starting, and the library's name.
    log: Vec<String>,
}

impl Machine {
    fn with(mut self, name: &'static str, role: Role, platforms: &[Fake]) -> Self {
        self.libraries.push((name, role, platforms.into()));
        self
    }

    fn icd(self, name: &'static str, id: usize, devices: [u32; 3]) -> Self {
        self.with(name, Role::Icd, &[(id, false, Origin::Driver, devices)])
    }

    fn opaque(self, name: &'static str, id: usize, devices: [u32; 3]) -> Self {
        self.with(name, Role::Exports, &[(id, true, Origin::Driver, devices)])
    }

    fn search(&mut self, variables: &[(&str, &str)]) -> Found {
        let read = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.into());
        run(&Settings::new(read, false, &SYSTEM), self)
    }

    fn list(&mut self, variables: &[(&str, &str)]) -> Vec<usize> {
        let platforms = self.search(variables).platforms;
        platforms.iter().map(|it| it.id.addr()).collect()
    }
}

impl World for Machine {
    fn announce(&mut self, action: Verdict, _: &Candidate, library: &Path) {
        let letter = if action == Verdict::Opening { 'o' } else { 's' };
        self.log.push(format!("{letter} {}", library.display()));
    }

    fn load(&mut self, name: &Path) -> Result<(LibraryId, PathBuf), Outcome> {
        if self.damaged.iter().any(|it| name == Path::new(it)) {
            return Err(Verdict::Damaged.because("is cut short"));
        }
        let at = self.libraries.iter().position(|it| name == Path::new(it.0));
        Ok((at.ok_or_else(Outcome::missing)?, name.into()))
    }

    fn examine(&mut self, library: LibraryId) -> Result<Role, Outcome> {
        Ok(self.libraries[library].1)
    }

    fn start(&mut self, library: LibraryId) -> Result<Vec<Listed>, Outcome> {
        let first = self.listed.len();
        self.listed.extend(&self.libraries[library].2);
        let listed = |(number, &(id, is_opaque, origin, _)): (usize, &Fake)| Listed {
            number,
            id: id as _,
            is_opaque,
            origin,
        };
        let all: Vec<_> = self
            .listed
            .iter()
            .enumerate()
            .skip(first)
            .map(listed)
            .collect();
        match all.is_empty() {
            true => Err(Verdict::NoPlatform.because("has no platform")),
            false => Ok(all),
        }
    }

    fn count_devices(&mut self, platform: &Listed) -> [u32; 3] {
        self.listed[platform.number].3
    }
}

fn verdict_of(found: &Found, name: &str) -> Verdict {
    let mut entries = found.report.entries.iter();
    entries
        .find(|it| it.library == Path::new(name))
        .unwrap()
        .outcome
        .verdict
}

#[test]
fn the_first_of_the_chain_with_a_platform_serves_alone() {
    let mut machine = Machine::default()
        .with("empty", Role::Icd, &[])
        .icd("a", 1, CPU)
        .icd("known", 2, GPU);
    let chain = [
        ("LIBOPENCL_SO_PATH", "gone"),
        ("LIBOPENCL_SO_PATH_2", "empty"),
        ("LIBOPENCL_SO_PATH_3", "a"),
        ("LIBOPENCL_SO_PATH_4", "known"),
    ];
    assert_eq!(machine.list(&chain), [1]);
    assert_eq!(machine.log, ["o gone", "o empty", "s empty", "o a", "s a"]);
    assert_eq!(machine.list(&chain[..2]), [2]);
}

#[test]
fn named_files_and_the_first_default_come_before_the_sorted_drivers() {
    let machine = Machine::default()
        .icd("named", 1, NONE)
        .icd("first", 2, NONE)
        .icd("second", 3, GPU);
    let mut machine = machine.icd("known", 4, CPU).icd("other", 5, GPU);
    let named = ("OCL_ICD_FILENAMES", "named");
    assert_eq!(machine.list(&[named]), [1, 2, 5, 4]);
    assert_eq!(
        machine.list(&[named, ("OCL_ICD_PLATFORM_SORT", "none")]),
        [1, 2, 4, 5]
    );
    assert_eq!(
        machine.search(&[("OCL_ICD_DEFAULT_PLATFORM", "2")]).default,
        2
    );
}

#[test]
fn every_registered_driver_is_opened_before_any_is_started() {
    let mut machine = Machine::default().icd("known", 1, CPU).icd("other", 2, CPU);
    machine.search(&[]);
    assert_eq!(
        machine.log[2..6],
        ["o known", "o other", "s known", "s other"]
    );
}

#[test]
fn a_platform_that_two_libraries_give_is_listed_once() {
    let found = Machine::default()
        .icd("known", 1, CPU)
        .icd("other", 1, CPU)
        .search(&[]);
    assert_eq!(found.platforms.len(), 1);
    assert_eq!(verdict_of(&found, "other"), Verdict::Duplicate);
}

#[test]
fn an_opaque_driver_in_a_default_path_serves_alone() {
    let mut machine = Machine::default()
        .opaque("second", 1, CPU)
        .icd("known", 2, GPU);
    assert_eq!(machine.list(&[]), [1]);
    assert_eq!(machine.log, ["o first", "o second", "s second"]);
}

#[test]
fn a_registered_opaque_driver_needs_the_best_devices() {
    for (opaque, other, expected) in [
        (GPU, NONE, &[1][..]),
        (GPU, CPU, &[1, 2]),
        (GPU, GPU, &[2]),
        (NONE, NONE, &[2]),
    ] {
        let machine = Machine::default().opaque("other", 1, opaque);
        assert_eq!(machine.icd("known", 2, other).list(&[]), expected);
    }
    let two = Machine::default().opaque("known", 1, CPU);
    assert_eq!(two.opaque("other", 2, GPU).list(&[]), [2]);
}

#[test]
fn a_vendors_built_in_driver_comes_first_even_if_it_is_registered_too() {
    let behind = [
        (1, false, Origin::Registered, GPU),
        (2, false, Origin::BuiltIn, CPU),
        (3, false, Origin::Registered, CPU),
    ];
    let machine = Machine::default().with("first", Role::Loader, &behind);
    let mut machine = machine.icd("known", 1, GPU).icd("other", 2, CPU);
    assert_eq!(machine.list(&[]), [2, 3, 1]);
    let found = machine.search(&[]);
    assert_eq!(found.report.entries[0].kind, Kind::VendorLoader);
    assert_eq!(verdict_of(&found, "other"), Verdict::Duplicate);
}

#[test]
fn a_loader_with_no_driver_of_its_own_is_the_last_resort() {
    let behind = [(1, false, Origin::Registered, GPU)];
    for role in [Role::Loader, Role::OclIcd] {
        let mut machine = Machine::default().with("first", role, &behind);
        assert_eq!(machine.list(&[]), [1]);
        machine.log.clear();
        let mut machine = machine.icd("known", 2, CPU);
        assert_eq!(machine.list(&[]), [2]);
        assert_eq!(
            machine.log.contains(&"s first".into()),
            role == Role::Loader
        );
    }
}

#[test]
fn no_loader_is_started_where_it_would_open_a_damaged_file() {
    let mut machine =
        Machine::default().with("first", Role::Loader, &[(1, false, Origin::BuiltIn, GPU)]);
    machine.damaged.push("short");
    assert!(machine.list(&[("OCL_ICD_FILENAMES", "short")]).is_empty());
    assert!(!machine.log.contains(&"s first".into()));
}

#[test]
fn our_own_layers_lie_below_and_above_the_users() {
    let variables = [
        ("LIBOPENCL_TRACE", "1"),
        ("OPENCL_LAYERS", "a"),
        ("LIBOPENCL_CACHE", "/tmp"),
    ];
    let sources = |variables| {
        let entries = Machine::default().search(variables).report.entries;
        let sources = entries.into_iter().map(|it| it.candidate.source);
        sources.skip(4).collect::<Vec<_>>()
    };
    assert_eq!(
        sources(&variables),
        ["LIBOPENCL_CACHE", "OPENCL_LAYERS", "LIBOPENCL_TRACE"]
    );
    assert!(sources(&[("LIBOPENCL_CACHE", "0")]).is_empty());
}
