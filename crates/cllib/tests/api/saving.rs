//! Saving to memory, and to files that others change too.

use std::fs;
use std::ptr::null_mut;

use cllib::ffi::*;

use crate::host::*;
use crate::plan::{Plan, data};

on_every_driver! {
    fn libraries_and_programs_are_saved_to_memory(host) {
        let util = Lib::dynamic("util", "int util(void) { return 4; }", "", &[]);
        let program = host.link_source(&kernel("int util(void);", &["util()"]), "", &[&util], &[]).unwrap();
        // SAFETY: the handles are live.
        let [plain, sliced, kernels] = unsafe {[
            data(|size, code| cllibSaveLibraryToData(util.0, null_mut(), size, code)),
            data(|size, code| cllibSaveLibraryToData(util.0, host.context(), size, code)),
            data(|size, code| cllibSaveProgramToData(program.0, size, code)),
        ]};
        assert_eq!(fs::read_dir(".").unwrap().count(), 0);
        util.save(null_mut(), "util.cllib");
        assert!(plain == fs::read("util.cllib").unwrap());
        let [sliced, kernels] = [sliced, kernels].map(|bytes| Lib::from_data(&bytes, None).unwrap());
        assert_eq!(sliced.names(CLLIB_NAMES_SLICES).len(), 1);
        let loaded = host.link(&kernels, &[&sliced], &[]).unwrap();
        assert_eq!((loaded.route(), host.run(&loaded)), (CLLIB_ROUTE_SLICE, [4]));
    }

    fn saving_a_program_undoes_no_other_writer_s_work(host) {
        make("k.cllib", None, &[&kernel("", &["N"])], "", &[]);
        let load = |load_options| Plan { path: Some("k.cllib"), load_options, ..Plan::default() }.link(host).unwrap();
        let programs = ["-DN=1", "-DN=2"].map(load);
        programs.iter().for_each(|program| program.save("k.cllib"));
        assert_eq!(["-DN=1", "-DN=2"].map(|options| load(options).route()), [CLLIB_ROUTE_SLICE; 2]);

        make("k.cllib", None, &[&kernel("", &["7"])], "", &[]);
        // SAFETY: the arguments are valid.
        assert_eq!(unsafe { cllibSaveProgram(programs[0].0, c"k.cllib".as_ptr()) }, CLLIB_FILE_ERROR);
        assert!(log().contains("k.cllib was rebuilt"), "{}", log());
        assert_eq!(host.load_and_run("k.cllib"), Ok([7]));
    }
}
