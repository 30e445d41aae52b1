//! Times loading kernel libraries against building their source and against raw binaries.
//!
//! `cargo bench -p cllib -- [--rounds N] [--only WORKLOAD] [--skip ROW] [DRIVER…]`, where a driver is
//! the path of its library. `docs/performance.md` explains the rows.

mod child;
mod workload;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use cllib::{Graph, Library, Linkage};
use clstub_testkit::drivers::{OCLGRIND_ICD, POCL, RUSTICL};
use workload::Workload;

/// An action of the child, and its file.
type Way = (&'static str, &'static str);

const PASTED: Way = ("source", "pasted.cl");
const COLD: bool = false;
const WARM: bool = true;

/// A title, the way without cllib, the way with it, and the state of the driver's cache.
#[rustfmt::skip]
const ROWS: [(&str, Way, Way, bool); 7] = [
    ("no slice, cache empty",          PASTED,                   ("load", "k.cllib"),        COLD),
    ("no slice, cache warm",           PASTED,                   ("load", "k.cllib"),        WARM),
    ("slice from native",              ("binary", "native.bin"), ("load", "native.cllib"),   COLD),
    ("slice from native, size given",  ("binary", "sized.bin"),  ("load", "sized.cllib"),    COLD),
    ("slice saved after a run",        ("binary", "saved.bin"),  ("load", "saved.cllib"),    COLD),
    ("libraries' slices, cache empty", PASTED,                   ("load", "objects/k.cllib"), COLD),
    ("libraries' slices, cache warm",  PASTED,                   ("load", "objects/k.cllib"), WARM),
];

struct Bench<'a> {
    loader: &'a Path,
    driver: &'a str,
    folder: &'a Path,
}

impl Bench<'_> {
    /// The milliseconds that a fresh process took, and its result. Without the name of a `cache`
    /// to keep, the driver's is empty.
    fn child(&self, action: &str, files: &[&str], cache: Option<&str>) -> (f64, i64) {
        let empty = tempfile::tempdir().unwrap();
        let cache = cache.map_or(empty.path().to_owned(), |name| {
            self.folder.join("caches").join(name)
        });
        std::fs::create_dir_all(&cache).unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--child", action])
            .args(files)
            .current_dir(self.folder);
        command
            .env(child::LOADER_VARIABLE, self.loader)
            .env("RUSTICL_ENABLE", "llvmpipe");
        command.envs(["LIBOPENCL_SO_PATH", "OCL_ICD_VENDORS"].map(|name| (name, self.driver)));
        command.envs(
            [
                "XDG_CACHE_HOME",
                "POCL_CACHE_DIR",
                "MESA_SHADER_CACHE_DIR",
                "CUDA_CACHE_PATH",
            ]
            .map(|name| (name, &cache)),
        );
        if files.contains(&"sized.cllib") && action == "native" {
            // What `clstub lib native --work-group-size` sets.
            command.env(
                "POCL_BINARY_SPECIALIZE_WG",
                format!("{}-1-1-goffs0-smallgrid", child::ITEMS),
            );
        }
        let output = command.output().unwrap();
        assert!(
            output.status.success(),
            "{action} {files:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let text = String::from_utf8(output.stdout).unwrap();
        let (time, result) = text.trim().split_once(' ').unwrap();
        (time.parse().unwrap(), result.parse().unwrap())
    }

    /// Makes the files with slices, and takes the driver's own binary out of each kernel library.
    fn make_slices(&self, libraries: &[String]) {
        for (action, name) in [
            ("native", "native"),
            ("native", "sized"),
            ("run-and-save", "saved"),
        ] {
            let file = format!("{name}.cllib");
            self.child(action, &["k.cllib", &file], None);
            let mut archive =
                zip::ZipArchive::new(std::fs::File::open(self.folder.join(file)).unwrap()).unwrap();
            let mut binary = Vec::new();
            archive
                .by_name("slice/0")
                .unwrap()
                .read_to_end(&mut binary)
                .unwrap();
            std::fs::write(self.folder.join(format!("{name}.bin")), binary).unwrap();
        }
        std::fs::create_dir(self.folder.join("objects")).unwrap();
        std::fs::copy(
            self.folder.join("k.cllib"),
            self.folder.join("objects/k.cllib"),
        )
        .unwrap();
        let pairs: Vec<String> = libraries
            .iter()
            .flat_map(|file| [file.clone(), format!("objects/{file}")])
            .collect();
        self.child(
            "native",
            &pairs.iter().map(String::as_str).collect::<Vec<_>>(),
            None,
        );
    }

    /// Runs the two ways of each row in turn, and prints their least times. Quick rows get more rounds.
    fn measure(&self, rounds: usize, skipped: &[String]) {
        let expected = self.child(PASTED.0, &[PASTED.1], Some(PASTED.1)).1;
        let mut from_source = None;
        println!(
            "  {:32}{:>10}{:>10}{:>8}{:>10}",
            "ms", "without", "cllib", "ratio", "speed-up"
        );
        for (title, without, with, warm) in ROWS {
            if skipped.iter().any(|part| title.contains(part)) {
                continue;
            }
            if warm {
                self.child(with.0, &[with.1], Some(with.1));
            }
            let (mut least, mut round) = ([f64::INFINITY; 2], 0);
            while round < rounds * if least[0].max(least[1]) < 200.0 { 5 } else { 1 } {
                for ((action, file), least) in [without, with].into_iter().zip(&mut least) {
                    let (time, result) = self.child(action, &[file], warm.then_some(file));
                    assert!(
                        (result - expected).abs() <= expected.abs() / 1000,
                        "{title}: {result}, not {expected}"
                    );
                    *least = least.min(time);
                }
                round += 1;
            }
            let [without, with] = least;
            let speed_up = *from_source.get_or_insert(without) / with;
            println!(
                "  {title:32}{without:10.1}{with:10.1}{:8.2}{speed_up:9.1}x",
                with / without
            );
        }
    }
}

