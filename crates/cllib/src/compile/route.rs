//! Which ways of building a program to try, and in what order. No driver is called.
//!
//! One source is the first choice, because drivers cache it and their linkers are slow and brittle.
//! The linker comes first where it gives something: each library's own options, or a stored object
//! for a driver that would otherwise compile the library at every start.

use clstub_link::{Member, Split};

/// How a program was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// From a slice of the kernel library. Nothing was compiled.
    Slice,
    /// By building all the libraries as one source.
    Joined,
    /// By the driver's linker, from each library's source.
    Linked,
    /// By the driver's linker, with the slice of at least one dynamic library.
    LinkedSlices,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    /// The only source file, as it was written.
    Verbatim,
    Joined,
    Linked(Split),
}

/// How the libraries' options differ, as far as they can change the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    None,
    /// Only in `-cl-std`. Code for an older version keeps its meaning in a newer.
    Standard,
    Code,
}

impl Difference {
    pub fn among(members: &[Member]) -> Self {
        let first = members[0].sources.options.significant();
        let difference = |member: &Member| match member.sources.options.significant() {
            options if options == first => Self::None,
            options if options.differs_in_standard_at_most(&first) => Self::Standard,
            _ => Self::Code,
        };
        members.iter().map(difference).max().unwrap_or(Self::None)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub libraries: usize,
    pub files: usize,
    pub options: Difference,
    /// Some dynamic library has a slice for every device.
    pub stored_objects: bool,
    /// Every device's driver keeps what it builds from source.
    pub caches_source: bool,
    pub has_linker: bool,
}

pub(super) fn choose(facts: Facts) -> Vec<Way> {
    if facts.files == 1 {
        return vec![Way::Verbatim, Way::Joined];
    }
    let linker_gains =
        facts.options == Difference::Code || (facts.stored_objects && !facts.caches_source);
    let by_library = facts.has_linker && linker_gains;
    // Files that cannot be joined are compiled apart, unless the libraries' objects were just that.
    let by_file = facts.has_linker && !(by_library && facts.files == facts.libraries);
    let ways = [
        (by_library, Way::Linked(Split::Library)),
        (true, Way::Joined),
        (by_file, Way::Linked(Split::File)),
    ];
    ways.into_iter()
        .filter_map(|(wanted, way)| wanted.then_some(way))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Way::*;
    use super::*;

    #[test]
    fn the_linker_comes_first_only_where_it_gains() {
        let usual = Facts {
            libraries: 2,
            files: 3,
            options: Difference::None,
            stored_objects: false,
            caches_source: true,
            has_linker: true,
        };
        let (libraries, files, options) = (
            Linked(Split::Library),
            Linked(Split::File),
            Difference::Code,
        );
        for (facts, ways) in [
            (usual, &[Joined, files][..]),
            (
                Facts {
                    libraries: 1,
                    files: 1,
                    ..usual
                },
                &[Verbatim, Joined],
            ),
            (
                Facts {
                    options: Difference::Standard,
                    ..usual
                },
                &[Joined, files],
            ),
            (Facts { options, ..usual }, &[libraries, Joined, files]),
            (
                Facts {
                    options,
                    files: 2,
                    ..usual
                },
                &[libraries, Joined],
            ),
            (
                Facts {
                    options,
                    has_linker: false,
                    ..usual
                },
                &[Joined],
            ),
            (
                Facts {
                    stored_objects: true,
                    ..usual
                },
                &[Joined, files],
            ),
            (
                Facts {
                    stored_objects: true,
                    caches_source: false,
                    ..usual
                },
                &[libraries, Joined, files],
            ),
        ] {
            assert_eq!(choose(facts), ways);
        }
    }
}
