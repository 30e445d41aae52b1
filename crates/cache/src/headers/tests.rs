use super::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::fs;

/// A folder of headers, which `@` in a source or in options stands for.
struct Tree(tempfile::TempDir);

impl Tree {
    fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn sum(&self, source: &str, options: &str) -> Result<Digest, String> {
        let placed = |text: &str| text.replace('@', self.0.path().to_str().unwrap());
        let headers = Headers::of(placed(source).as_bytes(), &[placed(options).as_bytes()]);
        headers.map(|headers| headers.content)
    }

    /// Whether writing `name` changes the sum.
    #[track_caller]
    fn depends_on(&self, source: &str, options: &str, name: &str) -> bool {
        let before = self.sum(source, options).unwrap();
        let old = fs::read_to_string(self.0.path().join(name)).unwrap_or_default();
        self.write(name, &(old + "\n// changed\n"));
        self.sum(source, options).unwrap() != before
    }
}

const STRING: &str = "#define QUOTE(x) #x\n#define STRING(x) QUOTE(x)\n";

#[test]
fn every_spelling_of_an_include_is_followed() {
    let tree = Tree::new(&[("d/a.h", "")]);
    for source in [
        "#include \"a.h\"",
        "#include<a.h>\r\n",
        "\u{feff} # \t include  \"a.h\" // why\r",
        "#inc\\\nlude \"a\\  \r\n.h\"",
        "%:include <a.h>",
        "??=include <a.h>",
        "# /* one\n two */ include /* three\n */ <a.h>",
        "#include_next <a.h>",
        "#import \"a.h\"",
        "#embed \"a.h\" limit(1)",
        "#include \"@/d/../d/a.h\"",
        "#if defined(__has_include) && __has_include ( <a.h> )\n#endif",
        "#define NAME \"a.h\"\n#include NAME",
        "#define NAME /* one\n */ <a.h>\n#include NAME",
        &format!("{STRING}#define STEM a\n#include STRING(STEM.h)"),
    ] {
        assert!(tree.depends_on(source, "-I @/d", "d/a.h"), "{source:?}");
        assert!(!tree.depends_on(source, "-I @/d", "d/b.h"), "{source:?}");
    }
}

#[test]
fn every_reading_of_the_options_counts() {
    let tree = Tree::new(&[("my d/a.h", ""), ("d/a.h", "")]);
    for options in ["-I \"@/my d\"", "-I'@/my d'", "-w -I@/my\\ d -O2"] {
        assert!(tree.depends_on("#include <a.h>", options, "my d/a.h"));
    }
    for value in ["\"a.h\"", "\\\"a.h\\\"", "'\"a.h\"'", "<a.h>"] {
        let options = format!("-I@/d -D NAME={value}");
        assert!(tree.depends_on("#include NAME", &options, "d/a.h"));
    }
}

#[test]
fn a_header_that_appears_anywhere_in_the_search_counts() {
    let tree = Tree::new(&[("2/sub/a.h", "#include \"b.h\""), ("2/b.h", "")]);
    for name in ["1/sub/a.h", "1/b.h", "2/sub/b.h"] {
        assert!(tree.depends_on("#include <sub/a.h>", "-I@/1 -I@/2", name));
    }
}

#[test]
fn each_definition_of_a_macro_counts_wherever_it_is() {
    let choice = "#ifdef cl_khr_fp64\n#define NEXT \"x.h\"\n#else\n#define NEXT \"y.h\"\n#endif";
    let tree = Tree::new(&[("d/choice.h", choice), ("d/x.h", ""), ("d/y.h", "")]);
    let source = format!("{STRING}#include STRING(PLACE/choice.h)\n#include NEXT");
    for name in ["d/choice.h", "d/x.h", "d/y.h"] {
        assert!(tree.depends_on(&source, "-I@ -I@/d -DPLACE=d", name));
    }
}

#[test]
fn circles_end_and_a_tree_can_be_moved() {
    let files = [("d/a.h", "#include \"../d/a.h\"\n#include \"./a.h\"")];
    let [one, other] = [Tree::new(&files), Tree::new(&files)];
    let sum = |tree: &Tree| tree.sum("#include <a.h>", "-I@/d").unwrap();
    assert_eq!(sum(&one), sum(&other));
}

#[test]
fn skipped_lines_and_prose_leave_no_doubt() {
    let source = "// # include the rest\n#ifdef EXTRA\n#include EXTRA\n#include <none.h>\n#endif";
    let options = "-cl-std=CL2.0 -Werror -DA=\"1 - 2\" -DB='x -1'";
    Tree::new(&[]).sum(source, options).unwrap();
}

#[test]
fn what_no_key_can_cover_is_named() {
    let tree = Tree::new(&[("d/clock.h", "__TIME__")]);
    let many = (0..11).map(|index| format!("#define M{index} M{}\n", index + 1));
    let many = many.collect::<String>() + "#include M0";
    let stringified = |name| format!("{STRING}#include STRING({name})");
    for (source, options, cause) in [
        ("#include <clock.h>", "-I@/d", "__TIME__"),
        ("", "-DDAY=__DATE__", "__DATE__"),
        ("", "-include a.h", "-include"),
        ("", "-Wp,-include,a.h", "-Wp"),
        ("", "-I=/d", "-I="),
        ("", "-working-directory=/d", "-working"),
        ("#include \"/dev/null\"", "", "not a regular file"),
        ("#if __has_include(NAME)", "", "through a macro"),
        ("#define HAS __has_include(<a.h>)", "", "through a macro"),
        ("#define J(a) a##1\n#include J(N)", "", "pastes"),
        ("#include __FILE__", "", "driver's macros"),
        (
            &stringified("v/__OPENCL_VERSION__.h"),
            "",
            "driver's macros",
        ),
        (&stringified("v/CHAR_BIT.h"), "", "names no file"),
        (&many, "", "too many ways"),
        (&"#include <a.h>\n".repeat(5000), "", "4096"),
    ] {
        let doubt = tree.sum(source, options).unwrap_err();
        assert!(doubt.contains(cause), "{cause}: {doubt}");
    }
}

fn pieces() -> impl Strategy<Value = String> {
    let piece = select(
        &[
            "#",
            "include",
            "define",
            " ",
            "\n",
            "\r",
            "\\",
            "\"",
            "'",
            "<",
            ">",
            "/*",
            "*/",
            "//",
            "(",
            ")",
            "N",
            "b.h",
            "__has_include",
            "-D",
            "-I",
            "=",
            "é",
            "\0",
        ][..],
    );
    proptest::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 300,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_surrounding_text_hides_an_include(
        before in pieces(),
        after in pieces(),
        options in pieces(),
    ) {
        let tree = Tree::new(&[("d/a.h", "")]);
        let source = format!("{before}\n#include <a.h>\n{after}");
        let options = format!("-I@/d {options}");
        if tree.sum(&source, &options).is_ok() {
            prop_assert!(tree.depends_on(&source, &options, "d/a.h"));
        }
    }
}
