use crate::support::*;
use clstub_testkit::drivers::{self, CLOVER, OCLGRIND_ICD, POCL, RUSTICL};
use clstub_testkit::{Compile, Run, Scratch, release_dir, root};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

fn which(scratch: &Scratch, name: &str) -> Compile {
    scratch
        .compile("crates/cli/tests/command/c/which.c", name)
        .args(["-ldl", "-fPIE", "-pie"])
}

/// A program that was built against the system's loader.
fn linked(scratch: &Scratch) -> Compile {
    which(scratch, "linked")
        .define(&["LINKED"])
        .args([drivers::ocl_icd()])
}

/// Gives a program an RPATH, which comes before `LD_LIBRARY_PATH`, to the system's loader.
fn with_rpath(compile: Compile) -> PathBuf {
    let loader = drivers::ocl_icd();
    let folder = loader.parent().unwrap().display();
    compile
        .args([format!("-Wl,--disable-new-dtags,-rpath,{folder}")])
        .build()
}

/// The platforms that `which.c` printed, which our library must have served.
#[track_caller]
fn platforms(run: Run) -> String {
    let output = run.ok().quiet();
    let (library, platforms) = output.split_once('\n').unwrap();
    assert_eq!(
        Path::new(library).parent(),
        Some(&*release_dir().canonicalize().unwrap())
    );
    platforms.trim_end().into()
}

/// The complaint of a `run` that must not have started its program.
#[track_caller]
fn refusal(run: Run) -> String {
    let output = run.args(["--", "echo", "started"]).output();
    assert_eq!(
        (output.status.code(), &*output.stdout),
        (Some(125), ""),
        "{}",
        output.stderr
    );
    output.stderr
}

#[test]
fn a_kernel_runs_on_each_real_driver_by_path_or_library_name() {
    let scratch = Scratch::new();
    let adder = scratch
        .compile("examples/static.c", "adder")
        .args([drivers::ocl_icd()])
        .build();
    for driver in drivers::ALL {
        let output = clstub("run --driver")
            .args([driver.library, "--"])
            .arg(&adder)
            .ok()
            .stdout;
        assert_has(
            &output,
            &["added 256 numbers", &format!("({})", driver.platform)],
        );
    }
}

#[test]
fn a_name_picks_one_real_driver_whatever_the_variables_say() {
    let scratch = Scratch::new();
    let program = linked(&scratch).build();
    for (name, driver) in [
        ("pocl", POCL),
        ("PORTABLE", POCL),
        ("rusti", RUSTICL),
        ("clover", CLOVER),
        ("oclgrind", OCLGRIND_ICD),
    ] {
        let run = clstub("run --driver").args([name, "--"]).arg(&program);
        let run = run
            .env("LIBOPENCL_SO_PATH", RUSTICL.library)
            .env("OCL_ICD_FILENAMES", POCL.library);
        assert_eq!(platforms(run), driver.platform);
    }
    let all = platforms(clstub("run").arg(&program));
    assert_has(&all, &[POCL.platform, RUSTICL.platform]);
    let clinfo = clstub("run --driver pocl -- clinfo").ok().stdout;
    assert_has(&clinfo, &[POCL.platform, "clstub"]);
}

#[test]
fn programs_get_our_library_however_they_ask_for_one() {
    let scratch = Scratch::new();
    let run = |program: &Path| clstub("run --driver pocl --").arg(program);
    let opener = which(&scratch, "opener").build();
    for name in ["libOpenCL.so", "libOpenCL.so.1"] {
        assert_eq!(platforms(run(&opener).arg(name)), POCL.platform);
    }
    assert_eq!(platforms(run(&with_rpath(linked(&scratch)))), POCL.platform);
    let stubborn = with_rpath(which(&scratch, "stubborn"));
    assert_eq!(
        platforms(run(&stubborn).arg("libOpenCL.so.1")),
        POCL.platform
    );

    let sanitized = linked(&scratch).args(["-fsanitize=address"]).build();
    let mock = scratch.mock("mock", &[]);
    assert_eq!(
        platforms(clstub("run --driver").arg(mock).arg(sanitized)),
        "mock"
    );
}

#[test]
fn a_program_that_insists_on_another_loader_gets_the_same_driver() {
    let scratch = Scratch::new();
    let (opener, loader) = (with_rpath(which(&scratch, "opener")), drivers::ocl_icd());
    for name in [loader.to_str().unwrap(), "libOpenCL.so"] {
        let output = clstub("run --driver pocl --")
            .arg(&opener)
            .arg(name)
            .ok()
            .quiet();
        let (library, platforms) = output.split_once('\n').unwrap();
        assert_eq!(Path::new(library).parent(), loader.parent());
        assert_eq!(platforms.trim_end(), POCL.platform);
    }
}

