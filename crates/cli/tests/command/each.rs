use crate::support::*;
use clstub_testkit::drivers::{self, POCL, RUSTICL};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

/// The rows of the table, without their times.
fn table(output: &str) -> Vec<String> {
    let (_, table) = output
        .rsplit_once("\ndriver ")
        .unwrap_or_else(|| panic!("{output}"));
    let is_time = |cell: &str| {
        cell.strip_suffix(" s")
            .is_some_and(|time| time.parse::<f64>().is_ok())
    };
    let row = |line: &str| {
        let cells = line
            .split("  ")
            .map(str::trim)
            .filter(|cell| !cell.is_empty());
        cells
            .map(|cell| if is_time(cell) { "T" } else { cell })
            .collect::<Vec<_>>()
            .join("|")
    };
    table.lines().skip(1).map(row).collect()
}

fn machine(names: &[&str]) -> Machine {
    let machine = Machine::default();
    names.iter().for_each(|name| drop(machine.mock(name, &[])));
    machine
}

#[test]
fn a_kernel_runs_once_on_each_real_driver() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    machine.register("pocl-again", POCL.library);
    machine.register("rusticl", RUSTICL.library);
    let adder = machine.scratch.compile("examples/static.c", "adder");
    adder.args([drivers::ocl_icd()]).build();
    let each = || machine.clstub("run --each --also oclgrind --also pocl --expect-same --");

    let output = each().arg("./adder").output();
    assert_eq!(output.status.code(), Some(1));
    assert_has(
        &output.stdout,
        &[
            "(Portable Computing Language)\n",
            "(rusticl)\n",
            "(Oclgrind)\n",
        ],
    );
    assert_eq!(
        table(&output.stdout),
        [
            "pocl-again|Portable Computing Language|0|T|reference",
            "rusticl|rusticl|0|T|differs at line 1",
            "oclgrind-rt-icd|Oclgrind|0|T|differs at line 1",
        ]
    );
    let output = each().args(["sh", "-c", "./adder | cut -c-17"]).ok().stdout;
    assert_eq!(output.matches("added 256 numbers\n").count(), 3);
    assert!(
        table(&output)[1..]
            .iter()
            .all(|row| row.ends_with("|0|T|same"))
    );
}

#[test]
fn the_table_tells_statuses_differences_and_skipped_drivers() {
    let machine = machine(&["a", "b", "c", "d", "e"]);
    machine.mock("none", &["CPUS=0"]);
    machine.mock("sick", &["ON_LOAD=abort()"]);
    let script = r#"echo "$OCL_ICD_VENDORS" >&2; case "$OCL_ICD_VENDORS" in
        *liba.so) exit 3;;
        *libb.so) printf 'x\ny';;
        *libc.so) printf 'x\nz';;
        *libd.so) printf 'x\nz'; kill -KILL $$;;
        *libe.so) printf 'x\ny';;
    esac"#;
    let output = machine.clstub("run --each -- sh -c").arg(script).output();
    assert_eq!(output.status.code(), Some(3));
    assert_eq!(output.stderr.lines().count(), 5);
    assert_has(&output.stdout, &["== b: b ==\nx\ny\n== c: c ==\n"]);
    assert_eq!(
        table(&output.stdout),
        [
            "a|a|3|T|differs at line 1",
            "b|b|0|T|reference",
            "c|c|0|T|differs at line 2",
            "d|d|SIGKILL|T|differs at line 2, like c",
            "e|e|0|T|same",
            "skipped none: has no device",
            "skipped sick: crashed with SIGABRT while loading",
        ]
    );
}

#[test]
fn with_no_device_nothing_runs() {
    let machine = Machine::default();
    machine.mock("none", &["CPUS=0"]);
    let output = machine.clstub("run --each -- echo started").output();
    assert_eq!((output.status.code(), &*output.stdout), (Some(125), ""));
    assert_has(
        &output.stderr,
        &["no driver has a device", "none: none, has no device"],
    );
}

