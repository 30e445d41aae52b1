//! Gets linked source through a driver: as one joined source, or as objects for the driver's linker.
//!
//! Joining is the first choice, because drivers cache it and their linkers are slow and brittle.
//! The linker is used where it gives something: each library's own options, or a stored object
//! for a driver that would otherwise compile the library at every start.

use crate::driver::{DeviceFacts, RawProgram};
use crate::error::{ErrorKind, Result, fail};
use crate::limits;
use clstub_link::DriverOptions;
use clstub_link::Link;
use clstub_link::Member;
use clstub_link::oracle::{self, Answers, Oracle, PROBE_KERNEL};
use clstub_opencl::{Context, Device};
use clstub_store::Digest;

/// How a program was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// From a slice of the kernel library. Nothing was compiled.
    Slice,
    /// By building all the libraries as one source.
    Joined,
    /// By the driver's linker, from each library's source.
    Linked,
    /// By the driver's linker, with the slice of at least one dynamic library.
    LinkedSlices,
}

/// A dynamic library's compiled object for one device.
pub(crate) struct StoredObject<'a> {
    pub binary: &'a [u8],
    pub device: Digest,
    /// How the device answered the library's conditions.
    pub conditions: Answers,
}

pub(crate) struct Built {
    pub program: RawProgram,
    pub route: Route,
    /// What `clBuildProgram` needs for its binary.
    pub options: DriverOptions,
}

/// One kind of device in the context, and what is known of its macros.
struct Target<'a> {
    device: &'a Device,
    oracle: Oracle,
}

pub(crate) struct Compiler<'a> {
    context: &'a Context,
    members: &'a [Member],
    targets: Vec<Target<'a>>,
    /// The libraries' stored objects, where they match.
    objects: Vec<Option<Vec<&'a [u8]>>>,
    dynamic: bool,
    rounds: usize,
    /// Warnings, and why a faster way was not taken.
    pub notes: Vec<String>,
}

impl<'a> Compiler<'a> {
    pub fn new(context: &'a Context, members: &'a [Member]) -> Self {
        let targets = Device::distinct(context.devices())
            .map(|device| Target {
                device,
                oracle: Oracle::new(device.traits()),
            })
            .collect();
        Self {
            context,
            members,
            dynamic: false,
            targets,
            objects: vec![None; members.len()],
            rounds: 0,
            notes: Vec::new(),
        }
    }

    /// Lets the build use slices. `objects` has an entry for each member, with one for each device.
    pub fn use_stored_objects(&mut self, objects: Vec<Option<Vec<StoredObject<'a>>>>) {
        for (index, found) in objects.into_iter().enumerate() {
            let options = self.options(index).significant();
            for object in found.iter().flatten() {
                for target in &mut self.targets {
                    if target.device.identity() == object.device {
                        target.oracle.learn(&options, object.conditions.clone());
                    }
                }
            }
            self.objects[index] =
                found.map(|found| found.iter().map(|object| object.binary).collect());
        }
    }

