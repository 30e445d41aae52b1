//! From a graph of libraries to a built program, or to slices that make the next load fast.

use std::ffi::c_void;

use crate::compile::{Built, Compiler, Route, StoredObject};
use crate::error::{Result, fail};
use crate::opencl::RawProgram;
use crate::{Context, Device, Digest, Graph, Kind, Library, Slice};
use clstub_link::Answers;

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
        let stored = stored_code(&context, root, || graph.inputs(), &mut notes)
            .map(|found| load(&context, &found));
        let built = match stored {
            Some(Ok(built)) => built,
            rejected => {
                notes.extend(rejected.and_then(Result::err).map(|error| {
                    format!(
                        "note: the driver rejected the slice in {}: {error}",
                        root.label()
                    )
                }));
                let members = graph.for_linker();
                let mut compiler = Compiler::new(&context, &members);
                compiler.use_stored_objects(stored_objects(&context, &graph, &mut notes));
                let built = compiler.executable()?;
                notes.append(&mut compiler.notes);
                notes.push(built.program.log(context.devices()));
                built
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
        self.built.program.as_raw()
    }

    /// The `cl_program`, which the caller must release.
    pub fn into_raw(self) -> *mut c_void {
        self.built.program.into_raw()
    }

    /// The kernel library, with this program's machine code for each device.
    pub fn library_with_slices(&self) -> Result<Library> {
        let devices = self.context.devices();
        let slice = |(device, binary)| {
            Slice::new(
                device,
                &self.graph,
                self.built.options.clone(),
                Answers::new(),
                binary,
            )
        };
        Ok(self.graph.root().adding(
            devices
                .iter()
                .zip(self.built.program.binaries(devices)?)
                .map(slice),
        ))
    }
}

fn log(mut notes: Vec<String>) -> String {
    notes.retain(|note| !note.is_empty());
    notes.join("\n")
}

/// The slice of `library` for each of the context's devices, with its verified code, if all have one.
fn stored_code<'a>(
    context: &Context,
    library: &'a Library,
    inputs: impl FnOnce() -> Digest,
    notes: &mut Vec<String>,
) -> Option<Vec<(&'a Slice, &'a [u8])>> {
    if library.slices().is_empty() {
        return None;
    }
    let inputs = inputs();
    let find = |device: &Device| {
        let mut matching = library
            .slices()
            .iter()
            .filter(|slice| slice.matches(device.identity(), inputs))
            .peekable();
        let problem = if matching.peek().is_some() {
            "is damaged"
        } else if library
            .slices()
            .iter()
            .any(|slice| slice.description.device == device.identity())
        {
            "was made with other contents of its libraries"
        } else if library
            .slices()
            .iter()
            .any(|slice| slice.device_name() == device.name())
        {
            "was made with another driver version, processor or driver settings"
        } else {
            "does not exist"
        };
        let found = matching.find_map(|slice| Some((slice, slice.binary()?)));
        if found.is_none() {
            notes.push(format!(
                "note: {} is compiled from source: its slice for {} {problem}",
                library.label(),
                device.name()
            ));
        }
        found
    };
    context.devices().iter().map(find).collect()
}

/// For each library but the first, its compiled object for each device, if it has them all.
fn stored_objects<'a>(
    context: &Context,
    graph: &'a Graph,
    notes: &mut Vec<String>,
) -> Vec<Option<Vec<StoredObject<'a>>>> {
    let object = |(slice, binary): (&Slice, &'a [u8])| StoredObject {
        binary,
        device: slice.description.device,
        conditions: slice.description.conditions.clone(),
    };
    let objects = graph.members.iter().skip(1).map(|member| {
        let library = &member.library;
        let found = stored_code(context, library, || Graph::of_one(library).inputs(), notes)?;
        Some(found.into_iter().map(object).collect())
    });
    [None].into_iter().chain(objects).collect()
}

fn load(context: &Context, found: &[(&Slice, &[u8])]) -> Result<Built> {
    let options = found[0].0.description.options.clone();
    let binaries: Vec<&[u8]> = found.iter().map(|(_, binary)| *binary).collect();
    let program =
        RawProgram::from_binaries(context, &binaries)?.build(context.devices(), &options)?;
    Ok(Built {
        program,
        route: Route::Slice,
        options,
    })
}

/// Compiles the root of `graph` from source to find its errors, and gives the warnings.
/// Without a context only the linker's checks are made.
pub fn check(context: Option<&Context>, graph: &Graph) -> Result<String> {
    let members = graph.for_linker();
    let Some(context) = context else {
        let dynamic = graph.root().kind() == Kind::Dynamic;
        return Ok(log(clstub_link::check(&members, dynamic)?));
    };
    let mut compiler = Compiler::new(context, &members);
    let warnings = match graph.root().kind() {
        Kind::Kernels => Some(compiler.executable()?.program.log(context.devices())),
        Kind::Dynamic => compiler.object().map(|_| None)?,
    };
    compiler.notes.extend(warnings);
    Ok(log(compiler.notes))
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
    let members = graph.for_linker();
    let mut compiler = Compiler::new(&context, &members);
    progress("compiling");
    let (program, options, conditions) = match graph.root().kind() {
        Kind::Kernels => compiler
            .executable()
            .map(|built| (built.program, built.options, Answers::new()))?,
        Kind::Dynamic => match compiler.object()? {
            Some((object, conditions)) => {
                (object, graph.root().sources().options.clone(), conditions)
            }
            None => return Ok(None),
        },
    };
    progress("generating machine code");
    let binary = program.binaries(context.devices())?.concat();
    progress("checking");
    let loaded = RawProgram::from_binaries(&context, &[&binary])?;
    if graph.root().kind() == Kind::Kernels {
        loaded.build(context.devices(), &options)?;
    }
    Ok(Some(Slice::new(device, graph, options, conditions, binary)))
}
