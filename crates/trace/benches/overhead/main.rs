//! What tracing adds to a call and to a launch on PoCL. With `CLILOADER` set to the path of the
//! launcher of Intel's intercept layer, that is timed too. The modes take turns, so that a busy
//! machine slows them alike.

use clstub_testkit::{Run, Scratch, drivers, release_dir};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

const ROUNDS: usize = 9;
/// What `load.c` does, and how often. The first shows what it costs to start.
const LOADS: [(&str, u32); 4] = [
    ("calls", 1),
    ("calls", 500_000),
    ("launches", 30_000),
    ("events", 30_000),
];

struct Mode {
    title: String,
    /// The tool and its arguments.
    tool: Option<(PathBuf, &'static str)>,
}

fn modes() -> Vec<Mode> {
    let ours = [
        "trace --",
        "trace --timeline timeline.json --",
        "trace --calls --",
    ];
    let mut tools = ours
        .map(|words| (release_dir().join("clstub"), words))
        .to_vec();
    if let Some(peer) = std::env::var_os("CLILOADER") {
        tools.extend(["-h -d", "-ccl -cdt", "-c"].map(|words| (peer.clone().into(), words)));
    }
    let traced = tools.into_iter().map(|(tool, words)| Mode {
        title: format!("{} {words}", tool.file_name().unwrap().display()),
        tool: Some((tool, words)),
    });
    let plain = Mode {
        title: "no tracing".into(),
        tool: None,
    };
    [plain].into_iter().chain(traced).collect()
}

fn first_core() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let list = status
        .split("Cpus_allowed_list:")
        .nth(1)
        .unwrap()
        .trim_start();
    list.chars().take_while(char::is_ascii_digit).collect()
}

/// The nanoseconds of a step: as the program sees them, and with the whole command divided among them.
fn measure(scratch: &Scratch, program: &Path, mode: &Mode, (load, count): (&str, u32)) -> [f64; 2] {
    // Between two cores, the time of PoCL's launches varies tenfold with how its threads wake.
    let mut run = Run::new("taskset").args(["--cpu-list", &first_core()]);
    if let Some((tool, words)) = &mode.tool {
        run = run.arg(tool).args(words.split(' '));
    }
    let run = run.arg(program);
    let folder = Scratch::new();
    let mut run = (run.args([load, &count.to_string()]).in_dir(folder.dir()))
        .driver(drivers::POCL.library)
        .env("POCL_MAX_PTHREAD_COUNT", "1")
        .env("CLI_DumpDir", folder.dir())
        .env("CLI_OpenCLFileName", release_dir().join("libOpenCL.so"));
    run.0.stderr(File::create(scratch.path("log")).unwrap());
    let start = Instant::now();
    let output = run.0.output().unwrap();
    let whole = start.elapsed().as_secs_f64() * 1e9 / f64::from(count);
    assert!(output.status.success(), "{}: {output:?}", mode.title);
    let printed = String::from_utf8(output.stdout).unwrap();
    [printed.trim().parse().unwrap(), whole]
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() {
    let (scratch, modes) = (Scratch::new(), modes());
    let compile = scratch.compile("crates/trace/benches/overhead/load.c", "load");
    let program = compile.args(["-O2"]).link_ours().build();
    // This fills PoCL's cache.
    measure(&scratch, &program, &modes[0], ("launches", 100));
    for load in LOADS {
        let round =
            |_| Vec::from_iter(modes.iter().map(|it| measure(&scratch, &program, it, load)));
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let title = format!("{} {}, median ns for each", load.1, load.0);
        println!(
            "\n{title:46} {:>9} {:>9} {:>18}",
            "time", "added", "added to the run"
        );
        for (index, mode) in modes.iter().enumerate() {
            let time = median(rounds.iter().map(|round| round[index][0]));
            let added =
                [0, 1].map(|it| median(rounds.iter().map(|round| round[index][it] - round[0][it])));
            println!(
                "  {:44} {time:9.0} {:9.0} {:18.0}",
                mode.title, added[0], added[1]
            );
        }
    }
}
