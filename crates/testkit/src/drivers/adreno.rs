//! Mocks of Qualcomm's libraries, whose sources are in `tests/c/adreno`.

use crate::Scratch;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Adreno {
    /// One library that exports the API, with handles that are not addresses.
    Older,
    /// A Khronos loader that has the driver's name built in.
    Newer,
    /// The same, with a dispatch table that only this loader can read.
    Shifted,
}

impl Adreno {
    pub const ALL: [Self; 3] = [Self::Older, Self::Newer, Self::Shifted];
    pub const INNER: &str = "libOpenCL_adreno.so";

    /// Builds `libOpenCL.so` in `folder`. A loader gets a driver called `inner` beside it, and also
    /// reads the folder `registry`.
    pub fn build(self, scratch: &Scratch, folder: &str, inner: &str, registry: &Path) -> PathBuf {
        let compile = |source: &str, file: &str| {
            let source = format!("tests/c/adreno/{source}");
            let compile = scratch.compile(source, &format!("{folder}/{file}"));
            let variant = format!("{self:?}").to_uppercase();
            compile.shared().define(&[&variant])
        };
        if self == Self::Older {
            return compile("driver.c", "libOpenCL.so").build();
        }
        compile("driver.c", inner).build();
        let settings = [
            format!("-DINNER={inner:?}"),
            format!("-DREGISTRY={registry:?}"),
        ];
        compile("loader.c", "libOpenCL.so").args(settings).build()
    }
}
