//! Values that are never freed, so that any thread may read them without a lock.

use std::ptr::{from_ref, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

pub fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// As [`forever`], but reuses an equal value from `kept`, so that resets do not add up.
pub fn intern<T: PartialEq>(kept: &mut Vec<&'static T>, value: Box<T>) -> &'static T {
    if let Some(equal) = kept.iter().find(|&&other| *other == *value) {
        return equal;
    }
    let value = Box::leak(value);
    kept.push(value);
    value
}

/// An atomic `Option<&'static T>`.
pub struct Link<T>(AtomicPtr<T>);

impl<T: Sync> Link<T> {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only `'static` references are stored.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    pub fn set(&self, value: Option<&'static T>) {
        let pointer = value.map_or(null_mut(), |value| from_ref(value).cast_mut());
        self.0.store(pointer, Release);
    }
}
