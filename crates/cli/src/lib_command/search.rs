//! The options that say where libraries are before they are installed.

use anyhow::Result;
use clap::Args;
use cllib::{Kind, Library, Linkage};
use std::path::PathBuf;

#[derive(Args)]
pub struct Search {
    /// Look here for libraries, and for dependencies that are not at their install names
    #[arg(short = 'L', value_name = "DIR")]
    pub library_dirs: Vec<PathBuf>,
    /// Use this file for the dependency that has its install name
    #[arg(long = "dependency", value_name = "FILE")]
    dependencies: Vec<PathBuf>,
    /// The folder of the host program, which @executable_path stands for [default: .]
    #[arg(long, value_name = "DIR")]
    executable_path: Option<PathBuf>,
}

impl Search {
    pub fn linkage(&self) -> Result<Linkage> {
        // A build system passes every library below this one, and cannot tell their kinds apart.
        let mut supplied = open_all(&self.dependencies)?;
        supplied.retain(|library| library.kind() == Kind::Dynamic);
        Ok(Linkage {
            supplied,
            search_dirs: self.library_dirs.clone(),
            executable_dir: Some(self.executable_path.clone().unwrap_or(".".into())),
            ..Linkage::default()
        })
    }
}

pub fn open_all(paths: &[PathBuf]) -> cllib::Result<Vec<Library>> {
    paths.iter().map(|path| Library::open(path)).collect()
}
