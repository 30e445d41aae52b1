//! What the tests and benchmarks of every clstub crate share: the release build, a C compiler,
//! programs run in a clean environment, and the drivers.

mod cmake;
mod compile;
pub mod drivers;
pub mod khronos;
mod manual;
mod run;
mod target;

pub use cmake::{CmakeProject, unedited_project};
pub use compile::{Compile, Scratch};
pub use manual::manual_block;
pub use run::{Output, Run, succeed};
pub use target::{Target, build_tool, release_dir, root, wine_prefix};
