//! A program gets through us all that it gets from the vendor's `libOpenCL.so`. Here that library is
//! in a default path of Linux, as on a board. `tests/cross/android.rs` adds Android's linker.

mod common;

use clstub_testkit::drivers::{Adreno, POCL};
use clstub_testkit::{Run, Scratch, Target, release_dir};
use common::script;
use std::path::{Path, PathBuf};

const EVERYTHING: &str = "core hint ml record end";
const ALL_WORKED: &str = "adreno 0\nhint 0\nml 0 3\nrecord 0\nend 0\n";

/// A board with the system's drivers in its registry.
struct Board {
    scratch: Scratch,
    vendors_library: PathBuf,
    app: PathBuf,
}

impl Board {
    fn new(adreno: Adreno) -> Self {
        Self::with_inner(adreno, Adreno::INNER)
    }

    fn with_inner(adreno: Adreno, inner: &str) -> Self {
        let scratch = Scratch::new();
        let registry = Path::new("/etc/OpenCL/vendors");
        let app = scratch.compile("tests/c/adreno/app.c", "app");
        Self {
            vendors_library: adreno.build(&scratch, "vendor", inner, registry),
            app: app.args(["-ldl"]).build(),
            scratch,
        }
    }

    fn on_board(&self, run: Run) -> Run {
        let folders = [self.scratch.path("vendor"), release_dir().into()];
        run.env("LD_LIBRARY_PATH", Target::Host.list(&folders))
    }

    fn app_on(&self, library: &Path, words: &str) -> Run {
        self.on_board(Run::new(&self.app).arg(library).args(words.split(' ')))
    }

    fn app(&self, words: &str) -> Run {
        self.app_on(Path::new("libOpenCL.so.1"), words)
    }
}

#[test]
fn an_app_gets_what_it_gets_from_the_vendors_library() {
    for adreno in Adreno::ALL {
        let board = Board::new(adreno);
        let named = board.app(EVERYTHING).driver(&board.vendors_library);
        let preloaded = board
            .app(EVERYTHING)
            .env("LD_PRELOAD", release_dir().join("libOpenCL.so.1"));
        let plain = board.app_on(&board.vendors_library, EVERYTHING);
        for run in [plain, board.app(EVERYTHING), named, preloaded] {
            assert_eq!(run.ok().stdout, ALL_WORKED, "{adreno:?}");
        }
    }
}

#[test]
fn the_built_in_gpu_comes_first_whatever_its_name_and_the_registered_drivers_follow_once() {
    for (adreno, inner) in [
        (Adreno::Newer, Adreno::INNER),
        (Adreno::Shifted, "libanother_gpu.so"),
    ] {
        let board = Board::with_inner(adreno, inner);
        let registered = script(&board.scratch, "list").ok().stdout;
        assert!(registered.contains(POCL.platform));
        let listed = board.on_board(script(&board.scratch, "list")).ok().stdout;
        assert_eq!(listed, format!("adreno, {registered}"));
    }
}

#[test]
fn a_shifted_table_is_not_read_even_if_its_library_is_registered() {
    let board = Board::new(Adreno::Shifted);
    let run = board.app(&format!("{EVERYTHING} clSetPerfHintQCOM"));
    let output = run.env("OCL_ICD_FILENAMES", Adreno::INNER).ok().stdout;
    assert_eq!(output, format!("{ALL_WORKED}clSetPerfHintQCOM 1 1\n"));
}

#[test]
fn the_lookups_fall_back_to_the_exports_and_invent_nothing() {
    for adreno in Adreno::ALL {
        let words = "wait clEventWaitForSubmissionQCOM clNewRecordingQCOM \
                     clQueryImageInfoQCOM clImportMemoryARM clNoSuchQCOM";
        assert_eq!(
            Board::new(adreno).app(words).ok().stdout,
            "wait 7\nclEventWaitForSubmissionQCOM 1 1\nclNewRecordingQCOM 1 1\n\
             clQueryImageInfoQCOM 0 0\nclImportMemoryARM 0 0\nclNoSuchQCOM 0 0\n",
            "{adreno:?}"
        );
    }
}

#[test]
fn on_another_gpu_a_probing_app_is_not_misled() {
    let board = Board::new(Adreno::Older);
    let mali = board.scratch.mock("mali", &["EXPORTS"]);
    for driver in [&mali, Path::new(POCL.library)] {
        let run = board.app("record clImportMemoryARM clSetPerfHintQCOM hint ml");
        assert_eq!(
            run.driver(driver).ok().stdout,
            "no recording\nclImportMemoryARM 0 0\nclSetPerfHintQCOM 0 0\nhint -32\nml -32 0\n"
        );
    }
}

#[test]
fn a_recording_stays_with_its_driver_after_a_swap() {
    for adreno in Adreno::ALL {
        let board = Board::new(adreno);
        let other = board.scratch.mock("other", &[]);
        let run = board.app("record").arg(format!("swap={}", other.display()));
        let output = run.args(["end", "hint"]).ok().stdout;
        assert_eq!(output, "record 0\nend 0\nhint 0\n", "{adreno:?}");
    }
}

/// The vendor's loader obeys `OPENCL_LAYERS` too.
#[test]
fn a_layer_sees_each_call_once() {
    for adreno in Adreno::ALL {
        let board = Board::new(adreno);
        let layer = board.scratch.compile("tests/c/layer.c", "liblayer.so");
        let layer = layer.shared().define(&["NAME=\"layer\""]).build();
        let output = board.app("core").env("OPENCL_LAYERS", layer).ok().stdout;
        assert_eq!(output, "layer\nadreno 0\n", "{adreno:?}");
    }
}
