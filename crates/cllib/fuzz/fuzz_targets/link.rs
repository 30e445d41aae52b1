//! The preprocessor, parser and linker. Each `@` starts another file: a header, and then one for
//! each of a program, an inserted library and a dependency.
#![no_main]

use clstub_link::oracle::Oracle;
use clstub_link::{File, Link, Member, Purpose, Role, Sources, Split, verbatim};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut texts = bytes.split(|&byte| byte == b'@');
    let mut file = || File {
        name: "a.cl".into(),
        text: texts.next().unwrap_or_default().into(),
        includes: [("<h>".into(), 1)].into(),
    };
    let header = file();
    let members = [Role::Own, Role::Inserted, Role::Dependency].map(|role| Member {
        sources: Sources {
            files: [file(), header.clone()].into(),
            units: 1,
            ..Sources::default()
        },
        label: String::new(),
        role,
    });
    verbatim(&members[0].sources);
    if let Ok(link) = Link::new(&members, Purpose::Program, &mut Oracle::default()) {
        let _ = link.joined();
        if link.suits_driver_linker(Split::File) {
            let _ = link.objects(0, Split::File);
        }
    }
});
