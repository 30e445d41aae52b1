//! The host's source programs and their kernels, for as long as the host can reach them.
//!
//! A handle is forgotten before the driver frees it, since the driver may reuse its address at once.

use crate::descriptions::Descriptions;
use crate::hit::Hit;
use crate::miss::Miss;
use crate::request::Source;
use crate::sync::lock;
use clstub_api::types::*;
use clstub_store::Digest;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

static PROGRAMS: Mutex<BTreeMap<usize, Arc<Program>>> = Mutex::new(BTreeMap::new());
/// Each kernel, with the number of the host's references to it.
static KERNELS: Mutex<BTreeMap<usize, (Kernel, usize)>> = Mutex::new(BTreeMap::new());

/// What the last build left a program as.
#[derive(Clone)]
pub enum State {
    Unbuilt,
    /// A build with this key failed.
    Failed(Digest),
    Hit(Arc<Hit>),
    /// The driver is building it, and will be asked for the binary.
    Pending(Arc<Miss>),
    Miss(Arc<Miss>),
    /// Only the driver knows.
    Unknown,
}

pub struct Program {
    pub source: Arc<Source>,
    inner: Mutex<Inner>,
}

struct Inner {
    references: usize,
    kernels: usize,
    /// Counts the builds that have begun.
    turn: u64,
    state: State,
    descriptions: Arc<Descriptions>,
    /// The current hit, and earlier ones that still have kernels.
    hits: Vec<Weak<Hit>>,
}

/// One call that builds or compiles a program.
pub struct Turn {
    pub program: Arc<Program>,
    pub previous: State,
    pub has_kernels: bool,
    number: u64,
}

#[derive(Clone)]
pub struct Kernel {
    pub program: Arc<Program>,
    /// The program's state when the kernel was created.
    pub origin: State,
    pub descriptions: Arc<Descriptions>,
}

impl State {
    fn set_superseded(&self, is_superseded: bool) {
        let request = match self {
            Self::Hit(hit) => &hit.request,
            Self::Pending(miss) | Self::Miss(miss) => &miss.request,
            _ => return,
        };
        request.is_superseded.store(is_superseded, Relaxed);
    }
}

impl Program {
    pub fn add(source: Source) {
        let inner = Mutex::new(Inner {
            references: 1,
            kernels: 0,
            turn: 0,
            state: State::Unbuilt,
            descriptions: Arc::default(),
            hits: Vec::new(),
        });
        let (handle, source) = (source.program, Arc::new(source));
        let _replaced = lock(&PROGRAMS).insert(handle, Arc::new(Self { source, inner }));
    }

    pub fn find(handle: cl_program) -> Option<Arc<Self>> {
        lock(&PROGRAMS).get(&(handle as usize)).cloned()
    }

    /// The hit that stands in for the program with this handle.
    pub fn hit(handle: cl_program) -> Option<Arc<Hit>> {
        match Self::find(handle)?.state() {
            State::Hit(hit) => Some(hit),
            _ => None,
        }
    }

    pub fn state(&self) -> State {
        lock(&self.inner).state.clone()
    }

    pub fn hits(&self) -> Vec<Arc<Hit>> {
        let inner = lock(&self.inner);
        inner.hits.iter().filter_map(Weak::upgrade).collect()
    }

    pub fn retain(&self) {
        lock(&self.inner).references += 1;
    }

    pub fn release(self: Arc<Self>) {
        self.count_down(|inner| &mut inner.references);
    }

    fn count_down(self: &Arc<Self>, count: fn(&mut Inner) -> &mut usize) {
        let mut inner = lock(&self.inner);
        *count(&mut inner) = count(&mut inner).saturating_sub(1);
        if inner.references == 0 && inner.kernels == 0 {
            let (mut programs, handle) = (lock(&PROGRAMS), self.source.program);
            if programs
                .get(&handle)
                .is_some_and(|it| Arc::ptr_eq(it, self))
            {
                programs.remove(&handle);
            }
        }
    }

    /// What a kernel that is created now belongs to.
    pub fn kernel(self: Arc<Self>) -> Kernel {
        let inner = lock(&self.inner);
        let (origin, descriptions) = (inner.state.clone(), inner.descriptions.clone());
        drop(inner);
        Kernel {
            program: self,
            origin,
            descriptions,
        }
    }

    pub fn begin(self: Arc<Self>) -> Turn {
        let mut inner = lock(&self.inner);
        inner.turn += 1;
        let previous = std::mem::replace(&mut inner.state, State::Unknown);
        previous.set_superseded(true);
        let (number, has_kernels) = (inner.turn, inner.kernels > 0);
        drop(inner);
        Turn {
            program: self,
            previous,
            has_kernels,
            number,
        }
    }
}

impl Turn {
    /// Gives the program this state, unless another build has begun since. Says whether it did.
    pub fn set(&self, mut state: State) -> bool {
        let mut inner = lock(&self.program.inner);
        let is_latest = inner.turn == self.number;
        if is_latest {
            if let State::Hit(hit) = &state {
                let hit = Arc::downgrade(hit);
                inner
                    .hits
                    .retain(|it| it.strong_count() > 0 && !it.ptr_eq(&hit));
                inner.hits.push(hit);
            }
            inner.descriptions = Arc::default();
            state.set_superseded(false);
            std::mem::swap(&mut inner.state, &mut state);
        }
        drop(inner);
        is_latest
    }
}

impl Kernel {
    pub fn add(&self, handle: cl_kernel) {
        lock(&self.program.inner).kernels += 1;
        let _replaced = lock(&KERNELS).insert(handle as usize, (self.clone(), 1));
    }

    pub fn find(handle: cl_kernel) -> Option<Self> {
        let kernels = lock(&KERNELS);
        kernels.get(&(handle as usize)).map(|it| it.0.clone())
    }

    /// The handle of some kernel of `program`.
    pub fn any_of(program: &Arc<Program>) -> Option<cl_kernel> {
        let kernels = lock(&KERNELS);
        let mut all = kernels.iter();
        let found = all.find(|(_, (kernel, _))| Arc::ptr_eq(&kernel.program, program));
        found.map(|(&handle, _)| handle as _)
    }

    pub fn retain(handle: cl_kernel) {
        if let Some((_, references)) = lock(&KERNELS).get_mut(&(handle as usize)) {
            *references += 1;
        }
    }

    /// Gives the kernel if that was the last reference. Drop it after the driver's own release.
    pub fn release(handle: cl_kernel) -> Option<Self> {
        let mut kernels = lock(&KERNELS);
        let (_, references) = kernels.get_mut(&(handle as usize))?;
        *references -= 1;
        if *references > 0 {
            return None;
        }
        let (kernel, _) = kernels.remove(&(handle as usize))?;
        drop(kernels);
        kernel.program.count_down(|inner| &mut inner.kernels);
        Some(kernel)
    }
}
