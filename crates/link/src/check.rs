//! The linker's verdict where there is no device to ask.

use crate::error::{ErrorKind, Result};
use crate::link::Link;
use crate::oracle::Oracle;
use crate::sources::Member;

/// Checks the symbols of `members`, and gives the warnings. A `dynamic` library may leave some undefined.
pub fn check(members: &[Member], dynamic: bool) -> Result<Vec<String>> {
    let mut oracle = Oracle::default();
    match Link::new(members, dynamic, &mut oracle) {
        Ok(link) => Ok(link.warnings),
        Err(error) if error.kind() == ErrorKind::Limit || oracle.take_guesses().is_empty() => {
            Err(error)
        }
        Err(error) => Ok(vec![format!(
            "warning: unless the device's own macros prevent it, this will not link:\n{error}"
        )]),
    }
}
