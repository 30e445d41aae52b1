//! A record may come from another machine, or from a process that was killed while writing it.

use clstub_trace_record::Totals;
use clstub_trace_record::cells::{self, CHUNK_WORDS, MAX_ARGUMENTS, Saved, Word, place};
use clstub_trace_record::entry::Entry;
use clstub_trace_record::timeline::{Call, Command, Item};
use clstub_trace_record::units;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// A record with one cell of each kind that the summary reads, and the number of words in use.
fn record(name: &str) -> (Vec<Word>, usize) {
    let words = Vec::from_iter((0..CHUNK_WORDS).map(|_| Word::default()));
    let free = &mut &words[..];
    let process: &cells::Process = place(free, &[name]).unwrap();
    process.version.set(cells::VERSION);
    let commands: &cells::Commands = place(free, &[name, name]).unwrap();
    commands.is_kernel.set(1);
    commands.enqueued.set(1);
    place::<cells::Failure>(free, &[name, name, name]).unwrap();
    place::<cells::Kernel>(free, &[name]).unwrap();
    let thread: &cells::Thread = place(free, &[]).unwrap();
    thread.returned.set(cells::Thread::IN_CALL);
    let used = CHUNK_WORDS - free.len();
    (words, used)
}

fn summary(words: &[Word]) -> clstub_trace_record::Summary {
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.get().to_le_bytes()));
    let (saved, mut totals) = (Saved::new(&bytes), Totals::default());
    saved.buffers();
    for _process in 0..2 {
        totals.add(&saved.record());
    }
    totals.finish()
}

fn is_harmless(report: &str) -> bool {
    !report.contains(|it: char| it != '\n' && (it.is_control() || it == '\u{202e}'))
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_name_comes_back_whole(name in "[^\0]{0,60}|[\u{1b}\u{202e}\r\n\u{9b}a]{1,9}") {
        let summary = summary(&record(&name).0);
        prop_assert_eq!(&summary.kernels[0].name, &name);
        prop_assert_eq!(summary.kernels[0].count, 2);
        prop_assert!(is_harmless(&summary.to_string()));
    }

    #[test]
    fn a_damaged_record_gives_a_report(
        damage in prop::collection::vec((0..120_usize, prop_oneof![any::<u64>(), 0..200_u64, Just(u64::MAX)]), 0..30),
        cut in 0..50_usize,
    ) {
        let (words, used) = record("name");
        damage.iter().for_each(|&(index, value)| words[index].set(value));
        let report = summary(&words[..used + 25 - cut]).to_string();
        prop_assert!(is_harmless(&report) && report.lines().count() < 40, "{}", report);
    }

    #[test]
    fn an_item_is_read_back_only_when_whole(small: u8, commands: u16, large: u32, words: [u64; 5]) {
        let [amount, host, device @ ..] = words;
        for item in [
            Item::Thread(large),
            Item::Call(Call { slot: small, commands, error: large.cast_signed(), host: [host, amount] }),
            Item::Command(Command { commands, queue: large, in_order: small > 127, amount, host, device }),
        ] {
            item.encode(|bytes| {
                assert!(bytes.len() <= Item::MAX_BYTES);
                assert_eq!(Item::decode(bytes), Some((item, bytes.len())));
                assert_eq!(Item::decode(&bytes[..bytes.len() - 1]), None);
            });
        }
    }
}

#[test]
fn every_entry_points_arguments_fit_the_record() {
    let counts = (0..256)
        .filter_map(Entry::at)
        .map(|entry| entry.parameters.len());
    assert_eq!(counts.max(), Some(MAX_ARGUMENTS));
}

#[test]
fn numbers_have_three_digits() {
    let times = [999, 1000, 9996, 999_499, 999_500, 4_000_000_000_000].map(units::time);
    assert_eq!(
        times,
        [
            "999 ns", "1.00 µs", "10.0 µs", "999 µs", "1.00 ms", "4000 s"
        ]
    );
    assert_eq!(units::counted(1_002_003, "process"), "1,002,003 processes");
}
