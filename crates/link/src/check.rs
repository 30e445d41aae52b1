//! The linker's verdict where there is no device to ask.

use std::collections::VecDeque;

use crate::error::{ErrorKind, Result};
use crate::limits;
use crate::link::{Link, Purpose};
use crate::oracle::{Oracle, may_vary_by_device};
use crate::sources::Member;
use crate::stack::on_large_stack;

/// Checks the symbols of `members`, and gives the warnings. A `dynamic` library may leave some
/// undefined. An error stands unless some other answers to the conditions on the device remove it.
pub fn check(members: &[Member], dynamic: bool) -> Result<Vec<String>> {
    let purpose = if dynamic {
        Purpose::Library
    } else {
        Purpose::Program
    };
    let link = |oracle: &mut Oracle| {
        let link = Link::new(members, purpose, oracle)?;
        match link.joined() {
            // Files that cannot be joined may still suit a driver's linker.
            Err(error) if error.kind() == ErrorKind::Limit => Err(error),
            _ => Ok(link.warnings),
        }
    };
    on_large_stack(|| {
        let mut typical = Oracle::default();
        match link(&mut typical) {
            Err(error)
                if error.kind() != ErrorKind::Limit
                    && holds_on_another_device(typical, |oracle| link(oracle).is_ok()) =>
            {
                Ok(vec![format!(
                    "warning: unless the device's own macros prevent it, this will not link:\n{error}"
                )])
            }
            verdict => verdict,
        }
    })
}

/// Whether `test` holds on some device that answers otherwise than `tried` guessed. Those that differ
/// in the fewest answers come first.
fn holds_on_another_device(tried: Oracle, test: impl Fn(&mut Oracle) -> bool) -> bool {
    let mut failed = VecDeque::from([tried]);
    let mut allowance = limits::CONDITIONS_EXPLORED;
    while let Some(mut oracle) = failed.pop_front() {
        for (options, guesses) in oracle.take_guesses() {
            for (condition, guess) in guesses
                .into_iter()
                .filter(|(condition, _)| may_vary_by_device(condition))
            {
                let mut other = oracle.clone();
                other.learn(&options, [(condition.clone(), !guess)].into());
                // The devices after this one keep the guess, so that none is tried twice.
                oracle.learn(&options, [(condition, guess)].into());
                if test(&mut other) {
                    return true;
                }
                allowance -= 1;
                if allowance == 0 {
                    return false;
                }
                failed.push_back(other);
            }
        }
    }
    false
}
