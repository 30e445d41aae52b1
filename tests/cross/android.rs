//! Android, linked with no NDK. The x86-64 build runs on the host, over `tests/c/bionic.c`.

use super::*;
use clstub_testkit::drivers::Adreno;
use std::os::unix::fs::symlink;

const EMULATED: Target = Target::Cross("x86_64-linux-android");

#[test]
fn the_library_has_androids_soname_and_16_kb_pages() {
    for target in [
        "aarch64-linux-android",
        "armv7-linux-androideabi",
        "x86_64-linux-android",
    ] {
        let library = built(target, "libOpenCL.so");
        assert!(inspect("readelf -d", &library).contains("soname: [libOpenCL.so]"));
        assert_exports_the_api(&inspect("llvm-nm -D --defined-only", &library), "");
        let segments = inspect("readelf -Wl", &library);
        let loads: Vec<&str> = segments
            .lines()
            .filter(|line| line.contains("LOAD"))
            .collect();
        assert!(
            !loads.is_empty() && loads.iter().all(|line| line.ends_with(" 0x4000")),
            "{segments}"
        );
    }
}

const BUILDS: [&str; 2] = ["libOpenCL.so", "libOpenCL.a"];
const VENDOR: &str = "vendor/lib64";
const REGISTRY: &str = "vendor/Khronos/OpenCL/vendors";

/// A phone's files, and `tests/c/script.c` linked to one of the [`BUILDS`].
struct Phone {
    scratch: Scratch,
    program: PathBuf,
}

impl Phone {
    fn new(build: &str) -> Self {
        let scratch = Scratch::on(EMULATED);
        let library = |source, file| scratch.compile(source, file).shared().build();
        let bionic = library("tests/c/bionic.c", "libbionic.so");
        library("tests/c/vndksupport.c", "system/lib64/libvndksupport.so");
        let ours = scratch.path(&format!("data/app/lib/{build}"));
        std::fs::copy(EMULATED.release_dir().join(build), &ours).unwrap();
        let program = scratch
            .compile("tests/c/script.c", "program")
            .args([ours, bionic])
            // libgcc_s stands in for the NDK's unwinder.
            .args([
                "-Wl,--gc-sections,--allow-shlib-undefined,--no-as-needed",
                "-lgcc_s",
            ])
            .build();
        Self { scratch, program }
    }

    fn with_adreno(build: &str, adreno: Adreno) -> Self {
        let phone = Self::new(build);
        let registry = phone.scratch.path(REGISTRY);
        adreno.build(&phone.scratch, VENDOR, Adreno::INNER, &registry);
        phone
    }

    fn add_to_vendor(&self, file: &str, name: &str, options: &[&str]) {
        let driver = self.scratch.mock(name, options);
        std::fs::rename(driver, self.scratch.path(&format!("{VENDOR}/{file}"))).unwrap();
    }

    /// `tests/c/bionic.c` lists the kinds of `process`. `public` is what an app may open.
    fn run(&self, process: &str, public: &str, words: &str) -> Output {
        Run::on(EMULATED, &self.program)
            .args(words.split_whitespace())
            .env("LD_LIBRARY_PATH", self.scratch.path("data/app/lib"))
            .env("PHONE", self.scratch.dir())
            .env("PROCESS", process)
            .env("PUBLIC", public)
            .ok()
    }
}

/// In an "open" process the newer loader opens, but misses its driver unless it is in sphal.
#[test]
fn every_adreno_serves_every_kind_of_process_from_both_builds() {
    for (build, adreno) in BUILDS
        .into_iter()
        .flat_map(|it| Adreno::ALL.map(|one| (it, one)))
    {
        let phone = Phone::with_adreno(build, adreno);
        for process in ["app", "child", "open", "shell"] {
            let output = phone.run(
                process,
                "libOpenCL.so",
                "list context ask reset list ask close",
            );
            let case = format!("{build} {adreno:?} {process}");
            assert_eq!(output.quiet(), "adreno\n".repeat(4), "{case}");
        }
    }
}

#[test]
fn the_gpu_comes_first_whatever_is_registered() {
    for adreno in [Adreno::Newer, Adreno::Shifted] {
        let phone = Phone::with_adreno("libOpenCL.so", adreno);
        phone.add_to_vendor("libcpu.so", "cpu", &[]);
        phone.scratch.register(REGISTRY, "cpu", "libcpu.so");
        phone.scratch.register(REGISTRY, "qcom", Adreno::INNER);
        let whole = std::fs::read(phone.scratch.mock("cut", &[])).unwrap();
        phone
            .scratch
            .write(&format!("{VENDOR}/libcut.so"), &whole[..3000]);
        phone.scratch.register(REGISTRY, "cut", "libcut.so");
        // An app cannot open these drivers itself, and gets them from the vendor's loader.
        for process in ["app", "child", "shell"] {
            let output = phone.run(process, "libOpenCL.so", "list context context:1 ask close");
            assert_eq!(output.quiet(), "adreno, cpu\n".repeat(2), "{process}");
        }
    }
}

