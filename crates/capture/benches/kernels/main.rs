//! What `run --each --kernels` adds to a run on PoCL, and how long it takes to compare two runs.

use clstub_testkit::drivers::{self, POCL, RUSTICL};
use clstub_testkit::{Run, Scratch, release_dir};
use std::time::Instant;

const ROUNDS: usize = 3;

/// The floats in each of the two buffers, and the launches.
const CASES: [(usize, usize); 3] = [(256, 10_000), (1 << 18, 200), (1 << 24, 4)];

/// The seconds of the run on PoCL, and those that the command spent outside both runs.
fn measure(run: Run) -> [f64; 2] {
    let start = Instant::now();
    let table = run.ok().stdout;
    let total = start.elapsed().as_secs_f64();
    let time = |row: &str| row.split_once(" s ")?.0.rsplit(' ').next()?.parse().ok();
    let times: Vec<f64> = table.lines().filter_map(time).collect();
    assert_eq!(times.len(), 2, "{table}");
    [times[0], total - times[0] - times[1]]
}

fn main() {
    let scratch = Scratch::new();
    let program = scratch.compile("crates/capture/benches/kernels/steps.c", "steps");
    let program = program.args([drivers::ocl_icd()]).build();
    scratch.register("vendors", "pocl", POCL.library);
    scratch.register("vendors", "rusticl", RUSTICL.library);

    println!(
        "Each buffer  Launches   Plain  Recorded  Comparing  (the best of {ROUNDS}, in seconds)"
    );
    for (floats, launches) in CASES {
        let mut best = [[f64::MAX; 2]; 2];
        for _ in 0..ROUNDS {
            for (options, best) in [&[][..], &["--kernels"]].into_iter().zip(&mut best) {
                let run = Run::new(release_dir().join("clstub")).system_loader();
                let run = run.env("OCL_ICD_VENDORS", scratch.path("vendors"));
                let run = run
                    .args(["run", "--each", "--expect-same"])
                    .args(options)
                    .arg(&program);
                let times = measure(run.args([floats, launches].map(|count| count.to_string())));
                *best = [0, 1].map(|at| best[at].min(times[at]));
            }
        }
        let [[plain, outside], [recorded, comparing]] = best;
        let (size, comparing) = (floats / 256, comparing - outside);
        println!("{size:7} KiB  {launches:8}  {plain:6.3}  {recorded:8.3}  {comparing:9.3}");
    }
}
