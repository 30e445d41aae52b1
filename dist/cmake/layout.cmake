# What cargo's files are called on each system, and what they need.

# The layers that a program can link to. The command has one more for its own use, `capture`.
set(CLSTUB_PROGRAM_LAYERS cache trace)

# Sets these for the library `name` (OpenCL, cllib or clstub_<layer>), built for the Rust target `target`:
#   shared, static    the two files
#   import            the import library, on Windows
#   soname            the name that programs ask for at run time
#   system_libraries  what the static library needs
#   keep_begin, keep_end
#                     the linker's options between which a library is linked although nothing in it is
#                     called, as with a layer. Many compilers tell an ELF linker to drop such a library.
macro(clstub_layout name target)
  set(shared "lib${name}.so")
  set(static "lib${name}.a")
  set(import "")
  set(soname "${shared}")
  set(keep_begin "")
  set(keep_end "")
  if(NOT "${target}" MATCHES "-windows-|-darwin$")
    set(keep_begin --push-state,--no-as-needed)
    set(keep_end --pop-state)
  endif()
  if("${target}" MATCHES "-windows-")
    set(shared "${name}.dll")
    set(import "lib${name}.dll.a")
    set(soname "${shared}")
    set(system_libraries ntdll userenv ws2_32)
    if("${target}" MATCHES "-msvc$")
      set(static "${name}.lib")
      set(import "${name}.dll.lib")
      list(APPEND system_libraries dbghelp)
    endif()
  elseif("${target}" MATCHES "-darwin$")
    set(shared "lib${name}.dylib")
    set(soname "${shared}")
    set(system_libraries "")
  elseif("${target}" MATCHES "-android")
    set(system_libraries dl log m)
  else()
    set(system_libraries dl pthread rt m)
    if("${name}" STREQUAL "OpenCL")
      set(soname libOpenCL.so.1)
    endif()
  endif()
endmacro()
