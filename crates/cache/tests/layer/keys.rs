//! Whatever changes a build's result changes its key.

use crate::support::{Rig, expect};
use clstub_testkit::drivers::{OCLGRIND_ICD, RUSTICL};

const KERNEL: &str = "\nkernel void value(global int *out) { out[0] = VALUE; }";

/// After `change`, the host must print `value` from a new entry, and then from that entry.
#[track_caller]
fn changes_to(rig: &Rig, source: &str, options: &str, header: &str, value: u32) {
    rig.scratch
        .write(header, format!("#define VALUE {value}\r\n"));
    let source = format!("{source}{KERNEL}");
    for said in ["miss stored", "hit"] {
        let run = rig.cached(&["source", &source, options]);
        expect(run, &format!("value {value}\n"), said);
    }
}

#[test]
fn a_header_that_changes_or_appears_earlier_is_seen() {
    for driver in [OCLGRIND_ICD, RUSTICL] {
        let rig = Rig::on(driver);
        let headers = ["second/v.h", "second/v.h", "first/v.h", "v.h"];
        for (value, header) in (1..).zip(headers) {
            changes_to(&rig, "#include \"v.h\"", "-Ifirst -I second", header, value);
        }
    }
}

#[test]
fn a_header_that_a_macro_names_is_seen() {
    let rig = Rig::on(OCLGRIND_ICD);
    let source = "#define QUOTE(x) #x\n#define STRING(x) QUOTE(x)\n#include STRING(PLACE/v.h)";
    for value in [1, 2] {
        changes_to(&rig, source, "-DPLACE=kernels", "kernels/v.h", value);
    }
}

#[test]
fn options_from_the_environment_count_and_so_do_their_folders() {
    let rig = Rig::on(OCLGRIND_ICD);
    let source = format!("#include <v.h>{KERNEL}");
    for (folder, value) in [("a", 1), ("b", 2), ("b", 3)] {
        let header = format!("#define VALUE {value}");
        rig.scratch.write(&format!("{folder}/v.h"), header);
        let run = rig.cached(&["source", &source, ""]);
        let run = run.env("OCLGRIND_BUILD_OPTIONS", format!("-I{folder}"));
        expect(run, &format!("value {value}\n"), "miss stored");
    }
}

#[test]
fn a_header_that_is_saved_during_the_build_stores_nothing() {
    let (rig, source) = (Rig::on(RUSTICL), format!("#include \"v.h\"{KERNEL}"));
    let header = rig.scratch.write("v.h", "#define VALUE 1");
    let run = rig.spied()(&["source", &source, ""]).env("SPY_REWRITE", header);
    expect(run, "value 99\n", "miss unstored");
    assert!(rig.entries().is_empty());
}

#[test]
fn the_clock_and_unknown_options_are_left_to_the_driver() {
    let rig = Rig::on(OCLGRIND_ICD);
    rig.scratch.write("v.h", "#define VALUE 9");
    for (options, cause) in [
        ("-DVALUE=sizeof(__TIME__)", "not cached: it uses __TIME__"),
        ("-include v.h", "not cached: the option -include is unknown"),
    ] {
        let run = rig.cached(&["source", KERNEL, options]);
        assert!(expect(run, "value 9\n", "uncached").stderr.contains(cause));
    }
}
