//! A user's folder, in which the tests run `clstub lib`.

use clstub_testkit::drivers::Driver;
use clstub_testkit::{Output, Run, Scratch, release_dir, root};
use std::fs;
use std::path::PathBuf;

pub const EXAMPLE: &str = "examples/kernel_library";
pub const HOST: &str = "crates/cli/tests/lib_command/c/host.c";
pub const RAMPS: &str = "as built: 0 100 200 255\nwith curve() replaced: 255 205 155 105\n";

/// A folder with the example's sources, and the driver to use in it.
pub struct Project {
    pub folder: Scratch,
    pub driver: &'static str,
}

impl Project {
    pub fn new(driver: Driver) -> Self {
        let folder = Scratch::new();
        for name in ["shading.h", "shading.cl", "ramp.cl"] {
            folder.write(name, fs::read(root().join(EXAMPLE).join(name)).unwrap());
        }
        Self {
            folder,
            driver: driver.library,
        }
    }

    /// With `libshading.cllib` and `ramp.cllib`.
    pub fn built(driver: Driver) -> Self {
        let project = Self::new(driver);
        project
            .lib("build --dynamic shading.cl -o libshading.cllib")
            .ok()
            .quiet();
        project
            .lib("build ramp.cl -lshading -o ramp.cllib")
            .ok()
            .quiet();
        project
    }

    pub fn run(&self, program: PathBuf) -> Run {
        Run::new(program)
            .in_dir(self.folder.dir())
            .driver(self.driver)
    }

    pub fn lib(&self, arguments: &str) -> Run {
        self.run(release_dir().join("clstub"))
            .arg("lib")
            .args(shlex::split(arguments).unwrap())
    }

    /// Every file of the folder, hidden ones too, with its content.
    pub fn snapshot(&self) -> std::collections::BTreeMap<PathBuf, Vec<u8>> {
        let paths = self
            .folder
            .dir()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        paths
            .filter_map(|path| Some((path.clone(), fs::read(path).ok()?)))
            .collect()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.path(name)).unwrap()
    }

    /// The lines of `info` about slices.
    pub fn slices(&self, file: &str) -> Vec<String> {
        let info = self.lib(&format!("info {file}")).ok().quiet();
        info.split_once("slices:")
            .unwrap()
            .1
            .lines()
            .map(|line| line.trim().into())
            .collect()
    }

    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &[&str]) {
        let Output { status, stderr, .. } = self.lib(arguments).output();
        assert_eq!(status.code(), Some(1), "{stderr}");
        assert!(
            words.iter().all(|word| stderr.contains(word)),
            "{words:?} is not all in: {stderr}"
        );
    }

    pub fn example(&self) -> clstub_testkit::Compile {
        self.folder.compile(format!("{EXAMPLE}/main.c"), "ramp")
    }

    /// The program in [`HOST`], as the file `name`.
    pub fn host(&self, name: &str) -> PathBuf {
        let compile = self.folder.compile(HOST, name);
        compile
            .args([release_dir().join("libcllib.so")])
            .link_ours()
            .build()
    }

    pub fn shared_example(&self) -> PathBuf {
        self.example()
            .args([release_dir().join("libcllib.so")])
            .link_ours()
            .build()
    }
}
