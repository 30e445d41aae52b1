//! No command loses a file, or a part of one.

use crate::project::Project;
use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;

/// Commands that each write a file in a built project.
const WRITERS: [&str; 4] = [
    "native ramp.cllib",
    "build ramp.cl -lshading -o ramp.cllib -MF ramp.d",
    "lipo ramp.cllib -o ramp.cllib",
    "embed ramp.cllib --name ramp -o ramp.c",
];

#[test]
fn no_output_replaces_an_input_or_a_source_file() {
    let project = Project::built(OCLGRIND_ICD);
    project
        .folder
        .write("new.cl", "int curve(int v) { return v; }");
    project
        .folder
        .write("top.cl", "int top(void) { return 1; }");
    project.folder.write("main.c", "int main(void) {}");
    symlink("ramp.cl", project.folder.path("link")).unwrap();
    project.lib("build --dynamic new.cl -o libnew.cllib").ok();
    project
        .lib("build --dynamic top.cl -lshading -o libtop.cllib")
        .ok();
    let before = project.snapshot();
    let (source, input) = ("is not a .cllib library", "would replace the input");
    for (arguments, cause) in [
        ("native ramp.cllib -o ramp.cl", source),
        ("native ramp.cllib -o link", source),
        ("native ramp.cllib -o ./libshading.cllib", input),
        (
            "native ramp.cllib --insert libnew.cllib -o libnew.cllib",
            input,
        ),
        (
            "native libshading.cllib -o libnew.cllib",
            "another dynamic library",
        ),
        ("lipo ramp.cllib -o shading.h", source),
        ("lipo ramp.cllib -o libshading.cllib", input),
        ("lipo ramp.cllib -o libnew.cllib", "another kind of library"),
        ("build ramp.cl -lshading -o shading.cl", source),
        ("build ramp.cl -lshading -o link", input),
        ("build ramp.cllib -o ramp.cllib", input),
        (
            "build ramp.cl -ltop -o libshading.cllib",
            "libshading.cllib is a kernel library",
        ),
        ("build ramp.cl -lshading -o x.cllib -MF shading.h", input),
        (
            "build ramp.cl -lshading -o x.cllib -MF top.cl",
            "is not a dependency file",
        ),
        (
            "build ramp.cl -lshading -o x.cllib -MF ./x.cllib",
            "are both",
        ),
        (
            "embed ramp.cllib --name ramp -o main.c",
            "main.c is not from",
        ),
        (
            "embed ramp.cllib --name ramp -o ramp.cllib",
            "ramp.cllib is not from",
        ),
    ] {
        project.refuses(arguments, &[cause]);
        assert!(project.snapshot() == before, "{arguments}");
    }
    project
        .folder
        .write("ramp.cllib", "damaged beyond recognition");
    project.lib("build ramp.cl -lshading -o ramp.cllib").ok();
}

#[test]
fn commands_that_run_at_once_all_leave_their_slices() {
    let project = Project::built(OCLGRIND_ICD);
    for (arguments, file) in [("", "ramp.cllib"), ("-o new.cllib", "new.cllib")] {
        project.lib("lipo ramp.cllib --strip -o ramp.cllib").ok();
        let native = |variant| {
            project.lib(&format!(
                "native ramp.cllib --variant -DN={variant} {arguments}"
            ))
        };
        let mut runs: Vec<_> = (0..6).map(native).collect();
        runs.push(native(0).driver(POCL.library));
        runs.push(project.lib("build ramp.cl -lshading -o ramp.cllib"));
        runs.push(project.lib("lipo ramp.cllib -o ramp.cllib"));
        std::thread::scope(|scope| {
            for run in runs {
                scope.spawn(|| run.ok());
            }
        });
        assert_eq!(project.slices(file).len(), 7, "{:?}", project.slices(file));
    }
}

#[test]
fn rebuilding_keeps_the_slices_of_unchanged_source() {
    let project = Project::built(OCLGRIND_ICD);
    project.lib("native ramp.cllib").ok();
    let sliced = project.read("ramp.cllib");
    project.lib("build ramp.cl -lshading -o ramp.cllib").ok();
    assert!(project.read("ramp.cllib") == sliced);
    project
        .lib("build ramp.cl -lshading -DNEW -o ramp.cllib")
        .ok();
    assert_eq!(project.slices("ramp.cllib"), ["none"]);
}

#[test]
fn a_file_keeps_its_owner_and_permissions() {
    let project = Project::built(OCLGRIND_ICD);
    let path = project.folder.path("ramp.cllib");
    fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    // Only root can give a file away, and only root's commands could then take it.
    if path.metadata().unwrap().uid() == 0 {
        chown(&path, Some(1234), Some(5678)).unwrap();
    }
    let access = || {
        path.metadata()
            .map(|file| (file.uid(), file.gid(), file.mode()))
            .unwrap()
    };
    let before = access();
    for arguments in WRITERS {
        project.lib(arguments).ok();
        assert_eq!(access(), before, "{arguments}");
    }
}

#[test]
fn ctrl_c_lets_a_write_finish_and_leaves_no_other_file() {
    let project = Project::built(OCLGRIND_ICD);
    let source = "crates/cli/tests/lib_command/c/interrupt.c";
    let interrupt = project
        .folder
        .compile(source, "interrupt.so")
        .shared()
        .build();
    let names = || project.snapshot().into_keys().collect::<Vec<_>>();
    for arguments in WRITERS {
        project.lib(arguments).ok();
        let before = names();
        let output = project
            .lib(arguments)
            .env("LD_PRELOAD", &interrupt)
            .output();
        assert_eq!(output.status.signal(), Some(2), "{arguments}: {output:?}");
        assert_eq!(names(), before, "{arguments}");
        assert_eq!(project.slices("ramp.cllib").len(), 1);
    }
    let strip = project.lib("lipo ramp.cllib --strip -o ramp.cllib");
    assert_eq!(
        strip.env("LD_PRELOAD", &interrupt).output().status.signal(),
        Some(2)
    );
    assert_eq!(project.slices("ramp.cllib"), ["none"]);
}

#[test]
fn streams_that_take_no_output_cause_no_panic() {
    let project = Project::built(OCLGRIND_ICD);
    for (arguments, code) in [
        ("native ramp.cllib", 0),
        ("build shading.cl --export absent -o warned.cllib", 0),
        ("build absent.cl -o x.cllib", 1),
        ("info ramp.cllib", 1),
    ] {
        let full = || File::options().write(true).open("/dev/full").unwrap();
        let status = project
            .lib(arguments)
            .0
            .stdout(full())
            .stderr(full())
            .status();
        assert_eq!(status.unwrap().code(), Some(code), "{arguments}");
    }
    assert!(project.slices("ramp.cllib")[0].contains("Oclgrind"));
}
