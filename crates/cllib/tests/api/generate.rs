//! Random OpenCL C files that lean on the preprocessor. All use the same names, with other meanings.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// How many values each file computes.
pub const VALUES: usize = 24;

/// Included by every file, and read with that file's macros.
pub const HEADER: &str = "#ifndef TOOLS_H
#define TOOLS_H
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define WITH_0(a) a##0
#define WITH_1(a) a##1
#define WITH_2(a) a ## 2
#define WITH_3(a) a ##3
#define TEXT_(...) #__VA_ARGS__
#define TEXT(...) TEXT_(__VA_ARGS__)
#define THIRD(a, b, c, ...) c
#define COUNT(...) THIRD(0, ##__VA_ARGS__, 1, 0)
#define DEFINE(n, value) static int stage##n(int x) { return x + (value); }
#define ZERO(x) ((x) == 0)
#define UNROLL _Pragma(\"unroll\")
#define R_1 8
#define R_cl_khr_global_int32_base_atomics 4
#ifdef WIDE
typedef long real;
#else
typedef short real;
#endif
typedef struct { char tag; real value; enum { FIRST = OPTION, SECOND } kind; } record;
static inline int name_size(void) { return sizeof __func__ + sizeof(record); }
#endif
";

pub struct Generator(TestRng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(
            RngAlgorithm::ChaCha,
            &seed.to_le_bytes().repeat(4),
        ))
    }

    fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    /// One of `patterns`, with each `@` replaced by a new digit and each `$` by what `fill` gives.
    fn pick(&mut self, patterns: &[&str], mut fill: impl FnMut(&mut Self) -> String) -> String {
        let pattern = patterns[self.below(patterns.len())];
        let piece = |character| match character {
            '@' => self.below(10).to_string(),
            '$' => fill(self),
            _ => character.into(),
        };
        pattern.chars().map(piece).collect()
    }

    /// An expression that `#if` can evaluate too. It names only the first `macros` of `M0`, `M1` and so on.
    fn constant(&mut self, macros: usize, depth: usize) -> String {
        match self.below(4) {
            0 if macros > 0 => format!("M{}", self.below(macros)),
            1 if macros > 0 => format!("WITH_{}(M)", self.below(macros)),
            2 if depth > 0 => {
                let patterns = [
                    "($ + $)",
                    "($ ^ $)",
                    "THIRD(0, 1, $, 2)",
                    "($ ? $ : @)",
                    "ZERO($)",
                    "(- -$)",
                ];
                self.pick(&patterns, |inner| inner.constant(macros, depth - 1))
            }
            _ => self.pick(
                &[
                    "@",
                    "PASTE(1, @)",
                    "OPTION",
                    "CHAR_BIT",
                    "PASTE(R_, cl_khr_global_int32_base_atomics)",
                    "PASTE_(R_, cl_khr_global_int32_base_atomics)",
                    "COUNT(@)",
                ],
                |_| unreachable!(),
            ),
        }
    }

    fn expression(&mut self, depth: usize) -> String {
        let leaves = [
            "$",
            "$",
            "$",
            "scale",
            "SECOND",
            "LEVEL",
            "name_size()",
            "(int)sizeof(record)",
            "(int)sizeof(struct pair)",
            "table[1]",
            "(int)(as_uint(-1.0f) >> 31)",
            "(int)sizeof(0.5)",
            "__LINE__",
            "__COUNTER__",
            "(int)sizeof TEXT(stage0)",
            "(int)sizeof TEXT_(scale +  M0)",
            "((struct pair){@, @}).scale",
            "__OPENCL_C_VERSION__",
        ];
        let calls = [
            "($ + $)",
            "($ ^ $)",
            "stage0($)",
            "PASTE(stage, 1)($)",
            "APPLY($)",
            "SUM($)",
            "SUM($, scale + M1)",
            "max((int)$, @)",
            "as_int((int)$)",
        ];
        match depth.checked_sub(self.below(2) + 1) {
            Some(depth) => self.pick(&calls, |inner| inner.expression(depth)),
            None => self.pick(&leaves, |inner| inner.constant(4, 2)),
        }
    }

    fn directives(&mut self, depth: usize) -> String {
        if depth > 0 && self.below(2) == 0 {
            let conditions = [
                "if $ > @",
                "if $ & 1",
                "if COUNT() == $",
                "ifdef cl_khr_fp64",
                "ifndef WIDE",
                "if __OPENCL_VERSION__ >= 200 || $ < 3",
                "ifdef CLK_ADDRESS_CLAMP",
                "if defined(M_PI_F) && !defined NOBODY",
                "ifdef __clang_minor__",
                "if __has_include(\"tools.h\")",
                "ifdef LEAK",
            ];
            let [first, second] =
                [(); 2].map(|()| self.pick(&conditions, |inner| inner.constant(4, 1)));
            let second = second
                .replace("ifdef", "if defined")
                .replace("ifndef", "if !defined");
            let patterns = [
                format!("#{first}\n$#endif\n"),
                format!("#{first}\n$#else\n$#endif\n"),
                format!("#{first}\n$#el{second}\n$#else\n$#endif\n"),
            ];
            return self.pick(&patterns.each_ref().map(String::as_str), |inner| {
                inner.directives(depth - 1)
            });
        }
        let target = self.below(4);
        let patterns = [
            "#undef M\n#define M $\n",
            "#undef LEAK\n#define LEAK\u{a0}1\n",
            "#undef M\n  #  define M /* a\n comment */ \\\n $\n",
            "#pragma push_macro(\"M\")\n#undef M\n#define M $\n",
            "#pragma push_macro(\"M\")\n#undef M\n#pragma pop_macro(\"M\")\n",
            "#undef LEAK\n#define LEAK\n",
            "#undef uint\n#define uint int\n",
            "#undef CHAR_BIT\n#define CHAR_BIT 9\n",
            "#include \"tools.h\"\n",
            "#pragma clang diagnostic error \"-Wunused-label\"\n",
        ];
        let patterns = patterns.map(|pattern| pattern.replace('M', &format!("M{target}")));
        self.pick(&patterns.each_ref().map(String::as_str), |inner| {
            inner.constant(target, 2)
        })
    }

    /// A file that defines `void name(global int *)`, which stores [`VALUES`] values, and its options.
    pub fn file(&mut self, name: &str) -> (String, String) {
        let mut text = String::new();
        let choices: [&[&str]; 9] = [
            &["", "#define WIDE\n"],
            &[
                "",
                "#pragma pack(1)\n",
                "#pragma pack(push, 2)\n",
                "#pragma OPENCL FP_CONTRACT OFF\n",
                "#pragma OPENCL EXTENSION all : disable\n",
            ],
            &[
                "#include \"tools.h\"\n#define M0 @\n#define M1 @\n#define M2 (M1 + @)\n#define M3 M0\n",
            ],
            &[
                "DEFINE(0, @) DEFINE(1, M2)\n",
                "static int stage0(int x) { return x + @; }\nDEFINE(1, stage0(@))\n",
            ],
            &[
                "#define APPLY(x) stage0(x)\n",
                "#define APPLY stage1\n",
                "#define APPLY(x) ((x) + table[0])\n",
            ],
            &[
                "#define SUM(a, ...) (a + THIRD(0, 0, ##__VA_ARGS__, 0, 0))\n",
                "#define SUM(a, rest...) (a + (int)sizeof #rest)\n",
            ],
            &[
                "enum { LEVEL = @ };\n",
                "static constant int LEVEL = @;\n",
                "#define LEVEL @\n",
            ],
            &[
                "struct pair { char first; int scale; };\n",
                "struct pair { short scale; long second; };\n",
            ],
            &[
                "static constant int table[] = {@, @}, scale = @;\n",
                "static constant char table<:2:> = <%@, @%>;\nenum { scale = @ };\n",
            ],
        ];
        for patterns in choices {
            text += &self.pick(patterns, |_| unreachable!());
        }
        text += &format!("void {name}(global int *out) {{\n");
        for index in 0..VALUES {
            if self.below(3) == 0 {
                text += &self.directives(2);
            }
            let statements = [
                format!("    out[{index}] = $;\n"),
                format!("    UNROLL for (int i = 0; i < 2; i++)\n        out[{index}] += $;\n"),
            ];
            text += &self.pick(&statements.each_ref().map(String::as_str), |inner| {
                inner.expression(3)
            });
        }
        (
            text + "}\n",
            self.pick(
                &["-DOPTION=@", "-D OPTION=1 -DOPTION=@", "-DOPTION=(@+1)"],
                |_| unreachable!(),
            ) + " -I .",
        )
    }
}
