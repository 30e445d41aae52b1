//! Small programs whose meaning is easily changed, each against what the driver makes of it alone.

use std::ptr::null_mut;

use cllib::ffi::*;
use clstub_api::types::*;

use crate::host::*;
use crate::opencl::{CL, Object};
use crate::plan::Plan;
use crate::spy::{self, spy};

/// Names that make each file clash with [`NEIGHBOUR`], so that it must be edited.
const CLASH: &str = "static int own(void) { return 1; }\n";
const NEIGHBOUR: &str =
    "static int own(void) { return 2; } static int h(void) { return 3; } typedef long wide;
    kernel void neighbour(global int *out) { *out = own() + h() + (wide)__COUNTER__; }";

/// Checks that the kernel `k` of `source` stores `expected` alone, as one file, and as a library.
/// Gives the route that the library took.
#[track_caller]
fn assert_means<const N: usize>(
    host: &Host,
    source: &str,
    options: &str,
    expected: [i32; N],
) -> u32 {
    let alone = host.session.build(source, options).unwrap();
    assert_eq!(host.session.run_on(0, alone, "k", 1, N), expected, "alone");
    assert_eq!(
        host.run(&host.link_source(source, options, &[], &[]).unwrap()),
        expected,
        "as one file"
    );
    let library = Lib::dynamic("case", source, options, &[]);
    let warnings = if options.contains("-Werror") {
        "-Werror"
    } else {
        ""
    };
    match host.link_source(NEIGHBOUR, warnings, &[&library], &[]) {
        Ok(program) => {
            assert_eq!(host.run(&program), expected, "as a library");
            program.route()
        }
        // rusticl's linker fails on some valid code.
        refused if host.driver == RUSTICL => {
            assert_fails(refused, LINK_FAILURE, &["might change what this means"]);
            CLLIB_ROUTE_LINKED
        }
        Err((_, log)) => panic!("{log}"),
    }
}

/// The type and the name of a kernel's argument.
fn argument(program: Object, kernel: &str, index: u32) -> [String; 2] {
    // SAFETY: the program is built, and the buffer has the room that is stated.
    unsafe {
        let kernel = CL.clCreateKernel(program, c(kernel).as_ptr(), null_mut());
        let texts = [CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_NAME].map(|name| {
            let mut buffer = [0; 100];
            assert_eq!(
                CL.clGetKernelArgInfo(
                    kernel,
                    index,
                    name,
                    buffer.len(),
                    buffer.as_mut_ptr().cast(),
                    null_mut()
                ),
                0
            );
            text(buffer.as_ptr()).unwrap()
        });
        assert_eq!(CL.clReleaseKernel(kernel), 0);
        texts
    }
}

