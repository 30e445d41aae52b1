//! One measurement, in a process of its own: from loading a program to its first result.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::time::Instant;

use cllib::ffi::*;
use clstub_opencl::{Api, Context, Device, Kernel, Program};

/// Names the libOpenCL that the child opens.
pub const LOADER_VARIABLE: &str = "CLLIB_TEST_LOADER";

/// So few that PoCL makes them one work-group, and running them is no great part of the time.
pub const ITEMS: usize = 8;

fn check(code: i32) {
    // SAFETY: the log is a C string.
    assert_eq!(code, 0, "{:?}", unsafe { CStr::from_ptr(cllibGetLog()) });
}

unsafe extern "C" fn lookup(name: *const c_char, loader: *mut c_void) -> *mut c_void {
    // SAFETY: cllib passes a C string, and the library that it was given.
    unsafe {
        let loader = &*loader.cast::<libloading::Library>();
        loader
            .get(CStr::from_ptr(name))
            .map_or(null_mut(), |address| *address)
    }
}

/// Does `action` with `files`, and prints the milliseconds and the sum of the results.
pub fn run(action: &str, files: &[String]) {
    // SAFETY: the variable names a libOpenCL, which stays open.
    let (loader, api) = unsafe {
        let loader = libloading::Library::new(std::env::var_os(LOADER_VARIABLE).unwrap());
        let loader = &*Box::leak(Box::new(loader.unwrap()));
        (loader, Api::from_library(loader).unwrap())
    };
    let context = Context::new(&Device::all(api)[0]).unwrap();
    let (raw, devices) = (context.as_raw(), context.devices());
    let path = |file: &String| CString::new(file.as_str()).unwrap();
    let paths: Vec<CString> = files.iter().map(path).collect();
    let first_result = |program| {
        let mut values = [0; ITEMS];
        // SAFETY: the program is built, and each item of `k0` writes its own element.
        unsafe {
            let mut kernel = Kernel::new(&Program::borrow_raw(api, program), c"k0").unwrap();
            kernel.run_over(&context, &mut values).unwrap();
        }
        values.iter().map(|&value| value as i32).sum::<i32>()
    };
    let without_cllib = |program: clstub_opencl::Result<Program>| {
        let program = program.unwrap();
        program.build(devices, c"").unwrap();
        first_result(program.into_raw())
    };
    let read = || std::fs::read(&files[0]).unwrap();
    let mut code = 0;
    let start = Instant::now();
    // SAFETY: every argument is valid, and each handle is checked before it is used.
    let sum = unsafe {
        check(cllibUseOpenCL(
            Some(lookup),
            std::ptr::from_ref(loader).cast_mut().cast(),
        ));
        match action {
            "source" => without_cllib(Program::from_source(&context, &read())),
            "binary" => without_cllib(Program::from_binaries(&context, devices, &[&read()])),
            "load" => {
                let program = cllibLoadProgram(raw, paths[0].as_ptr(), &raw mut code);
                check(code);
                first_result(program)
            }
            "native" => {
                for pair in paths.chunks(2) {
                    let library = cllibLoadLibrary(pair[0].as_ptr(), null_mut());
                    check(cllibSaveLibrary(library, raw, pair[1].as_ptr()));
                }
                0
            }
            "run-and-save" => {
                let library = cllibLoadLibrary(paths[0].as_ptr(), null_mut());
                let program = cllibLinkLibrary(raw, library, 0, null(), 0, null(), &raw mut code);
                check(code);
                let sum = first_result(cllibGetProgram(program));
                check(cllibSaveProgram(program, paths[1].as_ptr()));
                sum
            }
            _ => panic!("no action {action}"),
        }
    };
    println!("{} {sum}", start.elapsed().as_secs_f64() * 1000.0);
}
