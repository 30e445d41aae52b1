# Builds kernel libraries with `clstub lib`, and embeds them. See docs/kernel-libraries.md.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.16...3.31)

# Sets `result` to the file of the clstub command that runs on the build machine, and `prerequisite`
# to the target that makes it, if there is one.
function(_clstub_find_command result prerequisite)
  if(CMAKE_VERSION VERSION_LESS 3.20)
    message(FATAL_ERROR "Kernel libraries need CMake 3.20 or later, which reads dependency files")
  endif()
  set(${prerequisite} "" PARENT_SCOPE)
  if(TARGET clstub::clstub AND NOT CLSTUB_EXECUTABLE)
    set(${result} "$<TARGET_FILE:clstub::clstub>" PARENT_SCOPE)
    set(${prerequisite} clstub::clstub PARENT_SCOPE)
    return()
  endif()
  find_program(CLSTUB_EXECUTABLE clstub NO_CMAKE_FIND_ROOT_PATH DOC "The clstub command")
  if(NOT CLSTUB_EXECUTABLE)
    message(FATAL_ERROR "The clstub command was not found. Install it, set CLSTUB_EXECUTABLE to "
      "its file, or set CLSTUB_COMMAND to ON before adding clstub to the project.")
  endif()
  set(${result} "${CLSTUB_EXECUTABLE}" PARENT_SCOPE)
endfunction()

# Appends `flag` with each further argument to the list `words`. A generator expression may give a
# list of any length.
function(_clstub_append_flags words flag)
  foreach(value IN LISTS ARGN)
    if(value MATCHES "^\\$<")
      list(APPEND ${words} "$<$<BOOL:${value}>:${flag}$<JOIN:${value},$<SEMICOLON>${flag}>>")
    else()
      list(APPEND ${words} "${flag}${value}")
    endif()
  endforeach()
  set(${words} "${${words}}" PARENT_SCOPE)
endfunction()

# Makes each path in the list `paths` absolute, from the current source folder.
function(_clstub_make_absolute paths)
  set(absolute "")
  foreach(path IN LISTS ${paths})
    if(NOT path MATCHES "^\\$<")
      get_filename_component(path "${path}" ABSOLUTE)
    endif()
    list(APPEND absolute "${path}")
  endforeach()
  set(${paths} "${absolute}" PARENT_SCOPE)
endfunction()

