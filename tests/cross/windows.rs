//! Windows, under Wine. The forwarding tests run there too.

use super::*;
use clstub_testkit::{Compile, drivers::POCL, wine_prefix};
use std::fs;
use std::sync::{Mutex, MutexGuard, PoisonError};

const TARGET: Target = Target::Cross("x86_64-pc-windows-gnu");
const I686: &str = "i686-pc-windows-gnu";
const KEY: &str = r"HKLM\SOFTWARE\Khronos\OpenCL";

/// Windows with no OpenCL, which one test has to itself, and `tests/c/script.c` in the folder `app`.
struct Machine {
    scratch: Scratch,
    program: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

fn system_dll() -> PathBuf {
    wine_prefix().join("drive_c/windows/system32/opencl.dll")
}

fn wines_own_dll() -> PathBuf {
    wine_prefix().join("opencl.dll")
}

impl Machine {
    fn new() -> Self {
        Self::with(Compile::link_ours)
    }

    fn with(link: impl FnOnce(Compile) -> Compile) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        // Both fail if there is nothing to remove.
        Run::on(TARGET, "reg").args(["delete", KEY, "/f"]).output();
        let _ = match wines_own_dll().exists() {
            true => fs::remove_file(system_dll()),
            false => fs::rename(system_dll(), wines_own_dll()),
        };
        let scratch = Scratch::on(TARGET);
        let program = link(scratch.compile("tests/c/script.c", "app/script.exe")).build();
        Self {
            scratch,
            program,
            _turn,
        }
    }

    fn script(&self, words: &str) -> Run {
        Run::on(TARGET, &self.program).args(script_args(&self.scratch, words))
    }

    fn register(&self, key: &str, dll: &Path, value: &str) {
        let name = format!("Z:{}", dll.display()).replace('/', "\\");
        let args = [
            "add",
            &format!(r"{KEY}\{key}"),
            "/v",
            &name,
            "/t",
            "REG_DWORD",
            "/d",
            value,
        ];
        Run::on(TARGET, "reg").args(args).ok();
    }

    /// A driver in `drivers` that needs `helper.dll`, which is in `elsewhere`.
    fn driver_with_helper(&self) -> PathBuf {
        let source = self.scratch.write("helper.c", "void help(void) {}");
        let helper = self
            .scratch
            .compile(source, "elsewhere/helper.dll")
            .shared()
            .build();
        let driver = self
            .scratch
            .compile_mock("needy", &["ON_START=extern void help(void); help()"]);
        driver.args([helper]).build()
    }
}

#[test]
fn the_chain_swaps_between_every_kind_of_driver() {
    let machine = Machine::new();
    for (name, kind) in [
        ("a", "ICD"),
        ("b", "EXPORTS"),
        ("c", "OPAQUE"),
        ("dü", "ICD2"),
    ] {
        machine.scratch.mock(name, &[kind]);
    }
    let words = "list LIBOPENCL_SO_PATH=@/missing.dll LIBOPENCL_SO_PATH_2=@/liba.so reset context \
                 LIBOPENCL_SO_PATH=.\\libb.so reset context LIBOPENCL_SO_PATH=@/libc.so reset context \
                 LIBOPENCL_SO_PATH=@/d.icd reset context ask close";
    machine.scratch.write("d.icd", "./libdü.so\r\n");
    let output = machine
        .script(words)
        .in_dir(machine.scratch.dir())
        .ok()
        .quiet();
    assert_eq!(output, format!("{NONE}a, b, c, dü\n"));
}

#[test]
fn the_system_folder_comes_after_the_chain_and_before_the_registry() {
    let machine = Machine::new();
    let scratch = &machine.scratch;
    machine.register("Vendors", &scratch.mock("on", &[]), "0");
    machine.register("Vendors", &scratch.mock("off", &["ON_LOAD=abort()"]), "1");
    assert_eq!(machine.script("list").ok().quiet(), "on\n");

    let holds_a_loaders_mark = r#"ON_LOAD=(void)!getenv("OCL_ICD_VENDORS")"#;
    fs::copy(
        scratch.mock("system", &["EXPORTS", holds_a_loaders_mark]),
        system_dll(),
    )
    .unwrap();
    scratch.mock("chain", &[]);
    let words = "list context ask LIBOPENCL_SO_PATH=@/libchain.so reset list";
    assert_eq!(
        machine.script(words).ok().quiet(),
        "system, on\nsystem\nchain\n"
    );
}

#[test]
fn a_layer_in_the_registry_is_used() {
    let machine = Machine::new();
    machine.register("Vendors", &machine.scratch.mock("a", &[]), "0");
    machine.register(
        "Layers",
        &machine
            .scratch
            .compile("tests/c/layer.c", "layer.dll")
            .shared()
            .build(),
        "5",
    );
    let report = machine.script("report").ok().quiet();
    assert!(report.ends_with("layer.dll|0|used\n"), "{report}");
}

/// Wine's own DLL passes each call to the host's OpenCL.
#[test]
fn a_kernel_runs_through_the_system_folders_dll() {
    let machine = Machine::with(Compile::link_ours_statically);
    fs::copy(wines_own_dll(), system_dll()).unwrap();
    let run = machine
        .script("OCL_ICD_VENDORS= open run close")
        .system_loader();
    let run = run
        .env("WINEDLLOVERRIDES", "opencl=b")
        .env("OCL_ICD_VENDORS", "pocl.icd");
    assert_eq!(run.ok().stdout, format!("{}\n", POCL.platform));
}

