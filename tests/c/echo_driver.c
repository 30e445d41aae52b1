/* A driver that records each call. With -DEXPORTS its functions are exported. Otherwise they are
 * only in a dispatch table, which the Khronos header lays out; with -DICD2, only found by name. */
#include "echo.h"

static record last;
static int recording;

static struct {
    cl_icd_dispatch named;
    void *newer_than_the_header;
} table;
static struct {
    void *table, *data;
} platform = {&table, NULL};

/* The platform answers the loader's questions until the test asks for its record. */
static record *CL_API_CALL clRecordECHO(void) {
    recording = 1;
    return &last;
}

static cl_int CL_API_CALL list_platforms(cl_uint capacity, cl_platform_id *ids, cl_uint *count) {
    if (ids && capacity)
        *ids = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int describe(cl_platform_info name, void *value, size_t *size_ret) {
    const char *text = name == CL_PLATFORM_VERSION ? "OpenCL 3.1 echo" : "ECHO";
    if (value)
        strcpy(value, text);
    if (size_ret)
        *size_ret = strlen(text) + 1;
    return CL_SUCCESS;
}

static void *look_up(const char *name);

/* The four functions that the loader itself needs have a real answer too. */
#define BEFORE_clGetPlatformIDs return list_platforms(num_entries, platforms, num_platforms);
#define BEFORE_clGetPlatformInfo                                                                   \
    if (!recording)                                                                                \
        return describe(param_name, param_value, param_value_size_ret);
#define BEFORE_clGetExtensionFunctionAddress                                                       \
    if (look_up(func_name))                                                                        \
        return look_up(func_name);
#define BEFORE_clGetExtensionFunctionAddressForPlatform BEFORE_clGetExtensionFunctionAddress
#include "before.inc"

#ifdef EXPORTS
#define DEFINE(type, name) type CL_API_CALL name
#else
#define DEFINE(type, name) static type CL_API_CALL echo_##name
#endif

#define ARG(name) append(&last, &name, sizeof(__typeof__(name)));
#define ROW(type, name, parameters, each, before, result)                                          \
    DEFINE(type, name) parameters {                                                                \
        before begin(&last, #name);                                                                \
        each return result;                                                                        \
    }
#define RETURNS_CODE(t, name, p, a, z, each) ROW(t, name, p, each, BEFORE_##name, ECHO_CODE)
#define RETURNS_POINTER(t, name, p, a, z, each) ROW(t, name, p, each, BEFORE_##name, ECHO_POINTER)
#define RETURNS_NOTHING(t, name, p, a, z, each) ROW(t, name, p, each, BEFORE_##name, )
#include "functions.inc"

#ifdef EXPORTS
static void *look_up(const char *name) {
    return strcmp(name, "clRecordECHO") ? NULL : clRecordECHO;
}
#else
#undef ROW
#define ROW(type, name, ...)                                                                       \
    if (!strcmp(wanted, #name))                                                                    \
        return echo_##name;

static void *CL_API_CALL function_named(cl_platform_id id, const char *wanted) {
    (void)id;
#include "functions.inc"
    return NULL;
}

static cl_int CL_API_CALL set_data(cl_platform_id id, void *data) {
    (void)id;
    platform.data = data;
    return CL_SUCCESS;
}

/* A vendor's function has no slot, and is found only by lookup. */
static void *look_up(const char *name) {
#define SLOT(function)                                                                             \
    if (!strcmp(name, #function))                                                                  \
        return NULL;
#include "slots.inc"
#undef SLOT
    return !strcmp(name, "clRecordECHO")                            ? (void *)clRecordECHO
           : !strcmp(name, "clIcdGetPlatformIDsKHR")                ? (void *)list_platforms
           : !strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") ? (void *)function_named
           : !strcmp(name, "clIcdSetPlatformDispatchDataKHR")       ? (void *)set_data
                                                                    : function_named(NULL, name);
}

void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) {
    return echo_clGetExtensionFunctionAddress(name);
}

__attribute__((constructor)) static void fill_table(void) {
#ifdef ICD2
    table.named.clGetPlatformIDs = (void *)(size_t)0x4F50454E434C3331;
    table.named.clUnloadCompiler = (void *)(size_t)0x4F50454E434C3331;
#else
#define SLOT(name) table.named.name = echo_##name;
#include "slots.inc"
    table.newer_than_the_header = echo_clGetKernelSuggestedLocalWorkSize;
#endif
}
#endif
