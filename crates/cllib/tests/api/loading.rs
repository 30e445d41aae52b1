//! Files, install names, dependencies, and linking at run time.

use std::ffi::{c_char, c_void};
use std::fs;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Sender, channel};

use cllib::ffi::*;

use crate::host::*;
use crate::plan::Plan;
use crate::spy::spy;

/// `k` needs `left` and `right`, which both need `base`. Gives `[base + 1, base + 2]`.
fn diamond(folder: &str, base: i32) {
    let path = |name: &str| format!("{folder}/{name}.cllib");
    make_dynamic(
        &path("base"),
        &[&format!("int base(void) {{ return {base}; }}")],
        "",
        &[],
    );
    make_dynamic(
        &path("left"),
        &["int base(void); int left(void) { return base() + 1; }"],
        "",
        &[&path("base")],
    );
    make_dynamic(
        &path("right"),
        &["int base(void); int right(void) { return base() + 2; }"],
        "",
        &[&path("base")],
    );
    make(
        &path("k"),
        None,
        &[&kernel(
            "int left(void), right(void);",
            &["left()", "right()"],
        )],
        "",
        &[&path("left"), &path("right")],
    );
}

type Completion = (usize, i32, String);

extern "C" fn completed(
    program: cllib_program,
    status: i32,
    log: *const c_char,
    sender: *mut c_void,
) {
    // SAFETY: the test boxed a sender for this one call.
    let sender = unsafe { Box::from_raw(sender.cast::<Sender<Completion>>()) };
    sender
        .send((program.expose_provenance(), status, text(log).unwrap()))
        .unwrap();
}

on_every_driver! {
    fn a_diamond_links_once_and_its_folder_can_move(host) {
        diamond("app", 40);
        assert_eq!(host.load_and_run("app/k.cllib"), Ok([41, 42]));
        assert_eq!(spy().sources[0].matches("return 40").count(), 1);
        fs::rename("app", "moved here").unwrap();
        std::os::unix::fs::symlink("moved here/k.cllib", "link.cllib").unwrap();
        assert_eq!(host.load_and_run("link.cllib"), Ok([41, 42]));
        make_dynamic("moved here/base.cllib", &["int base(void) { return 7; }"], "", &[]);
        assert_eq!(host.load_and_run("moved here/k.cllib"), Ok([8, 9]));
    }

    fn each_sort_of_install_name_is_resolved(host) {
        let beside_executable = tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
        let (folder, leaf) = (beside_executable.path().display(), beside_executable.path().file_name().unwrap().display());
        let in_executable = format!("{folder}/e.cllib");
        make(&in_executable, Some(&format!("@executable_path/{leaf}/e.cllib")), &["int e(void) { return 1; }"], "", &[]);
        let absolute = format!("{}/abs/a.cllib", std::env::current_dir().unwrap().display());
        make(&absolute, Some(&absolute), &["int a(void) { return 2; }"], "", &[]);
        // Two libraries that share a name, each beside its own user.
        make_dynamic("lib/util.cllib", &["int inner(void) { return 3; }"], "", &[]);
        make_dynamic("bin/util.cllib", &["int outer(void) { return 4; }"], "", &[]);
        make("lib/m.cllib", Some("@loader_path/../lib/m.cllib"), &["int inner(void); int m(void) { return inner(); }"], "", &["lib/util.cllib"]);
        let source = kernel("int e(void), a(void), m(void), outer(void);", &["e()", "a()", "m()", "outer()"]);
        make("bin/k.cllib", None, &[&source], "", &[&in_executable, &absolute, "bin/util.cllib", "lib/m.cllib"]);
        assert_eq!(host.load_and_run("bin/k.cllib"), Ok([1, 2, 3, 4]));
    }

    fn libraries_load_from_data(host) {
        diamond("app", 10);
        let data = |name: &str, folder| Lib::from_data(&fs::read(format!("app/{name}.cllib")).unwrap(), folder).unwrap();
        assert_eq!(host.run(&host.link(&data("k", Some("app")), &[], &[]).unwrap()), [11, 12]);
        let [k, left, right, base] = ["k", "left", "right", "base"].map(|name| data(name, None));
        fs::remove_dir_all("app").unwrap();
        assert_eq!(host.run(&host.link(&k, &[&base, &left, &right], &[]).unwrap()), [11, 12]);
        assert_fails(host.link(&k, &[&left, &right], &[]), CLLIB_FILE_ERROR, &["left.cllib needs @loader_path/base.cllib", "not from a file"]);
    }

    fn libraries_are_made_and_saved_at_run_time(host) {
        write("inc/scale.h", "int scale(int x);");
        let name = "@loader_path/scale.cllib";
        let scale = Lib::create(host.context(), "#include <scale.h>\nint scale(int x) { return x * BY; }", "-I inc -DBY=3", Some(name), &[]).unwrap();
        let program = host.link_source(&kernel("#include \"inc/scale.h\"", &["scale(X)"]), "-D X=5", &[&scale], &[]).unwrap();
        fs::remove_dir_all("inc").unwrap();
        assert_eq!(host.run(&program), [15]);
        scale.save(null_mut(), "scale.cllib");
        drop(scale);
        program.save("k.cllib");
        let loaded = host.link_file("k.cllib");
        assert_eq!((loaded.route(), host.run(&loaded)), (CLLIB_ROUTE_SLICE, [15]));
    }

    fn a_callback_gets_the_program_or_the_log(host) {
        let (sender, receiver) = channel::<Completion>();
        for function in ["twice", "thrice"] {
            let library = Lib::dynamic("twice", "int twice(int x) { return 2 * x; }", "", &[]);
            let source = c(&kernel(&format!("int {function}(int);"), &[&format!("{function}(21)")]));
            let data = Box::into_raw(Box::new(sender.clone())).cast();
            // SAFETY: the arguments are valid until the call returns, which is all that it needs.
            let code = unsafe { cllibLinkSourceAsync(host.context(), source.as_ptr(), null(), 1, &library.0, 0, null(), Some(completed), data) };
            assert_eq!(code, 0);
        }
        drop(sender);
        let mut results: Vec<Completion> = receiver.iter().collect();
        results.sort();
        let [(0, LINK_FAILURE, log), (program, 0, _)] = &results[..] else { panic!("{results:?}") };
        assert!(log.contains("missing symbol 'thrice'"), "{log}");
        assert_eq!(host.run(&Linked(std::ptr::with_exposed_provenance_mut(*program))), [42]);
    }

    fn a_file_is_loaded_with_a_callback(host) {
        diamond("app", 40);
        let load = |path| {
            let (sender, receiver) = channel::<Completion>();
            let data = Box::into_raw(Box::new(sender)).cast();
            // SAFETY: the arguments are valid until the call returns, which is all that it needs.
            let start = |info: &_| unsafe { cllibCreateProgramAsync(host.context(), info, Some(completed), data) };
            assert_eq!(Plan { path: Some(path), ..Plan::default() }.with_program_info(start), 0);
            receiver.recv().unwrap()
        };
        assert_eq!(host.run(&Linked(std::ptr::with_exposed_provenance_mut(load("app/k.cllib").0))), [41, 42]);
        let (program, status, log) = load("absent.cllib");
        assert!((program, status) == (0, CLLIB_FILE_ERROR) && log.contains("absent.cllib"), "{log}");
    }

    fn each_device_says_whether_it_supports_libraries(host) {
        // SAFETY: the device is null or valid.
        let supports = |device| unsafe { cllibSupportsDynamicLibraries(device) };
        assert_eq!([supports(host.session.devices[0]), supports(null_mut())], [1, 0]);
        spy().no_linker = true;
        assert_eq!(supports(host.session.devices[0]), 1);
        spy().no_compiler = true;
        assert_eq!(supports(host.session.devices[0]), 0);
        assert_fails(host.link_source(&kernel("", &["1"]), "", &[], &[]), CLLIB_UNAVAILABLE, &["has no compiler"]);
    }
}

