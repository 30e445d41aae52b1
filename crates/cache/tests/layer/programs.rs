//! Other people's programs give the same output with no cache, an empty one and a full one.

use crate::support::{Rig, verdicts};
use clstub_testkit::Run;
use clstub_testkit::drivers::{OCLGRIND_ICD, POCL};

/// `fill` is the value of `LIBOPENCL_CACHE_FILL` for the run that finds the cache empty.
fn three_ways(rig: &Rig, fill: &str, program: impl Fn() -> Run) -> String {
    let run = || program().driver(rig.driver.library);
    let plain = run().ok().stdout;
    let cold = rig.with_cache(run()).env("LIBOPENCL_CACHE_FILL", fill).ok();
    assert!(verdicts(&cold).contains("miss"), "{}", cold.stderr);
    let warm = rig.with_cache(run()).ok();
    assert!(
        verdicts(&warm).split(' ').all(|it| it == "hit"),
        "{}",
        warm.stderr
    );
    assert_eq!([&cold.stdout, &warm.stdout], [&plain; 2]);
    plain
}

/// CLBlast asks for its binaries, so PoCL needs no fill.
#[test]
fn clblast() {
    let rig = Rig::on(POCL);
    let sgemm = rig.scratch.compile("crates/cache/tests/c/sgemm.c", "sgemm");
    let sgemm = sgemm.args(["-lclblast"]).link_ours().build();
    assert_eq!(three_ways(&rig, "0", || Run::new(&sgemm)), "36338\n");
}

#[test]
fn ffmpeg() {
    let words = "-v error -init_hw_device opencl=cl -filter_hw_device cl -f lavfi \
        -i testsrc=size=64x48 -vf format=rgba,hwupload,avgblur_opencl=2,transpose_opencl,hwdownload,format=rgba \
        -frames:v 2 -f framemd5 -";
    let ffmpeg = || Run::new("ffmpeg").args(words.split_whitespace());
    let frames = three_ways(&Rig::on(POCL), "1", ffmpeg);
    assert_eq!(frames.lines().filter(|it| it.starts_with("0,")).count(), 2);
}

#[test]
fn pyopencl() {
    let script = "import numpy, pyopencl, pyopencl.array\n\
        queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))\n\
        values = pyopencl.array.arange(queue, 10, dtype=numpy.int32)\n\
        print(pyopencl.array.sum(values * values).get())";
    let python = || Run::new("/usr/bin/python3").args(["-c", script]);
    let python = || python().env("PYOPENCL_NO_CACHE", "1");
    assert_eq!(three_ways(&Rig::on(OCLGRIND_ICD), "0", python), "285\n");
}
