# The install rules, which `make install`, `make package` and CMake all run:
#
#     [DESTDIR=folder] cmake -DPREFIX=/usr/local -DFROM=target/release -P dist/install.cmake
#
#   PREFIX       where the files will be when they are used
#   FROM         cargo's output folder
#   RUST_TARGET  the Rust target that it was built for (default: this system)
#   CLLIB, TOOL  whether to install cllib and the clstub command (default: if they were built)
#                The layers that were built are always installed.
#   OBJCOPY      the objcopy for that target (default: searched for)
#   MOVABLE      make the pkg-config files follow their folder
#   REMOVE       remove the files instead

cmake_minimum_required(VERSION 3.16...3.31)
set(dist "${CMAKE_CURRENT_LIST_DIR}")
get_filename_component(root "${dist}" DIRECTORY)
include("${dist}/cmake/layout.cmake")

if(NOT PREFIX OR PREFIX MATCHES "^~|[,;$]|..:")
  message(FATAL_ERROR "PREFIX is \"${PREFIX}\". It goes into the run path of programs, so it must be "
    "a path that does not start with ~ and has none of , ; : $")
endif()
get_filename_component(PREFIX "${PREFIX}" ABSOLUTE)
get_filename_component(FROM "${FROM}" ABSOLUTE)
string(REGEX REPLACE "/$" "" PREFIX "${PREFIX}")
set(destination "$ENV{DESTDIR}${PREFIX}")
if(NOT RUST_TARGET)
  string(TOLOWER "host-${CMAKE_HOST_SYSTEM_NAME}" RUST_TARGET)
endif()
file(STRINGS "${root}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9][^\"]*" version "${version}")

set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# Installs `source` as `path` in the prefix. `type` is FILE or PROGRAM. The old file is removed
# first, because writing into a library would change the processes that have it loaded.
function(put type source path)
  if(NOT REMOVE AND NOT EXISTS "${source}")
    message(FATAL_ERROR "${source} is missing: build first")
  endif()
  file(REMOVE "${destination}/${path}")
  if(NOT REMOVE)
    get_filename_component(folder "${PREFIX}/${path}" DIRECTORY)
    get_filename_component(name "${path}" NAME)
    file(INSTALL "${source}" DESTINATION "${folder}" TYPE ${type} RENAME "${name}")
  endif()
endfunction()

# Where generated files are written. It is not in the build folder, which root must leave alone.
string(RANDOM LENGTH 12 unique)
set(scratch "${destination}/lib/clstub/.${unique}")

function(put_template template path)
  if(NOT REMOVE)
    configure_file("${dist}/${template}" "${scratch}" @ONLY)
  endif()
  put(FILE "${scratch}" "${path}")
endfunction()

function(put_link target path)
  file(REMOVE "${destination}/${path}")
  if(NOT REMOVE)
    file(CREATE_LINK "${target}" "${destination}/${path}" SYMBOLIC)
  endif()
endfunction()

# Installs a pkg-config module. `link` and `private` are its flags for linking.
function(put_module module description link private)
  string(REGEX REPLACE "([ \"'#\\\\])" "\\\\\\1" pc_prefix "${PREFIX}")
  if(MOVABLE)
    set(pc_prefix "\${pcfiledir}/../..")
  endif()
  put_template(library.pc.in "lib/pkgconfig/${module}.pc")
endfunction()

# Installs the shared library `name` with its pkg-config module.
function(put_shared name module description link private)
  clstub_layout(${name} ${RUST_TARGET})
  put(PROGRAM "${FROM}/${shared}" "lib/clstub/${soname}")
  if(NOT soname STREQUAL shared)
    put_link("${soname}" "lib/clstub/${shared}")
  endif()
  if(import)
    put(FILE "${FROM}/${import}" "lib/clstub/${import}")
  endif()
  if(NOT RUST_TARGET MATCHES "-windows-|-android")
    string(APPEND link " -Wl,-rpath,\${libdir}")
  endif()
  put_module(${module} "${description}" "-L\${libdir} ${link}" "${private}")
endfunction()

