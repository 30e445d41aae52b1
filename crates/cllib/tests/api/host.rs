//! A host program for the tests: a scratch folder, a context, and the C API in safe wrappers.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::ptr::{null, null_mut};

use cllib::ffi::*;
use cllib::{Library, Options, Source};
use clstub_opencl::{Api, Device};
pub use clstub_testkit::drivers::{Driver, OCLGRIND_ICD, POCL, RUSTICL};
use clstub_testkit::{Run, Scratch, release_dir};

use crate::opencl::{CL, LOADER_VARIABLE, Object, Session};
use crate::spy;

/// Makes a test for each driver out of each function. It gets a `Host`, and a new working folder.
macro_rules! on_every_driver {
    ($(fn $name:ident($host:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn body($host: &Host) $body

            on_every_driver!(@tests pocl: POCL, oclgrind: OCLGRIND_ICD, rusticl: RUSTICL);
        }
    )*};
    (@tests $($test:ident: $driver:ident),*) => {$(
        #[test]
        fn $test() {
            crate::host::in_child(concat!(module_path!(), "::", stringify!($test)), clstub_testkit::drivers::$driver, &[], body);
        }
    )*};
}

const CHILD_VARIABLE: &str = "CLLIB_TEST_CHILD";

/// Runs the test `test` again in a process that has `driver`, and there calls `body`.
pub fn in_child(test: &str, driver: Driver, variables: &[(&str, &str)], body: fn(&Host)) {
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        // SAFETY: the spy gives OpenCL's functions, or stand-ins with their signatures.
        assert_eq!(unsafe { cllibUseOpenCL(Some(spy::lookup), null_mut()) }, 0);
        return body(&Host {
            session: Session::open(),
            driver,
        });
    }
    let folder = Scratch::new();
    let mut run = Run::new(std::env::current_exe().unwrap())
        .args(["--exact", test.split_once("::").unwrap().1, "--nocapture"])
        .in_dir(folder.dir())
        .driver(driver.library)
        .env(CHILD_VARIABLE, "1")
        .env(LOADER_VARIABLE, release_dir().join("libOpenCL.so"))
        // Drivers' compilers run on the test's thread.
        .env("RUST_MIN_STACK", (16 << 20).to_string());
    run.0.envs(variables.iter().copied());
    assert!(run.ok().stdout.contains("1 passed"));
}

pub const BUILD_FAILURE: i32 = -11;
pub const LINK_FAILURE: i32 = -17;
pub const INVALID_VALUE: i32 = -30;

pub fn c(text: &str) -> CString {
    CString::new(text).unwrap()
}

pub fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: cllib gives null or a C string.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.map(|text| text.to_string_lossy().into_owned())
}

pub fn log() -> String {
    text(cllibGetLog()).unwrap()
}

/// An error code and its log.
pub type Failure = (i32, String);

pub fn outcome<T>(call: impl FnOnce(*mut i32) -> *mut T) -> Result<*mut T, Failure> {
    let mut code = 1;
    let object = call(&raw mut code);
    assert_eq!(object.is_null(), code != 0, "{}", log());
    if code == 0 {
        Ok(object)
    } else {
        Err((code, log()))
    }
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, Failure>, code: i32, words: &[&str]) {
    let Err((actual, log)) = result else {
        panic!("no error, where {words:?} was expected")
    };
    assert_eq!(actual, code, "{log}");
    assert!(
        words.iter().all(|word| log.contains(word)),
        "{words:?} is not all in: {log}"
    );
}

/// A kernel `k` that stores each of the comma-separated `values`.
pub fn kernel(declarations: &str, values: &[&str]) -> String {
    let stores: String = values
        .iter()
        .enumerate()
        .map(|(index, value)| format!("    out[{index}] = {value};\n"))
        .collect();
    format!("{declarations}\nkernel void k(global int *out) {{\n{stores}}}\n")
}

