//! Mistakes are named, and those that would crash a driver never reach one.

use std::ptr::{null, null_mut};

use cllib::ffi::*;

use crate::host::*;
use crate::plan::Plan;
use crate::spy::spy;

on_every_driver! {
    fn link_errors_are_found_before_the_driver_is_called(host) {
        write("util.h", "#ifndef UTIL_H\n#define UTIL_H\nint f(int x);\n#endif\n");
        let util = Lib::dynamic("util", "#include \"util.h\"\nint f(int x) { return x; }", "", &[]);
        let other = Lib::dynamic("other", "\n\n\nint f(int x) { return -x; }", "", &[]);
        let floats = Lib::dynamic("floats", "float f(float x) { return x; }", "", &[]);
        let link = |declarations: &str, call: &str, libraries: &[&Lib], inserted: &[&Lib]| host.link_source(&kernel(declarations, &[call]), "", libraries, inserted);
        let header = "#include \"util.h\"";
        assert_fails(link(header, "f(1)", &[], &[]), LINK_FAILURE, &["missing symbol 'f'", "<source>:3"]);
        assert_fails(link("extern constant int table[];", "table[0]", &[&util], &[]), LINK_FAILURE, &["missing symbol 'table'"]);
        assert_fails(link(header, "f(1)", &[&util, &other], &[]), LINK_FAILURE, &["duplicate symbol 'f'", ":2 (@loader_path/util.cllib)", ":4 (@loader_path/other.cllib)"]);
        assert_fails(link(header, "f(1)", &[&floats], &[]), LINK_FAILURE, &["mismatched signature of 'f'", "int(int) at util.h:3", "float(float)"]);
        assert_fails(link(header, "f(1)", &[&util], &[&floats]), LINK_FAILURE, &["mismatched signature of 'f'"]);

        make_dynamic("a.cllib", &["int a(void) { return 1; }"], "", &[]);
        make_dynamic("b.cllib", &["int b(void) { return 2; }"], "", &["a.cllib"]);
        make("k.cllib", None, &[&kernel("", &["1"])], "", &["a.cllib"]);
        make_dynamic("a.cllib", &["int a(void) { return 1; }"], "", &["b.cllib"]);
        let cycle = ["a", "b", "a"].map(|name| std::fs::canonicalize(format!("{name}.cllib")).unwrap().display().to_string()).join(" -> ");
        assert_fails(host.load_and_run::<1>("k.cllib"), LINK_FAILURE, &["cycle", &cycle]);
        write("b.cllib", "int b(void);");
        assert_fails(host.load_and_run::<1>("k.cllib"), CLLIB_INVALID_LIBRARY, &["a.cllib needs @loader_path/b.cllib", "not a .cllib library"]);
        make("b.cllib", None, &[&kernel("", &["1"])], "", &[]);
        assert_fails(host.load_and_run::<1>("k.cllib"), LINK_FAILURE, &["b.cllib is a kernel library"]);
        assert_fails(host.load_and_run::<1>("nothing.cllib"), CLLIB_FILE_ERROR, &["nothing.cllib", "No such file"]);
        assert_fails(host.load_and_run::<1>("."), CLLIB_FILE_ERROR, &["not a regular file"]);
        assert_fails(host.link(&util, &[], &[]), INVALID_VALUE, &["is a dynamic library"]);
        let spy = spy();
        assert_eq!((spy.sources.len(), spy.binaries, spy.links), (0, 0, 0));
    }

    fn compile_errors_have_the_users_file_line_and_names(host) {
        write("inc/bad.h", "// one\n\n#define TWICE(x) \\\n    (2 * (x))\nstatic int helper(void) { return TWICE(in_header); }\n");
        make_dynamic("util.cllib", &["#include <bad.h>\n/* two\nthree */\nint f(void) {\n    return helper(in_source);\n}"], "-Iinc", &[]);
        make("k.cllib", None, &[&kernel("static int helper(void) { return 1; } int f(void);", &["f() + helper()"])], "", &["util.cllib"]);
        assert_fails(host.load_and_run::<1>("k.cllib"), BUILD_FAILURE, &["inc/bad.h:5:", "in_header", "util0.cl:5:", "in_source"]);
        assert!(!log().contains("_cllib_"), "{}", log());
        let library = Lib::create(host.context(), "\nint f(void) { return oops; }", "", Some("/f.cllib"), &[]);
        assert_fails(library, BUILD_FAILURE, &["<source>:2:22", "oops"]);
    }

    fn a_struct_that_contradicts_itself_is_refused(host) {
        let (path, sources) = (Some("k.cllib"), &[("k.cl", "")][..]);
        for (plan, cause) in [
            (Plan::default(), "there is no source"),
            (Plan { path, sources, ..Plan::default() }, "only one of path, library and sources"),
            (Plan { path, options: Some("-DN=1"), ..Plan::default() }, "a library takes load_options"),
            (Plan { path, headers: sources, ..Plan::default() }, "only for sources"),
        ] {
            assert_fails(plan.link(host), INVALID_VALUE, &[cause]);
        }
        // SAFETY: null is allowed for every pointer.
        let create = |info| outcome(|code| unsafe { cllibCreateProgram(host.context(), info, code) });
        assert_fails(create(&cllib_program_info::default()), INVALID_VALUE, &["info->size is 0"]);
        assert_fails(create(null()), INVALID_VALUE, &["info is NULL"]);
    }

    fn unused_code_may_lack_its_symbols(host) {
        let source = "int absent(void); int never_called(void) { return absent(); } int f(void) { return 3; }";
        let library = Lib::create(host.context(), source, "-cl-mad-enable", Some("/f.cllib"), &[]).unwrap();
        assert!(log().contains("warning: missing symbol 'absent'"), "{}", log());
        let declarations = "int f(void); float absent(float); int gone(void); static inline int idle(void) { return gone(); }";
        assert_eq!(host.run(&host.link_source(&kernel(declarations, &["f()"]), "", &[&library], &[]).unwrap()), [3]);
    }
}

