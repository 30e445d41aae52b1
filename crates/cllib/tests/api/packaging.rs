//! What a product ships: chosen exports, combined libraries, and libraries that need no other file.

use std::fs;
use std::path::Path;
use std::ptr::null_mut;

use cllib::ffi::*;
use cllib::{Graph, Library, Linkage};

use crate::host::*;
use crate::plan::Plan;
use crate::spy::{self, spy};

fn graph(path: &str) -> Graph {
    Graph::resolve(
        &Library::open(Path::new(path)).unwrap(),
        &Linkage::default(),
    )
    .unwrap()
}

/// `k.cllib`, with a slice, over `base.cllib`. It gives `N`, which is 1 unless it is set.
fn sliced_program(host: &Host) {
    make_dynamic(
        "base.cllib",
        &["int base(void) { return N; /* trade secret */ }"],
        "-DN=1",
        &[],
    );
    make(
        "k.cllib",
        None,
        &[&kernel("int base(void);", &["base()"])],
        "",
        &["base.cllib"],
    );
    Lib::load("k.cllib").save(host.context(), "k.cllib");
}

on_every_driver! {
    fn a_library_keeps_what_it_does_not_export(host) {
        let library = |name: &str, value: i32| {
            let user = format!("int helper(void); int {name}(void) {{ return helper(); }}");
            let plan = Plan {
                sources: &[("user.cl", &user), ("helper.cl", &format!("int helper(void) {{ return {value}; }}"))],
                exports: Some(&[name]),
                install_name: Some(&format!("/{name}.cllib")),
                ..Plan::default()
            };
            plan.create(host.context()).unwrap().save(null_mut(), "saved.cllib");
            Lib::load("saved.cllib")
        };
        let (a, b) = (library("a", 1), library("b", 2));
        assert_eq!(a.names(CLLIB_NAMES_EXPORTS), ["a"]);
        let inserted = Lib::dynamic("new", "int helper(void) { return 3; }", "", &[]);
        let source = kernel("int a(void), b(void), helper(void);", &["a()", "b()", "helper()"]);
        for options in ["", "-cl-mad-enable"] {
            assert_eq!(host.run(&host.link_source(&source, options, &[&a, &b], &[&inserted]).unwrap()), [1, 2, 3]);
        }
        assert_fails(host.link_source(&source, "", &[&a, &b], &[]), LINK_FAILURE, &["missing symbol 'helper'"]);
    }

    fn kernel_libraries_combine_and_keep_their_options_and_dependencies(host) {
        for (name, kernel, value) in [("a", "k", 1), ("b", "second", 2)] {
            let util = format!("{name}/util.cllib");
            make_dynamic(&util, &[&format!("int {name}(void) {{ return {value}0; }}")], "", &[]);
            let source = format!("int {name}(void); static int own(void) {{ return N; }} kernel void {kernel}(global int *out) {{ *out = {name}() + own(); }}");
            make(&format!("{name}/k.cllib"), None, &[&source], &format!("-DN={value}"), &[&util]);
        }
        let (a, b) = (Lib::load("a/k.cllib"), Lib::load("b/k.cllib"));
        let both = Plan { libraries: &[&a, &b, &a], ..Plan::default() }.create(null_mut()).unwrap();
        assert_eq!(both.names(CLLIB_NAMES_KERNELS), ["k", "second"]);
        let program = host.link(&both, &[], &[]).unwrap();
        assert_eq!(["k", "second"].map(|kernel| host.session.run_on(0, program.raw(), kernel, 1, 1)), [[11], [22]]);

        let clash = Plan { sources: &[("new.cl", &kernel("", &["1"]))], libraries: &[&a], ..Plan::default() };
        assert_fails(clash.create(null_mut()), LINK_FAILURE, &["duplicate symbol 'k'", "new.cl:2", "k0.cl:1"]);
        let options = Plan { libraries: &[&a, &b], options: Some("-DN=3"), ..Plan::default() };
        assert_fails(options.create(null_mut()), INVALID_VALUE, &["combined libraries keep their own"]);
    }

    fn a_bundled_library_needs_no_file_and_keeps_its_slices(host) {
        sliced_program(host);
        let bundled = Lib::from_data(&graph("k.cllib").bundled().to_bytes().unwrap(), None).unwrap();
        fs::remove_file("base.cllib").unwrap();
        let program = host.link(&bundled, &[], &[]).unwrap();
        assert_eq!((program.route(), host.run(&program)), (CLLIB_ROUTE_SLICE, [1]));
        let inserted = Lib::dynamic("new", "int base(void) { return 9; }", "", &[]);
        assert_eq!(host.run(&host.link(&bundled, &[], &[&inserted]).unwrap()), [9]);
    }

    fn a_library_without_source_loads_only_where_a_slice_matches(host) {
        sliced_program(host);
        let load = |path, load_options| Plan { path: Some(path), load_options, ..Plan::default() }.link(host);
        load("k.cllib", "-DN=2").unwrap().save("k.cllib");
        graph("k.cllib").without_source().unwrap().save(Path::new("closed.cllib")).unwrap();
        fs::remove_file("base.cllib").unwrap();
        let bytes = fs::read("closed.cllib").unwrap();
        assert!(memchr::memmem::find(&bytes, b"trade secret").is_none());
        assert_eq!(["", "-DN=2"].map(|options| host.run(&load("closed.cllib", options).unwrap())), [[1], [2]]);
        load("closed.cllib", "").unwrap().save("closed.cllib");
        assert_eq!(host.load_and_run("closed.cllib"), Ok([1]));

        let refused = |options, reason| assert_fails(load("closed.cllib", options), CLLIB_UNAVAILABLE, &["closed.cllib has no source", reason, &host.driver_version()]);
        refused("-DN=3", "other load options");
        spy().altered_property = Some(clstub_api::types::CL_DEVICE_NAME);
        refused("", "does not exist");
        spy::reset();
        spy().binaries_rejected = true;
        refused("", "rejected");
        let (closed, inserted) = (Lib::load("closed.cllib"), Lib::dynamic("new", "int base(void) { return 9; }", "", &[]));
        assert_fails(host.link(&closed, &[], &[&inserted]), LINK_FAILURE, &["no library can be inserted"]);
        assert_fails(Plan { libraries: &[&closed], ..Plan::default() }.create(null_mut()), INVALID_VALUE, &["cannot be combined"]);
    }
}
