//! The cache is on only when asked for. Bad entries, bad folders and other processes do no harm.

use crate::support::{Rig, expect, verdicts};
use clstub_testkit::drivers::{OCLGRIND_ICD, RUSTICL};
use clstub_testkit::{Run, release_dir};
use std::fs;
use std::os::unix::fs::PermissionsExt;

const ONE: [&str; 2] = ["values", "1"];

#[test]
fn the_cache_is_off_unless_asked_for() {
    let rig = Rig::on(RUSTICL);
    let caches = rig.scratch.path("caches");
    for run in [rig.plain(&ONE), rig.plain(&ONE).env("LIBOPENCL_CACHE", "0")] {
        let run = run.env("XDG_CACHE_HOME", &caches);
        assert_eq!(run.ok().quiet(), "value 1\n");
    }
    let loaded = rig.spied()(&ONE).env("LIBOPENCL_CACHE", "");
    expect(
        loaded.env("XDG_CACHE_HOME", &caches),
        "value 1\n",
        "uncached",
    );
    assert!(!caches.join("clstub").exists() && !rig.scratch.path("0").exists());
}

#[test]
fn a_static_program_finds_the_layer_that_it_is_linked_to() {
    let rig = Rig::on(OCLGRIND_ICD);
    let layer = release_dir().join("libclstub_cache.so");
    let compile = rig
        .scratch
        .compile("crates/cache/tests/c/observe.c", "static");
    let compile = compile.link_ours_statically().args(["-Wl,--no-as-needed"]);
    let compile = compile.args([format!("-Wl,-rpath,{}", release_dir().display())]);
    let program = compile.args([layer]).build();
    for said in ["miss stored", "hit"] {
        let run = Run::new(&program)
            .system_loader()
            .driver(rig.driver.library);
        expect(rig.with_cache(run).args(ONE), "value 1\n", said);
    }
}

#[test]
fn no_driver_sees_a_damaged_or_foreign_entry() {
    let rig = Rig::on(RUSTICL);
    let spied = rig.spied();
    spied(&["values", "2"]).ok();
    let foreign = fs::read(&rig.entries()[0]).unwrap();
    fs::remove_dir_all(rig.folder()).unwrap();
    spied(&ONE).ok();
    let entry = rig.entries().remove(0);
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for bytes in [&flipped, &whole[..whole.len() - 1], &[], &foreign] {
        fs::write(&entry, bytes).unwrap();
        let log = expect(spied(&ONE), "value 1\n", "miss stored").stderr;
        assert!(log.contains("damaged or foreign") && !log.contains("binary given"));
    }
    let log = expect(spied(&ONE), "value 1\n", "hit").stderr;
    assert!(log.contains("binary given"));
}

#[test]
fn a_rejected_entry_falls_back_to_source() {
    let rig = Rig::on(RUSTICL);
    let spied = rig.spied();
    let plain = spied(&["counts"]).ok().stdout;
    let rejected = spied(&["counts"]).env("SPY_REJECT", "1");
    let log = expect(rejected, &plain, "miss stored").stderr;
    assert!(log.contains("the driver rejected the entry"), "{log}");
}

#[test]
fn a_folder_that_others_can_write_to_is_neither_read_nor_written() {
    let rig = Rig::on(OCLGRIND_ICD);
    rig.cached(&ONE).ok();
    let mode = rig.folder().metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    fs::set_permissions(rig.folder(), fs::Permissions::from_mode(0o775)).unwrap();
    let run = || rig.cached(&["values", "1", "2"]);
    expect(run(), "value 1\nvalue 2\n", "uncached uncached");
    let quiet = run().env("LIBOPENCL_DEBUG", "0");
    let log = expect(quiet, "value 1\nvalue 2\n", "unused").stderr;
    assert!(log.contains("other users can write to it"), "{log}");
    assert_eq!(rig.entries().len(), 1);
}

#[test]
fn a_folder_that_takes_no_entry_costs_only_the_cache() {
    let rig = Rig::on(OCLGRIND_ICD);
    // Not even root can make a folder here.
    let read_only = rig.cached(&ONE).env("LIBOPENCL_CACHE", "/proc/clstub");
    expect(read_only, "value 1\n", "miss unstored");
    // A write past this limit would raise SIGXFSZ. The log is short enough to fit.
    let limited = Run::new("sh").args(["-c", "ulimit -f 4 && exec \"$0\" values 1"]);
    let limited = limited.arg(&rig.observe).driver(rig.driver.library);
    expect(rig.with_cache(limited), "value 1\n", "miss unstored");
    assert!(rig.entries().is_empty());
}

#[test]
fn a_kill_leaves_nothing_that_the_next_process_trips_on() {
    let rig = Rig::on(RUSTICL);
    let spied = rig.spied();
    assert_eq!(
        spied(&ONE).env("SPY_KILL", "1").output().status.code(),
        None
    );
    expect(spied(&ONE), "value 1\n", "miss stored");
}

#[test]
fn processes_share_a_folder_that_is_too_small_for_them() {
    let rig = Rig::on(OCLGRIND_ICD);
    let words = ["values", "1", "2", "3", "1", "2", "4", "5", "6", "6"];
    let lines = words[1..].iter().map(|value| format!("value {value}\n"));
    let expected: String = lines.collect();
    let run = || rig.cached(&words).env("LIBOPENCL_CACHE_SIZE", "16K").ok();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(run().stdout, expected));
        }
    });
    assert!(verdicts(&run()).ends_with("hit"));
    assert!((1..=4).contains(&rig.entries().len()));
}
