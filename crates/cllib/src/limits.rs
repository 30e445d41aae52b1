//! The limits on library files. `docs/cllib-format.md` lists them, and the linker's, for users.

pub use clstub_link::limits::*;

pub const FILE_BYTES: Limit = limit(1 << 30, "bytes in a library file");
pub const SOURCE_BYTES: Limit = limit(64 << 20, "bytes of source in a library");
pub const MANIFEST_BYTES: Limit = limit(64 << 20, "bytes in a library's manifest");
pub const FILES: Limit = limit(4096, "source files and headers in a library");
pub const SLICES: Limit = limit(1024, "slices in a library");
pub const LIBRARIES: Limit = limit(4096, "libraries in a program");
pub const DEPENDENCY_DEPTH: Limit = limit(1024, "levels of dependencies");
