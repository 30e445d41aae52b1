//! `clstub lib lipo`.

use super::progress::say;
use super::search::{Search, open_all};
use super::{labels, output};
use anyhow::{Context, Result, ensure};
use clap::Args;
use cllib::{Graph, Library, Slice};
use std::path::PathBuf;

/// Merge the slices of files with the same source, or thin one out
#[derive(Args)]
#[command(after_help = "Examples:
  clstub lib lipo k-nvidia.cllib k-mali.cllib -o k.cllib
  clstub lib lipo k.cllib --thin nvidia -o k-nvidia.cllib
  clstub lib lipo k.cllib --strip-source -o release/k.cllib")]
pub struct Arguments {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, which may be one of the inputs
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep only the slices with this text in their device's or driver's name
    #[arg(long, value_name = "TEXT")]
    thin: Vec<String>,
    /// Remove the slices with this text in their device's or driver's name
    #[arg(long, value_name = "TEXT")]
    remove: Vec<String>,
    /// Remove every slice, and keep the source
    #[arg(long, conflicts_with_all = ["thin", "remove"])]
    strip: bool,
    /// Remove the source, and keep the slices. The file then loads only on their devices
    #[arg(long, conflicts_with = "strip")]
    strip_source: bool,
    #[command(flatten)]
    search: Search,
}

/// The first of `libraries`, with the slices of all.
fn merge(libraries: &[Library]) -> Result<Library> {
    let mut slices: Vec<Slice> = Vec::new();
    for library in libraries {
        libraries[0]
            .check_same_source(library)
            .context("cannot merge")?;
        for slice in library.slices() {
            if slice.is_damaged() {
                say(&format!(
                    "warning: the slice for {} in {} is damaged, and is left out",
                    labels::slice(slice),
                    library.label()
                ));
            } else if !slices.iter().any(|kept| kept.is_twin_of(slice)) {
                slices.push(slice.clone());
            }
        }
    }
    Ok(libraries[0].with_slices(slices))
}

impl Arguments {
    fn chosen_slices(&self, library: &Library) -> Result<Vec<Slice>> {
        let all: Vec<String> = library.slices().iter().map(labels::slice).collect();
        for part in self.thin.iter().chain(&self.remove) {
            labels::require_match("slice", &all, part)?;
        }
        let mut slices = library.slices().to_vec();
        slices.retain(|slice| {
            let label = labels::slice(slice);
            let named_in = |parts: &[String]| parts.iter().any(|part| labels::has(&label, part));
            !self.strip && (self.thin.is_empty() || named_in(&self.thin)) && !named_in(&self.remove)
        });
        Ok(slices)
    }

    fn result(&self) -> Result<Library> {
        let merged = merge(&open_all(&self.files)?)?;
        let library = merged.with_slices(self.chosen_slices(&merged)?);
        let graph = Graph::resolve(&library, &self.search.linkage()?);
        output::check_not_input(&self.output, graph.iter().flat_map(Graph::files))?;
        output::check_copy(&self.output, &library)?;
        let library = match self.strip_source {
            true => graph?.without_source()?,
            false => library,
        };
        ensure!(
            library.has_source() || !library.slices().is_empty(),
            "{} would have neither source nor a slice; `clstub lib native` makes slices",
            self.output.display()
        );
        Ok(library)
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    // The inputs are read with the output locked, since it may be one of them.
    output::update(&arguments.output, || arguments.result())
}
