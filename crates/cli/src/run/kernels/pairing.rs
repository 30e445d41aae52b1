//! Decides which launch of one run corresponds to which of another.

use clstub_capture_record::Listed;
use std::collections::{HashMap, VecDeque};

pub fn has_one_thread(launches: &[Listed]) -> bool {
    launches.iter().all(|one| one.thread == launches[0].thread)
}

/// For each launch of `ours`, the index of its counterpart in `theirs`.
///
/// One thread's launches correspond in order. Several threads or processes take turns differently
/// in each run, so there a launch gets the free one that is most like it. Among equals, that is
/// the one which follows the counterpart of the thread's last launch, and else the earliest.
pub fn counterparts(ours: &[Listed], theirs: &[Listed]) -> Vec<Option<usize>> {
    if has_one_thread(ours) && has_one_thread(theirs) {
        let indices = 0..ours.len();
        return indices
            .map(|at| (at < theirs.len()).then_some(at))
            .collect();
    }
    let mut alike = HashMap::<_, VecDeque<_>>::new();
    let (mut follower, mut latest) = (vec![None; theirs.len()], HashMap::new());
    for (at, launch) in theirs.iter().enumerate() {
        for key in launch.likeness.into_iter().enumerate() {
            alike.entry(key).or_default().push_back(at);
        }
        if let Some(previous) = latest.insert(launch.thread, at) {
            follower[previous] = Some(at);
        }
    }

    let (mut is_taken, mut expected) = (vec![false; theirs.len()], HashMap::new());
    let choose = |launch: &Listed| {
        let next: Option<usize> = expected.get(&launch.thread).copied().flatten();
        let mut keys = launch.likeness.into_iter().enumerate();
        let chosen = keys.find_map(|(level, key)| {
            let queue = alike.get_mut(&(level, key))?;
            next.filter(|&at| !is_taken[at] && theirs[at].likeness[level] == key)
                .or_else(|| std::iter::from_fn(|| queue.pop_front()).find(|&at| !is_taken[at]))
        })?;
        is_taken[chosen] = true;
        expected.insert(launch.thread, follower[chosen]);
        Some(chosen)
    };
    ours.iter().map(choose).collect()
}
