//! Tries the ways of building a program, one after the other.

use clstub_link::oracle::{self, Answers, Oracle};
use clstub_link::{
    DriverOptions, HEADER_NEEDED_AGAIN, Link, Member, Purpose, Split, Translation, on_large_stack,
    verbatim,
};
use clstub_opencl::{Context, Device};
use clstub_store::Digest;

use super::route::{self, Difference, Facts, Route, Way};
use super::targets::{Targets, read_answers};
use crate::driver::{DeviceFacts, RawProgram};
use crate::error::{Error, ErrorKind, Result, fail};

/// A dynamic library's compiled object for one device.
pub(crate) struct StoredObject<'a> {
    pub binary: &'a [u8],
    pub device: Digest,
    /// How the device answered the library's conditions.
    pub conditions: Answers,
}

/// For each member, its object for each of the context's devices, if it has them all.
type StoredObjects<'a> = [Option<Vec<StoredObject<'a>>>];

pub(crate) struct Built {
    pub program: RawProgram,
    pub route: Route,
    /// What `clBuildProgram` needs for its binary.
    pub options: DriverOptions,
}

/// Builds a kernel library with all that it needs. `notes` gets the warnings, and why a faster way was not taken.
pub(crate) fn executable(
    context: &Context,
    members: &[Member],
    stored: &StoredObjects,
    notes: &mut Vec<String>,
) -> Result<Built> {
    on_large_stack(|| {
        let mut compiler = Compiler::new(context, members, Purpose::Program, stored)?;
        let facts = Facts {
            libraries: members.len(),
            files: members.iter().map(|member| member.sources.units).sum(),
            options: Difference::among(members),
            stored_objects: stored.iter().any(Option::is_some),
            caches_source: context.devices().iter().all(Device::caches_source_builds),
            has_linker: context.devices().iter().all(Device::has_linker),
        };
        let built =
            compiler.first_success(&route::choose(facts), notes, |compiler, way| match way {
                Way::Verbatim => compiler.verbatim(),
                Way::Joined => compiler.joined(),
                Way::Linked(split) => compiler.linked(split),
            })?;
        notes.push(built.program.log(context.devices()));
        Ok(built)
    })
}

/// Compiles the first member, a dynamic library, on its own.
/// It gives the object and the device's answers to its conditions. Without a linker, or where its
/// files cannot be joined, there is no one object, and the source is only checked.
pub(crate) fn object(
    context: &Context,
    members: &[Member],
    notes: &mut Vec<String>,
) -> Result<Option<(RawProgram, Answers)>> {
    let ways = match context.devices().iter().all(Device::has_linker) {
        true => &[Way::Linked(Split::Library), Way::Linked(Split::File)]
            [..members[0].sources.units.min(2)],
        false => &[Way::Joined],
    };
    on_large_stack(|| {
        let mut compiler = Compiler::new(context, members, Purpose::Library, &[])?;
        let object = compiler.first_success(ways, notes, |compiler, way| {
            let Way::Linked(split) = way else {
                return compiler.check_joined().map(|()| None);
            };
            match compiler.translate(false, |link| {
                link.objects(0, split).map_err(Setback::failed)
            }) {
                Err(Setback::Failed(_)) if ways.last() == Some(&way) => {
                    compiler.check_joined().map(|()| None)
                }
                sources => Ok(compiler
                    .compile(sources?.0)?
                    .pop()
                    .filter(|_| split == Split::Library)),
            }
        })?;
        let options = members[0].sources.options.significant();
        let answers = compiler.targets.only().map(|oracle| oracle.facts(&options));
        Ok(object.map(|object| (object, answers.unwrap_or_default())))
    })
}

/// Why a way gave no program.
enum Setback {
    /// No other way would do better.
    Final(Error),
    Failed(Error),
    /// The way is not for this program.
    Unsuited,
}

impl Setback {
    fn failed(error: impl Into<Error>) -> Self {
        match error.into() {
            error if error.kind() == ErrorKind::Limit => Self::Final(error),
            error => Self::Failed(error),
        }
    }
}

type Attempt<T> = std::result::Result<T, Setback>;

struct Compiler<'a> {
    context: &'a Context,
    members: &'a [Member],
    purpose: Purpose,
    stored: &'a StoredObjects<'a>,
    options: Difference,
    targets: Targets<'a>,
    /// The warnings of the current attempt.
    warnings: Vec<String>,
    /// Names the symbols that the program lacks, if it might do without them.
    undefined: Option<Error>,
}

