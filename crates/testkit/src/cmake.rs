//! A user's CMake project, outside the checkout, whose `main.c` adds two vectors.

use crate::compile::Scratch;
use crate::run::succeed;
use crate::target::{build_tool, root};
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub struct CmakeProject(pub Scratch);

impl CmakeProject {
    /// `lines` follow `project()`.
    pub fn new(lines: &str) -> Self {
        let scratch = Scratch::outside();
        for (from, to) in [("static.c", "main.c"), ("vector_add.h", "vector_add.h")] {
            fs::copy(root().join("examples").join(from), scratch.path(to)).unwrap();
        }
        let head = "cmake_minimum_required(VERSION 3.16)\nproject(user C)\n";
        scratch.write("CMakeLists.txt", format!("{head}{lines}"));
        Self(scratch)
    }

    /// The command that configures it in the folder `build`.
    pub fn configure(&self, options: &[impl AsRef<OsStr>]) -> Command {
        let mut cmake = self.cmake(&["-S.", "-Bbuild", "-Werror=dev"]);
        cmake.args(options);
        cmake
    }

    /// Builds and installs it. Returns the build folder and the prefix.
    pub fn build(&self, options: &[impl AsRef<OsStr>]) -> (PathBuf, PathBuf) {
        let prefix = self.0.path("installed");
        succeed(&mut self.configure(options));
        succeed(&mut self.cmake(&["--build", "build"]));
        succeed(self.cmake(&["--install", "build", "--prefix"]).arg(&prefix));
        (self.0.path("build"), prefix)
    }

    fn cmake(&self, args: &[&str]) -> Command {
        let mut cmake = build_tool("cmake");
        cmake.args(args).current_dir(self.0.dir());
        cmake
    }
}

/// A project for both CMake and Meson that asks for OpenCL as usual, and installs the program `app`.
/// That calls `stubOpenclReset`, so it links to no libOpenCL but ours.
pub fn unedited_project() -> Scratch {
    let CmakeProject(scratch) = CmakeProject::new(
        "find_package(OpenCL REQUIRED)
         add_executable(app main.c)
         target_link_libraries(app OpenCL::OpenCL)
         install(TARGETS app)",
    );
    scratch.write(
        "meson.build",
        "project('user', 'c')
         executable('app', 'main.c', dependencies: dependency('OpenCL'), install: true)",
    );
    let source = fs::read_to_string(scratch.path("main.c")).unwrap();
    let only_ours = "void stubOpenclReset(void);\nvoid (*reset)(void) = stubOpenclReset;\n";
    scratch.write("main.c", source + only_ours);
    let header = fs::read_to_string(scratch.path("vector_add.h")).unwrap();
    let khronos = "#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>";
    scratch.write(
        "vector_add.h",
        header.replace("#include <libopencl.h>", khronos),
    );
    scratch
}