    fn options(&self, library: usize) -> &'a DriverOptions {
        &self.members[library].sources.options
    }

    fn has_linker(&self) -> bool {
        self.targets.iter().all(|target| target.device.has_linker())
    }

    /// Builds the root, a kernel library, with all that it needs.
    pub fn executable(&mut self) -> Result<Built> {
        let root = self.options(0).significant();
        let others = (1..self.objects.len()).map(|library| self.options(library).significant());
        let same_options = others.clone().all(|other| other == root);
        let same_code = others
            .clone()
            .all(|other| other.differs_in_standard_at_most(&root));
        let objects_help = self.objects.iter().any(Option::is_some)
            && !self
                .targets
                .iter()
                .all(|target| target.device.caches_source_builds());
        let wants_linker = (!same_code || objects_help) && self.has_linker();
        loop {
            // With one kind of device and one set of options, the program can test the guesses itself.
            let (links, guesses) =
                self.link(same_options && !wants_linker && self.targets.len() == 1)?;
            let may_clash = !same_options || links.iter().any(Link::may_clash_when_joined);
            let linker_suits = || links.iter().all(Link::suits_driver_linker);
            if wants_linker && linker_suits() {
                match self.through_linker(&links) {
                    Ok(built) => return Ok(built),
                    Err(error) if error.kind() == ErrorKind::Compile => return Err(error),
                    Err(error) => self.notes.push(format!(
                        "note: the libraries are built as one source, because {error}"
                    )),
                }
            }
            let built = match self.joined(&links, &guesses) {
                Err(error) if may_clash && !wants_linker && self.has_linker() && linker_suits() => {
                    // The guesses were right, or the joined source would have been a probe that builds.
                    return self.through_linker(&links).map_err(|_| error);
                }
                built => built?,
            };
            if self.learn(0, &root, guesses, &built.program) {
                return Ok(built);
            }
        }
    }

    /// Compiles the root, a dynamic library, on its own. Also gives the device's answers to its conditions.
    /// Without a linker there are no objects, so the source is only checked.
    pub fn object(&mut self) -> Result<Option<(RawProgram, Answers)>> {
        self.dynamic = true;
        let (links, none) = self.link(false)?;
        self.notes.extend_from_slice(&links[0].warnings);
        if self.has_linker() {
            let answers = self.targets[0].oracle.facts(&self.options(0).significant());
            return Ok(Some((self.compile(&links, 0)?, answers)));
        }
        if links.iter().all(|link| link.warnings.is_empty()) {
            self.joined(&links, &none)?;
        }
        Ok(None)
    }

    /// Links for each target. Guesses are put to the driver first, unless the caller `will_test`
    /// them; but a link that fails is never blamed on the user until they have been.
    fn link(&mut self, will_test: bool) -> Result<(Vec<Link<'a>>, Answers)> {
        loop {
            self.rounds += 1;
            limits::CONDITION_ROUNDS.check(self.rounds)?;
            let (members, dynamic) = (self.members, self.dynamic);
            let links: Vec<Result<Link>> = self
                .targets
                .iter_mut()
                .map(|target| Ok(Link::new(members, dynamic, &mut target.oracle)?))
                .collect();
            if will_test && links.iter().all(Result::is_ok) {
                let guesses = self.targets[0]
                    .oracle
                    .take_guesses()
                    .into_values()
                    .next()
                    .unwrap_or_default();
                return Ok((links.into_iter().collect::<Result<_>>()?, guesses));
            }
            let mut right = true;
            for target in 0..self.targets.len() {
                for (options, guesses) in self.targets[target].oracle.take_guesses() {
                    let device = std::slice::from_ref(self.targets[target].device);
                    let probe = self
                        .program(oracle::probe(&guesses))?
                        .build(device, &options)?;
                    right &= self.learn(target, &options, guesses, &probe);
                }
            }
            if right {
                return Ok((links.into_iter().collect::<Result<_>>()?, Answers::new()));
            }
        }
    }

    /// Reads the facts from a program that tested `guesses`, and says whether all were right.
    fn learn(
        &mut self,
        target: usize,
        options: &DriverOptions,
        mut guesses: Answers,
        program: &RawProgram,
    ) -> bool {
        let right = guesses.is_empty() || !program.has_kernel(PROBE_KERNEL);
        for (index, answer) in guesses.values_mut().enumerate().filter(|_| !right) {
            *answer ^= program.has_kernel(&oracle::probe_kernel(index));
        }
        self.targets[target].oracle.learn(options, guesses);
        right
    }

    fn program(&self, source: Vec<u8>) -> Result<RawProgram> {
        if let Some(target) = self
            .targets
            .iter()
            .find(|target| !target.device.supports_dynamic_libraries())
        {
            fail!(
                NoOpenCl,
                "{} has no compiler, and {} has no slice for it",
                target.device.name(),
                self.members[0].label
            );
        }
        RawProgram::from_source(self.context, source)
    }

    /// One source for the whole context, with a branch for each target if they differ.
    fn source(
        &self,
        links: &[Link],
        write: impl Fn(&Link) -> clstub_link::Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let mut sources = links
            .iter()
            .map(write)
            .collect::<clstub_link::Result<Vec<_>>>()?;
        if sources.iter().all(|source| *source == sources[0]) {
            return Ok(sources.swap_remove(0));
        }
        let oracles: Vec<&Oracle> = self.targets.iter().map(|target| &target.oracle).collect();
        let mut text = b"#if 0\n".to_vec();
        for (oracle, source) in oracles.iter().zip(sources) {
            text.extend(format!("#elif {}\n", oracle.distinguishing_condition(&oracles)).bytes());
            text.extend(source);
        }
        text.extend(b"#else\n#error cllib cannot tell this context's devices apart\n#endif\n");
        Ok(text)
    }

    fn joined(&self, links: &[Link], guesses: &Answers) -> Result<Built> {
        let options = DriverOptions::common(
            &(0..self.objects.len())
                .map(|library| self.options(library))
                .collect::<Vec<_>>(),
        )?;
        let source = oracle::guard(guesses, self.source(links, |link| link.joined(&options))?);
        let program = self
            .program(source)?
            .build(self.context.devices(), &options)?;
        Ok(Built {
            program,
            route: Route::Joined,
            options,
        })
    }

    fn compile(&mut self, links: &[Link], library: usize) -> Result<RawProgram> {
        let source = self.source(links, |link| link.object(library))?;
        let object = self
            .program(source)?
            .compile(self.context.devices(), self.options(library))?;
        self.notes.push(object.log(self.context.devices()));
        Ok(object)
    }

    fn through_linker(&mut self, links: &[Link]) -> Result<Built> {
        let (mut objects, mut route) = (Vec::new(), Route::Linked);
        for library in 0..self.objects.len() {
            let stored = self.objects[library]
                .as_ref()
                .filter(|_| !links.iter().any(|link| link.is_overridden(library)));
            objects.push(match stored {
                Some(binaries) => {
                    route = Route::LinkedSlices;
                    RawProgram::from_binaries(self.context, binaries)?
                }
                None => self.compile(links, library)?,
            });
        }
        Ok(Built {
            program: RawProgram::link(self.context, &objects)?,
            route,
            options: DriverOptions::default(),
        })
    }
}
