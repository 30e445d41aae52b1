CARGO ?= cargo
PREFIX ?= /usr/local
# Set RUST_TARGET to build, install or package the library for another platform.
RELEASE := $(or $(CARGO_TARGET_DIR),target)$(RUST_TARGET:%=/%)/release
PACKAGE_DIR ?= $(RELEASE)/packages
ARCHIVE_DIR ?= $(or $(CARGO_TARGET_DIR),target)/archives
# Recipes take paths from the environment, so that the shell leaves their characters alone.
export PREFIX DESTDIR RELEASE PACKAGE_DIR ARCHIVE_DIR

DEMO_PACKAGES := gcc libc6-dev opencl-c-headers pocl-opencl-icd oclgrind
TEST_PACKAGES := $(DEMO_PACKAGES) g++ binutils mesa-opencl-icd ocl-icd-opencl-dev clinfo clpeak \
	python3-pyopencl valgrind shellcheck cmake ninja-build pkg-config git meson \
	libclblast-dev ffmpeg
BENCH_PACKAGES := clfft-client
CROSS_PACKAGES := gcc libc6-dev binutils opencl-c-headers pocl-opencl-icd cmake clang llvm qemu-user \
	gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross \
	gcc-mingw-w64-x86-64 gcc-mingw-w64-i686 wine wine64 python3-pip unzip pkg-config meson
ARCHIVE_PACKAGES := gcc libc6-dev cmake python3-pip gcc-mingw-w64-x86-64

.PHONY: all setup demo test cross lint bench header install uninstall package cmake-tool archives \
	source-archive test-archives

# For musl, Rust makes a shared library only with this flag.
ifneq ($(findstring -musl,$(or $(RUST_TARGET),$(shell rustc --print host-tuple 2>/dev/null))),)
override RUSTFLAGS += -Ctarget-feature=-crt-static
export RUSTFLAGS
endif

all:
	$(CARGO) build --release $(if $(RUST_TARGET),--target $(RUST_TARGET),--workspace)

setup:
	@.ci/setup $(TEST_PACKAGES)

demo:
	@.ci/setup $(DEMO_PACKAGES)
	$(CARGO) build --release
	$(CC) -Wall -Wextra -Werror -Iinclude examples/swap.c -o "$$RELEASE/swap" \
		-L"$$RELEASE" -lOpenCL -Wl,-rpath,'$$ORIGIN'
	"$$RELEASE/swap" libpocl.so.2 /usr/lib/oclgrind/liboclgrind-rt-icd.so

test: setup all
	$(CARGO) test --workspace

cross:
	@.ci/setup $(CROSS_PACKAGES)
	.ci/cross

lint: setup
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings
	$(CARGO) clippy --workspace --test cross --test archive -- -D warnings
	shellcheck $$(grep -rlE '^#!/.*(/| )(ba)?sh$$' . --exclude-dir=target --exclude-dir=.git)

bench: setup all
	@.ci/setup $(BENCH_PACKAGES)
	$(CARGO) bench --workspace

header:
	CLSTUB_WRITE_HEADER=1 $(CARGO) test --test header is_current
	CLLIB_UPDATE_HEADER=1 $(CARGO) test -p cllib header

INSTALL_RULES = cmake "-DPREFIX=$$PREFIX" "-DFROM=$$RELEASE" -DRUST_TARGET=$(RUST_TARGET)

cmake-tool:
	@command -v cmake >/dev/null || .ci/setup cmake

# Under sudo there is usually no cargo, and then this installs what `make` has built.
install: cmake-tool $(if $(shell command -v $(CARGO)),all)
	$(INSTALL_RULES) -P dist/install.cmake

uninstall: cmake-tool
	$(INSTALL_RULES) -DREMOVE=ON -P dist/install.cmake

package: cmake-tool all
	@dist/package "$$RELEASE" "$$PACKAGE_DIR" $(or $(RUST_TARGET),"$$(rustc --print host-tuple)")

archives:
	@.ci/setup $(ARCHIVE_PACKAGES)
	@dist/archives "$$ARCHIVE_DIR" $(RUST_TARGET)

source-archive:
	@dist/source-archive "$$ARCHIVE_DIR"

# The library in these archives is the one that `make archives` packs. The rest takes long to build.
test-archives:
	@.ci/setup $(ARCHIVE_PACKAGES) $(CROSS_PACKAGES) musl-tools
	dist/archives --library-only "$$ARCHIVE_DIR-library-only" $(RUST_TARGET)
	.ci/test-archives "$$ARCHIVE_DIR-library-only"
	.ci/test-toolchains