#[test]
fn every_run_gets_the_same_input() {
    let machine = machine(&["a", "b"]);
    machine.scratch.write("input", "skipped\nkept\n");
    let temporary = machine.scratch.path("tmp/file").with_file_name("");
    for (script, line) in [
        (r#"seq 300000 | "$0" run --each -- wc -l"#, "300000"),
        (r#"yes | "$0" run --each -- head -n1"#, "y"),
        (r#"{ read -r _; "$0" run --each -- cat; } < input"#, "kept"),
        (
            r#"mkfifo open; "$0" run --each -- echo unread <> open"#,
            "unread",
        ),
        (r#""$0" run --each -- wc -c <&-"#, "0"),
        (
            r#"seq 300000 | "$0" run --each -- sh -c 'cat; echo end'"#,
            "end",
        ),
    ] {
        let output = machine.shell(script).env("TMPDIR", &temporary).ok().stdout;
        assert_eq!(
            output.matches(&format!("\n{line}\n")).count(),
            2,
            "{script}"
        );
        assert_eq!(table(&output)[1], "b|b|0|T|same");
    }
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);

    // A later run may read further than an earlier one did.
    let script = r#"seq 300000 | "$0" run --each -- sh -c 'mkdir first 2>&- || wc -l'"#;
    assert_has(
        &machine.shell(script).ok().stdout,
        &["== b: b ==\n300000\n"],
    );
}

#[test]
fn what_is_typed_once_reaches_every_run() {
    let machine = machine(&["a", "b"]);
    let mut run = machine.serve(on_terminal("run --each -- sed 's/typed/got/;q'"));
    run.0
        .stdin(fs::File::open(machine.scratch.write("keys", "typed\n")).unwrap());
    assert_eq!(run.ok().stdout.matches("got\r\n").count(), 2);
}

#[test]
fn output_is_read_until_every_process_has_closed_it() {
    let machine = machine(&["a", "b"]);
    let each = || machine.clstub("run --each --expect-same -- bash -c");
    let late = each().arg("exec > >(sleep .2; cat); echo $OCL_ICD_VENDORS");
    let output = late.output();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&output.stdout, &["liba.so\n", "libb.so\n"]);
    assert_eq!(table(&output.stdout)[1], "b|b|0|T|differs at line 1");

    let daemon = "while [ -e vendors/a.icd ]; do sleep 0.05; done >&- & echo done";
    let output = each().arg(daemon).ok().stdout;
    assert_eq!(table(&output), ["a|a|0|T|reference", "b|b|0|T|same"]);
}

#[test]
fn a_time_limit_ends_a_run_with_its_processes_and_the_series_goes_on() {
    let machine = machine(&["a", "b", "c"]);
    let script = r#"linger() { while [ -e vendors/a.icd ]; do sleep 0.05; done; }
        case "$OCL_ICD_VENDORS" in
            *liba.so) trap '' TERM; linger & echo $! >> pids; linger;;
            *libb.so) linger & echo $! >> pids;;
        esac"#;
    let run = machine.clstub("run --each --time-limit 2 -- sh -c");
    let output = run.arg(script).output();
    assert_eq!(output.status.code(), Some(124));
    assert_eq!(
        table(&output.stdout),
        [
            "a|a|timed out|T|same so far",
            "b|b|timed out|T|same so far",
            "c|c|0|T|reference"
        ]
    );
    let pids = fs::read_to_string(machine.scratch.path("pids")).unwrap();
    assert_eq!(pids.lines().count(), 2);
    for pid in pids.lines() {
        eventually(|| fs::read_link(format!("/proc/{pid}/exe")).is_err());
    }
}

#[test]
fn a_signal_reaches_the_run_and_stops_the_series() {
    let trap = "exec 2>&-; trap 'exit 7' TERM; touch started; while :; do sleep 0.01; done";
    let leftover = "(while kill -0 $$; do sleep 0.01; done; touch started
                     while [ -e vendors/a.icd ]; do sleep 0.05; done) 2>&- & exit 7";
    for (limit, script) in [("", trap), ("--time-limit 100", trap), ("", leftover)] {
        let machine = machine(&["a", "b"]);
        let run = machine.clstub(&format!("run --each {limit} -- sh -c"));
        let child = run.arg(script).0.stdout(Stdio::piped()).spawn().unwrap();
        eventually(|| machine.scratch.path("started").exists());
        machine.shell(&format!("kill {}", child.id())).ok();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(15));
        assert_eq!(
            table(str::from_utf8(&output.stdout).unwrap()),
            ["a|a|7|T|reference"]
        );
    }
}

#[test]
fn a_reader_that_leaves_ends_it_quietly() {
    let machine = machine(&["a", "b"]);
    let output = machine
        .shell(r#""$0" run --each -- yes | head -n2"#)
        .ok()
        .quiet();
    assert_eq!(output, "== a: a ==\ny\n");
}
