# Tells cargo about the project's C toolchain.

include("${CMAKE_CURRENT_LIST_DIR}/rust-target.cmake")

set(CLSTUB_RUST_TARGET "" CACHE STRING "The Rust target. By default it follows from the C compiler.")
set(CLSTUB_RUSTFLAGS "$ENV{RUSTFLAGS}" CACHE STRING "More flags for rustc")

# Finds cargo, and sets `rust_target` to a target that it can build for.
function(clstub_find_rust)
  find_program(CLSTUB_CARGO cargo NO_CMAKE_FIND_ROOT_PATH
    PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin")
  if(NOT CLSTUB_CARGO)
    message(FATAL_ERROR "clstub needs Rust 1.88 or later. Install it with rustup, or set CLSTUB_CARGO.")
  endif()
  get_filename_component(folder "${CLSTUB_CARGO}" DIRECTORY)
  find_program(CLSTUB_RUSTC rustc HINTS "${folder}" NO_CMAKE_FIND_ROOT_PATH NO_CMAKE_PATH)

  set(target "${CLSTUB_RUST_TARGET}")
  if(NOT target)
    set(machine "${CMAKE_C_COMPILER_TARGET}")
    if(NOT machine AND NOT MSVC)
      separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
      execute_process(COMMAND "${CMAKE_C_COMPILER}" ${flags} -dumpmachine
        OUTPUT_VARIABLE machine OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    endif()
    if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
      clstub_c_library(c_library)
    endif()
    clstub_rust_target(target "${machine}" "${c_library}")
  endif()
  if(NOT target)
    message(FATAL_ERROR "clstub knows no single Rust target for ${CMAKE_SYSTEM_NAME} on "
      "${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_OSX_ARCHITECTURES}. Set CLSTUB_RUST_TARGET.")
  endif()

  execute_process(COMMAND "${CLSTUB_RUSTC}" --print target-libdir --target "${target}"
    OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT IS_DIRECTORY "${library}" AND target MATCHES "uclibc")
    message(FATAL_ERROR "The C compiler uses uClibc, which clstub does not support: Rust ships no "
      "standard library for ${target}. Use a toolchain with glibc or musl.")
  elseif(NOT IS_DIRECTORY "${library}")
    message(FATAL_ERROR "Rust lacks this target. Run: rustup target add ${target}")
  endif()
  message(STATUS "clstub: the Rust target is ${target}")
  set(rust_target "${target}" PARENT_SCOPE)
endfunction()

# The compiler's flags that say which machine and which system it builds for.
function(clstub_machine_flags result)
  separate_arguments(given NATIVE_COMMAND
    "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS} ${CMAKE_SHARED_LINKER_FLAGS}")
  string(REGEX REPLACE ";(--sysroot|-?-target);" ";\\1=" given ";${given}")
  string(REPLACE ";-target=" ";--target=" flags "${given}")
  list(FILTER flags INCLUDE REGEX "^(-[BL].|--(sysroot|target|gcc-toolchain)=|-m(32|64|arm|thumb|(arch|abi|cpu|fpu|float-abi)=.*)$)")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES "Clang")
    list(APPEND flags "--target=${CMAKE_C_COMPILER_TARGET}")
  endif()
  if(CMAKE_C_COMPILER_EXTERNAL_TOOLCHAIN AND CMAKE_C_COMPILER_ID MATCHES "Clang")
    list(APPEND flags "--gcc-toolchain=${CMAKE_C_COMPILER_EXTERNAL_TOOLCHAIN}")
  endif()
  if(CMAKE_SYSROOT)
    list(APPEND flags "--sysroot=${CMAKE_SYSROOT}")
  endif()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Writes the settings with which cargo builds for `rust_target`.
function(clstub_configure_cargo)
  # As with CFLAGS, RUSTFLAGS counts when the project is first configured. If cargo saw it during
  # the build, it would drop the flags below.
  separate_arguments(rust_flags NATIVE_COMMAND "${CLSTUB_RUSTFLAGS}")
  set(for_build_scripts "")
  set(variables "")
  if(rust_target MATCHES "musl")
    # Without this, Rust makes no shared library for musl.
    list(APPEND rust_flags -Ctarget-feature=-crt-static)
  endif()
  if(NOT MSVC)
    # Cargo's own `linker` setting also links build scripts when the target has the host's name. With
    # another system's C library they would not run here. Flags reach the target's code alone.
    list(APPEND rust_flags "-Clinker=${CMAKE_C_COMPILER}")
    if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_SYSROOT)
      set(for_build_scripts "linker = '''${CMAKE_C_COMPILER}'''")
    endif()
    clstub_machine_flags(flags)
    set(c_flags "")
    foreach(flag IN LISTS flags)
      list(APPEND rust_flags "-Clink-arg=${flag}")
      string(APPEND c_flags "\"${flag}\" ")
    endforeach()
    set(variables "CC_${rust_target} = '''${CMAKE_C_COMPILER}'''
AR_${rust_target} = '''${CMAKE_AR}'''
CFLAGS_${rust_target} = '''${c_flags}'''
CC_SHELL_ESCAPED_FLAGS = '1'
")
  endif()
  if(CMAKE_OSX_DEPLOYMENT_TARGET)
    string(APPEND variables "MACOSX_DEPLOYMENT_TARGET = '${CMAKE_OSX_DEPLOYMENT_TARGET}'\n")
  endif()
  list(TRANSFORM rust_flags REPLACE ".+" "'''\\0'''")
  list(JOIN rust_flags ", " rust_flags)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/cargo.toml" CONTENT "[build]
rustc = '''${CLSTUB_RUSTC}'''
[target.${rust_target}]
rustflags = [${rust_flags}]
${for_build_scripts}
[env]
${variables}")
endfunction()

# Adds the target `name`, which builds `packages` and so makes `files`. A further argument may be ALL.
function(clstub_add_cargo_target name packages files)
  list(JOIN packages ", " names)
  list(TRANSFORM packages PREPEND --package=)
  add_custom_target(${name} ${ARGN}
    COMMAND "${CMAKE_COMMAND}" -E env --unset=RUSTFLAGS --unset=CARGO_ENCODED_RUSTFLAGS
      "${CLSTUB_CARGO}" build --release --locked ${packages} --target ${rust_target}
      --config "${PROJECT_BINARY_DIR}/cargo.toml" --target-dir "${PROJECT_BINARY_DIR}/cargo"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS ${files}
    COMMENT "Building ${names} for ${rust_target}"
    USES_TERMINAL VERBATIM)
endfunction()
