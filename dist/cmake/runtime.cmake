# Makes sure that the installed programs of a project which builds clstub get our shared libraries.
# Without ours, the dynamic linker would quietly give them the system's libOpenCL.

# Sets `result` to an option for a run path that leads to lib/clstub from bin, lib or the prefix itself.
function(clstub_rpath_option result)
  set(folders ../lib/clstub clstub lib/clstub)
  if(APPLE)
    list(TRANSFORM folders PREPEND "-Wl,-rpath,@loader_path/")
  else()
    list(TRANSFORM folders PREPEND "-Wl,-rpath,$ORIGIN/")
  endif()
  list(JOIN folders " " flags)
  # Generators disagree on how to escape a "$", so the compiler reads the flags from a file.
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/rpath.txt" CONTENT "${flags}\n")
  set(${result} "@${PROJECT_BINARY_DIR}/rpath.txt" PARENT_SCOPE)
endfunction()

# Linking to `imported` builds the target `builder`, and marks the library `name` for installation.
function(clstub_stage_when_linked imported name builder)
  clstub_layout(${name} ${rust_target})
  get_target_property(file ${imported} IMPORTED_LOCATION)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/runtime")
  add_custom_target(clstub_stage_${name} VERBATIM COMMAND "${CMAKE_COMMAND}" -E copy_if_different
    "${file}" "${PROJECT_BINARY_DIR}/runtime/${soname}")
  get_directory_property(excluded EXCLUDE_FROM_ALL)
  if(excluded AND CLSTUB_INSTALL AND CMAKE_VERSION VERSION_LESS 3.19)
    add_custom_command(TARGET clstub_stage_${name} POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E echo
      "warning: ${soname} will not be installed. Use CMake 3.19, or add clstub without EXCLUDE_FROM_ALL.")
  endif()
  add_dependencies(clstub_stage_${name} ${builder})
  add_dependencies(${imported} clstub_stage_${name})
endfunction()

# Installs the marked libraries. CMake ignores the install rules of a folder that was added with
# EXCLUDE_FROM_ALL, so this rule goes into the project's top folder.
function(clstub_install_staged)
  set(folder lib/clstub)
  if(WIN32)
    set(folder bin)
  endif()
  set(code "
    file(GLOB clstub_staged [==[${PROJECT_BINARY_DIR}/runtime/*]==])
    if(clstub_staged)
      file(INSTALL \${clstub_staged} DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${folder}\" TYPE PROGRAM)
    endif()")
  if(CMAKE_VERSION VERSION_LESS 3.19)
    # These versions cannot add a rule to another folder.
    install(CODE "${code}")
  else()
    # A deferred call expands its arguments late, when our variables are gone.
    cmake_language(EVAL CODE
      "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL install CODE [===[${code}]===])")
  endif()
endfunction()