#[test]
fn a_name_that_matches_none_or_several_lists_the_choices() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    machine.mock("acme", &[]);
    machine.mock("acme-beta", &["ON_START=abort()"]);
    let none = refusal(machine.clstub("run --driver nvidia"));
    assert_has(
        &none,
        &[
            "no driver matches \"nvidia\"",
            "  acme: acme (",
            "  pocl: Portable",
            "Oclgrind",
        ],
    );
    let several = refusal(machine.clstub("run --driver acm"));
    assert_has(
        &several,
        &["matches 2 drivers", "  acme: ", "  acme-beta: crashed"],
    );
    assert!(!several.contains("pocl"));

    let program = linked(&machine.scratch).build();
    assert_eq!(
        platforms(machine.clstub("run --driver acme").arg(&program)),
        "acme"
    );
    machine.register("again", machine.scratch.path("libacme.so"));
    assert_eq!(
        platforms(machine.clstub("run --driver acme").arg(&program)),
        "acme"
    );
}

#[test]
fn a_platforms_name_makes_it_the_default() {
    let machine = Machine::default();
    machine.mock("twin", &["PLATFORMS=2"]);
    let run = machine
        .clstub("run --driver twin1")
        .arg(linked(&machine.scratch).build());
    assert_eq!(platforms(run), "twin0\ntwin1\ndefault twin1");
}

#[test]
fn a_driver_that_does_not_start_is_refused() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    machine.register("stale", "libgone.so.1");
    machine.mock("hangs", &[&format!("ON_LOAD={HANG}")]);
    machine.scratch.mock("local", &["PLATFORMS=0"]);
    for (driver, reason) in [
        ("./missing.so", "missing.so: not found"),
        ("./liblocal.so", "has no platform"),
        ("liblocal.so", "write ./liblocal.so"),
        ("stale", "names libgone.so.1, which was not found"),
        ("hangs", "hung for 1 s while loading"),
        ("", "name is empty"),
        (drivers::ocl_icd().to_str().unwrap(), "another ICD loader"),
    ] {
        assert_has(
            &refusal(machine.clstub("run --timeout 1 --driver").arg(driver)),
            &[reason],
        );
    }
}

#[test]
fn a_driver_that_fails_only_in_the_program_has_no_stand_in() {
    let scratch = Scratch::new();
    let fickle = scratch.mock("fickle", &["ON_START=if(getenv(\"INSIDE\"))return -1001"]);
    let run = clstub("run --driver")
        .arg(fickle)
        .args(["--", "env", "INSIDE=1"]);
    let run = run
        .env("LIBOPENCL_SO_PATH_2", POCL.library)
        .env("OCL_ICD_FILENAMES", POCL.library);
    let output = run.arg(linked(&scratch).build()).ok();
    assert_eq!(output.stdout.lines().count(), 1, "{}", output.stdout);
    assert_has(&output.stderr, &["libfickle.so: has no platform"]);
    assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
}

#[test]
fn arguments_input_signals_and_the_status_pass_through() {
    let machine = Machine::default();
    machine.mock("mock", &[]);
    let run = |script: &str| {
        machine
            .clstub("run --driver mock -- sh -c")
            .args([script, "sh"])
    };
    let words = ["--each", "", "a b", "$HOME", "--"];
    assert_eq!(
        run("printf '[%s]' \"$@\"").args(words).ok().quiet(),
        "[--each][][a b][$HOME][--]"
    );
    let bytes = run("printf %s \"$1\" | od -An -tx1").arg(OsStr::from_bytes(b"\xff\n"));
    assert_eq!(bytes.ok().quiet(), " ff 0a\n");
    assert_eq!(
        machine
            .shell("echo hello | \"$0\" run -d mock cat")
            .ok()
            .quiet(),
        "hello\n"
    );
    assert_eq!(run("exit 42").output().status.code(), Some(42));
    assert_eq!(run("kill -PIPE $$").output().status.signal(), Some(13));

    let mut child = run("trap 'exit 7' TERM; echo $$ > pid; while :; do sleep 0.01; done")
        .0
        .spawn()
        .unwrap();
    let pid = format!("{}\n", child.id());
    eventually(|| fs::read_to_string(machine.scratch.path("pid")).is_ok_and(|text| text == pid));
    machine.shell("kill $(cat pid)").ok();
    assert_eq!(child.wait().unwrap().code(), Some(7));

    for (program, status) in [("no-such-program", 127), ("./vendors/mock.icd", 126)] {
        for mode in ["run --driver mock", "run --each"] {
            let output = machine.clstub(mode).arg(program).output();
            assert_eq!(output.status.code(), Some(status));
            assert_has(&output.stderr, &["cannot run", program]);
        }
    }
}

