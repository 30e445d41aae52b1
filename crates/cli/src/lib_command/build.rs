//! `clstub lib build`.

use super::compiler_flags::CompilerFlags;
use super::progress::say;
use super::search::{Search, open_all};
use super::{depfile, devices, labels, output};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::Args;
use cllib::{Context, Graph, InstallName, Kind, Library, LoadOptions, Recipe, Source};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Make a library from OpenCL C source, and compile it to find its errors
#[derive(Args)]
#[command(after_help = "Examples:
  clstub lib build --dynamic a.cl b.cl --install-name @loader_path/libutil.cllib -o libutil.cllib
  clstub lib build k.cl -Iinclude -DTILE=16 -cl-mad-enable -L. -lutil -o k.cllib -MF k.d
  clstub lib build blur.cllib sharpen.cllib -o default.cllib")]
pub struct Arguments {
    /// Source files, dynamic libraries to link against, and kernel libraries to combine
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// The library file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Make a dynamic library of functions, not a library of kernels
    #[arg(long)]
    dynamic: bool,
    /// Where programs will find it: an absolute path, @loader_path/… or @executable_path/…
    /// [default: @loader_path/ and the output's file name]
    #[arg(long, value_name = "NAME", requires = "dynamic")]
    install_name: Option<String>,
    /// Export only these functions and data. The library's own files still share the others
    #[arg(long = "export", value_name = "NAME,…", value_delimiter = ',')]
    exports: Option<Vec<String>>,
    /// Store this header for the library's users, even if no source file includes it
    #[arg(long = "header", value_name = "FILE")]
    headers: Vec<PathBuf>,
    #[command(flatten)]
    flags: CompilerFlags,
    /// Link against libNAME.cllib, from the -L folders or the output's
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
    #[command(flatten)]
    search: Search,
    /// Check the source under these load options, which are not stored. May be repeated
    #[arg(long = "variant", value_name = "OPTIONS", allow_hyphen_values = true,
        value_parser = LoadOptions::parse, default_value = "", hide_default_value = true)]
    variants: Vec<LoadOptions>,
    /// Write the files that were read as a rule for Make or Ninja. -MF FILE is the same
    #[arg(long, short_alias = 'F', value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// The first letter of -MF, which the parser takes for two flags.
    #[arg(short = 'M', hide = true, requires = "depfile")]
    make: bool,
    /// Compile on the device with this text in its or its driver's name [default: the first]
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// Check only the symbols, as for source that no driver here can compile
    #[arg(long, conflicts_with = "device")]
    no_compile: bool,
}

fn as_sources(paths: &[PathBuf]) -> Vec<Source<'_>> {
    paths.iter().map(|path| Source::File(path)).collect()
}

impl Arguments {
    fn install_name(&self) -> Result<InstallName> {
        if let Some(name) = &self.install_name {
            return Ok(name.clone().try_into()?);
        }
        let name = self.output.file_name().and_then(|name| name.to_str());
        let name =
            name.context("the output's name cannot be an install name; give --install-name")?;
        Ok(InstallName::beside_loader(name)?)
    }

    fn find_library(&self, name: &str) -> Result<PathBuf> {
        let file = format!("lib{name}.cllib");
        let folders = self.search.library_dirs.iter().map(PathBuf::as_path);
        let folders = folders.chain(self.output.parent());
        let tried: Vec<PathBuf> = folders.map(|folder| folder.join(&file)).collect();
        if let Some(path) = tried.iter().find(|path| path.exists()) {
            return Ok(path.clone());
        }
        let tried: Vec<_> = tried.iter().map(|path| path.to_string_lossy()).collect();
        bail!("cannot find -l{name}; tried {}", tried.join(", "))
    }

    /// The new library, and the files that it was made from.
    fn make_library(&self) -> Result<(Library, Vec<PathBuf>)> {
        let inputs = self.inputs.iter().cloned();
        let (mut libraries, sources): (Vec<_>, Vec<_>) =
            inputs.partition(|path| output::has_library_name(path));
        for name in &self.libraries {
            libraries.push(self.find_library(name)?);
        }
        let recipe = Recipe {
            sources: &as_sources(&sources),
            headers: &as_sources(&self.headers),
            options: self.flags.options()?,
            exports: self.exports.clone().map(FromIterator::from_iter),
            install_name: self.dynamic.then(|| self.install_name()).transpose()?,
            libraries: &open_all(&libraries)?,
            variants: &self.variants,
        };
        let (library, mut read) = recipe.build()?;
        read.extend(libraries);
        Ok((library.located_at(&self.output)?, read))
    }

