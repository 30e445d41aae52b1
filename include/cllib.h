/* cllib: kernel libraries for OpenCL. The manual is docs/kernel-libraries.md.
 *
 * Generated from crates/cllib/src/ffi by cbindgen. Do not edit.
 *
 * Every function may be called from any thread. One that fails gives NULL or a negative code, and
 * cllibGetLog() then has the cause. The codes are CL_BUILD_PROGRAM_FAILURE for source that does not
 * compile, CL_LINK_PROGRAM_FAILURE for libraries that do not fit together, CL_INVALID_VALUE for a bad
 * argument, the CLLIB_ codes below, and whatever the driver returns. errcode_ret may be NULL.
 */

#ifndef CLLIB_H
#define CLLIB_H

#include <stddef.h>

#if defined(__APPLE__)
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

typedef struct _cllib_library _cllib_library;

typedef struct _cllib_program _cllib_program;

/**
 * Gives the address of the OpenCL function `name`, or NULL if there is none.
 */
typedef void *(*cllib_lookup)(const char *name, void *user_data);

/**
 * A library in memory. It never changes, and any thread may use it.
 */
typedef struct _cllib_library *cllib_library;

/**
 * A source file or a header in memory.
 */
typedef struct cllib_text {
  /**
   * What `#include` and messages call it, such as `util/colour.h`.
   */
  const char *name;
  const char *text;
} cllib_text;

/**
 * What to make a library of. Set `size`, and leave the fields that you do not need zero.
 */
typedef struct cllib_library_info {
  /**
   * `sizeof(cllib_library_info)`.
   */
  size_t size;
  cl_uint num_sources;
  /**
   * Each is compiled as a file of its own.
   */
  const struct cllib_text *sources;
  cl_uint num_headers;
  /**
   * `#include` looks here first, then on disk, and last in `libraries`. All are stored, so the
   * library's users can include them too.
   */
  const struct cllib_text *headers;
  /**
   * For `sources`, as `clBuildProgram` takes them. They are stored.
   */
  const char *options;
  cl_uint num_libraries;
  /**
   * Dynamic libraries to link against, and kernel libraries to combine with the sources.
   */
  const cllib_library *libraries;
  /**
   * With one it is a dynamic library, and with NULL a kernel library.
   */
  const char *install_name;
  cl_uint num_exports;
  /**
   * Unless NULL, the only functions and data of `sources` that other libraries can use or override.
   */
  const char *const *exports;
  /**
   * Load options to check the source under. They are not stored.
   */
  const char *load_options;
} cllib_library_info;

/**
 * A built `cl_program` together with the libraries that it was made from, so that it can be saved.
 */
typedef struct _cllib_program *cllib_program;

/**
 * What to make a program of. Set `size` and one of `path`, `library` and `sources`, and leave the
 * fields that you do not need zero.
 */
typedef struct cllib_program_info {
  /**
   * `sizeof(cllib_program_info)`.
   */
  size_t size;
  /**
   * The file of a kernel library.
   */
  const char *path;
  /**
   * A kernel library.
   */
  cllib_library library;
  cl_uint num_sources;
  /**
   * Each is compiled as a file of its own.
   */
  const struct cllib_text *sources;
  cl_uint num_headers;
  /**
   * For `sources`. `#include` looks here first, then on disk, and last in `libraries`.
   */
  const struct cllib_text *headers;
  /**
   * For `sources` only, as `clBuildProgram` takes them.
   */
  const char *options;
  cl_uint num_libraries;
  /**
   * What `sources` are linked against. For a kernel library, each stands in for the dependency
   * that has its install name.
   */
  const cllib_library *libraries;
  cl_uint num_inserted;
  /**
   * Their definitions win over all others. Of two, the earlier wins.
   */
  const cllib_library *inserted;
  /**
   * `-D`, `-U` and driver options for the source of every library in the program, after its own.
   * A slice is used only if it was made for the same ones.
   */
  const char *load_options;
} cllib_program_info;

/**
 * Receives the result of a call that ends in `Async`, on another thread. It owns `program`, which is
 * NULL unless `status` is `CL_SUCCESS`. `log` lasts until it returns.
 */
typedef void (*cllib_callback)(cllib_program program,
                               cl_int status,
                               const char *log,
                               void *user_data);

/**
 * A file could not be found, read or written.
 */
#define CLLIB_FILE_ERROR -7001

/**
 * The bytes are not a library, are damaged, or come from a later format version.
 */
#define CLLIB_INVALID_LIBRARY -7002

/**
 * The input is past one of the limits in the manual.
 */
#define CLLIB_LIMIT_EXCEEDED -7003

/**
 * There is no OpenCL library, or no slice for a device and no source or compiler to do without.
 */
#define CLLIB_UNAVAILABLE -7004

