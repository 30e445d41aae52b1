use clstub_testkit::drivers::Driver;
use clstub_testkit::{Output, Run, Scratch, release_dir};
use std::path::PathBuf;

/// The host program, a driver, and a cache folder that does not exist yet.
pub struct Rig {
    pub scratch: Scratch,
    pub observe: PathBuf,
    pub driver: Driver,
}

impl Rig {
    pub fn on(driver: Driver) -> Self {
        let scratch = Scratch::new();
        let observe = scratch.program("crates/cache/tests/c/observe.c");
        Self {
            scratch,
            observe,
            driver,
        }
    }

    pub fn folder(&self) -> PathBuf {
        self.scratch.path("cache")
    }

    pub fn entries(&self) -> Vec<PathBuf> {
        let files = self.folder().read_dir().into_iter().flatten();
        let paths = files.map(|file| file.unwrap().path());
        let mut entries: Vec<_> = paths.filter(|it| it.extension().is_some()).collect();
        entries.sort();
        entries
    }

    /// The host with these arguments, and no cache.
    pub fn plain(&self, words: &[&str]) -> Run {
        let run = Run::new(&self.observe).driver(self.driver.library);
        run.in_dir(self.scratch.dir()).args(words)
    }

    pub fn with_cache(&self, run: Run) -> Run {
        let run = run.env("LIBOPENCL_CACHE", self.folder());
        run.env("LIBOPENCL_DEBUG", "1")
    }

    pub fn cached(&self, words: &[&str]) -> Run {
        self.with_cache(self.plain(words))
    }

    /// Gives runs under ocl-icd, with the cache above `c/spy.c`.
    pub fn spied(&self) -> impl Fn(&[&str]) -> Run {
        let spy = self.scratch.compile("crates/cache/tests/c/spy.c", "spy.so");
        let layers = [
            spy.shared().build(),
            release_dir().join("libclstub_cache.so"),
        ];
        let layers = std::env::join_paths(layers).unwrap();
        self.scratch.register("vendors", "it", self.driver.library);
        move |words| {
            let run = self.cached(words).system_loader();
            let run = run.env("OCL_ICD_VENDORS", self.scratch.path("vendors"));
            run.env("OPENCL_LAYERS", &layers)
        }
    }
}

/// The first word of each thing that the cache said, such as `miss stored hit`.
pub fn verdicts(output: &Output) -> String {
    let said = output.stderr.lines();
    let said = said.filter_map(|line| line.strip_prefix("clstub: cache: "));
    let word = |line: &str| match line.split([' ', ':']).collect::<Vec<_>>()[..] {
        ["not", what, ..] => format!("un{what}"),
        ref words => words[0].to_owned(),
    };
    said.map(word).collect::<Vec<_>>().join(" ")
}

/// Runs the host, which must print `stdout`, while the cache says `expected`.
#[track_caller]
pub fn expect(run: Run, stdout: &str, expected: &str) -> Output {
    let output = run.ok();
    assert_eq!(output.stdout, stdout, "{}", output.stderr);
    assert_eq!(verdicts(&output), expected, "{}", output.stderr);
    output
}
