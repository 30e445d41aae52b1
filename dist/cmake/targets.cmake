# Defines the clstub:: targets, for an installed package and for a build alike.

include("${CMAKE_CURRENT_LIST_DIR}/kernel-library.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/layout.cmake")

# The target that brings the Khronos headers. A cross compiler may borrow the host's, as they are the
# same everywhere, but it must not see the host's other headers. So it gets a copy of their folder.
function(clstub_define_headers)
  add_library(clstub::headers INTERFACE IMPORTED ${ARGN})
  if(TARGET OpenCL::Headers AND NOT CLSTUB_OPENCL_HEADERS)
    set_property(TARGET clstub::headers PROPERTY INTERFACE_LINK_LIBRARIES OpenCL::Headers)
    return()
  endif()
  set(help "The folder that holds CL/cl.h")
  find_path(CLSTUB_OPENCL_HEADERS CL/cl.h DOC "${help}")
  find_path(CLSTUB_OPENCL_HEADERS CL/cl.h DOC "${help}" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
    PATHS /usr/include /usr/local/include /opt/homebrew/opt/opencl-headers/include
          /usr/local/opt/opencl-headers/include)
  if(NOT CLSTUB_OPENCL_HEADERS)
    message(STATUS "clstub: CL/cl.h was not found. Unless your project has it, install the Khronos "
      "OpenCL headers (Debian: opencl-c-headers), or set CLSTUB_OPENCL_HEADERS to their folder.")
    return()
  endif()
  set(folder "${CLSTUB_OPENCL_HEADERS}")
  if(CMAKE_CROSSCOMPILING)
    set(folder "${CMAKE_BINARY_DIR}/clstub-headers")
    file(COPY "${CLSTUB_OPENCL_HEADERS}/CL/" DESTINATION "${folder}/CL" NO_SOURCE_PERMISSIONS)
  endif()
  set_property(TARGET clstub::headers PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${folder}")
endfunction()

# Defines `imported` as the shared library `name`. `rpath_option` lets an installed program find it:
# without that the program would quietly get the system's libOpenCL. It must not go among the link
# libraries, where CMake would leave an empty entry before it, which means the working folder.
function(clstub_define_shared imported name target libraries rpath_option)
  clstub_layout(${name} ${target})
  add_library(${imported} SHARED IMPORTED ${ARGN})
  set_property(TARGET ${imported} PROPERTY IMPORTED_LOCATION "${libraries}/${shared}")
  if(import)
    set_property(TARGET ${imported} PROPERTY IMPORTED_IMPLIB "${libraries}/${import}")
  elseif(target MATCHES "-darwin$")
    set_property(TARGET ${imported} PROPERTY IMPORTED_SONAME "@rpath/${soname}")
  else()
    set_property(TARGET ${imported} PROPERTY IMPORTED_SONAME "${soname}")
  endif()
  if(NOT target MATCHES "-windows-|-android")
    set_property(TARGET ${imported} PROPERTY INTERFACE_LINK_OPTIONS "${rpath_option}")
  endif()
endfunction()

# Defines clstub::<name> and clstub::<name>_static. Further arguments go to add_library.
function(clstub_define_library name target libraries includes rpath_option)
  clstub_layout(${name} ${target})
  if(NOT TARGET clstub::headers)
    clstub_define_headers(${ARGN})
  endif()
  clstub_define_shared(clstub::${name} ${name} ${target} "${libraries}" "${rpath_option}" ${ARGN})
  add_library(clstub::${name}_static STATIC IMPORTED ${ARGN})
  set_target_properties(clstub::${name}_static PROPERTIES
    IMPORTED_LOCATION "${libraries}/${static}"
    INTERFACE_LINK_LIBRARIES "${system_libraries}")
  foreach(imported clstub::${name} clstub::${name}_static)
    set_property(TARGET ${imported} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${includes}")
    set_property(TARGET ${imported} APPEND PROPERTY INTERFACE_LINK_LIBRARIES clstub::headers)
  endforeach()
endfunction()

# Defines clstub::<layer>. Further arguments go to add_library.
function(clstub_define_layer layer target libraries rpath_option)
  clstub_layout(clstub_${layer} ${target})
  clstub_define_shared(clstub::${layer} clstub_${layer} ${target} "${libraries}" "${rpath_option}" ${ARGN})
  if(keep_begin)
    set_property(TARGET clstub::${layer} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
      "-Wl,${keep_begin} \"${libraries}/${shared}\" -Wl,${keep_end}")
  endif()
endfunction()
