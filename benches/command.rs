//! Times `doctor` and `run` beside `clinfo` on the system's loader. The commands of a group take
//! turns, so that a busy machine slows them alike.

use clstub_testkit::{Run, Scratch, drivers, release_dir};
use std::process::Stdio;
use std::time::Instant;

const ROUNDS: usize = 15;

/// Times each line as a command, with `vendors` as the list of drivers if there is one.
fn group(title: &str, vendors: Option<&std::path::Path>, lines: &[&str]) {
    let mut times = vec![Vec::new(); lines.len()];
    // The first round fills the drivers' caches, which the doctor does without.
    for round in 0..=ROUNDS {
        for (line, times) in lines.iter().zip(&mut times) {
            let mut words = line.split(' ');
            let mut run = match words.next().unwrap() {
                "clstub" => Run::new(release_dir().join("clstub")),
                other => Run::new(other),
            };
            run = run.system_loader().args(words);
            run.0
                .envs(vendors.map(|folder| ("OCL_ICD_VENDORS", folder)));
            let start = Instant::now();
            let status = run
                .0
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()
                .unwrap();
            assert!(status.success(), "{line}: {status}");
            times.extend((round > 0).then(|| start.elapsed().as_secs_f64() * 1e3));
        }
    }
    println!("\n{title:44} {:>9} {:>9}", "min ms", "median ms");
    for (line, mut times) in lines.iter().zip(times) {
        times.sort_by(f64::total_cmp);
        println!("  {line:42} {:9.1} {:9.1}", times[0], times[ROUNDS / 2]);
    }
}

fn main() {
    let scratch = Scratch::new();
    group(
        "The system's drivers",
        None,
        &[
            "clinfo -l",
            "clinfo",
            "clstub doctor",
            "clstub run -- true",
            "clstub run --driver pocl -- true",
            "clstub run --driver portable -- true",
            "clstub run --each -- true",
        ],
    );

    let pocl = scratch.register("pocl", "pocl", drivers::POCL.library);
    group(
        "PoCL alone",
        pocl.parent(),
        &["clinfo -l", "clinfo", "clstub doctor"],
    );

    let source = "crates/cli/tests/command/c/kernel_mock.c";
    let mock = scratch
        .compile(source, "mock.so")
        .shared()
        .define(&["NAME=\"mock\""])
        .build();
    for total in [10, 100] {
        group(
            &format!("{total} do-nothing drivers"),
            Some(&scratch.registry_of_copies(&mock, total)),
            &[
                "clinfo -l",
                "clstub doctor",
                "clstub run --driver m7 -- true",
                "clstub run --each -- true",
            ],
        );
    }
}