#[test]
fn a_kernel_runs_on_intels_runtime_by_variable_by_registry_and_beside_the_khronos_loader() {
    let machine = Machine::new();
    let intel = real_driver(TARGET, "intelocl64.dll");
    let run = || machine.script("list open run close");
    let once_listed_and_run = "Intel(R) OpenCL\n".repeat(2);
    assert_eq!(run().driver(&intel).ok().stdout, once_listed_and_run);
    machine.register("Vendors", &intel, "0");
    assert_eq!(run().ok().stdout, once_listed_and_run);
    fs::copy(real_driver(TARGET, "OpenCL.dll"), system_dll()).unwrap();
    assert_eq!(run().ok().stdout, once_listed_and_run);
}

#[test]
fn the_layers_work_on_intels_runtime() {
    let machine = Machine::new();
    for layer in ["clstub_cache.dll", "clstub_trace.dll"] {
        let beside = machine.program.with_file_name(layer);
        fs::copy(TARGET.release_dir().join(layer), beside).unwrap();
    }
    let intel = real_driver(TARGET, "intelocl64.dll");
    assert_the_layers_work(&machine.scratch, || {
        machine.script("open run close").driver(&intel)
    });
}

#[test]
fn we_never_load_ourselves() {
    let machine = Machine::new();
    for name in ["OpenCL.dll", "opencl", "@/app/OpenCL.dll"] {
        let output = machine
            .script(&format!("LIBOPENCL_SO_PATH={name} list"))
            .ok();
        assert_eq!(output.stdout, NONE);
        assert!(
            output.stderr.contains("is this library itself"),
            "{output:?}"
        );
    }
    // As the system's DLL: a copy, and then the very one that the program uses.
    machine.register("Vendors", &machine.scratch.mock("a", &[]), "0");
    let ours = machine.scratch.path("app/OpenCL.dll");
    fs::copy(&ours, system_dll()).unwrap();
    assert_eq!(machine.script("list").ok().quiet(), "a\n");
    fs::remove_file(ours).unwrap();
    assert_eq!(machine.script("list").ok().quiet(), "a\n");
}

#[test]
fn a_name_is_found_on_path_and_never_in_the_working_folder() {
    let machine = Machine::new();
    let needy = machine.driver_with_helper();
    let elsewhere = machine.scratch.path("elsewhere");
    fs::rename(machine.scratch.mock("a", &[]), elsewhere.join("a.dll")).unwrap();
    for (driver, name, reason) in [
        (Path::new("a.dll"), "a\n", "a.dll: not found"),
        (&needy, "needy\n", "needs helper.dll, which was not found"),
    ] {
        let run = || machine.script("list").driver(driver);
        let output = run().in_dir(&elsewhere).env("WINEPATH", ".").ok();
        assert!(
            output.stdout == NONE && output.stderr.contains(reason),
            "{output:?}"
        );
        assert_eq!(
            run()
                .env("WINEPATH", format!("Z:{}", elsewhere.display()))
                .ok()
                .quiet(),
            name
        );
    }
}

#[test]
fn a_bad_candidate_is_passed_over_with_its_reason() {
    let machine = Machine::new();
    let scratch = &machine.scratch;
    let good = fs::read(scratch.mock("good", &[])).unwrap();
    for (bad, reason) in [
        (scratch.dir().to_owned(), "is a folder"),
        (scratch.write("text.dll", "text"), "is not a DLL"),
        (scratch.write("short.dll", &good[..3000]), "is cut short"),
        (machine.program.clone(), "is a program"),
        (built(I686, "OpenCL.dll"), "it is 32-bit"),
        ("kernel32.dll".into(), "is not an OpenCL driver"),
        (
            built("x86_64-pc-windows-gnu", "OpenCL.dll"),
            "is another stub",
        ),
    ] {
        let output = machine
            .script("LIBOPENCL_SO_PATH_2=@/libgood.so list")
            .driver(bad)
            .ok();
        assert!(
            output.stdout == "good\n" && output.stderr.contains(reason),
            "{output:?}"
        );
    }
}

#[test]
fn a_replaced_driver_is_not_mistaken_for_the_new_one() {
    let machine = Machine::new();
    machine.scratch.mock("old", &[]);
    machine.scratch.mock("new", &[]);
    let words = "LIBOPENCL_SO_PATH=@/libold.so list mv:@/libold.so:@/gone mv:@/libnew.so:@/libold.so reset list";
    let output = machine.script(words).ok();
    assert_eq!(output.stdout, format!("old\n{NONE}"));
    assert!(output.stderr.contains("give the new one another name"));
}

#[test]
fn an_elevated_process_ignores_the_variables() {
    let machine = Machine::with(|compile| {
        compile
            .args([root().join("tests/c/not_wine.c")])
            .link_ours()
    });
    machine.register("Vendors", &machine.scratch.mock("registered", &[]), "0");
    let trap = machine.scratch.mock("trap", &["ON_LOAD=abort()"]);
    assert_eq!(
        machine.script("list").driver(trap).ok().quiet(),
        "registered\n"
    );
}

/// A stdcall function has the size of its arguments in its symbol, so a link checks each of them.
#[test]
fn the_32_bit_library_is_stdcall_and_exports_plain_names() {
    let exports = inspect("llvm-readobj --coff-exports", &built(I686, "OpenCL.dll"));
    assert_exports_the_api(&exports, "");

    let scratch = Scratch::on(Target::Cross(I686));
    let api = clstub_testkit::khronos::Api::read(&scratch);
    api.write_includes(&scratch);
    let strict = || {
        scratch
            .compile("tests/c/echo_caller.c", "caller.exe")
            .args(["-Wl,--disable-stdcall-fixup"])
    };
    strict().link_ours_statically().build();
    let program = strict().link_ours().build();
    let imports = inspect("llvm-readobj --coff-imports", &program);
    assert!(imports.contains("Symbol: clSetKernelArg ("), "{imports}");
}