# Installs both forms of a library, its header, and a pkg-config module for each form.
function(put_library name header module description)
  clstub_layout(${name} ${RUST_TARGET})
  list(TRANSFORM system_libraries PREPEND -l)
  list(JOIN system_libraries " " private)
  put_shared(${name} ${module} "${description}" -l${name} "${private}")
  set(archive "${FROM}/${static}")
  if(name STREQUAL "OpenCL" AND NOT REMOVE)
    # The script would take an existing file for its own earlier result.
    file(REMOVE "${scratch}")
    execute_process(COMMAND "${CMAKE_COMMAND}" "-DFROM=${archive}" "-DTO=${scratch}"
      "-DRUST_TARGET=${RUST_TARGET}" "-DOBJCOPY=${OBJCOPY}" -P "${dist}/cmake/seal.cmake")
    set(archive "${scratch}")
  endif()
  put(FILE "${archive}" "lib/clstub/${static}")
  put(FILE "${root}/include/${header}" "include/${header}")
  put_module(${module}-static "${description}" "\${libdir}/${static} ${private}" "")
endfunction()

# Installs what the build leaves beside the library on Linux: see crates/libopencl/build/folder.rs.
function(put_drop_in)
  put_link(libOpenCL.so.1 lib/clstub/libOpenCL.so.3)
  file(REMOVE_RECURSE "${destination}/lib/clstub/drop-in")
  if(NOT REMOVE)
    file(INSTALL "${FROM}/drop-in" DESTINATION "${PREFIX}/lib/clstub")
  endif()
endfunction()

function(put_completions shell path)
  if(NOT REMOVE)
    execute_process(COMMAND "${FROM}/clstub" completions ${shell}
      OUTPUT_FILE "${scratch}" RESULT_VARIABLE failed ERROR_QUIET)
  endif()
  if(failed)
    message(STATUS "Leaving out the completions for ${shell}: the command does not run on this machine")
  else()
    put(FILE "${scratch}" "${path}")
  endif()
endfunction()

clstub_layout(cllib ${RUST_TARGET})
if(NOT DEFINED CLLIB AND (REMOVE OR EXISTS "${FROM}/${shared}"))
  set(CLLIB ON)
endif()
if(NOT DEFINED TOOL AND (REMOVE OR EXISTS "${FROM}/clstub"))
  set(TOOL ON)
endif()

set(components OpenCL)
put_library(OpenCL libopencl.h clstub "A drop-in libOpenCL that picks its driver at run time")
if(RUST_TARGET MATCHES "-linux" AND NOT RUST_TARGET MATCHES "-android")
  put_drop_in()
endif()
foreach(layer IN LISTS CLSTUB_PROGRAM_LAYERS)
  clstub_layout(clstub_${layer} ${RUST_TARGET})
  if(REMOVE OR EXISTS "${FROM}/${shared}")
    string(APPEND components " ${layer}")
    set(link -lclstub_${layer})
    if(keep_begin)
      # pkg-config drops a word that another module has too, and joins -Wl words that are neighbours.
      set(link "-Wl,${keep_begin},${link},${keep_end} ${link}")
    endif()
    put_shared(clstub_${layer} clstub-${layer} "The ${layer} layer of clstub" "${link}" "")
  endif()
endforeach()
if(CLLIB)
  string(APPEND components " cllib")
  put_library(cllib cllib.h cllib "Kernel libraries for OpenCL")
endif()
if(TOOL)
  put(PROGRAM "${FROM}/clstub" bin/clstub)
  clstub_layout(clstub_capture ${RUST_TARGET})
  if(REMOVE OR EXISTS "${FROM}/${shared}")
    put(PROGRAM "${FROM}/${shared}" "lib/clstub/${shared}")
  endif()
  put_completions(bash share/bash-completion/completions/clstub)
  put_completions(zsh share/zsh/site-functions/_clstub)
  put_completions(fish share/fish/vendor_completions.d/clstub.fish)
endif()

put_template(cmake/clstub-config.cmake.in lib/cmake/clstub/clstub-config.cmake)
foreach(file kernel-library.cmake layout.cmake targets.cmake)
  put(FILE "${dist}/cmake/${file}" lib/cmake/clstub/${file})
endforeach()
if(NOT REMOVE)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file("${scratch}" VERSION ${version} COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
endif()
put(FILE "${scratch}" lib/cmake/clstub/clstub-config-version.cmake)
foreach(file LICENSE-APACHE LICENSE-MIT README.md)
  put(FILE "${root}/${file}" share/doc/clstub/${file})
endforeach()
file(GLOB pages RELATIVE "${root}" "${root}/docs/*.md")
foreach(page IN LISTS pages)
  put(FILE "${root}/${page}" share/doc/clstub/${page})
endforeach()

file(REMOVE "${scratch}")
if(REMOVE)
  foreach(folder lib/clstub lib/cmake/clstub share/doc/clstub/docs share/doc/clstub)
    # This fails for a folder that holds something of the user's, which is to stay.
    execute_process(COMMAND rmdir "${destination}/${folder}" ERROR_QUIET)
  endforeach()
endif()
