//! The linker's verdicts, which need no driver.

use proptest::prelude::*;

use super::*;
use crate::error::{ErrorKind, Result};
use crate::oracle::Oracle;
use crate::testing::{config, members, soup};

/// The joined source of `program` and `library`.
fn link(program: &str, library: &str) -> Result<String> {
    let members = members(program, library);
    let link = Link::new(&members, Purpose::Program, &mut Oracle::default())?;
    if link.suits_driver_linker(Split::Library) {
        link.objects(0, Split::Library)
            .and(link.objects(1, Split::File))?;
    }
    Ok(String::from_utf8(link.joined()?.source).unwrap())
}

/// Links a declaration of `f`, which is used, with a definition.
fn link_pair(declared: &str, defined: &str) -> Result<String> {
    let body = if defined.ends_with(')') {
        "{}"
    } else {
        "= {0};"
    };
    link(
        &format!("{declared}; kernel void k(void) {{ f(); }}"),
        &format!("{defined} {body}"),
    )
}

#[test]
fn other_spellings_of_a_type_are_accepted() {
    for (declared, defined) in [
        (
            "unsigned f(long int, unsigned const short)",
            "uint f(signed long a, ushort b)",
        ),
        (
            "void f(__global float a[], int *restrict b)",
            "void f(global float *const a, int b[4])",
        ),
        (
            "typedef float real; typedef real *p; p f(real)",
            "float *f(const float x)",
        ),
        ("void f()", "void (f)(void)"),
        ("void f(image2d_t)", "void f(read_only image2d_t i)"),
        (
            "void f(size_t, cl_mem_fence_flags, private int *)",
            "void f(ulong a, uint b, int *c)",
        ),
        ("enum e { A }; void f(enum e)", "void f(uint e)"),
        (
            "enum e { A }; void f(enum e)",
            "enum e { A, ADDED_LATER }; void f(enum e x)",
        ),
        (
            "typedef float v __attribute__((ext_vector_type(4))); void f(v)",
            "void f(float4 x)",
        ),
        (
            "enum { N = 2 }; struct s { int a[N * 2]; }; void f(struct s)",
            "typedef struct { int a[4]; } t; void f(t x)",
        ),
        (
            "struct n; void f(struct n *)",
            "struct n { struct n *next; }; void f(struct n *x)",
        ),
        ("extern constant int f[]", "constant int f[3]"),
        ("void f(int (*)[3])", "void f(int x[][3])"),
    ] {
        link_pair(declared, defined).unwrap_or_else(|error| panic!("{declared}: {error}"));
    }
}

#[test]
fn plain_mismatches_are_refused() {
    for (declared, defined, shown) in [
        (
            "int f(int)",
            "int f(int a, int b)",
            "int(int) at k.cl:1 (the program), but defined as int(int, int) at lib.cl:1",
        ),
        ("int f(int)", "void f(int a)", "void(int)"),
        ("void f(int)", "void f(unsigned a)", "void(uint)"),
        ("void f(float4)", "void f(float3 a)", "float3"),
        ("void f(size_t)", "void f(float a)", "size_t"),
        (
            "typedef float real; void f(real)",
            "typedef double real; void f(real a)",
            "void(double)",
        ),
        (
            "void f(global int *)",
            "void f(local int *a)",
            "local int *",
        ),
        ("void f(int *)", "void f(int a)", "void(int *)"),
        (
            "void f(image2d_t)",
            "void f(write_only image2d_t a)",
            "write_only image2d_t",
        ),
        (
            "typedef struct { int a, b; } t; void f(t)",
            "typedef struct { int a; } t; void f(t x)",
            "definitions of 't' differ",
        ),
        (
            "struct s { int a[2]; }; void f(struct s *)",
            "struct s { int a[3]; }; void f(struct s *x)",
            "'struct s' differ",
        ),
        (
            "struct i { int a; }; struct s { struct i *p; }; void f(struct s)",
            "struct i { long a; }; struct s { struct i *p; }; void f(struct s x)",
            "differ",
        ),
        (
            "struct s { int a; }; void f(struct s)",
            "union s { int a; }; void f(union s x)",
            "union s",
        ),
        (
            "extern constant int f[2]",
            "constant int f[3]",
            "constant int[3]",
        ),
        ("int f(void)", "constant int f", "constant int"),
    ] {
        let message = link_pair(declared, defined)
            .expect_err(declared)
            .to_string();
        assert!(
            message.contains("mismatched signature of 'f'") && message.contains(shown),
            "{message}"
        );
    }
}

#[test]
fn structs_whose_layout_may_differ_are_never_merged() {
    let plain = "struct s { char a; int b; }";
    for other in [
        "struct __attribute__((packed)) s { char a; int b; }",
        "struct s { char a; int b; } __attribute__((aligned(64)))",
        "struct s { char a; int b __attribute__((aligned(64))); }",
        "\n#pragma pack(push, 1)\nstruct s { char a; int b; }",
    ] {
        let bodies = |first: &str| {
            link_pair(
                &format!("{first}; void f(struct s *)"),
                &format!("{other}; void f(struct s *x)"),
            )
            .unwrap()
            .matches("char a")
            .count()
        };
        assert_eq!([bodies(other), bodies(plain)], [1, 2], "{other}");
    }
}

