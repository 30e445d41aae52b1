//! Debian's drivers, which `make setup` installs, and mocks of those that no package has.

mod adreno;

pub use adreno::Adreno;

use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Driver {
    /// A value for `LIBOPENCL_SO_PATH`.
    pub library: &'static str,
    /// Its `CL_PLATFORM_NAME`.
    pub platform: &'static str,
}

pub const POCL: Driver = Driver {
    library: "libpocl.so.2",
    platform: "Portable Computing Language",
};
pub const RUSTICL: Driver = Driver {
    library: "libRusticlOpenCL.so.1",
    platform: "rusticl",
};
pub const CLOVER: Driver = Driver {
    library: "libMesaOpenCL.so.1",
    platform: "Clover",
};
pub const OCLGRIND_ICD: Driver = Driver {
    library: "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    platform: "Oclgrind",
};
/// The same driver, built to export the API.
pub const OCLGRIND_RUNTIME: Driver = Driver {
    library: "/usr/lib/oclgrind/liboclgrind-rt.so",
    platform: "Oclgrind",
};

pub const ALL: [Driver; 5] = [POCL, RUSTICL, CLOVER, OCLGRIND_ICD, OCLGRIND_RUNTIME];

/// A file in the system's library folder.
pub fn system_library(name: &str) -> PathBuf {
    let path = PathBuf::from(format!(
        "/usr/lib/{}-linux-gnu/{name}",
        std::env::consts::ARCH
    ));
    assert!(
        path.exists(),
        "{} is missing: run `make setup`",
        path.display()
    );
    path
}

/// The system's loader.
pub fn ocl_icd() -> PathBuf {
    system_library("libOpenCL.so.1")
}
