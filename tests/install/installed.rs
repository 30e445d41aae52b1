//! `make install`.

use super::*;

#[test]
fn programs_find_the_installed_library_through_pkg_config_and_cmake() {
    let scratch = Scratch::outside();
    let prefix = install(&scratch);
    assert_pkg_config_works(&prefix);
    assert_find_package_works(&prefix);
    let help = Run::new(prefix.join("bin/clstub"))
        .arg("--help")
        .ok()
        .quiet();
    assert!(help.contains("Usage: clstub"));
}

#[test]
fn cllib_links_beside_the_library_in_either_form() {
    let scratch = Scratch::outside();
    let prefix = install(&scratch);
    for (name, modules) in [
        ("shared", "cllib clstub"),
        ("static", "cllib-static clstub-static"),
    ] {
        link_with_pkg_config(
            &prefix,
            "tests/c/both_libraries.c",
            modules,
            &scratch.path(name),
        );
    }
    assert_both_work(scratch.dir(), &prefix.join("lib/clstub"));

    let programs = BOTH_PROGRAMS
        .replace("clstub::OpenCL)", "clstub::OpenCL clstub::cllib)")
        .replace("_static)", "_static clstub::cllib_static)");
    let project = CmakeProject::new(&format!("find_package(clstub REQUIRED cllib){programs}"));
    let source = root().join("tests/c/both_libraries.c");
    project.0.write("main.c", format!("#include {source:?}\n"));
    let (built, _) = project.build(&[format!("-DCMAKE_PREFIX_PATH={}", prefix.display())]);
    assert_both_work(&built, &prefix.join("lib/clstub"));
}

#[test]
fn destdir_stages_a_private_folder_that_uninstall_empties() {
    let scratch = Scratch::outside();
    let variables = [
        ("DESTDIR", scratch.dir()),
        ("PREFIX", Path::new("/opt/it's here")),
    ];
    for _ in 0..2 {
        succeed(&mut make("install", &variables));
    }
    let prefix = scratch.path("opt/it's here");
    let files = files_in(&prefix);
    assert_eq!(files.len(), files_in(scratch.dir()).len());
    let libraries: Vec<_> = files
        .iter()
        .filter(|file| file.contains("libOpenCL"))
        .collect();
    assert_eq!(
        libraries,
        [
            "lib/clstub/drop-in/lib/libOpenCL.so",
            "lib/clstub/libOpenCL.a",
            "lib/clstub/libOpenCL.so",
            "lib/clstub/libOpenCL.so.1",
            "lib/clstub/libOpenCL.so.3"
        ]
    );
    assert!(!files.contains(&"lib/pkgconfig/OpenCL.pc".into()));
    assert!(files.contains(&"share/bash-completion/completions/clstub".into()));
    let module = std::fs::read_to_string(prefix.join("lib/pkgconfig/clstub.pc")).unwrap();
    assert!(
        module.starts_with("prefix=/opt/it\\'s\\ here\n"),
        "{module}"
    );

    scratch.write("opt/it's here/lib/clstub/mine", "");
    succeed(&mut make("uninstall", &variables));
    assert_eq!(files_in(&prefix), ["lib/clstub/mine"]);
}

#[test]
fn a_prefix_that_no_run_path_can_hold_is_refused() {
    let scratch = Scratch::outside();
    let output = make("install", &[("PREFIX", &scratch.path("a:b"))])
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("PREFIX is"));
    assert!(files_in(scratch.dir()).is_empty());
}
