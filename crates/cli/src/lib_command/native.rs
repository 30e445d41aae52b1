//! `clstub lib native`.

use super::progress::{self, say};
use super::search::{Search, open_all};
use super::{devices, interrupts, labels, output};
use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use cllib::{Device, DeviceFacts, Graph, Kind, Library, Linkage, LoadOptions, Slice};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

/// Add machine code for the selected driver's devices to a library
#[derive(Args)]
#[command(after_help = "Examples:
  clstub lib native k.cllib
  clstub lib native gemm.cllib --variant '-DTILE=8' --variant '-DTILE=16'
  clstub run --driver oclgrind -- clstub lib native k.cllib")]
pub struct Arguments {
    file: PathBuf,
    /// Write the result here, and leave FILE as it is
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only the devices with this text in their or their driver's name [default: the first driver's]
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// Make a slice for a host that loads with these options. May be repeated; '' is for none
    #[arg(long = "variant", value_name = "OPTIONS", allow_hyphen_values = true,
        value_parser = LoadOptions::parse, default_value = "", hide_default_value = true)]
    variants: Vec<LoadOptions>,
    /// Make the slice for a host that inserts this library
    #[arg(long, value_name = "FILE")]
    insert: Vec<PathBuf>,
    /// A work-group size that the kernels will run with. PoCL compiles again for each new one
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = work_group_size)]
    work_group_size: Vec<[NonZeroU32; 3]>,
    /// With --work-group-size: the global size will be 65,535 or more in some dimension
    #[arg(long, requires = "work_group_size")]
    wide_grid: bool,
    #[command(flatten)]
    search: Search,
}

fn work_group_size(text: &str) -> Result<[NonZeroU32; 3]> {
    let mut size = [NonZeroU32::MIN; 3];
    for (index, part) in text.split([',', 'x']).enumerate() {
        *size
            .get_mut(index)
            .context("there are only three dimensions")? = part.trim().parse()?;
    }
    Ok(size)
}

/// PoCL makes one variant for each size in a process, so the grid's width has to be chosen too.
fn ask_pocl_for(sizes: &[[NonZeroU32; 3]], wide_grid: bool) {
    let grid = if wide_grid { "" } else { "-smallgrid" };
    let variants = sizes
        .iter()
        .map(|[x, y, z]| format!("{x}-{y}-{z}-goffs0{grid}"));
    if !sizes.is_empty() {
        // SAFETY: no driver is loaded yet, so this is the only thread.
        unsafe {
            std::env::set_var(
                "POCL_BINARY_SPECIALIZE_WG",
                variants.collect::<Vec<_>>().join(","),
            )
        };
    }
}

fn make_slice(device: &Device, graph: &Graph, file: &Path) -> Result<Option<Slice>> {
    let variant = labels::variant(graph.options().words());
    let subject = format!("{} for {}{variant}", file.display(), devices::label(device));
    let slice = progress::show(&subject, |step| cllib::native(device, graph, step));
    let slice = slice.map_err(|error| anyhow!("cannot compile {subject}:\n{error}"))?;
    match &slice {
        Some(slice) => say(&format!("  made a slice of {} bytes", slice.size())),
        None => say("  no slice: the device has no linker, so only kernel libraries can have one"),
    }
    if slice.is_some() && graph.root().kind() == Kind::Dynamic && device.caches_source_builds() {
        say(
            "  this driver needs it only for programs with other options; a kernel library's slice gains more",
        );
    }
    Ok(slice)
}

pub fn run(arguments: Arguments) -> Result<()> {
    ask_pocl_for(&arguments.work_group_size, arguments.wide_grid);
    let file = &arguments.file;
    let library = Library::open(file)?;
    ensure!(
        arguments.insert.is_empty() || library.kind() == Kind::Kernels,
        "--insert needs a kernel library, and {} is a dynamic one",
        file.display()
    );
    let linkage = Linkage {
        inserted: open_all(&arguments.insert)?,
        ..arguments.search.linkage()?
    };
    let graph = Graph::resolve(&library, &linkage)?;
    let output = arguments.output.as_ref().unwrap_or(file);
    output::check_not_input(output, graph.files())?;
    output::check_copy(output, &library)?;
    let devices = devices::select(arguments.device.as_deref())?;
    ensure!(
        !devices.is_empty(),
        "no OpenCL driver with a device was found; `clstub doctor` says why"
    );

    let mut slices = Vec::new();
    for device in &devices {
        for variant in &arguments.variants {
            slices.extend(make_slice(
                device,
                &graph.clone().with_options(variant.clone()),
                file,
            )?);
        }
    }
    Ok(interrupts::deferred(|| {
        library.save_adding(slices, output)
    })?)
}
