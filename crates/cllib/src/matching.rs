//! Chooses the slices that may be used, and says why others may not.

use clstub_opencl::Device;

use crate::graph::Graph;
use crate::library::Library;
use crate::slice::Slice;

/// A slice, and its code once that has been checked.
pub(crate) type Match<'a> = (&'a Slice, &'a [u8]);

/// What a slice must pass, and what to say of one that does not.
type Test<'a> = (&'a dyn Fn(&Slice) -> bool, &'static str);

/// The slice of `library`, one of the graph's, for each of `devices`. Or else the first reason why
/// there is none, as the rest of a sentence about the library.
pub(crate) fn slices<'a>(
    graph: &Graph,
    library: &'a Library,
    devices: &[Device],
) -> Result<Vec<Match<'a>>, String> {
    if library.slices().is_empty() {
        return Err("it has no slice".into());
    }
    let options = graph.options().words();
    // The slices of a library without source were checked when that was removed.
    let inputs = library.has_source().then(|| graph.inputs(library, options));
    let find = |device: &Device| {
        let (name, identity) = (device.name(), device.identity());
        let tests: [Test; 4] = [
            (&|slice| slice.device_name() == name, "does not exist"),
            (
                &|slice| slice.description.device == identity,
                "was made with another driver version, processor, driver settings or cllib",
            ),
            (
                &|slice| slice.load_options() == options,
                "was made for other load options",
            ),
            (
                &|slice| inputs.is_none_or(|inputs| slice.description.inputs == inputs),
                "was made with other contents of its libraries, or another cllib",
            ),
        ];
        let mut left: Vec<&Slice> = library.slices().iter().collect();
        let failed = tests.into_iter().find(|(test, _)| {
            left.retain(|slice| test(slice));
            left.is_empty()
        });
        let problem = failed.map_or("is damaged", |(_, problem)| problem);
        let intact = left
            .into_iter()
            .find_map(|slice| Some((slice, slice.binary()?)));
        intact.ok_or_else(|| format!("its slice for {name} {problem}"))
    };
    devices.iter().map(find).collect()
}
