/* The declarations of the first cllib.h, which programs were compiled against. The compiler refuses
 * this file if today's header contradicts one of them. */
#include <cllib.h>

typedef struct _cllib_library _cllib_library;
typedef struct _cllib_program _cllib_program;
typedef void *(*cllib_lookup)(const char *name, void *user_data);
typedef struct _cllib_library *cllib_library;
typedef struct _cllib_program *cllib_program;
typedef void (*cllib_callback)(cllib_program program, cl_int status, const char *log, void *user_data);
#define CLLIB_FILE_ERROR -7001
#define CLLIB_INVALID_LIBRARY -7002
#define CLLIB_LIMIT_EXCEEDED -7003
#define CLLIB_UNAVAILABLE -7004
#define CLLIB_INTERNAL_ERROR -7005
#define CLLIB_KIND_KERNELS 1
#define CLLIB_KIND_DYNAMIC 2
#define CLLIB_NAMES_KERNELS 0
#define CLLIB_NAMES_EXPORTS 1
#define CLLIB_NAMES_IMPORTS 2
#define CLLIB_NAMES_DEPENDENCIES 3
#define CLLIB_NAMES_SLICES 4
#define CLLIB_ROUTE_SLICE 1
#define CLLIB_ROUTE_JOINED 2
#define CLLIB_ROUTE_LINKED 3
#define CLLIB_ROUTE_LINKED_SLICES 4
const char *cllibGetLog(void);
cl_bool cllibSupportsDynamicLibraries(cl_device_id device);
cl_int cllibUseOpenCL(cllib_lookup lookup, void *user_data);
cllib_library cllibLoadLibrary(const char *path, cl_int *errcode_ret);
cllib_library cllibLoadLibraryFromData(const void *data, size_t size, const char *loader_path, cl_int *errcode_ret);
cllib_library cllibCreateLibrary(cl_context context, const char *source, const char *options, const char *install_name, cl_uint num_libraries, const cllib_library *libraries, cl_int *errcode_ret);
cl_int cllibSaveLibrary(cllib_library library, cl_context context, const char *path);
cl_int cllibRetainLibrary(cllib_library library);
cl_int cllibReleaseLibrary(cllib_library library);
cl_uint cllibGetKind(cllib_library library);
const char *cllibGetInstallName(cllib_library library);
cl_uint cllibGetNameCount(cllib_library library, cl_uint which);
const char *cllibGetName(cllib_library library, cl_uint which, cl_uint index);
cl_program cllibLoadProgram(cl_context context, const char *path, cl_int *errcode_ret);
cllib_program cllibLinkLibrary(cl_context context, cllib_library library, cl_uint num_libraries, const cllib_library *libraries, cl_uint num_inserted, const cllib_library *inserted, cl_int *errcode_ret);
cllib_program cllibLinkSource(cl_context context, const char *source, const char *options, cl_uint num_libraries, const cllib_library *libraries, cl_uint num_inserted, const cllib_library *inserted, cl_int *errcode_ret);
cl_int cllibLinkSourceAsync(cl_context context, const char *source, const char *options, cl_uint num_libraries, const cllib_library *libraries, cl_uint num_inserted, const cllib_library *inserted, cllib_callback callback, void *user_data);
cl_program cllibGetProgram(cllib_program program);
cl_uint cllibGetRoute(cllib_program program);
cl_int cllibSaveProgram(cllib_program program, const char *path);
cl_int cllibRetainProgram(cllib_program program);
cl_int cllibReleaseProgram(cllib_program program);
