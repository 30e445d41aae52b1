use super::*;

fn names(candidates: &[Candidate]) -> Vec<&str> {
    candidates
        .iter()
        .map(|candidate| candidate.name.to_str().unwrap())
        .collect()
}

#[track_caller]
fn assert_in_order(system: &System, expected: &[&str]) {
    let candidates = system.candidates(Vec::new());
    let mut all = names(&candidates);
    assert_eq!(all[0], expected[0]);
    all.retain(|name| expected.contains(name));
    assert_eq!(all, expected);
}

#[test]
fn linux_starts_with_the_paths_of_the_c_stub_and_ends_with_unregistered_drivers() {
    assert_in_order(
        &LINUX,
        &[
            "/usr/lib/libOpenCL.so",
            "/usr/local/lib/libOpenCL.so",
            "/usr/local/lib/libpocl.so",
            "/usr/lib64/libOpenCL.so",
            "/usr/lib32/libOpenCL.so",
            "libOpenCL.so",
            "libnvidia-opencl.so.1",
            "libmali.so.1",
        ],
    );
}

#[test]
fn android_prefers_the_vendors_opencl_to_its_gpu_library_and_that_to_pocl() {
    assert_in_order(
        &ANDROID_64,
        &[
            "/vendor/lib64/libOpenCL.so",
            "/system/vendor/lib64/libOpenCL.so",
            "/system/lib64/libOpenCL.so",
            "libOpenCL.so",
            "libOpenCL-pixel.so",
            "libOpenCL-car.so",
            "/system/vendor/lib64/egl/libGLES_mali.so",
            "libmali.so",
            "/system/vendor/lib64/libPVROCL.so",
            "/data/data/org.pocl.libs/files/lib64/libpocl.so",
        ],
    );
}

#[test]
fn android_looks_only_at_libraries_of_its_own_word_size() {
    assert_eq!(ANDROID_32.default_paths[0], "/vendor/lib/libOpenCL.so");
    assert!(
        ANDROID_32
            .default_paths
            .iter()
            .all(|path| !path.contains("/lib64/"))
    );
    assert!(
        ANDROID_64
            .default_paths
            .iter()
            .all(|path| !path.contains("/lib/"))
    );
}

#[test]
fn macos_falls_back_on_apples_framework() {
    assert_in_order(
        &MACOS,
        &[
            "libOpenCL.so",
            "/System/Library/Frameworks/OpenCL.framework/OpenCL",
        ],
    );
}

#[test]
fn windows_tries_the_system_folder_and_then_the_enabled_registry_values() {
    let drivers = windows::drivers_of(Some("/System32".into()), |key| {
        assert_eq!(key, r"SOFTWARE\Khronos\OpenCL\Vendors");
        vec![("off.dll".into(), 1), ("on.dll".into(), 0)]
    });
    assert_eq!(
        names(&drivers),
        ["/System32/OpenCL.dll", "off.dll", "on.dll"]
    );
    let tried: Vec<bool> = drivers.iter().map(|it| it.settled.is_none()).collect();
    assert_eq!(tried, [true, false, true]);
}

#[test]
fn windows_stacks_layers_by_priority() {
    let layers = windows::layers_of(|_| vec![("top.dll".into(), 9), ("low.dll".into(), 1)]);
    assert_eq!(names(&layers), ["low.dll", "top.dll"]);
}

#[test]
fn the_manual_gives_each_list_in_order() {
    let manual = include_str!("../../../docs/platforms.md");
    for system in [&LINUX, &ANDROID_64, &MACOS] {
        let list = system.default_paths.join("\n");
        assert!(manual.contains(&format!("```text\n{list}\n```")), "{list}");
        for name in [system.registries, system.well_known, system.layer_folders].concat() {
            assert!(manual.contains(&format!("`{name}`")), "{name}");
        }
    }
}