on_every_driver! {
    fn the_drivers_preprocessor_decides(host) {
        let declarations = format!("{CLASH}
            #define N(a, b, c, ...) c
            #define COUNT(...) N(0, ##__VA_ARGS__, 1, 0)
            #define FAST\u{a0}1
            #ifdef FAST
            #define TAKEN 1
            #endif
            #define uint int
            #define R_1 8
            #define R_cl_khr_global_int32_base_atomics 4
            #define PASTE_(a, b) a##b
            #define PASTE(a, b) PASTE_(a, b)
            #define F(a, ...) a __VA_OPT__(+10)
            static int h(void) {{ return sizeof __func__; }}");
        let values = ["COUNT()", "TAKEN", "as_uint(-1.0f) >> 31", "PASTE(R_, cl_khr_global_int32_base_atomics)", "F(1, 2)", "h()", "own()", "__COUNTER__"];
        assert_eq!(assert_means(host, &kernel(&declarations, &values), "", [1, 1, -1, 8, 11, 2, 1, 0]), CLLIB_ROUTE_JOINED);
    }

    fn warnings_that_macros_suppress_stay_away(host) {
        let source = format!("{CLASH}#define ZERO(x) ((x) == 0)\n#define BOTH(x) if (ZERO(x)) x += own()
            kernel void k(global int *out) {{ int v = out[0]; if (ZERO(v)) out[0] = 5; BOTH(v); out[1] = v; }}");
        assert_eq!(assert_means(host, &source, "-Werror", [5, 1]), CLLIB_ROUTE_JOINED);
    }

    fn names_that_only_the_driver_sees_are_not_lost(host) {
        // The driver's `as_uint` names `uint`, and so the file's own `wide`.
        let source = kernel(&format!("{CLASH}typedef int wide;\n#define uint wide"), &["as_uint(-1.0f) >> 31", "own()"]);
        assert_means(host, &source, "", [-1, 1]);
        // An expansion that compilers may differ on holds a name that must be renamed.
        let source = kernel(&format!("{CLASH}#define F(a, ...) own() __VA_OPT__(+10)"), &["F(1, 2)"]);
        assert_eq!(assert_means(host, &source, "", [11]), CLLIB_ROUTE_LINKED);
        spy().no_linker = true;
        let library = Lib::dynamic("case", &source, "", &[]);
        assert_fails(host.link_source(NEIGHBOUR, "", &[&library], &[]), LINK_FAILURE, &["<source>:4 (@loader_path/case.cllib)", "__VA_OPT__"]);
    }

    fn a_condition_that_cllib_misreads_is_corrected(host) {
        // `CHAR_BIT` is pasted as the driver's value, which cllib does not know.
        let declarations = "#define P(a, b) a##b\n#define Q(a, b) P(a, b)\n#define IS_8 1\n#if Q(IS_, CHAR_BIT)\n#define V 5\n#else\n#error not the driver's branch\n#endif";
        assert_eq!(assert_means(host, &kernel(declarations, &["V"]), "", [5]), CLLIB_ROUTE_JOINED);
        let source = kernel("#if L'\\u00e9' == 233\n#define V 7\n#else\n#define V 8\n#endif", &["V"]);
        assert_eq!(host.run(&host.link_source(&source, "", &[&Lib::dynamic("idle", "", "", &[])], &[]).unwrap()), [7]);
    }

    fn options_are_read_as_drivers_read_them(host) {
        write("o'brien/one.h", "#define ONE 1");
        write("a\\b/two.h", "#define TWO 2");
        let source = kernel("#include <one.h>\n#include <two.h>", &["ONE + TWO + CH"]);
        let options = "-DCH='a' -I o'brien -I a\\b";
        if host.driver == POCL {
            assert_means(host, &source, options, [100]);
        } else {
            assert_eq!(host.run(&host.link_source(&source, options, &[], &[]).unwrap()), [100]);
        }
        // The driver's header comes after the options, and has the last word.
        let source = kernel("", &["CHAR_BIT"]);
        let alone = host.session.run_on(0, host.session.build(&source, "-DCHAR_BIT=9").unwrap(), "k", 1, 1);
        assert_means(host, &source, "-DCHAR_BIT=9", [alone[0]]);
    }

    fn one_file_reaches_the_driver_as_written(host) {
        let source = kernel("// A comment\n#ifdef CLK_ADDRESS_CLAMP\n#define V (N /* and */ + 1)\n#endif", &["V"]);
        assert_eq!(host.run(&host.link_source(&source, "-DN=2", &[], &[]).unwrap()), [3]);
        assert_eq!(spy().sources, [source]);
        assert_fails(host.link_source("\nkernel void k(void) { oops; }", "", &[], &[]), BUILD_FAILURE, &["<source>:2:23", "oops"]);

        // Headers are put in place in every branch, so no guess can be wrong.
        write("once.h", "#pragma once\n#include \"guarded.h\"\nenum { A = 1 };");
        write("guarded.h", "#ifndef G\n#define G\n#include \"once.h\"\nenum { B = __LINE__ };\n#endif");
        let declarations = "#ifndef CLK_ADDRESS_CLAMP\n#include \"once.h\"\n#include \"absent.h\"\n#else\n#include \"guarded.h\" // why\n#endif\n#include \"once.h\"";
        spy::reset();
        assert_eq!(host.run(&host.link_source(&kernel(declarations, &["A", "B", "__LINE__"]), "", &[], &[]).unwrap()), [1, 4, 11]);
        assert_eq!(spy().sources.len(), 1);
        assert_fails(host.link_source("\n#include \"absent.h\"", "", &[], &[]), BUILD_FAILURE, &["<source>:2:", "'absent.h' file not found"]);

        write("again.h", "#ifndef AGAIN\n#define AGAIN\n+ 1\n#endif");
        let sum = "0\n#include \"again.h\"\n#undef AGAIN\n#include \"again.h\"\n#include \"again.h\"\n";
        assert_eq!(host.run(&host.link_source(&kernel("", &[sum]), "", &[], &[]).unwrap()), [2]);
    }

    fn dead_code_may_call_what_does_not_exist(host) {
        assert_means(host, "int nowhere(int);\nkernel void k(global int *out) { if (0) nowhere(1); *out = 4; }", "", [4]);
        assert!(log().contains("warning: missing symbol 'nowhere'"), "{}", log());
        let source = "int nowhere(int);\nkernel void k(global int *out) { if (1) *out = nowhere(1); }";
        if host.session.build(source, "").is_err() {
            assert_fails(host.link_source(source, "", &[], &[]), LINK_FAILURE, &["missing symbol 'nowhere': used at <source>:2"]);
        }
    }

    fn arguments_keep_their_names_and_types(host) {
        let file = |name: &str, member: &str| format!("typedef struct {{ {member} a; enum {{ ON = 3 }} b; }} params; struct tag {{ int x; }}; typedef float real;
            static int scale(void) {{ return ON; }}
            static int twice(void) {{ return 2 * scale(); }}
            kernel void {name}(global params *p, global struct tag *t, real scale) {{ p->a = scale + twice(); }}");
        for (member, route) in [("int", CLLIB_ROUTE_JOINED), ("long", CLLIB_ROUTE_LINKED)] {
            let sources = [("a.cl", &file("a", "int")[..]), ("b.cl", &file("b", member))];
            let program = match (Plan { sources: &sources, options: Some("-cl-kernel-arg-info -Werror"), ..Plan::default() }).link(host) {
                refused @ Err(_) if host.driver == RUSTICL && route == CLLIB_ROUTE_LINKED => return assert_fails(refused, LINK_FAILURE, &["b.cl:4", "'params'"]),
                program => program.unwrap(),
            };
            assert_eq!(program.route(), route, "{}", log());
            let alone = host.session.build(sources[0].1, "-cl-kernel-arg-info").unwrap();
            let expected = [0, 1, 2].map(|index| argument(alone, "a", index));
            assert_eq!([&expected[0][0], &expected[2][1]], ["params*", "scale"]);
            for kernel in ["a", "b"] {
                assert_eq!([0, 1, 2].map(|index| argument(program.raw(), kernel, index)), expected);
            }
        }
    }

    fn pragmas_do_not_reach_a_dependency(host) {
        // Contracted, the product is not rounded, and the sum is not 0.
        let fused = "(float x) { int unused; return x * x - (1.0f + 0x1p-11f) != 0; }";
        let source = kernel(&format!("int fused{fused}"), &["fused(1.0f + 0x1p-12f + out[0])"]);
        let alone = host.session.run_on(0, host.session.build(&source, "").unwrap(), "k", 1, 1);
        let library = Lib::dynamic("fused", &source, "", &[]);
        for pragma in ["clang diagnostic error \"-Wunused-variable\"", "OPENCL FP_CONTRACT OFF", "clang fp contract(off)", "GCC poison fused"] {
            let program = host.link_source(&format!("#pragma {pragma}\nkernel void own(void) {{}}"), "", &[&library], &[]).unwrap();
            assert_eq!((program.route(), host.run(&program)), (CLLIB_ROUTE_JOINED, [alone[0]]), "{pragma}");
        }
    }

    fn a_call_sees_only_the_overloads_that_its_file_declares(host) {
        let library = Lib::dynamic("float", &kernel("static int __attribute__((overloadable)) rotate(float x) { return 1; } int __attribute__((overloadable)) f(float x) { return 1; }", &["f(1)", "rotate(1)"]), "", &[]);
        match host.link_source("int __attribute__((overloadable)) f(int x) { return 2; } kernel void own(global int *p) { *p = f(*p); }", "", &[&library], &[]) {
            refused @ Err(_) if host.driver == RUSTICL => assert_fails(refused, LINK_FAILURE, &["would also see the 'f'"]),
            program => assert_eq!(host.run(&program.unwrap()), [1, 1]),
        }
    }

    fn each_library_may_hide_a_function_of_one_name(host) {
        let hidden = "__attribute__((visibility(\"hidden\"))) int inner(void)";
        for options in ["", "-cl-mad-enable"] {
            for (name, value) in [("a", 1), ("b", 2)] {
                make_dynamic(&format!("{name}.cllib"), &[&format!("{hidden} {{ return {value}; }}"), &format!("int inner(void); int {name}(void) {{ return inner(); }}")], options, &[]);
            }
            make("k.cllib", None, &[&kernel("int a(void), b(void); int inner(void) { return 3; }", &["a()", "b()", "inner()"])], "", &["a.cllib", "b.cllib"]);
            assert_eq!(host.load_and_run("k.cllib"), Ok([1, 2, 3]));
        }
        make("k.cllib", None, &[&kernel("int inner(void);", &["inner()"])], "", &["a.cllib"]);
        assert_fails(host.load_and_run::<1>("k.cllib"), LINK_FAILURE, &["missing symbol 'inner'", "hidden in its library"]);
    }

    fn likely_mistakes_get_a_warning(host) {
        let header = "#ifndef TILE\n#define TILE 4\n#endif\nint sum(int v[TILE]);\nstatic inline int fixed(void) { return 1; }\n";
        let library = Lib::dynamic("sum", &format!("{header}int sum(int v[TILE]) {{ return TILE * fixed(); }}"), "", &[]);
        let inserted = Lib::dynamic("new", "int used(void) { return 1; }\nint summ(int *v) { return used(); }\nint fixed(void) { return 2; }", "", &[]);
        let program = host.link_source(&format!("{header}kernel void k(global int *out) {{ int v[TILE]; *out = sum(v); }}"), "-DTILE=16", &[&library], &[&inserted]).unwrap();
        let log = log();
        assert_eq!(host.run(&program), [4]);
        for warning in ["the declarations of 'sum' disagree: parameter 1 is an array of 16", "'summ' at <source>:2 (@loader_path/new.cllib) overrides nothing", "is static, inline or hidden"] {
            assert!(log.contains(warning), "{log}");
        }
        assert!(!log.contains("'used'"), "{log}");
    }

    fn deep_macros_need_no_stack_of_the_hosts(host) {
        let source = kernel("#define F(x) x", &[&format!("{}7{}", "F(".repeat(250), ")".repeat(250))]);
        let context = host.context().expose_provenance();
        let create = || Lib::create(std::ptr::with_exposed_provenance_mut(context), &source, "", None, &[]).unwrap().names(CLLIB_NAMES_KERNELS);
        let names = std::thread::scope(|scope| std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, create).unwrap().join());
        assert_eq!(names.unwrap(), ["k"]);
    }
}