/**
 * A fault in cllib itself. The log says where.
 */
#define CLLIB_INTERNAL_ERROR -7005

/**
 * Kernels, to make a program of.
 */
#define CLLIB_KIND_KERNELS 1

/**
 * Functions and data for other libraries.
 */
#define CLLIB_KIND_DYNAMIC 2

/**
 * For `cllibGetNameCount` and `cllibGetName`: the library's kernels, sorted.
 */
#define CLLIB_NAMES_KERNELS 0

/**
 * The other functions and data that it defines for other libraries, sorted.
 */
#define CLLIB_NAMES_EXPORTS 1

/**
 * The functions and data that it needs from other libraries, sorted.
 */
#define CLLIB_NAMES_IMPORTS 2

/**
 * The install names of the libraries that it is linked against.
 */
#define CLLIB_NAMES_DEPENDENCIES 3

/**
 * The name of the device of each slice.
 */
#define CLLIB_NAMES_SLICES 4

/**
 * For `cllibGetRoute`: from a slice of the kernel library. Nothing was compiled.
 */
#define CLLIB_ROUTE_SLICE 1

/**
 * By building all the libraries as one source.
 */
#define CLLIB_ROUTE_JOINED 2

/**
 * By the driver's linker, from each library's source.
 */
#define CLLIB_ROUTE_LINKED 3

/**
 * By the driver's linker, with the slice of at least one dynamic library.
 */
#define CLLIB_ROUTE_LINKED_SLICES 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The text that goes with this thread's last call that returned a status or set `errcode_ret`,
 * other than a retain or release: the cause of a failure, or warnings and notes. Never NULL. It
 * lasts until the thread's next such call.
 */
const char *cllibGetLog(void);

/**
 * Whether libraries can be linked for `device`. That takes a compiler, but no linker. A device
 * without a compiler can still load a kernel library that has a slice for it.
 */
cl_bool cllibSupportsDynamicLibraries(cl_device_id device);

/**
 * Makes later calls use the OpenCL functions that `lookup` gives. It is called only during this
 * call. Needed only by a program that opens an OpenCL library by a path of its own: by default
 * cllib uses the one that the program is linked with, or else the system's.
 */
cl_int cllibUseOpenCL(cllib_lookup lookup, void *user_data);

/**
 * Reads a `.cllib` file of either kind. Its dependencies are read each time that it is linked.
 * Here and in every other call, a path may be an install name: `@executable_path` and
 * `@loader_path` both mean the folder of the running program.
 */
cllib_library cllibLoadLibrary(const char *path, cl_int *errcode_ret);

/**
 * Reads `default.cllib` from the folder of the running program.
 */
cllib_library cllibLoadDefaultLibrary(cl_int *errcode_ret);

/**
 * Reads the bytes of a `.cllib` file, which are copied. `loader_path` is the folder that
 * `@loader_path` means for its dependencies. It may be NULL if it has none of that sort, or if
 * they are all passed to `cllibLinkLibrary`.
 */
cllib_library cllibLoadLibraryFromData(const void *data,
                                       size_t size,
                                       const char *loader_path,
                                       cl_int *errcode_ret);

/**
 * Adds a reference. A new library has one.
 */
cl_int cllibRetainLibrary(cllib_library library);

/**
 * Drops a reference. Libraries and programs that were made from this one do not need it.
 */
cl_int cllibReleaseLibrary(cllib_library library);

/**
 * `CLLIB_KIND_KERNELS` or `CLLIB_KIND_DYNAMIC`, or 0 for NULL.
 */
cl_uint cllibGetKind(cllib_library library);

/**
 * A dynamic library's install name, or NULL. It lasts as long as the library.
 */
const char *cllibGetInstallName(cllib_library library);

/**
 * How many names are in the list `which`, a `CLLIB_NAMES_` constant.
 */
cl_uint cllibGetNameCount(cllib_library library, cl_uint which);

/**
 * One name from the list `which`, or NULL past its end. It lasts as long as the library.
 */
const char *cllibGetName(cllib_library library, cl_uint which, cl_uint index);

/**
 * Makes a library from source text, linked against `libraries`. With an `install_name` it is a
 * dynamic library, and with NULL a kernel library. `options` may be NULL. Headers are read now,
 * from the working folder, the `-I` folders and `libraries`. With a `context` the source is compiled to find
 * its errors; with NULL only its symbols are checked.
 */
cllib_library cllibCreateLibrary(cl_context context,
                                 const char *source,
                                 const char *options,
                                 const char *install_name,
                                 cl_uint num_libraries,
                                 const cllib_library *libraries,
                                 cl_int *errcode_ret);

/**
 * `cllibCreateLibrary` with several source files, headers from memory, or a list of exports. With
 * no sources it only combines the kernel libraries in `libraries`, each with its own options.
 */