#[test]
fn the_default_names_lead_to_pixels_library_and_then_to_malis() {
    let phone = Phone::new("libOpenCL.so");
    let public = "libGLES_mali.so libOpenCL-car.so libOpenCL-pixel.so";
    assert_eq!(phone.run("app", public, "list").quiet(), NONE);
    phone.add_to_vendor("egl/libGLES_mali.so", "mali", &["EXPORTS"]);
    assert_eq!(phone.run("app", public, "context ask").quiet(), "mali\n");
    for name in ["libOpenCL-car.so", "libOpenCL-pixel.so"] {
        let file = phone
            .scratch
            .pixel_mock(&format!("{VENDOR}/{name}"), "OPAQUE");
        assert_eq!(phone.run("app", public, "context ask").quiet(), "pixel\n");
        std::fs::remove_file(file).unwrap();
    }
}

#[test]
fn an_app_that_is_refused_reads_in_logcat_what_its_manifest_needs() {
    let line = r#"<uses-native-library android:name="libOpenCL.so" android:required="false" />"#;
    for build in BUILDS {
        let phone = Phone::with_adreno(build, Adreno::Older);
        let output = phone.run("app", "", "list");
        assert!(output.stderr.contains(line), "{output:?}");
        assert_eq!(output.stdout, format!("logcat 5 {}{NONE}", output.stderr));
    }
}

#[test]
fn the_chain_takes_the_vendors_library_by_its_name_though_it_is_ours_too() {
    for build in BUILDS {
        let phone = Phone::with_adreno(build, Adreno::Older);
        let words = "LIBOPENCL_SO_PATH=libOpenCL.so OCL_ICD_VENDORS=/none list";
        assert_eq!(phone.run("app", "libOpenCL.so", words).quiet(), "adreno\n");
    }
}

#[test]
fn an_apps_trace_goes_to_logcat() {
    for build in BUILDS {
        let phone = Phone::with_adreno(build, Adreno::Shifted);
        let layer = "libclstub_trace.so";
        let bundled = phone.scratch.path(&format!("data/app/lib/{layer}"));
        std::fs::copy(EMULATED.release_dir().join(layer), bundled).unwrap();
        let output = phone.run("app", "libOpenCL.so", "LIBOPENCL_TRACE=1 context close");
        let mut logcat = output
            .stdout
            .lines()
            .filter(|line| line.starts_with("logcat"));
        assert!(
            logcat.any(|line| line.contains("Every object was released")),
            "{output:?}"
        );
    }
}

#[test]
fn android_mk_declares_one_prebuilt_module() {
    let scratch = Scratch::new();
    // ndk-build takes no path with a space, and the checkout may have one.
    let cross = "/proc/self/cwd/cross";
    symlink(EMULATED.release_dir().join("../.."), scratch.path("cross")).unwrap();
    symlink(root().join("dist"), scratch.path("dist")).unwrap();
    for kind in ["SHARED", "STATIC"] {
        scratch.write(
            kind,
            format!("$(info {kind} $(LOCAL_MODULE) $(LOCAL_SRC_FILES))"),
        );
    }
    // What ndk-build provides, and the app's own file.
    let lines = [
        "my-dir = $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))",
        "PREBUILT_SHARED_LIBRARY := SHARED",
        "PREBUILT_STATIC_LIBRARY := STATIC",
        "LOCAL_PATH := app",
        "include dist/Android.mk",
        "all: ; @echo $(LOCAL_PATH)",
    ];
    scratch.write("Makefile", lines.join("\n"));

    for (abi, shared, kind, file) in [
        (
            "arm64-v8a",
            "",
            "STATIC",
            "aarch64-linux-android/release/libOpenCL.a",
        ),
        (
            "armeabi-v7a",
            "true",
            "SHARED",
            "armv7-linux-androideabi/release/libOpenCL.so",
        ),
    ] {
        let mut make = Command::new("make");
        make.current_dir(scratch.dir()).arg("--no-print-directory");
        make.env("CLSTUB_TARGET_DIR", cross);
        make.env("TARGET_ARCH_ABI", abi)
            .env("CLSTUB_SHARED", shared);
        assert_eq!(
            succeed(&mut make),
            format!("{kind} OpenCL {cross}/{file}\napp\n")
        );
    }
}
