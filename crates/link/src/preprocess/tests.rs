//! The preprocessor on chosen cases, and against the system's C preprocessor on random ones.

use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::error::{ErrorKind, Result};
use crate::limits;
use crate::link::{Link, Purpose};
use crate::oracle::Oracle;
use crate::sources::{Member, Origin, Role, Sources};
use crate::testing::{config, sources};
use crate::verbatim::{HEADER_NEEDED_AGAIN, verbatim};

fn run(text: &[u8], options: &str) -> Result<String> {
    run_with(str::from_utf8(text).unwrap(), "", options)
}

fn run_with(text: &str, header: &str, options: &str) -> Result<String> {
    tokens_of(&sources(&[("a.cl", text), ("h.h", header)], 1, options))
}

fn tokens_of(sources: &Sources) -> Result<String> {
    let mut preprocessor = Preprocessor::default();
    let tokens = preprocessor
        .run(sources, Origin::default(), &mut Oracle::default())?
        .0;
    let words = tokens.iter().map(|token| match token.class {
        Class::Directive => format!("#{}", preprocessor.spellings.text(token.word)),
        Class::DirectiveEnd => "\n".into(),
        _ => preprocessor.spellings.text(token.word).into(),
    });
    Ok(words.collect::<Vec<_>>().join(" "))
}

#[test]
fn macros_expand_as_c_says() {
    for (text, expected) in [
        ("#define A B\n#define B A x\nA B", "A x B x"),
        ("#define F(x) x F\nF(1)(2) F", "1 F ( 2 ) F"),
        (
            "#define G F\n#define F(x) [x]\nG(G(1)) G\n(2)",
            "[ [ 1 ] ] [ 2 ]",
        ),
        ("#if (0 && 1 / 0) || (1 ? 1 : 1 % 0)\nyes\n#endif", "yes"),
        ("#define F (x)\nF(1)", "( x ) ( 1 )"),
        (
            "#define J(a, b) a ## b\nJ(x, 1) J(, y) J(z, ) J(, ) J(<, <=) J(1.5, f) J(a b, c d)",
            "x1 y z <<= 1.5f a bc d",
        ),
        (
            "#define S(x) #x\n#define N 5\nS( a  + \"\\n\" N) S()",
            "\"a + \\\"\\\\n\\\" N\" \"\"",
        ),
        (
            "#define P(f, ...) f(0, ## __VA_ARGS__)\nP(a) P(b, 1, 2)",
            "a ( 0 ) b ( 0 , 1 , 2 )",
        ),
        ("#define V(all...) all\nV((1, 2), 3)", "( 1 , 2 ) , 3"),
        ("#define F(x) x\nF(1\n#if 0\n2\n#else\n3\n#endif\n)", "1 3"),
        (
            "#define L __LINE__\n\nL __FILE__ __COUNTER__ __COUNTER__\n#line 70 \"b.cl\"\nL __FILE__",
            "3 \"a.cl\" 0 1 70 \"b.cl\"",
        ),
        (
            "#def\\  \nine A 1 /* \n */ + // \\\n hidden\nA ??( <% 1e+3 .5",
            "1 + [ { 1e+3 .5",
        ),
        (
            "#if 0\ndon't\n#bad\n#if 1/0\n#endif\n#elif 1\nyes\n#elif 1/0\n#else\nno\n#endif",
            "yes",
        ),
        (
            "#define N 4\n_Pragma(\"unroll N\")\n#pragma OPENCL EXTENSION N : enable",
            "#pragma unroll 4 \n #pragma OPENCL EXTENSION N : enable \n",
        ),
        (
            "#if __has_include(\"absent.h\") || !defined __FILE__\nno\n#endif",
            "",
        ),
        (
            "#define N(a, b, c, ...) c\n#define COUNT(...) N(0, ##__VA_ARGS__, 1, 0)\nCOUNT()",
            "1",
        ),
        (
            "#define FAST\u{a0}1\nFAST\u{2003}FAST caf\\u00e9",
            "1 1 caf\\u00e9",
        ),
        (
            "#define E\n#define F(a, ...) a __VA_OPT__(+(a ## 0))\nF(1, 2) F(3) F(4, E)",
            "1 + ( 10 ) 3 4",
        ),
        (
            "#define P(a, b) a##b\n#define Q(a, b) P(a, b)\nQ(R_, cl_khr_fp64) P(R_, cl_khr_fp64)",
            "R_1 R_cl_khr_fp64",
        ),
    ] {
        assert_eq!(run(text.as_bytes(), "").unwrap(), expected, "{text}");
    }
    assert_eq!(
        run(b"A B C(2) D", "-DA -DB= \"-DC(x)=x + x\" -DD=1 -UD").unwrap(),
        "1 2 + 2 D"
    );
    let restored = run(
        b"#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA",
        "",
    )
    .unwrap();
    assert!(
        restored.contains("\n A #") && restored.ends_with("\n 1"),
        "{restored}"
    );
}

