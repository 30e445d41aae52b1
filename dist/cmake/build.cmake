# Runs cargo with the project's C toolchain, and gives its results the clstub:: targets.

include("${CMAKE_CURRENT_LIST_DIR}/cargo.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/runtime.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")

# The library's source archive has none of the other crates.
set(whole OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND UNIX AND NOT CMAKE_CROSSCOMPILING
    AND EXISTS "${PROJECT_SOURCE_DIR}/crates/cli")
  set(whole ON)
endif()
option(CLSTUB_CLLIB "Build cllib, for kernel libraries" ${whole})
option(CLSTUB_COMMAND "Build the clstub command, and the layers that it uses" ${whole})
option(CLSTUB_LAYERS "Build the cache and trace layers even if nothing links to them" ${whole})
option(CLSTUB_INSTALL "Install clstub with the project" ON)

clstub_find_rust()
clstub_configure_cargo()
set(built "${PROJECT_BINARY_DIR}/cargo/${rust_target}/release")
set(libraries OpenCL)
set(packages clstub-libopencl clstub-libopencl-static)
set(files "")
if(CLSTUB_CLLIB)
  list(APPEND libraries cllib)
  list(APPEND packages cllib)
endif()
if(CLSTUB_COMMAND)
  list(APPEND packages clstub-cli clstub-capture)
  list(APPEND files clstub)
endif()
foreach(name IN LISTS libraries)
  clstub_layout(${name} ${rust_target})
  list(APPEND files ${shared} ${static} ${import})
endforeach()
list(TRANSFORM files PREPEND "${built}/")
clstub_add_cargo_target(clstub_cargo "${packages}" "${files}" ALL)

clstub_rpath_option(rpath_option)
foreach(name IN LISTS libraries)
  clstub_define_library(${name} ${rust_target} "${built}" "${PROJECT_SOURCE_DIR}/include"
    "${rpath_option}" GLOBAL)
  clstub_stage_when_linked(clstub::${name} ${name} clstub_cargo)
  add_dependencies(clstub::${name}_static clstub_cargo)
endforeach()

if(CLSTUB_COMMAND AND NOT CMAKE_CROSSCOMPILING)
  add_executable(clstub::clstub IMPORTED GLOBAL)
  set_property(TARGET clstub::clstub PROPERTY IMPORTED_LOCATION "${built}/clstub")
  add_dependencies(clstub::clstub clstub_cargo)
endif()

set(always "")
if(CLSTUB_LAYERS OR CLSTUB_COMMAND)
  set(always ALL)
endif()
foreach(layer IN LISTS CLSTUB_PROGRAM_LAYERS)
  clstub_layout(clstub_${layer} ${rust_target})
  set(files ${shared} ${import})
  list(TRANSFORM files PREPEND "${built}/")
  clstub_add_cargo_target(clstub_cargo_${layer} clstub-${layer} "${files}" ${always})
  clstub_define_layer(${layer} ${rust_target} "${built}" "${rpath_option}" GLOBAL)
  clstub_stage_when_linked(clstub::${layer} clstub_${layer} clstub_cargo_${layer})
endforeach()

clstub_layout(OpenCL ${rust_target})
set(sealed "${PROJECT_BINARY_DIR}/${static}")
add_custom_command(TARGET clstub_cargo POST_BUILD BYPRODUCTS "${sealed}" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DFROM=${built}/${static}" "-DTO=${sealed}" -DRUST_TARGET=${rust_target}
    "-DOBJCOPY=${CMAKE_OBJCOPY}" -P "${CMAKE_CURRENT_LIST_DIR}/seal.cmake")
set_property(TARGET clstub::OpenCL_static PROPERTY IMPORTED_LOCATION "${sealed}")

if(CLSTUB_INSTALL)
  clstub_install_staged()
  install(CODE "
    execute_process(RESULT_VARIABLE failed COMMAND \"\${CMAKE_COMMAND}\"
      \"-DPREFIX=\${CMAKE_INSTALL_PREFIX}/\" [==[-DFROM=${built}]==] -DRUST_TARGET=${rust_target}
      -DCLLIB=${CLSTUB_CLLIB} -DTOOL=${CLSTUB_COMMAND} [==[-DOBJCOPY=${CMAKE_OBJCOPY}]==]
      -P [==[${PROJECT_SOURCE_DIR}/dist/install.cmake]==])
    if(failed)
      message(FATAL_ERROR \"clstub was not installed\")
    endif()")
endif()
