//! From a graph of libraries to a built program, or to slices that make the next load fast.

use std::ffi::c_void;
use std::sync::Arc;

use clstub_link::{Answers, DriverOptions, Role};
use clstub_opencl::{Context, Device};
use clstub_store::Digest;

use crate::compile::{self, Built, Route, StoredObject};
use crate::driver::RawProgram;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::graph::{Graph, Node};
use crate::library::{Kind, Library};
use crate::matching::{self, Match};
use crate::slice::{Description, Slice};

/// A built `cl_program`, and what it was made from.
pub struct Program {
    built: Built,
    graph: Graph,
    context: Context,
    log: String,
}

impl Program {
    /// Builds the root of `graph` for every device of `context`, from slices where they match.
    pub fn link(context: Context, graph: Graph) -> Result<Self> {
        let root = graph.root();
        if root.kind() != Kind::Kernels {
            fail!(
                Invalid,
                "{} is a dynamic library: link kernels against it to make a program",
                root.label()
            );
        }
        let mut notes = Vec::new();
        let built = match from_slices(&context, &graph) {
            Ok(built) => built,
            Err(reason) if !root.has_source() => return Err(unavailable(root, &reason)),
            Err(reason) => {
                notes.extend(source_note(root, &reason));
                let members = graph.members()?;
                let stored = stored_objects(&context, &graph, &mut notes);
                compile::executable(&context, &members, &stored, &mut notes)?
            }
        };
        Ok(Self {
            built,
            graph,
            context,
            log: log(notes),
        })
    }

    pub fn route(&self) -> Route {
        self.built.route
    }

    /// The compiler's warnings, and why a slice or the driver's linker was not used.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The `cl_program`, which lives as long as `self`.
    pub fn as_raw(&self) -> *mut c_void {
        self.built.program.program.as_raw()
    }

    /// The `cl_program`, which the caller must release.
    pub fn into_raw(self) -> *mut c_void {
        self.built.program.program.into_raw()
    }

    /// The kernel library that it was made from.
    pub fn library(&self) -> &Library {
        self.graph.root()
    }

    /// Its machine code for each device, as slices of that library.
    pub fn slices(&self) -> Result<Vec<Slice>> {
        let devices = self.context.devices();
        let slice = |(device, binary)| {
            let options = self.built.options.clone();
            new_slice(device, &self.graph, options, Answers::new(), binary)
        };
        let binaries = self.built.program.program.binaries(devices)?;
        Ok(devices.iter().zip(binaries).map(slice).collect())
    }
}

fn log(mut notes: Vec<String>) -> String {
    notes.retain(|note| !note.is_empty());
    notes.join("\n")
}

fn new_slice(
    device: &Device,
    graph: &Graph,
    options: DriverOptions,
    conditions: Answers,
    binary: Vec<u8>,
) -> Slice {
    let load_options = graph.options().words();
    let description = Description {
        device_name: device.name().into(),
        driver: device.driver().into(),
        device: device.identity(),
        inputs: graph.inputs(graph.root(), load_options),
        inserted: graph.inserted_names(),
        load_options: load_options.to_vec(),
        options,
        conditions,
        checksum: Digest::of(&binary),
    };
    let range = 0..binary.len();
    Slice::new(description, Arc::new(binary), range)
}

/// Says why a library that has slices is compiled all the same.
fn source_note(library: &Library, reason: &str) -> Option<String> {
    let note = || {
        format!(
            "note: {} is compiled from source: {reason}",
            library.label()
        )
    };
    (!library.slices().is_empty()).then(note)
}

/// The error for a library that has neither source nor a slice that will do.
fn unavailable(library: &Library, reason: &str) -> Error {
    let mut message = format!(
        "{} has no source, and {reason}. It has slices for:",
        library.label()
    );
    for slice in library.slices() {
        message += &format!("\n  {} ({})", slice.device_name(), slice.driver());
        message.extend(slice.load_options().iter().map(|word| format!(" {word}")));
    }
    Error::new(ErrorKind::NoOpenCl, message)
}

/// The program in the slices of the graph's root, or else why they cannot be used.
fn from_slices(context: &Context, graph: &Graph) -> std::result::Result<Built, String> {
    let found = matching::slices(graph, graph.root(), context.devices())?;
    let options = found[0].0.description.options.clone();
    let binaries: Vec<&[u8]> = found.iter().map(|(_, binary)| *binary).collect();
    let program = RawProgram::from_binaries(context, &binaries)
        .and_then(|program| program.build(context.devices(), &options))
        .map_err(|error| format!("the driver rejected the slice: {error}"))?;
    Ok(Built {
        program,
        route: Route::Slice,
        options,
    })
}

/// For each of the graph's members, a dynamic library's compiled object for each device, if it has them all.
fn stored_objects<'a>(
    context: &Context,
    graph: &'a Graph,
    notes: &mut Vec<String>,
) -> Vec<Option<Vec<StoredObject<'a>>>> {
    let object = |(slice, binary): Match<'a>| StoredObject {
        binary,
        device: slice.description.device,
        conditions: slice.description.conditions.clone(),
    };
    let objects = |node: &'a Node| {
        if node.role == Role::Own || node.part().bundled {
            return None;
        }
        let found = matching::slices(graph, &node.library, context.devices());
        let found = found.inspect_err(|reason| notes.extend(source_note(&node.library, reason)));
        Some(found.ok()?.into_iter().map(object).collect())
    };
    graph.nodes.iter().map(objects).collect()
}

/// Compiles the root of `graph` from source to find its errors, and gives the warnings.
/// Without a context only the linker's checks are made.
pub fn check(context: Option<&Context>, graph: &Graph) -> Result<String> {
    let members = graph.members()?;
    let Some(context) = context else {
        let dynamic = graph.root().kind() == Kind::Dynamic;
        return Ok(log(clstub_link::check(&members, dynamic)?));
    };
    let mut notes = Vec::new();
    match graph.root().kind() {
        Kind::Kernels => drop(compile::executable(context, &members, &[], &mut notes)?),
        Kind::Dynamic => drop(compile::object(context, &members, &mut notes)?),
    }
    Ok(log(notes))
}

/// Compiles the root of `graph` from source into a slice for `device`, and tries that the driver takes
/// it back. `progress` hears of each step as it starts. A dynamic library gets no slice on a device
/// that has no linker.
pub fn native(
    device: &Device,
    graph: &Graph,
    progress: &dyn Fn(&'static str),
) -> Result<Option<Slice>> {
    let context = Context::new(device)?;
    let members = graph.members()?;
    progress("compiling");
    let (program, options, conditions) = match graph.root().kind() {
        Kind::Kernels => compile::executable(&context, &members, &[], &mut Vec::new())
            .map(|built| (built.program, built.options, Answers::new()))?,
        Kind::Dynamic => match compile::object(&context, &members, &mut Vec::new())? {
            Some((object, conditions)) => (object, members[0].sources.options.clone(), conditions),
            None => return Ok(None),
        },
    };
    progress("generating machine code");
    let binary = program.program.binaries(context.devices())?.concat();
    progress("checking");
    let loaded = RawProgram::from_binaries(&context, &[&binary])?;
    if graph.root().kind() == Kind::Kernels {
        loaded.build(context.devices(), &options)?;
    }
    Ok(Some(new_slice(device, graph, options, conditions, binary)))
}