/// Times what cllib does before it calls the driver.
fn own_work(workload: &Workload) {
    let folder = tempfile::tempdir().unwrap();
    let bytes = workload.write(folder.path());
    let read = || {
        Graph::resolve(
            &Library::open(&folder.path().join("k.cllib")).unwrap(),
            &Linkage::default(),
        )
        .unwrap()
    };
    let least = |work: &dyn Fn()| {
        let time = |_| {
            let start = Instant::now();
            work();
            start.elapsed().as_secs_f64() * 1000.0
        };
        (0..20).map(time).fold(f64::INFINITY, f64::min)
    };
    let graph = read();
    let (reading, linking) = (
        least(&|| drop(read())),
        least(&|| drop(cllib::check(None, &graph).unwrap())),
    );
    println!(
        "  {:32}{bytes:10}{reading:10.2}{linking:10.2}",
        workload.name
    );
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let (mut drivers, mut rounds, mut only) = (Vec::new(), 3, String::new());
    let mut skipped = Vec::new();
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().expect("the option needs a value");
        match argument.as_str() {
            "--child" => return child::run(&value(), &arguments.collect::<Vec<_>>()),
            "--rounds" => rounds = value().parse().expect("--rounds takes a number"),
            "--only" => only = value(),
            "--skip" => skipped.push(value()),
            "--bench" => {}
            _ => drivers.push(argument),
        }
    }
    if drivers.is_empty() {
        drivers = [POCL, OCLGRIND_ICD, RUSTICL]
            .map(|driver| driver.library.into())
            .into();
    }
    let workloads = [
        Workload::tiny(),
        Workload::kernels(30),
        Workload::chain(10),
        Workload::chain(100),
    ];
    println!(
        "cllib's own work\n  {:32}{:>10}{:>10}{:>10}",
        "ms", "bytes", "reading", "linking"
    );
    workloads
        .iter()
        .chain(&[Workload::chain(1000), Workload::kernels(1000)])
        .for_each(own_work);

    let ours = || clstub_testkit::release_dir().join("libOpenCL.so");
    let loader = std::env::var_os(child::LOADER_VARIABLE).map_or_else(ours, PathBuf::from);
    for driver in &drivers {
        for workload in workloads
            .iter()
            .filter(|workload| workload.name.contains(&only))
        {
            let folder = tempfile::tempdir().unwrap();
            println!("{driver}: {}", workload.name);
            workload.write(folder.path());
            let bench = Bench {
                loader: &loader,
                driver,
                folder: folder.path(),
            };
            bench.make_slices(&workload.library_files());
            bench.measure(rounds, &skipped);
        }
    }
}
