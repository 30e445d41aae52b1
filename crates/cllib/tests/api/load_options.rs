//! Options that are given when a program is loaded.

use std::ptr::null_mut;

use cllib::ffi::*;

use crate::host::*;
use crate::plan::Plan;
use crate::spy::{self, spy};

/// `k.cllib` gives its own `TILE`, its dependency's, and the size of its dependency's `REAL`.
fn tiled_program() {
    let tile = "int tile(void) { return TILE; } int width(void) { return sizeof(REAL); }";
    make_dynamic("tile.cllib", &[tile], "-DTILE=4 -DREAL=float -Werror", &[]);
    let source = kernel(
        "int tile(void), width(void);",
        &["TILE", "tile()", "width()"],
    );
    make("k.cllib", None, &[&source], "-DTILE=2", &["tile.cllib"]);
}

fn load(host: &Host, load_options: &str) -> Result<Linked, Failure> {
    let path = Some("k.cllib");
    Plan {
        path,
        load_options,
        ..Plan::default()
    }
    .link(host)
}

on_every_driver! {
    fn they_reach_every_library_and_have_slices_of_their_own(host) {
        tiled_program();
        let result = |options| {
            let program = load(host, options).unwrap();
            (program.route() == CLLIB_ROUTE_SLICE, host.run(&program))
        };
        load(host, "").unwrap().save("k.cllib");
        assert_eq!(result("-DTILE=16 -DREAL=short"), (false, [16, 16, 2]));
        load(host, "-DTILE=16 -DREAL=short").unwrap().save("k.cllib");
        assert!(load(host, "-DTILE=8").is_ok() && log().contains("other load options"), "{}", log());
        assert_eq!(result("-DTILE=8"), (false, [8, 8, 4]));

        spy().no_compiler = true;
        assert_eq!(result(""), (true, [2, 4, 4]));
        assert_eq!(result(" -D REAL=short -DTILE=1  -DTILE=16\n"), (true, [16, 16, 2]));
        assert_fails(load(host, "-DTILE=16 -DREAL=short -cl-mad-enable"), CLLIB_UNAVAILABLE, &["has no compiler"]);
        // SAFETY: the arguments are valid.
        let program = outcome(|code| unsafe { cllibLoadProgramWithOptions(host.context(), c"k.cllib".as_ptr(), c"-DREAL=short -DTILE=16".as_ptr(), code) });
        assert_eq!(host.session.run_on(0, program.unwrap(), "k", 1, 3), [16, 16, 2]);
        spy::reset();
        assert_fails(load(host, "-UREAL"), BUILD_FAILURE, &["tile0.cl:1", "REAL"]);
        assert_fails(load(host, "-I inc"), INVALID_VALUE, &["-I inc cannot be a load option"]);
    }

    fn a_dependency_s_stored_object_is_not_used_under_other_options(host) {
        tiled_program();
        Lib::load("tile.cllib").save(host.context(), "tile.cllib");
        spy::reset();
        let source = kernel("int tile(void);", &["tile()"]);
        let plan = Plan {
            sources: &[("k.cl", &source)],
            options: Some("-cl-mad-enable"),
            libraries: &[&Lib::load("tile.cllib")],
            load_options: "-DTILE=32",
            ..Plan::default()
        };
        assert_eq!(host.run(&plan.link(host).unwrap()), [32]);
        assert_eq!(spy().binaries, 0);
    }

    fn they_choose_the_language_version_and_the_header(host) {
        let source = kernel("#include CONFIG", &["VALUE", "__OPENCL_C_VERSION__"]);
        let plan = Plan {
            sources: &[("k.cl", &source)],
            headers: &[("small.h", "#define VALUE 1")],
            options: Some("-cl-std=CL1.2"),
            load_options: "-DCONFIG=<small.h> -cl-std=CL1.1",
            ..Plan::default()
        };
        let library = plan.create(null_mut()).unwrap();
        let plan = Plan { library: Some(&library), load_options: plan.load_options, ..Plan::default() };
        assert_eq!(host.run(&plan.link(host).unwrap()), [1, 110]);
    }
}
