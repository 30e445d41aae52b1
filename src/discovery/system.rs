//! Where each system keeps its drivers. Plain data, so that every list is tested on any host.

#[cfg(any(windows, test))]
pub mod windows;

use super::candidate::{Candidate, Step};
use super::registry::Registries;
use std::path::PathBuf;

pub struct System {
    /// Tried in order until one is a driver. They include those of the C stub.
    pub default_paths: &'static [&'static str],
    /// Folders of `.icd` files.
    pub registries: &'static [&'static str],
    /// The registry inside a Flatpak.
    pub flatpak: Option<&'static str>,
    /// Drivers that are often installed but not registered.
    pub well_known: &'static [&'static str],
    /// Folders of `.lay` files.
    pub layer_folders: &'static [&'static str],
}

pub const HOST: &System = if cfg!(all(target_os = "android", target_pointer_width = "64")) {
    &ANDROID_64
} else if cfg!(target_os = "android") {
    &ANDROID_32
} else if cfg!(target_os = "macos") {
    &MACOS
} else if cfg!(windows) {
    &NO_FIXED_PATHS
} else {
    &LINUX
};

/// Windows says where its system folder is, and has its own kind of registry: see `windows`.
pub const NO_FIXED_PATHS: System = System {
    default_paths: &[],
    registries: &[],
    flatpak: None,
    well_known: &[],
    layer_folders: &[],
};

pub const LINUX: System = System {
    default_paths: &[
        "/usr/lib/libOpenCL.so",
        "/usr/local/lib/libOpenCL.so",
        "/usr/local/lib/libpocl.so",
        "/usr/lib64/libOpenCL.so",
        "/usr/lib32/libOpenCL.so",
        "libOpenCL.so",
    ],
    registries: &[
        "/etc/OpenCL/vendors",
        "/run/opengl-driver/etc/OpenCL/vendors",
    ],
    flatpak: if cfg!(target_arch = "x86_64") {
        Some("/usr/lib/x86_64-linux-gnu/GL/OpenCL/vendors")
    } else if cfg!(target_arch = "aarch64") {
        Some("/usr/lib/aarch64-linux-gnu/GL/OpenCL/vendors")
    } else if cfg!(target_arch = "x86") {
        Some("/usr/lib/i386-linux-gnu/GL/OpenCL/vendors")
    } else if cfg!(target_arch = "arm") {
        Some("/usr/lib/arm-linux-gnueabihf/GL/OpenCL/vendors")
    } else {
        None
    },
    well_known: &[
        "libnvidia-opencl.so.1",
        "libMaliOpenCL.so.1",
        "libmali.so.1",
        "libVivanteOpenCL.so",
    ],
    layer_folders: &["/etc/OpenCL/layers"],
};

/// A process can load only the libraries of its own word size, which are in `$lib`.
macro_rules! android {
    ($lib:literal) => {
        System {
            default_paths: &[
                concat!("/vendor/", $lib, "/libOpenCL.so"),
                concat!("/system/vendor/", $lib, "/libOpenCL.so"),
                concat!("/system/", $lib, "/libOpenCL.so"),
                "libOpenCL.so",
                "libOpenCL-pixel.so",
                "libOpenCL-car.so",
                concat!("/vendor/", $lib, "/egl/libGLES_mali.so"),
                concat!("/system/vendor/", $lib, "/egl/libGLES_mali.so"),
                concat!("/system/", $lib, "/egl/libGLES_mali.so"),
                "libGLES_mali.so",
                "libmali.so",
                concat!("/vendor/", $lib, "/libPVROCL.so"),
                concat!("/system/vendor/", $lib, "/libPVROCL.so"),
                concat!("/system/", $lib, "/libPVROCL.so"),
                concat!("/data/data/org.pocl.libs/files/", $lib, "/libpocl.so"),
            ],
            registries: &["/system/vendor/Khronos/OpenCL/vendors"],
            flatpak: None,
            well_known: &[],
            layer_folders: &["/system/vendor/Khronos/OpenCL/layers"],
        }
    };
}

const ANDROID_64: System = android!("lib64");
const ANDROID_32: System = android!("lib");

const MACOS: System = System {
    default_paths: &[
        "libOpenCL.so",
        "/System/Library/Frameworks/OpenCL.framework/OpenCL",
    ],
    registries: &["/etc/OpenCL/vendors"],
    flatpak: None,
    well_known: &[],
    layer_folders: &["/etc/OpenCL/layers"],
};

impl System {
    /// The candidates when no variable gives the list. `environments` are more registries, each with
    /// the variable that led to it.
    pub fn candidates(&self, mut environments: Vec<(&'static str, PathBuf)>) -> Vec<Candidate> {
        let defaults = self.default_paths.iter();
        let mut all: Vec<_> = defaults
            .map(|path| Candidate::new(Step::Default, "default path", path))
            .collect();
        #[cfg(windows)]
        all.extend(windows::drivers());
        let mut registries = Registries::default();
        for folder in self.registries {
            all.extend(registries.read(Step::Registry, "registry", folder.as_ref()));
        }
        environments.extend(self.flatpak.map(|folder| ("Flatpak", folder.into())));
        for (source, folder) in environments {
            all.extend(registries.read(Step::Environment, source, &folder));
        }
        let well_known = self.well_known.iter();
        all.extend(
            well_known.map(|name| Candidate::new(Step::WellKnown, "well-known driver", name)),
        );
        all
    }
}

#[cfg(test)]
mod tests;
