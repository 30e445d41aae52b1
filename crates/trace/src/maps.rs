//! The hash map and the lock that the tracer's tables use.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Its hash is quick, and asks the system for no random numbers.
pub type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