impl<'a> Compiler<'a> {
    fn new(
        context: &'a Context,
        members: &'a [Member],
        purpose: Purpose,
        stored: &'a StoredObjects<'a>,
    ) -> Result<Self> {
        if let Some(device) = context
            .devices()
            .iter()
            .find(|device| !device.supports_dynamic_libraries())
        {
            fail!(
                NoOpenCl,
                "{} has no compiler, and {} has no slice for it",
                device.name(),
                members[0].label
            );
        }
        let mut targets = Targets::new(context);
        for (member, objects) in members.iter().zip(stored) {
            for object in objects.iter().flatten() {
                targets.learn(
                    object.device,
                    &member.sources.options.significant(),
                    &object.conditions,
                );
            }
        }
        Ok(Self {
            context,
            members,
            purpose,
            stored,
            options: Difference::among(members),
            targets,
            warnings: Vec::new(),
            undefined: None,
        })
    }

    fn first_success<T>(
        &mut self,
        ways: &[Way],
        notes: &mut Vec<String>,
        attempt: impl Fn(&mut Self, Way) -> Attempt<T>,
    ) -> Result<T> {
        let mut failures: Vec<(Way, Error)> = Vec::new();
        for &way in ways {
            let outcome = loop {
                match attempt(self, way) {
                    Err(Setback::Failed(error)) if self.accepts_verdict(way, &error) => {}
                    outcome => break outcome,
                }
            };
            match outcome {
                Ok(result) => {
                    let how = if way == Way::Joined {
                        "the libraries are built as one source"
                    } else {
                        "each file is compiled on its own"
                    };
                    notes.append(&mut self.warnings);
                    notes.extend(failures.last().map(|(_, error)| {
                        format!(
                            "note: {how}, because {}",
                            error.to_string().replace("error: ", "")
                        )
                    }));
                    return Ok(result);
                }
                Err(Setback::Final(error)) => return Err(error),
                Err(Setback::Failed(error)) => failures.push((way, error)),
                Err(Setback::Unsuited) => {}
            }
        }
        // A mistake in the source says most. After that, what stands against one source.
        let best = failures
            .into_iter()
            .max_by_key(|(way, error)| (error.kind() == ErrorKind::Compile, *way == Way::Joined));
        Err(best.expect("joining suits every program").1)
    }

    /// Whether the driver disputed a condition, so that another attempt will take its side.
    fn accepts_verdict(&mut self, way: Way, error: &Error) -> bool {
        let under_own_options = way != Way::Joined || self.options == Difference::None;
        under_own_options
            && self
                .targets
                .only()
                .is_some_and(|oracle| oracle.accept_verdict(&error.to_string()))
    }

    /// Links for each kind of device, and has `write` make sources of the result. Their guesses are put
    /// to the driver first, unless the caller `will_test` them. A failure is never blamed on a guess.
    fn translate<T>(
        &mut self,
        will_test: bool,
        write: impl Fn(&Link) -> Attempt<T>,
    ) -> Attempt<(Vec<T>, Answers)> {
        let (members, purpose) = (self.members, self.purpose);
        let work = |oracle: &mut Oracle| {
            let link = Link::new(members, purpose, oracle)
                .map_err(|error| Setback::Final(error.into()))?;
            Ok((write(&link)?, link.undefined(), link.warnings))
        };
        let (results, guesses) = self
            .targets
            .settle(work, |result| will_test && result.is_ok())
            .map_err(Setback::Final)?;
        let mut sources = Vec::new();
        for result in results {
            let (source, undefined, warnings) = result?;
            (self.undefined, self.warnings) = (undefined.map(Error::from), warnings);
            sources.push(source);
        }
        Ok((sources, guesses))
    }

    fn build(&mut self, source: Translation) -> Result<Built> {
        let options = source.options.clone();
        let program = RawProgram::build_source(self.context, self.context.devices(), source)
            .map_err(|error| match self.undefined.take() {
                // Drivers say little or nothing about a missing symbol.
                Some(undefined) if !names_a_line(&error.to_string()) => {
                    Error::new(ErrorKind::Link, format!("{undefined}\n{error}"))
                }
                _ => error,
            })?;
        Ok(Built {
            program,
            route: Route::Joined,
            options,
        })
    }

