//! What the library costs, beside direct linking, ocl-icd and a stub that calls `dlsym` each time.
//!
//! `CLSTUB_BENCH_PEER` may name the folder of one more loader's `libOpenCL.so.1`. Arguments pick
//! sections: `calls`, `start`, `reset`, `size`.

mod table;

use clstub_testkit::drivers::{self, CLOVER, OCLGRIND_ICD, POCL, RUSTICL};
use clstub_testkit::{Run, Scratch, release_dir};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use table::{Contender, heading, medians, row};

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|it| !it.starts_with('-'))
        .collect();
    let scratch = Scratch::new();
    let sections: [(_, fn(&Scratch)); 4] = [
        ("calls", calls),
        ("start", start),
        ("reset", reset),
        ("size", size),
    ];
    for (name, section) in sections {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            section(&scratch);
        }
    }
}

/// Each loader is found through `LD_LIBRARY_PATH`, so that none gets a shorter search.
fn loaders(scratch: &Scratch) -> Vec<(&'static str, PathBuf)> {
    let ocl_icd = scratch.write(
        "ocl-icd/libOpenCL.so.1",
        fs::read(drivers::ocl_icd()).unwrap(),
    );
    let mut loaders = vec![
        ("ocl-icd", ocl_icd.with_file_name("")),
        ("clstub", release_dir().into()),
    ];
    loaders.extend(std::env::var_os("CLSTUB_BENCH_PEER").map(|folder| ("peer", folder.into())));
    loaders
}

/// A row for each loader, between those `before` and `after`.
fn with_loaders(
    scratch: &Scratch,
    rounds: usize,
    [before, after]: [&[Contender]; 2],
    run: &dyn Fn() -> Run,
) -> Vec<(String, Vec<f64>)> {
    let loaders = loaders(scratch);
    let runs: Vec<_> = loaders
        .iter()
        .map(|(name, folder)| (*name, move || run().env("LD_LIBRARY_PATH", folder)))
        .collect();
    let runs: Vec<Contender> = runs
        .iter()
        .map(|(name, run)| (*name, run as &dyn Fn() -> Run))
        .collect();
    let all = [before, &runs, after].concat();
    all.iter()
        .map(|it| it.0.to_owned())
        .zip(medians(rounds, &all))
        .collect()
}

/// Picks `driver` in a way that every loader knows, and in ours.
fn pick(run: Run, driver: impl AsRef<OsStr>) -> Run {
    run.driver(&driver)
        .env("OCL_ICD_FILENAMES", &driver)
        .env("OCL_ICD_VENDORS", &driver)
}

fn print_calls(title: &str, rows: &[(String, Vec<f64>)]) {
    let base = format!("× {}", rows[0].0);
    heading(&[
        &format!("{title}: ns per call"),
        "4 arguments",
        "9",
        "14",
        "sum",
        &base,
    ]);
    let sum = |times: &[f64]| times.iter().sum::<f64>();
    for (name, times) in rows {
        row(
            name,
            &[
                times.as_slice(),
                &[sum(times), sum(times) / sum(&rows[0].1)],
            ]
            .concat(),
            2,
        );
    }
}

fn calls(scratch: &Scratch) {
    let mock = |name, kind| scratch.compile_mock(name, &[kind]).args(["-O2"]).build();
    let [icd, icd_2, exports, opaque, classes] =
        ["ICD", "ICD2", "EXPORTS", "OPAQUE", "CLASSES"].map(|kind| mock(kind, kind));
    let copies = fs::read_dir(scratch.registry_of_copies(&icd, 1000)).unwrap();
    let mut thousand: Vec<_> = copies.map(|file| file.unwrap().path()).collect();
    thousand.retain(|file| file.extension().is_some_and(|it| it == "icd"));
    let stub = scratch
        .compile("tests/c/old_stub.c", "libstub.so")
        .shared()
        .args(["-O2"])
        .build();
    let compile = |name| {
        scratch
            .compile("benches/loader/calls.c", name)
            .args(["-O2"])
    };
    let [direct, by_dlsym] =
        [("direct", &exports), ("dlsym", &stub)].map(|(name, to)| compile(name).args([to]).build());
    let linked = compile("linked").link_ours().build();
    let real = compile("real").define(&["REAL"]).link_ours().build();
    let by_table = compile("table")
        .define(&["REAL", "BY_TABLE"])
        .link_ours()
        .build();
    let layer = scratch
        .compile("tests/c/layer.c", "layer.so")
        .shared()
        .build();

    for threads in ["1", "2"] {
        let run = |program: &Path| Run::new(program).arg(threads);
        let after: [Contender; 10] = [
            ("clstub, ICD 2.0", &|| run(&linked).driver(&icd_2)),
            ("clstub, exports", &|| run(&linked).driver(&exports)),
            ("clstub, opaque", &|| run(&linked).driver(&opaque)),
            ("clstub, after swaps among three", &|| {
                run(&linked).args([&exports, &icd_2, &icd])
            }),
            ("clstub, under a layer", &|| {
                run(&linked).driver(&icd).env("OPENCL_LAYERS", &layer)
            }),
            ("clstub, an ICD after an opaque driver", &|| {
                run(&linked).args([&opaque, &icd])
            }),
            ("clstub, an opaque driver after an ICD", &|| {
                run(&linked).args([&icd, &opaque])
            }),
            ("the same, with 1,000 drivers between", &|| {
                run(&linked).arg(&opaque).args(&thousand).arg(&opaque)
            }),
            ("clstub, a table for each class", &|| {
                run(&linked).driver(&classes).env("ON_CONTEXT", "1")
            }),
            ("`dlsym` each time", &|| run(&by_dlsym).driver(&exports)),
        ];
        let direct: Contender = ("direct", &|| run(&direct));
        let rows = with_loaders(scratch, 7, [&[direct], &after], &|| {
            pick(run(&linked), &icd)
        });
        print_calls(&format!("Do-nothing driver, {threads} thread(s)"), &rows);
    }
    let on_pocl = || pick(Run::new(&real).arg("1"), POCL.library);
    let direct: Contender = ("its table", &|| {
        Run::new(&by_table).arg("1").driver(POCL.library)
    });
    print_calls(
        "PoCL",
        &with_loaders(scratch, 15, [&[direct], &[]], &on_pocl),
    );
    let registered = || without_mesa_devices(Run::new(&real).arg("1"));
    print_calls(
        "PoCL among the registered drivers",
        &with_loaders(scratch, 15, [&[], &[]], &registered),
    );
}