# Adds the target `name`, which builds one .cllib file. Its property CLSTUB_FILE is that file, and
# CLSTUB_DEPENDENCIES lists the files of the libraries below it.
function(clstub_add_kernel_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DYNAMIC;NO_COMPILE;NATIVE" "OUTPUT;INSTALL_NAME;DEVICE"
    "SOURCES;HEADERS;LINK;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS;EXPORTS;VARIANTS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "clstub_add_kernel_library: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SOURCES AND NOT DEFINED arg_LINK)
    message(FATAL_ERROR "clstub_add_kernel_library: ${name} needs SOURCES")
  endif()
  _clstub_find_command(clstub targets)

  if(NOT DEFINED arg_OUTPUT AND arg_DYNAMIC)
    set(arg_OUTPUT "lib${name}.cllib")
  elseif(NOT DEFINED arg_OUTPUT)
    set(arg_OUTPUT "${name}.cllib")
  endif()
  # Beside the executables, which is where @executable_path and the default install names lead.
  get_filename_component(folder "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" ABSOLUTE
    BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  get_filename_component(output "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${folder}")
  get_filename_component(folder "${output}" DIRECTORY)
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.cllib.d")

  set(linked "")
  set(dependencies "")
  foreach(library IN LISTS arg_LINK)
    if(TARGET "${library}")
      list(APPEND targets "${library}")
      _clstub_library_files("${library}" file below)
      list(APPEND dependencies ${below})
    elseif(library MATCHES "\\.cllib$")
      get_filename_component(file "${library}" ABSOLUTE)
    else()
      message(FATAL_ERROR "clstub_add_kernel_library: LINK ${library} is neither a .cllib file nor "
        "a kernel library that was added before ${name}")
    endif()
    list(APPEND linked "${file}")
  endforeach()
  list(APPEND dependencies ${linked})
  list(REMOVE_DUPLICATES dependencies)

  foreach(paths arg_SOURCES arg_HEADERS arg_INCLUDE_DIRECTORIES)
    _clstub_make_absolute(${paths})
  endforeach()
  set(shared "")
  _clstub_append_flags(shared --dependency= ${dependencies})
  foreach(variant IN LISTS arg_VARIANTS)
    list(APPEND shared "--variant=${variant}")
  endforeach()
  _clstub_append_flags(shared --device= ${arg_DEVICE})
  set(flags "")
  _clstub_append_flags(flags -I ${arg_INCLUDE_DIRECTORIES})
  _clstub_append_flags(flags -D ${arg_DEFINITIONS})
  _clstub_append_flags(flags --options= ${arg_OPTIONS})
  _clstub_append_flags(flags --header= ${arg_HEADERS})
  _clstub_append_flags(flags --export= ${arg_EXPORTS})
  _clstub_append_flags(flags --install-name= ${arg_INSTALL_NAME})
  if(arg_DYNAMIC)
    list(APPEND flags --dynamic)
  endif()
  if(arg_NO_COMPILE)
    list(APPEND flags --no-compile)
  endif()
  set(afterwards "")
  if(arg_NATIVE)
    list(APPEND afterwards COMMAND "${clstub}" lib native "${output}" ${shared})
  endif()
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    # CMake adds each new dependency file to this list and never drops a name from it, so a header
    # that is gone would cause a rebuild every time.
    list(APPEND afterwards COMMAND "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")
  endif()

  # The library stores its files' names relative to the working folder.
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${clstub}" lib build ${arg_SOURCES} ${linked} ${flags} ${shared}
      -o "${output}" -MF "${depfile}"
    ${afterwards}
    DEPENDS ${arg_SOURCES} ${arg_HEADERS} ${dependencies} "${clstub}"
    DEPFILE "${depfile}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Building kernel library ${name}"
    VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(${name} ALL DEPENDS "${output}")
  if(targets)
    add_dependencies(${name} ${targets})
  endif()
  set_target_properties(${name} PROPERTIES
    CLSTUB_FILE "${output}" CLSTUB_DEPENDENCIES "${dependencies}")
endfunction()

# Sets `own` to the file of the kernel library `library`, and `others` to those of its dependencies.
function(_clstub_library_files library own others)
  get_property(file TARGET "${library}" PROPERTY CLSTUB_FILE)
  if(NOT file)
    message(FATAL_ERROR "${library} was not added by clstub_add_kernel_library")
  endif()
  get_property(files TARGET "${library}" PROPERTY CLSTUB_DEPENDENCIES)
  set(${own} "${file}" PARENT_SCOPE)
  set(${others} "${files}" PARENT_SCOPE)
endfunction()

# Compiles the kernel library `library` into `target`, which then has the header <library>_cllib.h.
function(clstub_embed_kernel_library target library)
  _clstub_find_command(clstub prerequisite)
  _clstub_library_files("${library}" file dependencies)
  string(MAKE_C_IDENTIFIER "${library}_cllib" symbol)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.embedded")
  set(source "${folder}/${symbol}.c")
  if(NOT CMAKE_C_COMPILER_LOADED)
    set(source "${folder}/${symbol}.cpp")
  endif()
  file(CONFIGURE OUTPUT "${folder}/${symbol}.h" @ONLY CONTENT [[
/* The bytes of a kernel library, for cllibLoadLibraryFromData. */
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const unsigned char @symbol@[];
extern const size_t @symbol@_size;
#ifdef __cplusplus
}
#endif
]])
  set(flags "")
  _clstub_append_flags(flags --dependency= ${dependencies})
  add_custom_command(OUTPUT "${source}"
    COMMAND "${clstub}" lib embed "${file}" ${flags} --name ${symbol} -o "${source}"
    DEPENDS "${file}" "${clstub}"
    COMMENT "Embedding kernel library ${library}"
    VERBATIM COMMAND_EXPAND_LISTS)
  # A target of its own has this file's policies. Under older ones, `target` would get a second copy
  # of the rule that builds the library.
  set(object "${target}_${symbol}")
  add_library(${object} OBJECT "${source}")
  set_property(TARGET ${object} PROPERTY POSITION_INDEPENDENT_CODE ON)
  add_dependencies(${object} ${library})
  target_sources(${target} PRIVATE "$<TARGET_OBJECTS:${object}>")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

cmake_policy(POP)