cllib_library cllibCreateLibraryWithInfo(cl_context context,
                                         const struct cllib_library_info *info,
                                         cl_int *errcode_ret);

/**
 * The short way: loads a kernel library and its dependencies, and returns a program that is built
 * for every device of `context`. Release it with `clReleaseProgram`.
 */
cl_program cllibLoadProgram(cl_context context, const char *path, cl_int *errcode_ret);

/**
 * `cllibLoadProgram` with `-D`, `-U` and driver options for the kernel library and all of its
 * dependencies. `load_options` may be NULL.
 */
cl_program cllibLoadProgramWithOptions(cl_context context,
                                       const char *path,
                                       const char *load_options,
                                       cl_int *errcode_ret);

/**
 * Builds the program that `info` describes, for every device of `context`.
 */
cllib_program cllibCreateProgram(cl_context context,
                                 const struct cllib_program_info *info,
                                 cl_int *errcode_ret);

/**
 * `cllibCreateProgram` on a new thread, which also reads the libraries' files. The arguments may be
 * freed or released once it returns. If it returns `CL_SUCCESS`, `callback` is called exactly once;
 * otherwise never. Wait for the callback before the process exits.
 */
cl_int cllibCreateProgramAsync(cl_context context,
                               const struct cllib_program_info *info,
                               cllib_callback callback,
                               void *user_data);

/**
 * Builds a kernel library for every device of `context`. Each of `libraries` stands in for the
 * dependency that has its install name; the others are read from their files. The definitions in
 * `inserted` win over all others, also for calls inside other libraries. Of two, the earlier wins.
 */
cllib_program cllibLinkLibrary(cl_context context,
                               cllib_library library,
                               cl_uint num_libraries,
                               const cllib_library *libraries,
                               cl_uint num_inserted,
                               const cllib_library *inserted,
                               cl_int *errcode_ret);

/**
 * Builds source text against `libraries` and `inserted`, for every device of `context`. `options`
 * may be NULL, and apply to this source only. The source can include the headers of `libraries`.
 */
cllib_program cllibLinkSource(cl_context context,
                              const char *source,
                              const char *options,
                              cl_uint num_libraries,
                              const cllib_library *libraries,
                              cl_uint num_inserted,
                              const cllib_library *inserted,
                              cl_int *errcode_ret);

/**
 * `cllibLinkSource` on a new thread, under the rules of `cllibCreateProgramAsync`.
 */
cl_int cllibLinkSourceAsync(cl_context context,
                            const char *source,
                            const char *options,
                            cl_uint num_libraries,
                            const cllib_library *libraries,
                            cl_uint num_inserted,
                            const cllib_library *inserted,
                            cllib_callback callback,
                            void *user_data);

/**
 * The built `cl_program`, or NULL for NULL. It lasts as long as `program`, unless you call
 * `clRetainProgram` or make a kernel from it.
 */
cl_program cllibGetProgram(cllib_program program);

/**
 * How `program` was made: a `CLLIB_ROUTE_` constant, or 0 for NULL.
 */
cl_uint cllibGetRoute(cllib_program program);

/**
 * Adds a reference. A new program has one.
 */
cl_int cllibRetainProgram(cllib_program program);

/**
 * Drops a reference.
 */
cl_int cllibReleaseProgram(cllib_program program);

/**
 * Writes `library` to `path` in one step. With a `context` it is first compiled into a slice for
 * each of the context's devices, which can take a minute. Slices that others have
 * added to the file are then kept. With NULL it is written as it is.
 */
cl_int cllibSaveLibrary(cllib_library library, cl_context context, const char *path);

/**
 * `cllibSaveLibrary` to memory. Gives the bytes of the file, and their number in `size_ret`. Free
 * them with `cllibFreeData`.
 */
void *cllibSaveLibraryToData(cllib_library library,
                             cl_context context,
                             size_t *size_ret,
                             cl_int *errcode_ret);

/**
 * Writes the program's kernel library to `path` in one step, with its machine code as a slice for
 * each device. Call it after the kernels have run: some drivers finish compiling only then. It can
 * take a minute. The slice is for the same inserted libraries and load options. Slices that others
 * have added to the file are kept, and it is an error if the file was rebuilt since it was read.
 */
cl_int cllibSaveProgram(cllib_program program, const char *path);

/**
 * `cllibSaveProgram` to memory. Gives the bytes of the file, and their number in `size_ret`. Free
 * them with `cllibFreeData`.
 */
void *cllibSaveProgramToData(cllib_program program, size_t *size_ret, cl_int *errcode_ret);

/**
 * Frees the bytes from a call that ends in `ToData`. `size` is the one that it gave. `data` may be NULL.
 */
void cllibFreeData(void *data,
                   size_t size);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CLLIB_H */
