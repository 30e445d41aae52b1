//! `clstub lib embed`.

use super::output;
use super::search::Search;
use anyhow::{Result, ensure};
use clap::Args;
use cllib::{Graph, Kind, Library};
use std::fmt::Write;
use std::path::PathBuf;

const FIRST_LINE: &str = "/* Written by `clstub lib embed`. Do not edit. */\n";

/// Write a library as an array in C source. A kernel library takes its dependencies with it
#[derive(Args)]
#[command(after_help = "Example:\n  clstub lib embed k.cllib --name k_cllib -o k_cllib.c")]
pub struct Arguments {
    file: PathBuf,
    /// The C or C++ source file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The name of the array. Its length is NAME_size
    #[arg(long, value_parser = identifier)]
    name: String,
    #[command(flatten)]
    search: Search,
}

fn identifier(text: &str) -> Result<String> {
    let letter = |c: char| c.is_ascii_alphabetic() || c == '_';
    ensure!(
        text.starts_with(letter) && text.chars().all(|c| letter(c) || c.is_ascii_digit()),
        "it must be a C identifier"
    );
    Ok(text.into())
}

/// Numbers, not a string: some compilers limit a string to 64 KB.
fn c_source(name: &str, bytes: &[u8]) -> String {
    let mut text = format!(
        "{FIRST_LINE}#include <stddef.h>\n\
        #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\
        extern const unsigned char {name}[];\n\
        extern const size_t {name}_size;\n\
        #ifdef __cplusplus\n}}\n#endif\n\
        const size_t {name}_size = {};\n\
        const unsigned char {name}[] = {{\n",
        bytes.len()
    );
    for line in bytes.chunks(24) {
        for byte in line {
            let _ = write!(text, "{byte},");
        }
        text.push('\n');
    }
    text + "};\n"
}

pub fn run(arguments: Arguments) -> Result<()> {
    output::check_replaceable(&arguments.output, "from `clstub lib embed`", |start| {
        start.starts_with(FIRST_LINE.trim_end().as_bytes())
    })?;
    let mut library = Library::open(&arguments.file)?;
    if library.kind() == Kind::Kernels {
        library = Graph::resolve(&library, &arguments.search.linkage()?)?.bundled();
    }
    let text = c_source(&arguments.name, &library.to_bytes()?);
    output::write(&arguments.output, text.as_bytes())
}