    fn verbatim(&mut self) -> Attempt<Built> {
        let source = verbatim(&self.members[0].sources).ok_or(Setback::Unsuited)?;
        // Only missing symbols are looked for. Source that cannot be read here is the driver's to judge.
        let members = self.members;
        let work = |oracle: &mut Oracle| match Link::new(members, Purpose::OneFile, oracle)
            .map_err(Error::from)
        {
            Ok(link) => Ok((link.undefined().map(Error::from), link.warnings)),
            Err(error) if error.kind() == ErrorKind::Compile => Ok((None, Vec::new())),
            Err(error) => Err(error),
        };
        for result in self
            .targets
            .settle(work, Result::is_ok)
            .map_err(Setback::Final)?
            .0
        {
            (self.undefined, self.warnings) = result.map_err(Setback::Final)?;
        }
        self.build(source).map_err(
            |error| match error.to_string().contains(HEADER_NEEDED_AGAIN) {
                true => Setback::Unsuited,
                false => Setback::Final(error),
            },
        )
    }

    fn joined(&mut self) -> Attempt<Built> {
        // With one kind of device and one set of options, the program can test the guesses itself.
        let will_test = self.options == Difference::None && self.targets.only().is_some();
        loop {
            let (sources, guesses) =
                self.translate(will_test, |link| link.joined().map_err(Setback::failed))?;
            let mut source = self.targets.merge(sources);
            source.source = oracle::guard(&guesses, source.source);
            if self.options == Difference::Code {
                let words = source.options.words().join(" ");
                self.warnings.push(format!(
                    "note: all libraries get the options '{words}', under which none loses accuracy"
                ));
            }
            let built = self.build(source).map_err(Setback::failed)?;
            let options = self.members[0].sources.options.significant();
            if self
                .targets
                .only()
                .is_none_or(|oracle| read_answers(oracle, &options, guesses, &built.program))
            {
                return Ok(built);
            }
        }
    }

    /// Finds the mistakes in a dynamic library's source, by building it as a program.
    fn check_joined(&mut self) -> Attempt<()> {
        match self.joined() {
            // It may lack symbols that its users supply.
            Err(Setback::Failed(error)) if error.kind() == ErrorKind::Link => Ok(()),
            built => built.map(drop),
        }
    }

    /// Compiles the objects of one library, given their sources for each kind of device.
    fn compile(&mut self, sources: Vec<Vec<Translation>>) -> Attempt<Vec<RawProgram>> {
        let mut sources: Vec<_> = sources.into_iter().map(Vec::into_iter).collect();
        let mut objects = Vec::new();
        while let Some(each) = sources.iter_mut().map(Iterator::next).collect() {
            let object = RawProgram::compile_source(self.context, self.targets.merge(each))
                .map_err(Setback::failed)?;
            self.warnings.push(object.log(self.context.devices()));
            objects.push(object);
        }
        Ok(objects)
    }

    fn linked(&mut self, split: Split) -> Attempt<Built> {
        let libraries = 0..self.members.len();
        let write = |link: &Link| {
            if !link.suits_driver_linker(split) {
                return Err(Setback::Unsuited);
            }
            let sources = |library| {
                Ok((
                    link.objects(library, split).map_err(Setback::failed)?,
                    link.is_overridden(library),
                ))
            };
            libraries.clone().map(sources).collect::<Attempt<Vec<_>>>()
        };
        let mut targets = self.translate(false, write)?.0;
        let (mut objects, mut route) = (Vec::new(), Route::Linked);
        for library in libraries {
            let overridden = targets.iter().any(|target| target[library].1);
            match self
                .stored
                .get(library)
                .and_then(Option::as_ref)
                .filter(|_| !overridden && split == Split::Library)
            {
                Some(stored) => {
                    let binaries: Vec<&[u8]> = stored.iter().map(|object| object.binary).collect();
                    objects.push(
                        RawProgram::from_binaries(self.context, &binaries)
                            .map_err(Setback::failed)?,
                    );
                    route = Route::LinkedSlices;
                }
                None => objects.extend(
                    self.compile(
                        targets
                            .iter_mut()
                            .map(|target| std::mem::take(&mut target[library].0))
                            .collect(),
                    )?,
                ),
            }
        }
        let program = RawProgram::link(self.context, &objects).map_err(Setback::failed)?;
        Ok(Built {
            program,
            route,
            options: DriverOptions::default(),
        })
    }
}

/// Whether a driver's log has an error at a line and column, as one about the source does.
fn names_a_line(log: &str) -> bool {
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let has_place = |line: &str| {
        line.split(':')
            .zip(line.split(':').skip(1))
            .any(|(a, b)| is_number(a) && is_number(b))
    };
    log.lines()
        .any(|line| line.contains("error") && has_place(line))
}
