//! Times programs with no cache, with an empty one and with a full one.
//!
//! Each argument is a word that a row's title must hold. `CLSTUB_BENCH_DRIVER` adds a driver.

use clstub_cache_folder::Folder;
use clstub_store::Digest;
use clstub_testkit::{Run, Scratch, drivers};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

const FFMPEG: &str = "-v error -init_hw_device opencl=cl -filter_hw_device cl -f lavfi \
    -i testsrc=size=32x32 -frames:v 1 -vf format=rgba,hwupload,avgblur_opencl,sobel_opencl,\
    erosion_opencl,transpose_opencl,hwdownload,format=rgba -f null -";

const PYOPENCL: &str = "import numpy, pyopencl, pyopencl.array\n\
    context = pyopencl.create_some_context(False)\n\
    queue = pyopencl.CommandQueue(context)\n\
    values = pyopencl.array.arange(queue, 64, dtype=numpy.float32)\n\
    print(pyopencl.array.dot(values * 2, values + 1).get())";

struct Driver {
    title: String,
    library: String,
    /// Its own cache is emptied before each run.
    starts_cold: bool,
}

struct Bench {
    scratch: Scratch,
    filters: Vec<String>,
}

/// The median time of each contender. They take turns, for 3 to 21 rounds.
fn medians<const N: usize>(contenders: [&dyn Fn() -> f64; N]) -> [f64; N] {
    let (start, mut times) = (Instant::now(), [const { Vec::new() }; N]);
    for round in 1..=21 {
        for (contender, times) in contenders.iter().zip(&mut times) {
            times.push(contender());
        }
        if round >= 3 && round % 2 == 1 && start.elapsed() > Duration::from_secs(3) {
            break;
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

fn milliseconds(mut run: Run) -> f64 {
    let start = Instant::now();
    let status = run.0.stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.unwrap().success(), "{:?} failed", run.0);
    start.elapsed().as_secs_f64() * 1e3
}

impl Bench {
    fn wants(&self, title: &str) -> bool {
        self.filters.iter().all(|word| title.contains(word))
    }

    fn emptied(&self, name: &str) -> PathBuf {
        let path = self.scratch.path(name);
        _ = fs::remove_dir_all(&path);
        path
    }

    fn on(&self, driver: &Driver, run: Run) -> Run {
        let own = match driver.starts_cold {
            true => self.emptied("driver"),
            false => self.scratch.path("driver"),
        };
        let run = run.driver(&driver.library).env("XDG_CACHE_HOME", &own);
        run.env("CUDA_CACHE_PATH", own)
    }

    /// A new folder that `run` has filled, if the program works on this driver.
    fn filled(&self, name: &str, run: Run) -> Option<PathBuf> {
        let folder = self.emptied(name);
        let run = run.env("LIBOPENCL_CACHE", &folder);
        let output = run.env("LIBOPENCL_CACHE_FILL", "1").output();
        output.status.success().then_some(folder)
    }

    fn whole_process(&self, driver: &Driver, name: &str, program: &dyn Fn() -> Run) {
        let title = format!("{name} | {}", driver.title);
        if !self.wants(&title) {
            return;
        }
        let run = || self.on(driver, program());
        let Some(full) = self.filled("full", run()) else {
            assert!(!run().output().status.success(), "the cache broke {title}");
            return println!("| {title} | fails with no cache too | | | |");
        };
        let [plain, miss, hit] = medians([
            &|| milliseconds(run()),
            &|| milliseconds(run().env("LIBOPENCL_CACHE", self.emptied("empty"))),
            &|| milliseconds(run().env("LIBOPENCL_CACHE", &full)),
        ]);
        let gain = plain / hit;
        println!("| {title} | {plain:.0} | {miss:.0} | {hit:.0} | {gain:.1}x |");
    }

    fn one_build(&self, driver: &Driver, program: &Path, kernels: &str) {
        let title = format!("build of {kernels} | {}", driver.title);
        if !self.wants(&title) || driver.starts_cold {
            return;
        }
        let run = |mode| {
            let run = Run::new(program).args([kernels, mode]);
            self.on(driver, run.arg(self.scratch.path("binary")))
        };
        run("save").ok();
        let [few, many] = [10, 10_000].map(|count: u32| {
            let path = self.filled(&count.to_string(), run("source")).unwrap();
            let folder = Folder::new(path.clone(), u64::MAX);
            for number in folder.entries().unwrap().len() as u32..count {
                let key = Digest::of(&number.to_le_bytes());
                folder.write(key, &[b"other"]).unwrap();
            }
            path
        });
        let printed = |run: Run| run.ok().stdout.trim().parse::<f64>().unwrap();
        let cached = |folder: &Path| printed(run("source").env("LIBOPENCL_CACHE", folder));
        let others = Folder::new(self.emptied("others"), u64::MAX);
        let miss = || {
            others.clear().unwrap();
            others.write(Digest::of(b"other"), &[b"other"]).unwrap();
            cached(others.path())
        };
        let [plain, miss] = medians([&|| printed(run("source")), &miss]);
        let raw = || printed(run("binary"));
        let [raw, few, many] = medians([&raw, &|| cached(&few), &|| cached(&many)]);
        println!("| {title} | {plain:.1} | {miss:.1} | {raw:.2} | {few:.2} | {many:.2} |");
    }
}

fn all_drivers() -> Vec<Driver> {
    let added = std::env::var("CLSTUB_BENCH_DRIVER").ok();
    let known = [
        ("Oclgrind", drivers::OCLGRIND_ICD.library, false),
        ("PoCL, its cache warm", drivers::POCL.library, false),
        ("PoCL, its cache empty", drivers::POCL.library, true),
        ("rusticl, its cache warm", drivers::RUSTICL.library, false),
    ];
    let added = added.as_deref().map(|path| {
        let file = path.rsplit('/').next().unwrap();
        (file, path, false)
    });
    let driver = |(title, library, starts_cold): (&str, &str, bool)| Driver {
        title: title.into(),
        library: library.into(),
        starts_cold,
    };
    added.into_iter().chain(known).map(driver).collect()
}

fn main() {
    let filters = std::env::args().skip(1).filter(|it| !it.starts_with('-'));
    let bench = Bench {
        scratch: Scratch::new(),
        filters: filters.collect(),
    };
    let sgemm = bench
        .scratch
        .compile("crates/cache/tests/c/sgemm.c", "sgemm");
    let sgemm = sgemm.args(["-lclblast"]).link_ours().build();
    let build = bench.scratch.program("crates/cache/benches/start/build.c");
    let programs: [(&str, &dyn Fn() -> Run); 4] = [
        ("CLBlast", &|| Run::new(&sgemm)),
        ("ffmpeg", &|| {
            Run::new("ffmpeg").args(FFMPEG.split_whitespace())
        }),
        ("clFFT", &|| {
            Run::new("clFFT-client").args(["-a", "-x", "64", "-y", "64"])
        }),
        ("PyOpenCL", &|| {
            let python = Run::new("/usr/bin/python3").args(["-c", PYOPENCL]);
            python.env("PYOPENCL_NO_CACHE", "1")
        }),
    ];
    let drivers = all_drivers();

    println!("\n| Whole process, ms | Driver | No cache | Miss | Hit | Gain |");
    println!("|---|---|---|---|---|---|");
    for (name, program) in programs {
        for driver in &drivers {
            bench.whole_process(driver, name, program);
        }
    }

    println!(
        "\n| Kernels, ms | Driver | No cache | Miss | Raw binary | Hit, 10 entries | Hit, 10,000 |"
    );
    println!("|---|---|---|---|---|---|---|");
    for driver in &drivers {
        for kernels in ["1", "40"] {
            bench.one_build(driver, &build, kernels);
        }
    }
}
