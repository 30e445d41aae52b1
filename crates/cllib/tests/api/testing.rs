//! What the property tests share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same `cases` on every run, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED` ask for others.
pub fn config(cases: u32) -> ProptestConfig {
    let fixed = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest::test_runner::contextualize_config(fixed)
}

/// Text made of pieces of OpenCL C, in any order.
pub fn soup() -> impl Strategy<Value = String> {
    const PIECES: &str = "int|float4|unsigned|void|a|b|f|T|struct|union|enum|typedef|static|extern|inline|kernel|const|constant|\
        global|__attribute__((weak))|__attribute__((overloadable))|typeof(a)|sizeof|*|,|;|;|;|=|:|.|...|1|2.0|\"s\"|'|\\|(a)|(int a)|\
        (void)|(T, ...)|[2]|[]|{}|{ a; }|{ int a; }|{ f(a); }|{ extern int b; }|{ a, b = 2 }|(|)|{|}|int f(void) { return a; }|\
        int f(void);|typedef struct { int a; } T;|T f(T);|\n|\n#define a|\n#define f(a)|\n#undef b\n|\n#if a\n|\n#else\n|\n#endif\n|\
        \n#pragma pack(1)\n|\n#pragma\n|_Pragma(\"x\")|\n#line 0\n|#|##|/*|*/|//";
    let pieces: Vec<&str> = PIECES.split('|').collect();
    prop::collection::vec(prop::sample::select(pieces), 0..14).prop_map(|pieces| pieces.join(" "))
}