#[test]
fn signals_that_were_ignored_stay_so() {
    let machine = Machine::default();
    machine.mock("mock", &[]);
    let ignored = |through: &str| {
        let script =
            format!("env --ignore-signal=HUP,PIPE,CHLD {through} grep ^SigIgn /proc/self/status");
        let output = machine.shell(&script).ok().quiet();
        let mask = output
            .lines()
            .find_map(|line| line.strip_prefix("SigIgn:\t"));
        // The higher bits are the C library's own signals.
        u64::from_str_radix(mask.unwrap(), 16).unwrap() & 0x7fff_ffff
    };
    let direct = ignored("");
    assert_eq!(direct & 0x11001, 0x11001);
    assert_eq!(ignored(r#""$0" run --driver mock --"#), direct);
    assert_eq!(ignored(r#""$0" run --each --"#), direct);
}

#[test]
fn the_users_own_search_path_and_preloads_stay() {
    let run = clstub("run -- printenv LD_LIBRARY_PATH LD_PRELOAD").env("LD_LIBRARY_PATH", "/mine");
    let ours = release_dir().canonicalize().unwrap();
    assert_eq!(
        run.env("LD_PRELOAD", "libm.so.6").ok().quiet(),
        format!("{0}:/mine\nlibm.so.6:{0}/libOpenCL.so.1\n", ours.display())
    );
}

#[test]
fn the_library_is_found_in_any_install_prefix_also_through_a_link() {
    let scratch = Scratch::new();
    let stubborn = with_rpath(linked(&scratch));
    for (index, prefix) in ["plain", "a space: and $5"].into_iter().enumerate() {
        let command = scratch.path(&format!("{prefix}/bin/clstub"));
        let library = scratch.path(&format!("{prefix}/lib/clstub/libOpenCL.so"));
        fs::hard_link(program(), &command).unwrap();
        fs::copy(release_dir().join("libOpenCL.so"), &library).unwrap();
        symlink("libOpenCL.so", library.with_extension("so.1")).unwrap();
        let link = scratch.path(&format!("link{index}"));
        symlink(&command, &link).unwrap();

        let script = r#""$0" | { read -r file; realpath "$file"; cat; }"#;
        let run = unaided(link).args(["run", "--driver", "pocl", "sh", "-c", script]);
        let expected = format!(
            "{}\n{}\n",
            library.canonicalize().unwrap().display(),
            POCL.platform
        );
        assert_eq!(run.arg(&stubborn).ok().quiet(), expected);
    }
}

#[test]
fn a_program_with_the_c_stub_linked_in_runs_through_us_without_a_warning() {
    let machine = Machine::default();
    machine.register("pocl", POCL.library);
    machine.mock("mock", &[]);
    let stub = root().join("crates/cli/tests/command/c/c_stub.c");
    for exports in ["-g", "-rdynamic"] {
        let compile = which(&machine.scratch, "old").define(&["LINKED"]);
        compile.args([&stub]).args([exports]).build();
        let listed = |run: Run| run.arg("./old").ok().quiet();
        for driver in [POCL, OCLGRIND_ICD] {
            let run = machine.clstub("run --driver").arg(driver.library);
            assert_eq!(listed(run), format!("./old\n{}\n", driver.platform));
        }
        let both = ["\nmock\n", "\nPortable Computing Language\n"];
        assert_has(&listed(machine.clstub("run --each")), &both);
        assert_has(&listed(machine.clstub("run")), &both);
        let chained = machine.clstub("run").arg(program()).arg("run");
        let chained = chained.env("LIBOPENCL_SO_PATH", "/no/such/file.so");
        let chained = chained.env("LIBOPENCL_SO_PATH_3", RUSTICL.library);
        assert_eq!(listed(chained), "./old\nrusticl\n");
    }
}

/// i.MX's library is a driver that exports the API, with the usual symbol versions.
#[test]
fn a_program_for_the_soname_of_imx_gets_our_library() {
    let scratch = Scratch::new();
    let versions = scratch.write("versions", "OPENCL_1.0 { global: cl*; local: *; };");
    let vivante = scratch.compile_mock("vivante", &["EXPORTS"]);
    let options = format!(
        "-Wl,-soname,libOpenCL.so.3,--version-script={}",
        versions.display()
    );
    let vivante = vivante.args([options]).build();
    let installed = scratch.path("lib/libOpenCL.so.3");
    fs::rename(vivante, &installed).unwrap();
    let linked = which(&scratch, "linked").define(&["LINKED"]);
    let linked = linked.args([&installed]).build();
    let opener = which(&scratch, "opener").build();
    let by_name = scratch.register("vendors", "Vivante", "libOpenCL.so.3");

    for (driver, platform) in [
        (Path::new("pocl"), POCL.platform),
        (&installed, "vivante"),
        (&by_name, "vivante"),
    ] {
        for program in [&linked, &opener] {
            let run = clstub("run --driver")
                .args([driver, program])
                .arg("libOpenCL.so.3");
            assert_eq!(
                platforms(run.env("LD_LIBRARY_PATH", scratch.path("lib"))),
                platform
            );
        }
    }
}

/// As pyopencl's wheel and conda lay their drivers out.
#[test]
fn the_drivers_of_pip_and_conda_have_names_of_their_own() {
    let scratch = Scratch::new();
    let wheel = "venv/lib/python3.11/site-packages/pyopencl/.libs";
    let beside = scratch.path(&format!("{wheel}/libpocl-21062cec.so"));
    fs::rename(scratch.mock("wheel", &[]), beside).unwrap();
    scratch.register(wheel, "pocl", "libpocl-21062cec.so");
    scratch.register(
        "conda/etc/OpenCL/vendors",
        "pocl",
        scratch.mock("forge", &[]),
    );
    let system = scratch.path("conda/etc/OpenCL/vendors/ocl-icd-system");
    symlink("/etc/OpenCL/vendors", system).unwrap();
    let python = scratch.path("venv/bin/python");
    symlink(linked(&scratch).build(), &python).unwrap();

    let run = |words: &str| {
        clstub(words)
            .arg(&python)
            .env("CONDA_PREFIX", scratch.path("conda"))
    };
    assert_eq!(platforms(run("run --driver pip-pocl")), "wheel");
    assert_eq!(platforms(run("run --driver conda-pocl")), "forge");
    assert_eq!(platforms(run("run --driver pocl")), POCL.platform);
    let titles = [
        "== pip-pocl: wheel",
        "== conda-pocl: forge",
        "== pocl: Portable",
    ];
    assert_has(&run("run --each").ok().stdout, &titles);
}

#[test]
fn the_cache_serves_programs_however_they_are_linked() {
    let scratch = Scratch::new();
    let compile = |name| scratch.compile("examples/static.c", name);
    let shared = compile("shared").args([drivers::ocl_icd()]).build();
    let sealed = compile("sealed").link_ours_statically().build();
    for (program, option, folder) in [
        (&shared, "--cache=kept", "kept"),
        (&sealed, "--cache", "home/clstub"),
    ] {
        let log = || {
            let run = clstub(&format!("run {option} --driver oclgrind -- env -C /"));
            let run = run
                .arg(program)
                .in_dir(scratch.dir())
                .env("LIBOPENCL_DEBUG", "1");
            let output = run.env("XDG_CACHE_HOME", scratch.path("home")).ok();
            assert_has(&output.stdout, &["added 256 numbers"]);
            output.stderr
        };
        assert!(!log().contains("cache: hit"));
        assert_has(&log(), &["cache: hit"]);
        assert!(scratch.path(folder).is_dir());
    }
    let inherited = clstub("run --cache printenv LIBOPENCL_CACHE").env("LIBOPENCL_CACHE", "/mine");
    assert_eq!(inherited.ok().quiet(), "/mine\n");
}

#[test]
fn a_setuid_program_is_refused() {
    let scratch = Scratch::new();
    let mut program = scratch.write("setuid", "#!/bin/sh\n");
    if program.metadata().unwrap().uid() == 0 {
        chown(&program, Some(65534), None).unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o4755)).unwrap();
    } else {
        program = "su".into();
    }
    let output = clstub("run --driver pocl")
        .arg(program)
        .arg("--version")
        .output();
    assert_eq!(output.status.code(), Some(125));
    assert_has(&output.stderr, &["is setuid"]);
}