#[test]
fn headers_are_read_again_unless_they_guard_against_it() {
    for (header, expected) in [
        ("#pragma once\nx", "x"),
        ("#ifndef H\n#define H\nx\n#endif", "x x"),
        ("#ifndef H\n#define H\nx\n#else\ny\n#endif", "x y x"),
        (
            "#ifndef H\n#define H\nx\n#endif\n#if 1\ny\n#endif",
            "x y y x y",
        ),
        ("#ifndef NULL\n#define NULL\nx\n#endif", ""),
    ] {
        let text = "#include <h.h>\n#include <h.h>\n#define H\n#undef H\n#include <h.h>";
        assert_eq!(run_with(text, header, "").unwrap(), expected, "{header}");
    }
}

#[test]
fn mistakes_have_a_place_and_a_cause() {
    for (text, expected) in [
        ("\n#error  stop here", "a.cl:2:2: error: stop here"),
        (
            "#include \"absent.h\"",
            "a.cl:1:10: error: 'absent.h' file not found",
        ),
        (
            "\n\n#ifdef A",
            "a.cl:3:2: error: this conditional has no #endif",
        ),
        (
            "#if 1\n#else\n#else\n#endif",
            "a.cl:3:2: error: #else after #else",
        ),
        ("#endif", "#endif without #if"),
        ("#if 1 +\n#endif", "ends too soon"),
        ("#if 1 / 0\n#endif", "division by zero"),
        (
            "#define F(a) a\n F(1, 2)",
            "a.cl:2:2: error: macro 'F' takes 1 arguments, not 2",
        ),
        ("#define F(a) a\nF(1", "no closing ')'"),
        ("#define F(a) a ## +\nF(x)", "'x+', which is not one token"),
        ("x /* ", "a.cl:1:3: error: this comment never ends"),
        ("#inclde <a>", "#inclde is not a directive"),
    ] {
        let message = run(text.as_bytes(), "").unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn runaway_input_meets_a_limit() {
    let doubling = |body: &str| {
        (0..64)
            .map(|n| {
                format!(
                    "#define M{n}(x) {}\n",
                    body.replace('N', &format!("M{}", n + 1))
                )
            })
            .collect::<String>()
            + "M0(a)"
    };
    let nested = format!("#define F(x) x\n{}1{}", "F(".repeat(300), ")".repeat(300));
    for text in [
        doubling("N(x) N(x)"),
        doubling("N(x ## x)"),
        doubling("N(#x #x)"),
        nested,
    ] {
        let sources = sources(&[("a.cl", &text)], 1, "");
        // Most of the allowance is spent already, to keep the test quick.
        let mut preprocessor = Preprocessor {
            work: limits::EXPANSION.most - 500_000,
            ..Preprocessor::default()
        };
        assert_eq!(
            preprocessor
                .run(&sources, Origin::default(), &mut Oracle::default())
                .map(drop)
                .unwrap_err()
                .kind(),
            ErrorKind::Limit
        );
    }
    let error = run_with("#include <h.h>", "#include <h.h>", "").unwrap_err();
    assert!(
        error.to_string().contains("200 nested #include files"),
        "{error}"
    );
}

/// The tokens that `cc -E` makes of `text`, or `None` if it refuses it.
fn reference(text: &str) -> Option<String> {
    let mut cc = Command::new("cc");
    cc.args(["-E", "-P", "-w", "-undef", "-std=gnu99", "-xc", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = cc.spawn().expect("a C compiler");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let mut spellings = Spellings::default();
    let tokens = lex(&output.stdout, Word::byte(0), &mut spellings)
        .ok()
        .filter(|_| output.status.success())?
        .tokens;
    Some(
        tokens
            .iter()
            .map(|token| spellings.text(token.word))
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// Token sequences with balanced parentheses, which often call the macros `F`, `G` and `V`.
fn phrase(atoms: &'static [&'static str]) -> impl Strategy<Value = String> {
    let atom = select(atoms).prop_map(String::from);
    let term = atom.prop_recursive(3, 12, 3, |inner| {
        let list = prop::collection::vec(inner, 0..3).prop_map(|terms| terms.join(" "));
        (
            select(&["F(1)", "G(1, 2)", "V(1, 2)", "V(1)", "(1)"][..]),
            list.clone(),
            list,
        )
            .prop_map(|(call, first, second)| {
                call.replace('2', "\0")
                    .replacen('1', &first, 1)
                    .replace('\0', &second)
            })
    });
    prop::collection::vec(term, 0..4).prop_map(|terms| terms.join(" "))
}

fn expression() -> impl Strategy<Value = String> {
    const NUMBERS: &[&str] = &[
        "0",
        "1",
        "2u",
        "07",
        "0x10",
        "-3",
        "'a'",
        "'\\n'",
        "5L",
        "'ab'",
        "L'a'",
        "0xFFFFFFFFFFFFFFFF",
        "N",
        "defined N",
        "defined(U)",
        "U",
    ];
    // No divisor is zero: GCC forgets that such a quotient is unsigned where it is not evaluated.
    const OPERATORS: &[&str] = &[
        "+", "-", "*", "/ -2 +", "/ 2u *", "% 3u -", "% -3 +", "<", ">", "<=", ">=", "==", "!=",
        "&", "|", "^", "&&", "||", "<< 1 <", ">> 2 ==", "? 1 :", "? -1 :", "+ !", "- ~",
    ];
    select(NUMBERS)
        .prop_map(String::from)
        .prop_recursive(4, 16, 2, |inner| {
            let joined = |(left, operator, right, grouped): (String, &str, String, bool)| {
                if grouped {
                    format!("({left} {operator} {right})")
                } else {
                    format!("{left} {operator} {right}")
                }
            };
            (inner.clone(), select(OPERATORS), inner, any::<bool>()).prop_map(joined)
        })
}

/// A file that includes others, with or without a guard, and whose tokens depend on its lines and macros.
fn including_file() -> impl Strategy<Value = String> {
    const LINES: &[&str] = &[
        "#include \"1.h\"\n",
        "#include <2.h> // why\n",
        " # include \\\n \"3.h\" /* a\n b */\n",
        "#define A\n",
        "#undef A\n",
        "#undef G\n",
        "#define F(x) x + __LINE__\n",
        "a = F(\n1);\n",
        "b = __LINE__ ??! c\\\nd;\n",
        "e = __FILE__; // f\\\n g\n",
        "\n",
    ];
    let lines = || prop::collection::vec(select(LINES), 0..3).prop_map(|lines| lines.concat());
    let part = (
        select(
            &[
                "$",
                "#ifdef A\n$#endif\n",
                "#ifndef A\n$#else /* c */\n$#endif\n",
            ][..],
        ),
        lines(),
        lines(),
    );
    let parts = prop::collection::vec(
        part.prop_map(|(form, a, b)| form.replacen('$', &a, 1).replace('$', &b)),
        1..4,
    );
    let forms = [
        "#pragma once\n$",
        "#ifndef G\n#define G\n$#endif",
        "#ifndef H\n#define H\n$#endif\n",
        "#ifndef I\n#define I\n#pragma once\n$#endif\nz;",
        "#ifndef J\n#define J\n$#else\ny;\n#endif",
    ];
    (select(forms.to_vec()), parts).prop_map(|(form, parts)| form.replace('$', &parts.concat()))
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn text_for_the_driver_has_the_tokens_of_its_files(texts in [including_file(), including_file(), including_file(), including_file()]) {
        let files: Vec<_> = ["a.cl", "1.h", "2.h", "3.h"].into_iter().zip(texts.iter().map(String::as_str)).collect();
        let original = sources(&files, 1, "");
        let expected = tokens_of(&original).unwrap();
        let read = |source: &[u8]| tokens_of(&sources(&[("driver's", str::from_utf8(source).unwrap())], 1, ""));
        match verbatim(&original).map(|translation| read(&translation.source)) {
            Some(Ok(tokens)) => prop_assert_eq!(&tokens, &expected),
            Some(Err(error)) => prop_assert!(error.to_string().contains(HEADER_NEEDED_AGAIN), "{}", error),
            None => {}
        }
        let members = [Member { sources: original, label: String::new(), role: Role::Own }];
        let joined = Link::new(&members, Purpose::OneFile, &mut Oracle::default()).unwrap().joined().unwrap();
        prop_assert_eq!(read(&joined.source).unwrap(), expected);
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn expansion_agrees_with_the_c_compiler(
        objects in [phrase(&["A", "B", "F", "G", "z", "+", "z ## z"]), phrase(&["A", "B", "V", "-", "7"])],
        functions in [
            phrase(&["x", "#x", "A", "B", "F", "G", "z ## x", "x ## x"]),
            phrase(&["x", "y", "#y", "x ## y", "y ## x ## y", "A", "F", "*"]),
            phrase(&["x", "__VA_ARGS__", "#__VA_ARGS__", "(x , ## __VA_ARGS__)", "B", "G"]),
        ],
        uses in phrase(&["A", "B", "F", "G", "z", "3"]),
    ) {
        let ([a, b], [f, g, v]) = (objects, functions);
        let text = format!("#define A {a}\n#define B {b}\n#define F(x) {f}\n#define G(x, y) {g}\n#define V(x, ...) {v}\n{uses} A F(z) G(z, B) V(A, z)\n");
        // Compilers differ among themselves in the spaces inside a stringified expansion.
        let unspaced = |tokens: String| tokens.split('"').enumerate().map(|(index, part)| if index == 0 { part.into() } else { part.replace(' ', "") }).collect::<Vec<String>>();
        prop_assert_eq!(run(text.as_bytes(), "").ok().map(unspaced), reference(&text).map(unspaced), "{}", text);
    }

    #[test]
    fn conditions_agree_with_the_c_compiler(expression in expression()) {
        let tests = ["", "< 0", "& 1", "& 4", "> 9"].map(|test| format!("#if ({expression}) {test}\nyes\n#else\nno\n#endif\n"));
        let text = format!("#define N 3\n#define U\n#undef U\n{}", tests.concat());
        prop_assert_eq!(run(text.as_bytes(), "").ok(), reference(&text), "{}", text);
    }
}
