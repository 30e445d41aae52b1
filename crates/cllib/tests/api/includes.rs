//! Where the headers of run-time source come from.

use std::fs;
use std::os::unix::fs::symlink;
use std::ptr::null_mut;

use crate::host::*;
use crate::plan::Plan;

on_every_driver! {
    fn headers_in_memory_come_first_and_find_their_neighbours(host) {
        write("top.h", "#error this is the one on disk");
        write("disk.h", "#include <util/b.h>\n#define DISK (B + 1)");
        let source = kernel("#include \"top.h\"\n#include <./util/a.h>\n#include \"disk.h\"", &["TOP", "A", "DISK", "second()"]);
        let plan = Plan {
            sources: &[("k.cl", &format!("int second(void);\n{source}")), ("second.cl", "#include <b.h>\nint second(void) { return B; }")],
            headers: &[
                ("top.h", "\u{feff}#define TOP \\\r\n 1\r\n"),
                ("util/a.h", "#include \"b.h\"\n#include \"../top.h\"\n#define A (B * 2)"),
                ("b.h", "#define B 100"),
                ("util/b.h", "#define B 10"),
            ],
            ..Plan::default()
        };
        assert_eq!(host.run(&plan.link(host).unwrap()), [1, 20, 11, 100]);
    }

    fn linked_libraries_bring_their_headers(host) {
        for (folder, value) in [("a", 1), ("b", 2)] {
            write(&format!("{folder}/inc/pair.h"), "#pragma once\ntypedef struct { int x, y; } pair;");
            write(&format!("{folder}/inc/config.h"), format!("#define {folder}_value {value}"));
            write(&format!("{folder}/inc/{folder}.h"), format!("#include \"pair.h\"\n#include \"config.h\"\nint {folder}(pair p);"));
            let source = format!("#include <{folder}.h>\nint {folder}(pair p) {{ return p.x + {folder}_value; }}");
            make_dynamic(&format!("{folder}.cllib"), &[&source], &format!("-I{folder}/inc"), &[]);
            fs::remove_dir_all(folder).unwrap();
        }
        let offered = Plan {
            sources: &[("c.cl", "int c(void) { return 3; }")],
            headers: &[("c/api.h", "int c(void);")],
            install_name: Some("/c.cllib"),
            ..Plan::default()
        };
        let libraries = [Lib::load("a.cllib"), Lib::load("b.cllib"), offered.create(null_mut()).unwrap()];
        let includes = "#include \"a.h\"\n#include <inc/b.h>\n#include <c/api.h>";
        let source = kernel(includes, &["a((pair){10, 0})", "b((pair){20, 0})", "b_value", "c()"]);
        assert_eq!(host.run(&host.link_source(&source, "", &libraries.each_ref(), &[]).unwrap()), [11, 22, 2, 3]);
        assert_fails(host.link_source(&source, "", &[&libraries[0]], &[]), BUILD_FAILURE, &["inc/b.h"]);
    }

    fn a_header_with_links_in_two_folders_has_the_neighbours_of_each(host) {
        write("shared/t.h", "#include \"cfg.h\"");
        for (folder, value) in [("a", 1), ("b", 2)] {
            write(&format!("{folder}/cfg.h"), format!("#define {folder}_value {value}"));
            symlink("../shared/t.h", format!("{folder}/t.h")).unwrap();
        }
        let source = kernel("#include \"a/t.h\"\n#include \"b/t.h\"", &["a_value", "b_value"]);
        assert_eq!(host.run(&host.link_source(&source, "", &[], &[]).unwrap()), [1, 2]);
    }
}
