use clstub_testkit::{Run, Scratch, release_dir};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const HANG: &str = "for(;;)pause()";

pub fn program() -> PathBuf {
    release_dir().join("clstub")
}

/// Runs `program`, and leaves it to find our library by itself.
pub fn unaided(program: impl AsRef<Path>) -> Run {
    Run::new(program).system_loader()
}

/// `clstub` with these words, on the system's drivers.
pub fn clstub(words: &str) -> Run {
    unaided(program()).args(words.split_whitespace())
}

/// A folder of `.icd` files that stands in for the system's.
#[derive(Default)]
pub struct Machine {
    pub scratch: Scratch,
}

impl Machine {
    pub fn register(&self, name: &str, library: impl AsRef<Path>) -> PathBuf {
        self.scratch.register("vendors", name, library)
    }

    /// Registers a driver built from `tests/c/mock.c`.
    pub fn mock(&self, name: &str, options: &[&str]) -> PathBuf {
        let library = self.scratch.mock(name, options);
        self.register(name, &library);
        library
    }

    /// Registers a mock that answers the doctor's kernel.
    pub fn kernel_mock(&self, name: &str, options: &[&str]) {
        self.register(
            name,
            self.build_kernel_mock(&format!("lib{name}.so"), name, options),
        );
    }

    /// Builds such a mock as `file`. Its platform and its device are called `name`.
    pub fn build_kernel_mock(&self, file: &str, name: &str, options: &[&str]) -> PathBuf {
        let source = "crates/cli/tests/command/c/kernel_mock.c";
        let compile = self.scratch.compile(source, file).shared().define(options);
        compile.define(&[&format!("NAME=\"{name}\"")]).build()
    }

    pub fn serve(&self, run: Run) -> Run {
        run.env("OCL_ICD_VENDORS", self.scratch.path("vendors"))
    }

    pub fn clstub(&self, words: &str) -> Run {
        self.serve(clstub(words)).in_dir(self.scratch.dir())
    }

    /// A shell script in which `$0` is `clstub`.
    pub fn shell(&self, script: &str) -> Run {
        let run = unaided("sh").args(["-c", script]).arg(program());
        self.serve(run).in_dir(self.scratch.dir())
    }

    /// The processes that have a file of this machine loaded.
    pub fn processes(&self) -> usize {
        let folder = self.scratch.dir().to_str().unwrap();
        let maps = |entry: fs::DirEntry| fs::read_to_string(entry.path().join("maps")).ok();
        let all = fs::read_dir("/proc").unwrap().flatten().filter_map(maps);
        all.filter(|maps| maps.contains(folder)).count()
    }
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// What `clstub` shows on a terminal that is 80 columns wide.
pub fn on_terminal(words: &str) -> Run {
    let line = format!("stty cols 80 rows 24; \"$CLSTUB\" {words}");
    let mut run = unaided("script").args(["-qec", &line, "/dev/null"]);
    for name in ["NO_COLOR", "CLICOLOR"] {
        run.0.env_remove(name);
    }
    run.env("CLSTUB", program())
        .env("SHELL", "/bin/sh")
        .env("TERM", "xterm")
}

/// A library with this soname, whose one symbol has this version.
pub fn dependency(scratch: &Scratch, file: &str, version: &str) -> PathBuf {
    let script = scratch.write("versions", format!("{version} {{ global: feature; }};"));
    let source = scratch.write("dependency.c", "int feature(void) { return 0; }");
    let soname = file.rsplit('/').next().unwrap();
    let flags = format!("-Wl,-soname,{soname},--version-script={}", script.display());
    scratch.compile(source, file).shared().args([flags]).build()
}

/// Registers a mock that needs `library`, and looks for it in that library's folder.
pub fn dependent(machine: &Machine, name: &str, library: &Path) {
    let compile = machine
        .scratch
        .compile_mock(name, &["ON_START=int feature(void);feature()"]);
    let rpath = format!("-Wl,-rpath,{}", library.parent().unwrap().display());
    machine.register(name, compile.args([library]).args([rpath]).build());
}
