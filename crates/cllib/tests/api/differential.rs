//! Generated programs give the same values through cllib as the driver gives each file alone.

use cllib::ffi::*;

use crate::generate::{Generator, HEADER, VALUES};
use crate::host::*;

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Compares one program, and says whether its files were built as one source.
fn compare(host: &Host, seed: u64) -> bool {
    let mut generator = Generator::new(seed);
    let files = NAMES.map(|name| generator.file(name));
    let values = |program| {
        host.session
            .run_on(0, program, "k", 1, VALUES * NAMES.len())
    };
    let calls = |name: &str, index: usize| format!("{name}(out + {});", VALUES * index);
    let mut expected: Vec<i32> = Vec::new();
    for ((text, options), name) in files.iter().zip(NAMES) {
        let source = format!(
            "{text}kernel void k(global int *out) {{ {} }}",
            calls(name, 0)
        );
        let alone = values(
            host.session
                .build(&source, options)
                .unwrap_or_else(|log| panic!("seed {seed}: {log}\n{source}")),
        );
        if expected.is_empty() {
            let one_file = host.link_source(&source, options, &[], &[]).unwrap();
            assert_eq!(
                values(one_file.raw()),
                alone,
                "seed {seed}, as one file:\n{source}"
            );
        }
        expected.extend(&alone[..VALUES]);
    }
    let libraries =
        [1, 2].map(|index| Lib::dynamic(NAMES[index], &files[index].0, &files[index].1, &[]));
    let body: String = NAMES
        .iter()
        .enumerate()
        .map(|(index, name)| calls(name, index))
        .collect();
    let source = format!(
        "{}void b(global int *), c(global int *);\nkernel void k(global int *out) {{ {body} }}",
        files[0].0
    );
    match host.link_source(&source, &files[0].1, &libraries.each_ref(), &[]) {
        Ok(program) => {
            assert_eq!(
                values(program.raw()),
                expected,
                "seed {seed}: {}\n{files:#?}",
                log()
            );
            program.route() == CLLIB_ROUTE_JOINED
        }
        // Files that cannot be joined need the driver's linker, and rusticl's fails on some valid code.
        Err((_, log)) if host.driver == RUSTICL && log.contains("might change what this means") => {
            false
        }
        Err((_, log)) => panic!("seed {seed}: {log}\n{files:#?}"),
    }
}

on_every_driver! {
    fn generated_programs_mean_the_same(host) {
        write("tools.h", HEADER);
        let usual = if host.driver == OCLGRIND_ICD { 30 } else { 2 };
        let seeds = std::env::var("CLLIB_TEST_SEEDS").map_or(usual, |count| count.parse().unwrap());
        let joined = (0..seeds).filter(|&seed| compare(host, seed)).count();
        println!("{joined} of {seeds} programs were joined");
        assert!(joined > 0);
    }
}
