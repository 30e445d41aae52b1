use super::*;

const SYSTEM: System = System {
    default_paths: &["/first.so", "second.so"],
    registries: &[],
    flatpak: None,
    well_known: &["known.so"],
    ..system::LINUX
};

fn settings(variables: &[(&str, &str)], privileged: bool) -> Settings {
    let read = |name: &str| {
        variables
            .iter()
            .find(|pair| pair.0 == name)
            .map(|pair| pair.1.into())
    };
    Settings::new(read, privileged, &SYSTEM)
}

fn names(candidates: Vec<Candidate>) -> Vec<String> {
    candidates
        .iter()
        .map(|candidate| candidate.name.display().to_string())
        .collect()
}

#[test]
fn the_chain_is_in_order_and_its_values_are_no_lists() {
    let variables = [(CHAIN[3], "d"), (CHAIN[2], "c"), (CHAIN[0], "a:b")];
    assert_eq!(
        names(settings(&variables, false).chain()),
        ["a:b", "c", "d"]
    );
}

#[test]
fn filenames_go_in_front_and_vendors_replace_the_rest() {
    let beyond = |variables: &[_]| names(settings(variables, false).beyond_chain());
    assert_eq!(
        beyond(&[(FILENAMES, "a")]),
        ["a", "/first.so", "second.so", "known.so"]
    );
    assert_eq!(
        beyond(&[(FILENAMES, "a"), (VENDORS, "v"), (VENDOR_PATH, "p")]),
        ["a", "v"]
    );
    assert_eq!(beyond(&[(VENDOR_PATH, "p")]), ["p"]);
}

#[test]
fn a_privileged_process_ignores_every_variable_and_says_so() {
    let variables: Vec<_> = CHOOSERS
        .into_iter()
        .chain(OTHERS)
        .chain(ENVIRONMENTS)
        .map(|name| (name, "1"))
        .collect();
    let settings = settings(&variables, true);
    assert!(settings.chain().is_empty() && !settings.debug);
    assert!(
        settings
            .layers()
            .iter()
            .all(|layer| layer.source == "layer folder")
    );
    assert_eq!(
        names(settings.beyond_chain()),
        ["/first.so", "second.so", "known.so"]
    );
    assert_eq!(settings.ignored().len(), variables.len());
}

#[test]
fn the_default_platform_is_an_index_into_the_list() {
    let index = |value| {
        settings(&[(DEFAULT_PLATFORM, value)], false)
            .default_platform(2)
            .ok()
    };
    assert_eq!(
        ["0", "1", "2", "-1", "x"].map(index),
        [Some(0), Some(1), None, None, None]
    );
}
