//! The environment variables that the library and its layers read.

pub const SO_PATH: &str = "LIBOPENCL_SO_PATH";
/// The chain: each names one driver, and the first that works serves alone.
pub const CHAIN: [&str; 4] = [
    SO_PATH,
    "LIBOPENCL_SO_PATH_2",
    "LIBOPENCL_SO_PATH_3",
    "LIBOPENCL_SO_PATH_4",
];
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";
pub const VENDORS: &str = "OCL_ICD_VENDORS";
pub const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
pub const DEFAULT_PLATFORM: &str = "OCL_ICD_DEFAULT_PLATFORM";

pub const SORT: &str = "OCL_ICD_PLATFORM_SORT";
pub const DEBUG: &str = "LIBOPENCL_DEBUG";
pub const LAYERS: &str = "OPENCL_LAYERS";
pub const LAYER_PATH: &str = "OPENCL_LAYER_PATH";
pub const CACHE: &str = "LIBOPENCL_CACHE";
pub const CACHE_SIZE: &str = "LIBOPENCL_CACHE_SIZE";
pub const CACHE_FILL: &str = "LIBOPENCL_CACHE_FILL";
pub const TRACE: &str = "LIBOPENCL_TRACE";
pub const TRACE_ALSO: &str = "LIBOPENCL_TRACE_ALSO";
pub const TRACE_DUMP: &str = "LIBOPENCL_TRACE_DUMP";

pub const CONDA_PREFIX: &str = "CONDA_PREFIX";
pub const PYOPENCL_HOME: &str = "PYOPENCL_HOME";

/// Those that decide which drivers a program gets.
pub const CHOOSERS: [&str; 8] = [
    CHAIN[0],
    CHAIN[1],
    CHAIN[2],
    CHAIN[3],
    FILENAMES,
    VENDORS,
    VENDOR_PATH,
    DEFAULT_PLATFORM,
];
/// The rest of those that a user sets for the library's sake.
pub const OTHERS: [&str; 6] = [SORT, DEBUG, LAYERS, LAYER_PATH, CACHE, TRACE];
/// Those that only the layers read.
pub const OF_LAYERS: [&str; 4] = [CACHE_SIZE, CACHE_FILL, TRACE_ALSO, TRACE_DUMP];
/// Those that other tools set, and that lead to a registry of drivers.
pub const ENVIRONMENTS: [&str; 2] = [PYOPENCL_HOME, CONDA_PREFIX];
