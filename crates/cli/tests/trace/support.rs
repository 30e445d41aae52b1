use clstub_testkit::drivers::{Driver, POCL};
use clstub_testkit::{Output, Run, Scratch, release_dir};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

pub const SOURCE: &str = "crates/cli/tests/trace/c/subject.c";

/// The traced program, in a folder of its own.
pub struct Subject {
    pub scratch: Scratch,
    pub program: PathBuf,
    pub driver: Driver,
}

pub struct Trace {
    pub output: Output,
    pub summary: Value,
}

impl Subject {
    pub fn new() -> Self {
        let scratch = Scratch::new();
        Self {
            program: scratch.program(SOURCE),
            scratch,
            driver: POCL,
        }
    }

    fn run(&self, program: &Path) -> Run {
        Run::new(program)
            .driver(self.driver.library)
            .in_dir(self.scratch.dir())
    }

    pub fn untraced(&self, scenes: &str) -> Run {
        self.run(&self.program).args(scenes.split_whitespace())
    }

    /// `clstub trace` with these words, which must find our library and the layer by itself.
    pub fn clstub(&self, words: &str) -> Run {
        let run = self.run(&release_dir().join("clstub")).system_loader();
        let run = run.env("TMPDIR", self.scratch.path("tmp/file").parent().unwrap());
        run.args(["trace", "--json", "summary.json"])
            .args(words.split_whitespace())
    }

    pub fn traced(&self, options: &str, scenes: &str) -> Run {
        self.clstub(options)
            .arg("--")
            .arg(&self.program)
            .args(scenes.split_whitespace())
    }

    /// Runs a command from [`Self::clstub`], however it ends.
    pub fn finish(&self, run: Run) -> Trace {
        let output = run.output();
        let summary = serde_json::from_str(&self.read("summary.json"));
        let summary = summary.unwrap_or_else(|error| panic!("{error}: {output:?}"));
        Trace { output, summary }
    }

    #[track_caller]
    pub fn trace(&self, options: &str, scenes: &str) -> Trace {
        self.finish(self.traced(options, scenes)).ok()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.scratch.path(name)).unwrap()
    }
}

impl Trace {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.output.status.success(), "{:?}", self.output);
        self
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self.summary[name].as_array().unwrap()
    }

    /// The first item of a list that has `value` in its field `key`.
    #[track_caller]
    pub fn find(&self, list: &str, key: &str, value: &str) -> &Value {
        let found = self.list(list).iter().find(|item| item[key] == value);
        found.unwrap_or_else(|| panic!("no {value} in {list}:\n{}", self.output.stderr))
    }

    #[track_caller]
    pub fn launches(&self, kernel: &str) -> &Value {
        &self.find("kernels", "name", kernel)["count"]
    }

    #[track_caller]
    pub fn says(&self, parts: &[&str]) {
        contains_all(&self.output.stderr, parts);
    }
}

#[track_caller]
pub fn contains_all(text: &str, parts: &[&str]) {
    let missing: Vec<_> = parts.iter().filter(|part| !text.contains(**part)).collect();
    assert!(missing.is_empty(), "{missing:?} not in:\n{text}");
}