#[test]
fn a_library_lists_its_names_and_is_counted() {
    let base = Lib::dynamic("base", "int base(void) { return 1; }", "", &[]);
    let source = "#define MAKE(T) T zero_##T(void) { return 0; }\nMAKE(int) MAKE(float)\n\
        int base(void), unused(void); static int hidden(void) { return base(); } inline int small(void) { return 1; }\n\
        constant int table[] = {1}; kernel void second(global int *p) { *p = hidden(); } __kernel void first(void) {}";
    let library = Lib::create(null_mut(), source, "", None, &[&base]).unwrap();
    assert_eq!(library.names(CLLIB_NAMES_KERNELS), ["first", "second"]);
    assert_eq!(
        library.names(CLLIB_NAMES_EXPORTS),
        ["table", "zero_float", "zero_int"]
    );
    assert_eq!(library.names(CLLIB_NAMES_IMPORTS), ["base"]);
    assert_eq!(
        library.names(CLLIB_NAMES_DEPENDENCIES),
        ["@loader_path/base.cllib"]
    );
    assert!(library.names(99).is_empty());
    // SAFETY: the handles are live, and the added reference is the new wrapper's.
    unsafe {
        assert_eq!(
            [cllibGetKind(library.0), cllibGetKind(base.0)],
            [CLLIB_KIND_KERNELS, CLLIB_KIND_DYNAMIC]
        );
        assert_eq!(cllibRetainLibrary(base.0), 0);
        let again = Lib(base.0);
        drop(base);
        assert_eq!(
            text(cllibGetInstallName(again.0)).unwrap(),
            "@loader_path/base.cllib"
        );
        assert!(cllibGetInstallName(library.0).is_null());
    }
}
