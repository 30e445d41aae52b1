//! The build under test, and the tools that go with it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Once, OnceLock};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

pub(crate) fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A command that may run cargo. Build scripts watch the variables that cargo sets for a test, and
/// would run again.
pub fn build_tool(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if [
            "CARGO_PKG_",
            "CARGO_MANIFEST_",
            "OUT_DIR",
            "LD_LIBRARY_PATH",
        ]
        .iter()
        .any(|start| text.starts_with(start))
        {
            command.env_remove(&name);
        }
    }
    command
}

/// The folder of the release build that is under test.
pub fn release_dir() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| Target::current().release_dir())
}

/// What a test's C programs are built for. The tests themselves always run on the host.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Host,
    /// A Rust target that `make cross` has built. For the current one, `CLSTUB_TEST_BUILD` may name
    /// another folder with the library, and `CLSTUB_TEST_SYSROOT` a C library from `.ci/sysroot`.
    Cross(&'static str),
}

impl Target {
    /// The one that `CLSTUB_TEST_TARGET` names, or else the host.
    pub fn current() -> Self {
        static NAME: OnceLock<Option<String>> = OnceLock::new();
        let name = NAME.get_or_init(|| std::env::var("CLSTUB_TEST_TARGET").ok());
        name.as_deref().map_or(Self::Host, Self::Cross)
    }

    /// The folder that `variable` names for this target, if any.
    fn folder_from(self, variable: &str) -> Option<PathBuf> {
        let folder =
            std::env::var_os(variable).filter(|it| !it.is_empty() && self == Self::current());
        folder.map(PathBuf::from)
    }

    pub fn is_windows(self) -> bool {
        matches!(self, Self::Cross(name) if name.contains("-windows-"))
    }

    /// The folder of the release build. The first call brings the host's up to date.
    pub fn release_dir(self) -> PathBuf {
        static BUILD: Once = Once::new();
        if let Some(folder) = self.folder_from("CLSTUB_TEST_BUILD") {
            return folder;
        }
        if let Self::Cross(name) = self {
            let folder = target_dir().join("cross").join(name).join("release");
            assert!(folder.is_dir(), "{name} is not built: run `make cross`");
            return folder;
        }
        BUILD.call_once(|| {
            let mut cargo = build_tool(env!("CARGO"));
            cargo.args(["build", "--release", "--workspace", "--quiet"]);
            let status = cargo.current_dir(root()).status().unwrap();
            assert!(status.success(), "the release build failed");
        });
        target_dir().join("release")
    }

    /// The value of a variable that lists `paths`.
    pub fn list(self, paths: &[PathBuf]) -> String {
        let paths: Vec<&str> = paths.iter().map(|path| path.to_str().unwrap()).collect();
        paths.join(if self.is_windows() { ";" } else { ":" })
    }

    /// What Debian calls the target. The x86-64 Android build goes with the host's tools.
    pub fn gnu_name(self) -> Option<&'static str> {
        match self {
            Self::Host | Self::Cross("x86_64-linux-android") => None,
            Self::Cross(name) if name.starts_with("x86_64-unknown-linux-") => {
                Some("x86_64-linux-gnu")
            }
            Self::Cross(name) if name.starts_with("aarch64-unknown-linux-") => {
                Some("aarch64-linux-gnu")
            }
            Self::Cross("armv7-unknown-linux-gnueabihf") => Some("arm-linux-gnueabihf"),
            Self::Cross("x86_64-pc-windows-gnu") => Some("x86_64-w64-mingw32"),
            Self::Cross("i686-pc-windows-gnu") => Some("i686-w64-mingw32"),
            Self::Cross(name) => panic!("there is no C compiler for {name}"),
        }
    }

    /// The program that compiles C.
    pub fn c_compiler(self) -> PathBuf {
        match (self.folder_from("CLSTUB_TEST_SYSROOT"), self.gnu_name()) {
            (Some(sysroot), _) => sysroot.join("cc"),
            (None, Some(name)) => format!("{name}-gcc").into(),
            (None, None) => "cc".into(),
        }
    }

    /// The command that compiles `source`.
    pub(crate) fn compiler(self, source: &Path) -> Command {
        let is_cxx = source.extension().is_some_and(|it| it == "cpp");
        let Some(name) = self.gnu_name() else {
            return Command::new(if is_cxx { "c++" } else { "cc" });
        };
        let mut command = match is_cxx {
            true => Command::new(format!("{name}-g++")),
            false => Command::new(self.c_compiler()),
        };
        // For the Khronos headers, which are the same everywhere.
        command.args(["-idirafter", "/usr/include"]);
        command
    }

    /// The command that starts `program`.
    pub(crate) fn launcher(self, program: &Path) -> Command {
        let mut command = match self.gnu_name() {
            None => return Command::new(program),
            Some(_) if self.is_windows() => wine(),
            Some(name) => {
                let mut qemu = Command::new(format!("qemu-{}", name.split('-').next().unwrap()));
                let sysroot = self.folder_from("CLSTUB_TEST_SYSROOT");
                qemu.arg("-L")
                    .arg(sysroot.unwrap_or(format!("/usr/{name}").into()));
                qemu
            }
        };
        command.arg(program);
        command
    }
}

/// The Windows installation that the tests use.
pub fn wine_prefix() -> PathBuf {
    target_dir().join("cross/wine")
}

fn wine() -> Command {
    static BOOT: Once = Once::new();
    let command = || {
        let mut wine = Command::new("wine");
        wine.env("WINEPREFIX", wine_prefix())
            .env("WINEDEBUG", "-all");
        // No downloads and no menu entries. Wine's own opencl.dll would win over ours.
        wine.env(
            "WINEDLLOVERRIDES",
            "mscoree,mshtml,winemenubuilder.exe=;opencl=n",
        );
        wine
    };
    BOOT.call_once(|| {
        std::fs::create_dir_all(wine_prefix()).unwrap();
        let boot = command()
            .arg("wineboot")
            .stderr(std::process::Stdio::null())
            .status();
        assert!(boot.expect("wine is missing: run `make cross`").success());
    });
    command()
}
