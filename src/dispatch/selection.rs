//! What the calls that take no object see.

use crate::driver::{Driver, Platform};
use clstub_api::types::cl_platform_id;
use std::cell::Cell;
use std::ptr::null;

#[derive(Default, PartialEq)]
pub struct Selection {
    /// What `clGetPlatformIDs` lists.
    pub ids: Vec<cl_platform_id>,
    pub default: Option<cl_platform_id>,
    /// The same as `ids`, except that a driver which is still starting has none yet.
    pub platforms: Vec<&'static Platform>,
}

// SAFETY: OpenCL handles may be used from any thread.
unsafe impl Sync for Selection {}

impl Selection {
    pub fn new(platforms: Vec<&'static Platform>, default: usize) -> Self {
        let ids: Vec<_> = platforms.iter().map(|platform| platform.id).collect();
        Self {
            default: ids.get(default).copied(),
            ids,
            platforms,
        }
    }

    /// The first platform whose objects have no dispatch table.
    pub fn opaque(&self) -> Option<&'static Platform> {
        self.platforms.iter().copied().find(|it| it.is_opaque())
    }

    /// The first platform, if its driver exports the API.
    pub fn exporter(&self) -> Option<&'static Platform> {
        self.platforms.first().copied().filter(|it| it.by_exports)
    }
}

/// What a driver or a layer sees if it calls us while this thread searches. A driver that calls its
/// own functions by name does that, because the dynamic linker binds those names to us.
#[derive(Default)]
pub struct Draft {
    pub selection: Selection,
    /// The driver that this thread is calling.
    pub driver: Option<&'static Driver>,
}

thread_local! {
    static DRAFT: Cell<*const Draft> = const { Cell::new(null()) };
}

impl Draft {
    /// Shows this draft to the calls that this thread makes during `work`.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = DRAFT.replace(self);
        let result = work();
        DRAFT.set(outer);
        result
    }

    /// Calls `read` with this thread's draft, if it is searching.
    pub fn with<T>(read: impl FnOnce(Option<&Self>) -> T) -> T {
        // SAFETY: the pointer is set only while `during` borrows the draft, further up this stack.
        read(unsafe { DRAFT.get().as_ref() })
    }
}