/// As Debian installs them, which also makes PoCL the first platform.
fn without_mesa_devices(mut run: Run) -> Run {
    run.0.env_remove("RUSTICL_ENABLE").env_remove("LP_CL");
    run
}

fn start_program(scratch: &Scratch) -> PathBuf {
    scratch
        .compile("benches/loader/start.c", "start")
        .args(["-O2"])
        .link_ours()
        .build()
}

fn start(scratch: &Scratch) {
    let program = start_program(scratch);
    let first = || Run::new(&program).arg("first");
    let mock = scratch.mock("many", &[]);
    let [ten, hundred] = [10, 100].map(|count| scratch.registry_of_copies(&mock, count));
    let cases: [Contender; 5] = [
        ("A process that makes no call", &|| {
            Run::new(&program).arg("spawn").arg(&program)
        }),
        ("First platform, PoCL", &|| pick(first(), POCL.library)),
        ("First platform, the registered drivers", &|| {
            without_mesa_devices(first())
        }),
        ("First platform, 10 do-nothing drivers", &|| {
            first().env("OCL_ICD_VENDORS", &ten)
        }),
        ("First platform, 100 do-nothing drivers", &|| {
            first().env("OCL_ICD_VENDORS", &hundred)
        }),
    ];
    let names = loaders(scratch).into_iter().map(|(name, _)| name);
    heading(
        &["µs"]
            .into_iter()
            .chain(names)
            .chain(["clstub, % of ocl-icd"])
            .collect::<Vec<_>>(),
    );
    for (name, run) in cases {
        let mut times: Vec<f64> = with_loaders(scratch, 101, [&[], &[]], run)
            .iter()
            .map(|it| it.1[0])
            .collect();
        times.push(100.0 * times[1] / times[0]);
        row(name, &times, 0);
    }
}

fn reset(scratch: &Scratch) {
    let program = start_program(scratch);
    let [icd, exports] = ["ICD", "EXPORTS"].map(|kind| scratch.mock(kind, &[kind]));
    let swap = |times| Run::new(&program).args(["reset", times]);
    let cases: [Contender; 4] = [
        ("Two do-nothing drivers, 100,000 times", &|| {
            swap("100000").args([&icd, &exports])
        }),
        ("PoCL and Oclgrind, 100,000 times", &|| {
            swap("100000").args([POCL.library, OCLGRIND_ICD.library])
        }),
        ("rusticl and Clover, 100,000 times", &|| {
            swap("100000").args([RUSTICL.library, CLOVER.library])
        }),
        ("The whole default search, 10,000 times", &|| {
            swap("10000").args(["", ""])
        }),
    ];
    heading(&["A reset and the next call", "µs", "growth in KB"]);
    for ((name, _), values) in cases.iter().zip(medians(3, &cases)) {
        row(name, &values, 1);
    }
}

fn size(scratch: &Scratch) {
    let stripped = scratch.path("stripped.so");
    Run::new("strip")
        .arg("-o")
        .arg(&stripped)
        .arg(release_dir().join("libOpenCL.so"))
        .ok();
    println!(
        "\nStripped size: {} bytes",
        fs::metadata(stripped).unwrap().len()
    );
}