#[test]
fn null_arguments_are_refused() {
    // SAFETY: null is allowed for every pointer.
    unsafe {
        assert_fails(
            outcome(|code| cllibLoadLibrary(null(), code)),
            INVALID_VALUE,
            &["path is NULL"],
        );
        assert_fails(
            outcome(|code| cllibLoadLibraryFromData(null(), 5, null(), code)),
            INVALID_VALUE,
            &["data is NULL"],
        );
        assert_fails(
            outcome(|code| cllibCreateLibrary(null_mut(), null(), null(), null(), 0, null(), code)),
            INVALID_VALUE,
            &["text of a source is NULL"],
        );
        let entries = [null_mut()];
        let result = outcome(|code| {
            cllibCreateLibrary(
                null_mut(),
                c"".as_ptr(),
                null(),
                null(),
                1,
                entries.as_ptr(),
                code,
            )
        });
        assert_fails(result, INVALID_VALUE, &["an entry of libraries is NULL"]);
        assert!(cllibLoadProgram(null_mut(), null(), null_mut()).is_null());
        let codes = [
            cllibRetainLibrary(null_mut()),
            cllibReleaseLibrary(null_mut()),
            cllibRetainProgram(null_mut()),
            cllibReleaseProgram(null_mut()),
            cllibSaveLibrary(null_mut(), null_mut(), null()),
            cllibSaveProgram(null_mut(), null()),
            cllibUseOpenCL(None, null_mut()),
            cllibLinkSourceAsync(
                null_mut(),
                null(),
                null(),
                0,
                null(),
                0,
                null(),
                None,
                null_mut(),
            ),
        ];
        assert_eq!(codes, [INVALID_VALUE; 8]);
        assert_eq!(
            [
                cllibGetKind(null_mut()),
                cllibGetRoute(null_mut()),
                cllibGetNameCount(null_mut(), 0)
            ],
            [0; 3]
        );
        assert!(cllibGetProgram(null_mut()).is_null());
    }
    assert_fails(
        Lib::create(null_mut(), "", "", Some("util.cllib"), &[]),
        INVALID_VALUE,
        &["\"util.cllib\" must be an absolute path"],
    );
}
