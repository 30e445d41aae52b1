//! `clstub lib info`.

use super::labels;
use super::search::Search;
use crate::text::{print, shown};
use anyhow::Result;
use clap::Args;
use cllib::{Graph, Library, Slice};
use std::fmt::Display;
use std::path::PathBuf;

/// Show a library's kind, install name, dependencies, symbols and slices
#[derive(Args)]
#[command(after_help = "Example:\n  clstub lib info k.cllib")]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    search: Search,
}

fn describe(slice: &Slice, graph: Option<&Graph>) -> String {
    let variant = labels::variant(slice.load_options());
    let mut text = format!("{}, {} bytes{variant}", labels::slice(slice), slice.size());
    if !slice.inserted().is_empty() {
        text += &format!(", with {} inserted", slice.inserted().join(" and "));
    }
    if slice.is_damaged() {
        text += ", damaged";
    } else if graph.is_some_and(|graph| graph.outdates(slice)) {
        text += ", stale: a library or cllib has changed";
    }
    text
}

/// A heading, and beside it a line for each of `values`.
fn field(name: &str, values: impl IntoIterator<Item = impl Display>) -> String {
    let values = values.into_iter().map(|value| shown(value.to_string()));
    let values: Vec<String> = values.collect();
    let lines = match values.is_empty() {
        true => "none".into(),
        false => values.join(&format!("\n{:14}", "")),
    };
    format!("{:14}{lines}\n", format!("{name}:"))
}

pub fn run(arguments: Arguments) -> Result<()> {
    let library = Library::open(&arguments.file)?;
    let graph = Graph::resolve(&library, &arguments.search.linkage()?);
    let mut text = field("kind", [library.kind()]);
    text += &field("install name", library.install_name());
    text += &field("dependencies", library.dependencies());
    if let Err(error) = &graph {
        text += &field("problem", [error]);
    }
    if !library.has_source() {
        text += &field("sources", ["none: it holds only machine code"]);
    }
    for part in library.parts() {
        let [sources, headers] = part.file_names();
        text += &field("sources", sources);
        text += &field("headers", headers);
        text += &field("options", part.options());
    }
    let names = library.names();
    text += &field("source hash", [library.digest().short()]);
    text += &field("kernels", &names.kernels);
    text += &field("exports", &names.exports);
    text += &field("imports", &names.imports);
    let slices = library.slices().iter();
    text += &field(
        "slices",
        slices.map(|slice| describe(slice, graph.as_ref().ok())),
    );
    Ok(print(&text)?)
}
