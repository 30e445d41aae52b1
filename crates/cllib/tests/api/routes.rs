//! When the driver's linker is used, and what happens without it.

use cllib::ffi::*;

use crate::host::*;
use crate::spy::{self, spy};

const FAST: &str = "#ifdef __FAST_RELAXED_MATH__\n#define FAST 1\n#else\n#define FAST 0\n#endif\n";

/// A program with fast maths, and a library that must not get them.
fn mixed_options(host: &Host) -> Linked {
    let source = format!(
        "{FAST} int is_nan(float x) {{ return x != x; }} int fast(void) {{ return FAST; }} int tenth(void) {{ return sizeof(0.1); }}"
    );
    let exact = Lib::dynamic("exact", &source, "-cl-single-precision-constant", &[]);
    let declarations = format!("{FAST} int is_nan(float), fast(void), tenth(void);");
    let source = kernel(
        &declarations,
        &[
            "is_nan(as_float(out[0] + 0x7fc00000))",
            "fast()",
            "FAST",
            "tenth()",
        ],
    );
    let program = host
        .link_source(&source, "-cl-fast-relaxed-math", &[&exact], &[])
        .unwrap();
    let [is_nan, library_fast, program_fast, constant_size] = host.run(&program);
    assert_eq!([is_nan, library_fast], [1, 0]);
    // Oclgrind drops both options.
    if host.driver != OCLGRIND_ICD {
        assert_eq!([program_fast, constant_size], [1, 4]);
    }
    program
}

on_every_driver! {
    fn each_library_keeps_its_options(host) {
        host.assert_linked(&mixed_options(host), CLLIB_ROUTE_LINKED);
    }

    fn a_missing_or_failing_linker_means_one_source(host) {
        spy().no_linker = true;
        assert_eq!(mixed_options(host).route(), CLLIB_ROUTE_JOINED);
        assert_eq!(spy().links, 0);
        Lib::create(host.context(), "int f(void) { return 1; }", "", Some("/f.cllib"), &[]).unwrap();
        assert_fails(Lib::create(host.context(), "int f(void) { return nonsense; }", "", Some("/f.cllib"), &[]), BUILD_FAILURE, &["nonsense"]);

        spy::reset();
        spy().linker_fails = true;
        assert_eq!(mixed_options(host).route(), CLLIB_ROUTE_JOINED);
        assert!(log().contains("built as one source, because clLinkProgram returned"), "{}", log());
    }

    fn language_versions_can_differ(host) {
        let source = "#if __OPENCL_C_VERSION__ == 110\nint set(int *p) { return *p = 11; }\n#endif";
        let old = Lib::dynamic("old", source, "-cl-std=CL1.1", &[]);
        let declarations = "#define JOIN(a, b) a##b\n#define NAME(a, b) JOIN(a, b)\nint set(int *p); static int v120(void) { int x; set(&x); return x; }";
        let program = host.link_source(&kernel(declarations, &["NAME(v, __OPENCL_C_VERSION__)()"]), "-cl-std=CL1.2", &[&old], &[]).unwrap();
        assert_eq!((program.route(), host.run(&program)), (CLLIB_ROUTE_JOINED, [11]));
    }

    fn a_difference_in_const_is_left_to_the_linker(host) {
        let library = Lib::dynamic("read", "int first(const global int *p) { return p[0] + 6; }", "", &[]);
        match host.link_source(&kernel("int first(global int *p);", &["first(out)"]), "", &[&library], &[]) {
            // C does not allow the difference, so where the linker fails the compiler has the last word.
            refused @ Err(_) if host.driver == RUSTICL => assert_fails(refused, BUILD_FAILURE, &["conflicting types for 'first'"]),
            program => assert_eq!(host.run(&program.unwrap()), [6]),
        }
        assert_eq!(spy().links, 1);
    }

    fn warnings_are_errors_only_where_asked(host) {
        let library = Lib::dynamic("old", "int old(void) { char c = 300; return c; }", "", &[]);
        assert_eq!(host.run(&host.link_source(&kernel("int old(void);", &["old()"]), "-Werror", &[&library], &[]).unwrap()), [44]);
        match host.link_source("kernel void k(global char *p) { *p = 300; }", "-Werror", &[&library], &[]) {
            // Oclgrind ignores the option.
            Ok(_) if host.driver == OCLGRIND_ICD => assert!(log().contains("<source>:1:38: warning"), "{}", log()),
            result => assert_fails(result, BUILD_FAILURE, &["<source>:1:38"]),
        }
    }
}

#[test]
fn a_context_with_two_kinds_of_device() {
    in_child(
        concat!(module_path!(), "::a_context_with_two_kinds_of_device"),
        POCL,
        &[("POCL_DEVICES", "basic pthread")],
        |host| {
            assert_eq!(host.session.devices.len(), 2);
            let library = Lib::dynamic(
                "bits",
                "#ifdef CLK_ADDRESS_CLAMP\nint bits(void) { return CHAR_BIT; }\n#endif",
                "",
                &[],
            );
            library.save(std::ptr::null_mut(), "bits.cllib");
            let built = host
                .link_source(
                    &kernel("int bits(void);", &["bits()"]),
                    "",
                    &[&library],
                    &[],
                )
                .unwrap();
            built.save("k.cllib");
            assert_eq!(Lib::load("k.cllib").names(CLLIB_NAMES_SLICES).len(), 2);
            let loaded = host.link_file("k.cllib");
            assert_eq!(loaded.route(), CLLIB_ROUTE_SLICE);
            for program in [built, loaded] {
                assert_eq!(
                    [0, 1].map(|device| host.session.run_on(device, program.raw(), "k", 1, 1)),
                    [[8], [8]]
                );
            }
        },
    );
}
