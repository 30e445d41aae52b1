//! The files that go beside the library in cargo's output folder on Linux.

use std::path::Path;
use std::{fs, io};

/// The module of the system's loader has the version of the API, so projects may ask for that.
const PKG_CONFIG_MODULE: &str = "\
libdir=${pcfiledir}/..

Name: OpenCL
Description: clstub, in place of the system's OpenCL loader
Version: 3.0
Libs: -L${libdir} -lOpenCL -Wl,-rpath,${libdir}
";

/// `out` is cargo's `OUT_DIR`, which is `<profile>/build/<package>/out`.
pub fn furnish(out: &Path) -> io::Result<()> {
    let folder = out.ancestors().nth(3);
    let folder = folder.ok_or(io::Error::other("OUT_DIR is not in a build folder"))?;
    // Programs ask for the soname at run time, and without it they would quietly get the system's
    // loader. Those built for i.MX boards ask for the soname of Vivante's driver.
    for name in ["libOpenCL.so.1", "libOpenCL.so.3"] {
        symlink("libOpenCL.so".as_ref(), &folder.join(name))?;
    }

    // `clstub env` shows this folder to other projects' builds. GCC tries a folder of LIBRARY_PATH
    // only after the system's, but FOLDER/../lib or FOLDER/../lib64 before them.
    let drop_in = folder.join("drop-in");
    fs::create_dir_all(drop_in.join("lib"))?;
    let library = drop_in.join("lib/libOpenCL.so");
    symlink("../../libOpenCL.so".as_ref(), &library)?;
    symlink("lib".as_ref(), &drop_in.join("lib64"))?;
    fs::write(drop_in.join("OpenCL.pc"), PKG_CONFIG_MODULE)
}

/// Makes no link on Windows, where that takes a privilege.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if fs::read_link(link).ok().as_deref() != Some(target) {
        // It is fine if there is nothing to remove.
        let _ = fs::remove_file(link);
        std::os::unix::fs::symlink(target, link)?;
    }
    Ok(())
}
