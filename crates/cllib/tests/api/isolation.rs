//! Source files keep the meaning that they have alone, whether they are joined or linked.

use cllib::ffi::*;

use crate::host::*;
use crate::spy::spy;

/// The private things of one file. Each has the same name in every file, and another meaning.
fn private_names(function: &str, n: i32, element: &str) -> String {
    format!(
        "#define VALUE {n}
        #ifdef LEAKED
        #error a macro came from another file
        #endif
        #define LEAKED
        typedef {element} real;
        struct node {{ char pad[{n}]; real scale; }};
        typedef struct {{ struct node inner; }} outer;
        enum level {{ LOW = {n}, HIGH }};
        static constant int table[] = {{ VALUE, OPTION }};
        static int scale(int x) {{ return x * VALUE; }}
        static inline int x(int2 v) {{ return v.x; }}
        int {function}(void) {{
            outer o;
            o.inner.scale = 2;
            return scale(o.inner.scale) + 10 * sizeof(real) + 100 * HIGH + 1000 * table[1] + x((int2)(0, 1));
        }}"
    )
}

const SHAPES: &str = "
    typedef struct { float re, im; } complex_t;
    typedef enum { ADD, MULTIPLY } operation;
    struct box { struct corner { int x, y; } low, high; enum { OPEN = 5, SHUT } state; };
    complex_t apply(operation op, complex_t a, complex_t b);
    int area(const struct box *box);
    static inline int square(int x) { return x * x; }";

