//! `make package`.

use super::*;

#[test]
fn the_deb_and_the_tarball_each_build_a_program() {
    let scratch = Scratch::outside();
    let printed = succeed(&mut make("package", &[("PACKAGE_DIR", scratch.dir())]));
    let package = |suffix| printed.lines().find(|line| line.ends_with(suffix)).unwrap();

    let depends = succeed(Command::new("dpkg-deb").args(["--field", package(".deb"), "Depends"]));
    assert!(depends.starts_with("libc6 (>= 2."), "{depends}");
    succeed(
        Command::new("dpkg-deb")
            .args(["--extract", package(".deb")])
            .arg(scratch.path("deb")),
    );
    assert!(scratch.path("deb/usr/bin/clstub").is_file());
    assert_find_package_works(&scratch.path("deb/usr"));

    let unpacked = scratch.path("anywhere");
    unpack(package(".tar.gz"), &unpacked);
    assert_pkg_config_works(&unpacked);
    assert_find_package_works(&unpacked);
}
