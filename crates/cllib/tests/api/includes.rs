//! Where the headers of run-time source come from.

use std::os::unix::fs::symlink;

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