fn check_shared_types(host: &Host, options: &str) -> Linked {
    write("shapes.h", SHAPES);
    let source = "#include \"shapes.h\"
        complex_t apply(operation op, complex_t a, complex_t b) {
            return op == ADD ? (complex_t){a.re + b.re, a.im + b.im} : (complex_t){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
        }
        int area(const struct box *box) { return (box->high.x - box->low.x) * square(box->high.y - box->low.y) + (box->state == SHUT); }
        struct pair { uint first; uint second[2]; };
        uint sum(struct pair p) { return p.first + p.second[1]; }";
    let library = Lib::dynamic("shapes", source, options, &[]);
    let program = "#include \"shapes.h\"
        typedef unsigned int word;
        typedef struct { word first, second[1 + 1]; } retyped;
        unsigned sum(const retyped);
        kernel void k(global int *out) {
            complex_t z = {1, 2};
            struct box box = {{1, 1}, {3, 4}, SHUT};
            out[0] = apply(MULTIPLY, z, z).re;
            out[1] = area(&box) + square(10);
            out[2] = sum((retyped){3, {0, 4}});
        }";
    let program = host.link_source(program, "", &[&library], &[]).unwrap();
    assert_eq!(host.run(&program), [-3, 119, 7]);
    program
}

on_every_driver! {
    fn private_names_and_macros_stay_apart(host) {
        for options in ["", "-cl-mad-enable"] {
            make_dynamic("a.cllib", &[&private_names("a", 1, "char"), &private_names("b", 2, "short")], &format!("-DOPTION=5 {options}"), &[]);
            let source = kernel(&(private_names("c", 3, "int") + "int a(void), b(void);"), &["a()", "b()", "c()"]);
            make("k.cllib", None, &[&source], "-DOPTION=6", &["a.cllib"]);
            assert_eq!(host.load_and_run("k.cllib"), Ok([5212, 5324, 6446]), "{options}");
        }
        assert_eq!(spy().links, 1);
    }

    fn an_inline_function_may_have_an_external_definition(host) {
        let inline = "inline __attribute__((noinline)) int square(int x) { return x * x; }";
        let library = Lib::dynamic("square", &format!("{inline} extern inline int square(int);"), "", &[]);
        let program = host.link_source(&kernel(inline, &["square(out[0] + 3)"]), "", &[&library], &[]).unwrap();
        assert_eq!(host.run(&program), [9]);
    }

    fn pragmas_end_with_their_file(host) {
        let declarations = "#pragma pack(1)\n#pragma OPENCL EXTENSION all : disable\n#pragma OPENCL FP_CONTRACT OFF
            struct s { char a; int b; }; int size(void);";
        let library = Lib::dynamic("later", "struct s { char a; int b; }; int size(void) { return sizeof(struct s); }", "", &[]);
        let program = host.link_source(&kernel(declarations, &["sizeof(struct s)", "size()"]), "", &[&library], &[]).unwrap();
        assert_eq!(host.run(&program), [5, 8]);
    }

    fn types_cross_between_joined_libraries(host) {
        assert_eq!(check_shared_types(host, "").route(), CLLIB_ROUTE_JOINED);
    }

    fn types_cross_between_linked_libraries(host) {
        host.assert_linked(&check_shared_types(host, "-cl-mad-enable"), CLLIB_ROUTE_LINKED);
    }

    fn data_kernels_and_opaque_types_are_shared(host) {
        write("common.h", "constant int LIMIT = 9;");
        let source = "#include \"common.h\"
            constant int primes[] = {2, 3, 5}, last = 7;
            struct secret { int value; };
            int reveal(global struct secret *s) { return s->value + LIMIT; }
            kernel void fill(global int *out) { out[3] = 11; }
            size_t width(void) { return 4; }";
        // Other options would mean the linker, which several drivers get wrong for all of these.
        let library = Lib::dynamic("data", source, "-cl-mad-enable", &[]);
        let program = "#include \"common.h\"
            extern constant int primes[];
            struct secret;
            int reveal(global struct secret *);
            kernel void fill(global int *);
            kernel void k(global int *out) {
                extern constant int last;
                size_t width(void);
                out[0] = primes[2] + last;
                out[1] = reveal((global struct secret *)out);
                out[2] = LIMIT * width();
                fill(out);
            }";
        let program = host.link_source(program, "", &[&library], &[]).unwrap();
        assert_eq!(host.run(&program), [12, 21, 36, 11]);
        assert_eq!(spy().links, 0);
    }

    fn overloads_and_generated_functions_link(host) {
        let source = "#define DEFINE(T, N) __attribute__((overloadable)) int pick(T x) { return N; } int size_##T(void) { return sizeof(T); }
            DEFINE(int, 1) DEFINE(float, 2) DEFINE(short4, 3)
            #define STEPS 3
            #define UNROLL _Pragma(\"unroll STEPS\")
            int total(void) { int sum = 0; UNROLL for (int i = 0; i < STEPS; i++) sum += i; return sum + max(1, 2); }";
        let many = Lib::dynamic("many", source, "", &[]);
        let pi = Lib::dynamic("pi", "int pi(void) { return M_PI_F * 100; }", "", &[]);
        let declarations = "int __attribute__((overloadable)) pick(int);
            int pick(float) __attribute__((overloadable));
            int size_short4(void), total(void), pi(void);
            #undef M_PI_F
            static constant int M_PI_F = 4;";
        let source = kernel(declarations, &["pick(1)", "pick(1.0f)", "size_short4()", "total()", "M_PI_F", "pi()"]);
        assert_eq!(host.run(&host.link_source(&source, "", &[&many, &pi], &[]).unwrap()), [1, 2, 8, 5, 4, 314]);
    }

    fn conditions_on_the_device_get_its_answers(host) {
        // No guess gets these right: each is true on every driver, and each hides the next.
        let source = "#if defined(CLK_ADDRESS_CLAMP) && CHAR_BIT == 8
            #  ifdef CLK_FILTER_LINEAR
            int answer(void) { return 1; }
            #  endif
            #else
            #  error not a real device
            #endif
            #if __OPENCL_VERSION__ >= 110 && !defined(NOBODY_DEFINES_THIS)
            int version(void) { return 2; }
            #else
            int version(void) { return -2; }
            #endif";
        write("yes.h", "#define FROM_HEADER 3");
        write("no.h", "#define FROM_HEADER -3");
        let declarations = "#ifdef CLK_ADDRESS_NONE\n#define HEADER \"yes.h\"\n#else\n#define HEADER \"no.h\"\n#endif\n#include HEADER\nint answer(void), version(void);";
        let library = Lib::dynamic("device", source, "", &[]);
        let program = host.link_source(&kernel(declarations, &["answer()", "version()", "FROM_HEADER"]), "", &[&library], &[]).unwrap();
        assert_eq!(host.run(&program), [1, 2, 3]);

        // A wrong guess that still links is caught by the driver's own preprocessor.
        let program = host.link_source(&kernel(declarations, &["FROM_HEADER"]), "", &[&Lib::dynamic("idle", "", "", &[])], &[]).unwrap();
        assert_eq!(host.run(&program), [3]);
    }

    fn right_guesses_cost_no_extra_build(host) {
        let declarations = "#if defined(cl_khr_fp64) || __OPENCL_VERSION__ >= 100\n#define A 1\n#endif\n#ifndef DEBUG\n#define B 2\n#endif";
        assert_eq!(host.run(&host.link_source(&kernel(declarations, &["A", "B"]), "", &[&Lib::dynamic("idle", "", "", &[])], &[]).unwrap()), [1, 2]);
        assert_eq!(spy().sources.len(), 1);
    }
}
