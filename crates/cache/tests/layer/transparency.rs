//! A host sees the same with no cache, with an empty one and with a full one.

use crate::support::{Rig, expect, verdicts};
use clstub_testkit::Run;
use clstub_testkit::drivers::{CLOVER, OCLGRIND_ICD, OCLGRIND_RUNTIME, POCL, RUSTICL};

/// Each scene, and what the cache says when it is played for the second time.
const SCENES: [(&[&str], &str); 5] = [
    (&["queries", "kernels", "more"], "hit"),
    (&["counts"], "hit"),
    (&["callback"], "uncached hit"),
    (
        &["rebuilds"],
        "hit hit hit uncached compiling hit miss compiling unstored miss unstored hit",
    ),
    (&["links"], "hit uncached compiling"),
];

fn play(rig: &Rig, scenes: &[(&[&str], &str)], prepare: fn(Run) -> Run) {
    for (words, warm) in scenes {
        let plain = prepare(rig.plain(words)).ok().stdout;
        let cold = prepare(rig.cached(words));
        // Only a fill stores PoCL's binaries.
        let fills = if rig.driver == POCL { "1" } else { "0" };
        let cold = cold.env("LIBOPENCL_CACHE_FILL", fills).ok();
        assert_eq!(cold.stdout, plain, "{words:?}");
        let again = prepare(rig.cached(words)).ok();
        assert_eq!(again.stdout, plain, "{words:?}");
        assert!(verdicts(&again).starts_with(warm), "{}", again.stderr);
    }
}

#[test]
fn on_oclgrind() {
    play(&Rig::on(OCLGRIND_ICD), &SCENES, |run| run);
}

/// This one calls its own functions through the loader, and so through the cache.
#[test]
fn on_oclgrinds_runtime() {
    play(&Rig::on(OCLGRIND_RUNTIME), &SCENES, |run| run);
}

#[test]
fn on_rusticl() {
    play(&Rig::on(RUSTICL), &SCENES, |run| run);
}

#[test]
fn on_pocl() {
    play(&Rig::on(POCL), &SCENES, |run| run);
}

/// It has OpenCL 1.1.
#[test]
fn on_clover() {
    play(&Rig::on(CLOVER), &SCENES[1..2], |run| run);
}

#[test]
fn in_a_context_of_two_devices() {
    let scenes: [(&[&str], _); 2] = [(&["queries"], "hit"), (&["first_device"], "uncached")];
    let rig = Rig::on(POCL);
    play(&rig, &scenes, |run| {
        run.env("POCL_DEVICES", "basic pthread")
    });
    assert!(verdicts(&rig.cached(&["queries"]).ok()).starts_with("miss"));
}

#[test]
fn filling_does_not_wait_for_a_launch_that_waits_for_the_host() {
    play(&Rig::on(POCL), &[(&["gated"], "hit")], |run| run);
}

#[test]
fn a_hit_has_the_log_of_the_stored_build() {
    let rig = Rig::on(OCLGRIND_ICD);
    let cold = rig.cached(&["log_of_warning"]).ok().stdout;
    assert!(cold.contains("mind the gap"), "{cold}");
    expect(rig.cached(&["log_of_warning"]), &cold, "hit");
}

#[test]
fn a_question_that_was_never_asked_costs_one_compile() {
    let (rig, words) = (Rig::on(OCLGRIND_ICD), ["queries", "kernels"]);
    let plain = rig.plain(&words).ok().stdout;
    rig.cached(&["queries"]).ok();
    expect(rig.cached(&words), &plain, "hit compiling uncached");
    expect(rig.cached(&words), &plain, "hit uncached");
}

#[test]
fn a_callback_comes_on_another_thread_if_the_drivers_does() {
    let rig = Rig::on(RUSTICL);
    let spied = rig.spied();
    let run = || spied(&["callback"]).env("SPY_THREAD", "1");
    let plain = run().env("LIBOPENCL_CACHE", "0").ok().stdout;
    assert!(plain.contains("main_thread): 0"), "{plain}");
    expect(run(), &plain, "uncached miss stored");
    expect(run(), &plain, "uncached hit");
}

#[test]
fn an_extension_function_gets_a_built_program() {
    let rig = Rig::on(POCL);
    let spied = rig.spied();
    let fill = spied(&["global_variable"]).env("LIBOPENCL_CACHE_FILL", "1");
    expect(spied(&["global_variable"]), &fill.ok().stdout, "hit");
}

#[test]
fn programs_outlive_a_reset_and_each_driver_has_its_own_entries() {
    let (rig, words) = (Rig::on(OCLGRIND_ICD), ["reset", RUSTICL.library]);
    let plain = rig.plain(&words).ok().stdout;
    expect(rig.cached(&words), &plain, "miss stored miss stored");
    expect(rig.cached(&words), &plain, "hit hit");
}

#[test]
fn threads_build_at_once() {
    let rig = Rig::on(RUSTICL);
    rig.cached(&["threads"]).ok();
    expect(rig.cached(&["threads"]), "", &["hit"; 32].join(" "));
}

#[test]
fn only_the_hosts_own_calls_reach_the_driver_at_exit() {
    let rig = Rig::on(RUSTICL);
    let spied = rig.spied();
    for (said, calls) in [("miss stored", "spy: program released\n"), ("hit", "")] {
        let log = expect(spied(&["at_exit"]), "value 1\n", said).stderr;
        let (_, late) = log.split_once("exiting\n").unwrap();
        assert_eq!(late, calls);
    }
}

#[test]
fn a_binary_is_taken_when_the_driver_has_it_ready() {
    let rig = Rig::on(POCL);
    let spied = rig.spied();
    let log = expect(spied(&["values", "1"]), "value 1\n", "miss unstored").stderr;
    assert!(!log.contains("binary taken"), "{log}");
    // This host asks PoCL for the binary itself.
    assert!(verdicts(&spied(&["queries"]).ok()).starts_with("miss unstored stored"));
    assert!(verdicts(&spied(&["queries"]).ok()).starts_with("hit"));

    let mali = || spied(&["values", "1"]).env("SPY_PLATFORM", "ARM Platform");
    let log = expect(mali(), "value 1\n", "miss stored").stderr;
    assert!(log.find("kernel made").unwrap() < log.find("binary taken").unwrap());
    expect(mali(), "value 1\n", "hit");
}
