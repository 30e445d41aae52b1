//! One call of the program's, as a row of words. All entry points share the code that takes this.

use crate::clock;
use crate::driver::Valid;
use crate::role::Plan;
use clstub_api::types::*;
use clstub_trace_record::entry::Form;
use std::ffi::CStr;

/// Calls an entry point of the layer below with these arguments, and gives its result.
pub type Pass = unsafe fn(&[u64]) -> u64;

pub fn address<T>(pointer: *const T) -> u64 {
    pointer as usize as u64
}

pub fn pointer<T>(address: u64) -> *mut T {
    address as usize as *mut T
}

pub struct Call<'a> {
    pub plan: &'static Plan,
    arguments: &'a mut [u64],
    pass: Pass,
    pub result: u64,
    /// Set when the call has failed. It is 0 for a call that has no error codes.
    pub error: Option<cl_int>,
    /// When the driver was entered and left, in ticks.
    pub times: [u64; 2],
    /// The number of the kernel or the sort of transfer that it enqueued, or 0.
    pub commands: u16,
}

impl<'a> Call<'a> {
    /// # Safety
    /// `pass` and `plan` belong to one entry point, and `arguments` follow OpenCL's rules for it.
    #[inline(always)]
    pub unsafe fn new(plan: &'static Plan, arguments: &'a mut [u64], pass: Pass) -> Self {
        Self {
            plan,
            arguments,
            pass,
            result: 0,
            error: None,
            times: [0; 2],
            commands: 0,
        }
    }

    #[inline(always)]
    pub fn arguments(&self) -> &[u64] {
        self.arguments
    }

    /// The argument at `index`, or 0 if there is none.
    #[inline(always)]
    pub fn at(&self, index: impl Into<Option<usize>>) -> u64 {
        let argument = index.into().and_then(|index| self.arguments.get(index));
        argument.copied().unwrap_or(0)
    }

    pub fn named(&self, name: &str) -> u64 {
        self.at(self.plan.entry.position(name))
    }

    /// The object at `index`, if the driver has accepted it.
    pub fn accepted(&self, index: usize) -> Option<Valid> {
        // SAFETY: the call has succeeded with it.
        (self.error.is_none() && self.at(index) != 0).then(|| unsafe { Valid::new(self.at(index)) })
    }

    /// The object that the call returned.
    pub fn created(&self) -> Option<Valid> {
        // SAFETY: it comes from the driver.
        (self.result != 0).then(|| unsafe { Valid::new(self.result) })
    }

    /// The list that the argument at `index` points to. NULL gives an empty one.
    ///
    /// # Safety
    /// By OpenCL's rules, that argument points to `count` values of type `T`.
    pub unsafe fn list<T>(&self, index: impl Into<Option<usize>>, count: u64) -> &'a [T] {
        let start = pointer::<T>(self.at(index));
        match start.is_null() || !start.is_aligned() {
            true => &[],
            // SAFETY: the caller's promise.
            false => unsafe { std::slice::from_raw_parts(start, count as usize) },
        }
    }

    /// The string at `index`, if that parameter is one.
    pub fn text(&self, index: usize) -> Option<&'a CStr> {
        let is_text = self.plan.entry.parameters.get(index)?.form == Form::Text;
        // SAFETY: OpenCL's strings end with a NUL.
        (is_text && self.at(index) != 0).then(|| unsafe { CStr::from_ptr(pointer(self.at(index))) })
    }

    /// The sizes at `index`, one for each dimension, if that parameter holds such.
    pub fn sizes(&self, index: usize) -> &'a [usize] {
        let parameters = &self.plan.entry.parameters;
        let count = match parameters.get(2) {
            _ if parameters
                .get(index)
                .is_none_or(|it| it.form != Form::Sizes) =>
            {
                0
            }
            Some(it) if it.name == "work_dim" && self.at(2) <= 3 => self.at(2),
            Some(it) if it.name == "work_dim" => 0,
            _ => 3,
        };
        // SAFETY: a launch has `work_dim` sizes, and a region or an origin has three.
        unsafe { self.list(index, count) }
    }

    /// Runs `action` with the argument at `index` replaced by `value`.
    ///
    /// # Safety
    /// The call still follows OpenCL's rules with that value.
    #[inline(always)]
    pub unsafe fn with(&mut self, index: usize, value: u64, action: impl FnOnce(&mut Self)) {
        let original = std::mem::replace(&mut self.arguments[index], value);
        action(self);
        self.arguments[index] = original;
    }

    /// Passes the call on.
    #[inline(always)]
    pub fn run(&mut self) {
        if let Some(index) = self.plan.error {
            return self.run_for_error_at(index);
        }
        self.run_timed();
        self.error = match self.plan.entry.result {
            Form::Signed => Some(self.result as cl_int).filter(|&error| error != CL_SUCCESS),
            _ => (self.result == 0 && self.plan.size.is_some()).then_some(0),
        };
    }

    #[inline(always)]
    fn run_timed(&mut self) {
        let start = clock::ticks();
        // SAFETY: the promises of `new` and `with`.
        self.result = unsafe { (self.pass)(self.arguments) };
        self.times = [start, clock::ticks().max(start)];
    }

    fn run_for_error_at(&mut self, index: usize) {
        let mut own = CL_SUCCESS;
        let place = match self.at(index) {
            0 => &raw mut own,
            given => pointer(given),
        };
        // SAFETY: either place has room for an error code.
        let error = unsafe {
            self.with(index, address(place), Self::run_timed);
            place.read_unaligned()
        };
        self.error = Some(error).filter(|&error| error != CL_SUCCESS);
    }

    /// Fails the call without the driver. Its entry point must return an error code.
    pub fn refuse(&mut self, error: cl_int) {
        (self.result, self.error) = (error as u64, Some(error));
        self.times = [clock::ticks(); 2];
    }
}