    /// A context on the device to compile on. Says so if there is none.
    fn context(&self) -> Result<Option<Context>> {
        if self.no_compile {
            return Ok(None);
        }
        let device = devices::select(self.device.as_deref())?.into_iter().next();
        if device.is_none() {
            say(
                "warning: no OpenCL driver with a device was found, so the source was not compiled; `clstub doctor` says why",
            );
        }
        Ok(device.as_ref().map(Context::new).transpose()?)
    }

    fn check_source(&self, graph: &Graph) -> Result<()> {
        let context = self.context()?;
        for variant in &self.variants {
            let log = cllib::check(
                context.as_ref(),
                &graph.clone().with_options(variant.clone()),
            );
            let log = log.map_err(|error| {
                let variant = labels::variant(variant.words());
                anyhow!("cannot build {}{variant}:\n{error}", self.output.display())
            })?;
            // Some drivers fill the log of a clean build with remarks on their progress.
            if log.contains("warning") {
                say(&log);
            }
        }
        Ok(())
    }

    /// Points out what is allowed, but seldom meant.
    fn advise(&self, library: &Library) {
        let (output, names) = (self.output.display(), library.names());
        if library.kind() == Kind::Kernels && names.kernels.is_empty() {
            say(&format!(
                "warning: {output} has no kernel; a library of functions needs --dynamic"
            ));
        }
        for name in self.exports.iter().flatten() {
            if !names.exports.contains(name) && !names.kernels.contains(name) {
                say(&format!(
                    "warning: --export {name}: {output} has no such function or data to export"
                ));
            }
        }
        let dependencies = library.dependencies().iter();
        for name in dependencies.filter(|name| !name.follows_executable()) {
            let path = name.path(library.folder(), None).ok();
            if let Some(path) = path.filter(|path| !path.exists()) {
                say(&format!(
                    "note: {output} will need {name}, which is {}; nothing is there yet",
                    path.display()
                ));
            }
        }
    }

    fn dependency_rule(
        &self,
        depfile: &Path,
        library: &Library,
        inputs: &[&Path],
    ) -> Result<Vec<u8>> {
        output::check_not_input(depfile, inputs.iter().copied())?;
        output::check_replaceable(depfile, "a dependency file", depfile::recognises)?;
        ensure!(
            library.clone().located_at(depfile)?.path() != library.path(),
            "the dependency file and the output are both {}",
            depfile.display()
        );
        depfile::text(&self.output, inputs)
    }
}

pub fn run(arguments: Arguments) -> Result<()> {
    let (library, read) = arguments.make_library()?;
    let mut inputs: Vec<&Path> = read.iter().map(PathBuf::as_path).collect();
    output::check_not_input(&arguments.output, inputs.iter().copied())?;
    output::check_library(&arguments.output)?;
    let graph = Graph::resolve(&library, &arguments.search.linkage()?)?;
    output::check_not_input(&arguments.output, graph.files())?;
    let mut named: HashSet<_> = inputs.iter().flat_map(|path| path.canonicalize()).collect();
    inputs.extend(graph.files().filter(|&file| named.insert(file.into())));
    let depfile = arguments.depfile.as_deref();
    let rule = depfile.map(|depfile| arguments.dependency_rule(depfile, &library, &inputs));
    let rule = rule.transpose()?;

    arguments.check_source(&graph)?;
    arguments.advise(&library);
    // The rule comes first: a new library with an old rule could miss a later change.
    if let Some((depfile, rule)) = depfile.zip(rule) {
        output::write(depfile, &rule)?;
    }
    output::update(&arguments.output, || {
        let old = Library::open(&arguments.output).ok();
        let unchanged = old.filter(|old| old.has_source() && old.digest() == library.digest());
        Ok(library.adding(unchanged.iter().flat_map(Library::slices).cloned()))
    })
}