#[test]
fn a_symbol_is_missing_only_if_it_surely_is() {
    for program in [
        "int printf(constant char *, ...); kernel void k(void) { printf(\"\"); }",
        "float __nv_sinf(float); int g(void) __asm__(\"llvm.x\"); kernel void k(void) { __nv_sinf(g()); }",
        "int g(void); kernel void k(int g) { g++; }",
        "int __attribute__((overloadable)) convert_int(float); kernel void k(void) { convert_int(1.f); }",
        "extern constant int t[4]; kernel void k(global int *t) { t[0] = 1; }",
        "extern constant int t[4]; kernel void k(void) { int a, *t; t = &a; }",
        "extern constant int t[4]; struct s { int t; }; kernel void k(struct s x) { x.t = sizeof(t); }",
        "int g(int); int g(a) int a; { return a; } kernel void k(void) { g(1); }",
    ] {
        link(program, "").unwrap_or_else(|error| panic!("{program}: {error}"));
    }
    for (program, library, expected) in [
        (
            "int convert_colour(int); kernel void k(void) { convert_colour(1); }",
            "",
            "missing symbol 'convert_colour'",
        ),
        (
            "extern constant int t[4]; kernel void k(int a) { a = a * t[0]; }",
            "",
            "missing symbol 't'",
        ),
        (
            "kernel void k(void) { int g(int); g(1); }",
            "",
            "missing symbol 'g'",
        ),
        (
            "void g(void); kernel void k(void) { g(); }",
            "void h(void);\nvoid g(void) { h(); }",
            "'h': used at lib.cl:2",
        ),
        (
            "void g(void); kernel void k(void) { g(); }",
            "static void g(void) {}",
            "lib.cl:1 (lib.cllib) is static or inline",
        ),
        (
            "constant int t = 1; kernel void k(void) {}",
            "constant int t = 1;",
            "duplicate symbol 't'",
        ),
        (
            "kernel void k(void) {\n",
            "",
            "k.cl:1:21: error: this '{' is never closed",
        ),
        (
            "kernel void k(void) {}",
            "int f(void)",
            "lib.cl:1:11: error: expected ';'",
        ),
    ] {
        let message = link(program, library).expect_err(program).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn text_is_copied_and_only_an_edited_macro_is_expanded() {
    let text = |name: &str| {
        format!(
            "#define NEG -\n#define CALL(x) own(x)\nstatic int own(int a) {{ return NEG-a; /* kept */ }}\nkernel void {name}(int a) {{ a = NEG CALL(NEG\n a); }}"
        )
    };
    let joined = link(&text("a"), &text("b")).unwrap();
    let (first, second) = joined.split_once("lib.cl").unwrap();
    assert!(first.contains(&text("a")), "{joined}");
    assert!(
        second.contains("NEG-a; /* kept */ }") && second.contains("( - a ) _Pragma"),
        "{joined}"
    );
    assert_eq!(second.matches("own_cllib_").count(), 2, "{joined}");
}

#[test]
fn an_undefined_symbol_is_an_error_only_in_code_that_surely_stays() {
    let verdict = |body: &str| {
        link(
            &format!("int g(int); enum {{ OFF }}; kernel void k(int n) {{ {body} }}"),
            "",
        )
    };
    for dead in [
        "if (0) g(1);",
        "if (1) n = 1; else if (n) { g(1); }",
        "if (n && OFF) g(1);",
        "if (sizeof(n) == 2) g(1);",
        "const int off = 0; if (off) g(1);",
        "while (0) g(1);",
        "for (; 0;) g(1);",
        "switch (1) { case 0: g(1); }",
        "n = OFF ? g(1) : 2;",
        "n = (1 + 1) || g(1);",
        "n = sizeof g(1);",
        "return; g(1);",
        "if (1) { return; } g(1);",
    ] {
        verdict(dead).unwrap_or_else(|error| panic!("{dead}: {error}"));
    }
    for live in [
        "if (n) g(1);",
        "if (0) n = 1; g(1);",
        "if (n > 9) { return; } g(1);",
        "int i = get_global_id(0); if (i > 9) return; if (i < n) g(1);",
        "for (int i = 0; i < 4; i++) g(i);",
        "n = (n > 1) ? g(1) : 2;",
        "if (g(1)) n = 1;",
        "do { n = 1; } while (0); g(1);",
    ] {
        assert!(
            verdict(live)
                .expect_err(live)
                .to_string()
                .contains("missing symbol 'g'")
        );
    }
}

#[test]
fn what_might_change_is_refused_with_its_place() {
    let own = "static int own(void) { return 1; } kernel void a(void) { own(); }\n";
    let other = "static int own(void) { return 2; }\n";
    let pasted = "#define P(a, b) a##b\n#define Q(a, b) P(a, b)\nenum { Q(x, NULL) };\n";
    for (program, library, line, reason) in [
        (own.into(), format!("{other}#define F(a, ...) own() __VA_OPT__(+a)\nkernel void b(void) {{ F(1); }}"), 3, "__VA_OPT__"),
        (own.into(), format!("{other}#define x x + own()\nkernel void b(int x) {{}}"), 3, "holds the name of a macro"),
        (own.into(), format!("{other}#define F(a) a\nkernel void b(void) {{ F(own(\n#if 1\n)\n#endif\n); }}"), 3, "directives among"),
        (format!("{pasted}{own}"), format!("{pasted}{other}kernel void b(void) {{ own(); }}"), 3, "the driver's macro 'NULL'"),
        ("#pragma clang optimize off".into(), "\n#pragma GCC poison x".into(), 0, "cannot be undone"),
        ("typedef int t; kernel void a(t x) {}".into(), "typedef float t;\nkernel void b(t x) {}".into(), 2, "rename one"),
        (
            "int __attribute__((overloadable)) f(int x) { return 1; }".into(),
            "int __attribute__((overloadable)) f(float x) { return 2; }\nkernel void b(void) { f(1); }".into(),
            2,
            "would also see the 'f' at k.cl:1",
        ),
    ] {
        let message = link(&program, &library).expect_err(&library).to_string();
        let place = if line == 0 { "k.cl:1 ".into() } else { format!("lib.cl:{line} ") };
        assert!(message.contains(&place) && message.contains(reason), "{message}");
    }
}

#[test]
fn without_a_device_an_error_stands_unless_some_device_escapes_it() {
    let verdict = |program: &str| {
        crate::check::check(&members(&format!("int g(void);\n{program}"), ""), false)
    };
    let call = "kernel void k(void) { g(); }";
    for certain in [
        format!("#ifndef TILE\n#define TILE 4\n#endif\n{call}"),
        format!("#ifdef cl_khr_fp64\n#if __OPENCL_VERSION__ > 110\n#endif\n#endif\n{call}"),
        "#ifndef TILE\n#endif\nint g(void) {}\nint g(void) {}".into(),
    ] {
        assert_eq!(
            verdict(&certain).expect_err(&certain).kind(),
            ErrorKind::Link
        );
    }
    let warnings = verdict(&format!(
        "#ifndef cl_khr_fp64\n#ifdef __AMDGCN__\nint g(void) {{}}\n#endif\n#endif\n{call}"
    ));
    assert!(warnings.unwrap()[0].contains("unless the device's own macros prevent it"));
}

#[test]
fn renaming_reaches_a_pragmas_constants_but_not_its_words() {
    let file = |name: &str| {
        format!(
            "enum {{ OFF, N }};\n#pragma OPENCL FP_CONTRACT OFF\nkernel void {name}(void) {{\n#pragma unroll N\nfor (;;);\n#pragma clang loop unroll_count(N)\nfor (;;); }}"
        )
    };
    let joined = link(&file("a"), &file("b")).unwrap();
    let counts = [
        "FP_CONTRACT OFF\n",
        "unroll N_cllib",
        "unroll_count ( N_cllib",
    ]
    .map(|text| joined.matches(text).count());
    assert_eq!(counts, [2, 1, 1], "{joined}");
}

#[test]
fn deep_types_do_not_overflow_the_stack() {
    let typedefs: String = (0..20_000)
        .map(|n| format!("typedef t{n} *t{};\n", n + 1))
        .collect();
    let error = link_pair(
        &format!("typedef int t0; {typedefs} void f(t20000)"),
        &format!("typedef float t0; {typedefs} void f(t20000 x)"),
    )
    .unwrap_err();
    assert!(error.to_string().contains("mismatched signature"));
    let nested = format!(
        "{}int a;{} x;",
        "struct { ".repeat(250),
        "} m; ".repeat(249) + "}"
    );
    link(
        &format!("constant {nested}"),
        &format!("int {}p;", "*".repeat(20_000)),
    )
    .unwrap();
    assert_eq!(
        link(&"(".repeat(300), "").unwrap_err().kind(),
        ErrorKind::Limit
    );
}

proptest! {
    #![proptest_config(config(3000))]

    /// Whatever links gives source that the linker itself accepts again.
    #[test]
    fn any_text_links_or_gives_a_placed_error(program in soup(), library in soup()) {
        match link(&format!("{program}\n;"), &format!("{library}\n;")) {
            Ok(joined) => prop_assert!(link(&joined, "").is_ok() || joined.contains('\\'), "{}", joined),
            Err(error) => prop_assert!(error.to_string().contains(".cl:"), "{}", error),
        }
    }
}