pub fn write(path: &str, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(Path::new(".").join(path).parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

/// Writes a library file as `clstub lib build` does, without any check. Its sources are named after it.
pub fn make(
    path: &str,
    install_name: Option<&str>,
    sources: &[&str],
    options: &str,
    libraries: &[&str],
) {
    let stem = Path::new(path).file_stem().unwrap().to_str().unwrap();
    let names: Vec<String> = (0..sources.len())
        .map(|index| format!("{stem}{index}.cl"))
        .collect();
    let sources: Vec<_> = names
        .iter()
        .zip(sources)
        .map(|(name, text)| Source::Text {
            name,
            text: text.as_bytes(),
        })
        .collect();
    let libraries: Vec<_> = libraries
        .iter()
        .map(|path| Library::open(Path::new(path)).unwrap())
        .collect();
    let install_name = install_name.map(|name| name.to_owned().try_into().unwrap());
    write(
        path,
        Library::new(
            &sources,
            Options::parse(options).unwrap(),
            install_name,
            &libraries,
        )
        .unwrap()
        .to_bytes()
        .unwrap(),
    );
}

/// A dynamic library that sits beside its users.
pub fn make_dynamic(path: &str, sources: &[&str], options: &str, libraries: &[&str]) {
    make(
        path,
        Some(&format!(
            "@loader_path/{}",
            path.rsplit('/').next().unwrap()
        )),
        sources,
        options,
        libraries,
    );
}

pub struct Lib(pub cllib_library);

impl Lib {
    pub fn try_load(path: &str) -> Result<Self, Failure> {
        // SAFETY: the arguments are valid.
        outcome(|code| unsafe { cllibLoadLibrary(c(path).as_ptr(), code) }).map(Self)
    }

    pub fn load(path: &str) -> Self {
        Self::try_load(path).unwrap()
    }

    pub fn from_data(data: &[u8], folder: Option<&str>) -> Result<Self, Failure> {
        let folder = folder.map(c);
        // SAFETY: the arguments are valid.
        outcome(|code| unsafe {
            cllibLoadLibraryFromData(data.as_ptr().cast(), data.len(), optional(&folder), code)
        })
        .map(Self)
    }

    pub fn create(
        context: Object,
        source: &str,
        options: &str,
        install_name: Option<&str>,
        libraries: &[&Lib],
    ) -> Result<Self, Failure> {
        let (install_name, list) = (install_name.map(c), handles(libraries));
        // SAFETY: the arguments are valid.
        outcome(|code| unsafe {
            cllibCreateLibrary(
                context,
                c(source).as_ptr(),
                c(options).as_ptr(),
                optional(&install_name),
                list.len() as u32,
                list.as_ptr(),
                code,
            )
        })
        .map(Self)
    }

    /// A dynamic library in memory.
    pub fn dynamic(name: &str, source: &str, options: &str, libraries: &[&Lib]) -> Self {
        Self::create(
            null_mut(),
            source,
            options,
            Some(&format!("@loader_path/{name}.cllib")),
            libraries,
        )
        .unwrap()
    }

    pub fn names(&self, which: u32) -> Vec<String> {
        // SAFETY: the handle is live.
        unsafe {
            let count = cllibGetNameCount(self.0, which);
            assert!(cllibGetName(self.0, which, count).is_null());
            (0..count)
                .map(|index| text(cllibGetName(self.0, which, index)).unwrap())
                .collect()
        }
    }

    /// With slices for the devices of `context`, unless that is null.
    pub fn save(&self, context: Object, path: &str) {
        // SAFETY: the arguments are valid.
        let code = unsafe { cllibSaveLibrary(self.0, context, c(path).as_ptr()) };
        assert_eq!(code, 0, "{}", log());
    }
}

impl Drop for Lib {
    fn drop(&mut self) {
        // SAFETY: the handle is live.
        assert_eq!(unsafe { cllibReleaseLibrary(self.0) }, 0);
    }
}

pub fn optional(text: &Option<CString>) -> *const c_char {
    text.as_ref().map_or(null(), |text| text.as_ptr())
}

pub fn handles(libraries: &[&Lib]) -> Vec<cllib_library> {
    libraries.iter().map(|library| library.0).collect()
}

pub struct Linked(pub cllib_program);

impl Linked {
    pub fn route(&self) -> u32 {
        // SAFETY: the handle is live.
        unsafe { cllibGetRoute(self.0) }
    }

    pub fn raw(&self) -> Object {
        // SAFETY: the handle is live.
        unsafe { cllibGetProgram(self.0) }
    }

    pub fn save(&self, path: &str) {
        // SAFETY: the arguments are valid.
        let code = unsafe { cllibSaveProgram(self.0, c(path).as_ptr()) };
        assert_eq!(code, 0, "{}", log());
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        // SAFETY: the handle is live.
        assert_eq!(unsafe { cllibReleaseProgram(self.0) }, 0);
    }
}

pub struct Host {
    pub session: Session,
    pub driver: Driver,
}

impl Host {
    pub fn context(&self) -> Object {
        self.session.context
    }

    /// The driver, as a slice names it.
    pub fn driver_version(&self) -> String {
        // SAFETY: the table is a libOpenCL's, and the device is one of its own.
        let device =
            unsafe { Device::borrow_raw(Api::from_table(&CL).unwrap(), self.session.devices[0]) };
        device.unwrap().driver().into()
    }

    /// What the kernel `k` stores.
    pub fn run<const N: usize>(&self, program: &Linked) -> [i32; N] {
        self.session
            .run_on(0, program.raw(), "k", 1, N)
            .try_into()
            .unwrap()
    }

    /// Loads a file the short way, and runs its kernel `k`.
    pub fn load_and_run<const N: usize>(&self, path: &str) -> Result<[i32; N], Failure> {
        // SAFETY: the arguments are valid.
        let program =
            outcome(|code| unsafe { cllibLoadProgram(self.context(), c(path).as_ptr(), code) })?;
        let values = self.session.run_on(0, program, "k", 1, N);
        // SAFETY: the program is ours to release.
        assert_eq!(unsafe { CL.clReleaseProgram(program) }, 0);
        Ok(values.try_into().unwrap())
    }

    pub fn link(
        &self,
        library: &Lib,
        libraries: &[&Lib],
        inserted: &[&Lib],
    ) -> Result<Linked, Failure> {
        let (list, first) = (handles(libraries), handles(inserted));
        // SAFETY: the arguments are valid.
        outcome(|code| unsafe {
            cllibLinkLibrary(
                self.context(),
                library.0,
                list.len() as u32,
                list.as_ptr(),
                first.len() as u32,
                first.as_ptr(),
                code,
            )
        })
        .map(Linked)
    }

    pub fn link_file(&self, path: &str) -> Linked {
        self.link(&Lib::load(path), &[], &[]).unwrap()
    }

    pub fn link_source(
        &self,
        source: &str,
        options: &str,
        libraries: &[&Lib],
        inserted: &[&Lib],
    ) -> Result<Linked, Failure> {
        let (list, first) = (handles(libraries), handles(inserted));
        // SAFETY: the arguments are valid.
        outcome(|code| unsafe {
            cllibLinkSource(
                self.context(),
                c(source).as_ptr(),
                c(options).as_ptr(),
                list.len() as u32,
                list.as_ptr(),
                first.len() as u32,
                first.as_ptr(),
                code,
            )
        })
        .map(Linked)
    }

    /// Checks that the driver's linker made `program`. rusticl's fails on some valid code.
    #[track_caller]
    pub fn assert_linked(&self, program: &Linked, route: u32) {
        assert!(spy::spy().links > 0, "the linker was not tried: {}", log());
        let excused = self.driver == RUSTICL && log().contains("clLinkProgram returned");
        assert_eq!(
            program.route(),
            if excused { CLLIB_ROUTE_JOINED } else { route },
            "{}",
            log()
        );
    }
}
