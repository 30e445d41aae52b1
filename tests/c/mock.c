/* A do-nothing driver, for faults and benchmarks. Options, given with -D:
 *
 * Its kind, by default an ICD that exports only clGetExtensionFunctionAddress:
 *   EXPORTS       exports the API; its objects have a dispatch table too
 *   OPAQUE        exports the API; its handles are not addresses
 *   ICD2          cl_khr_icd 2.0
 *   BOUND         an ICD that exports its functions, so that its table is bound to the loader's
 *   CLASSES       an ICD whose contexts have a table of their own
 *   HEAP_CLASSES  the same, with that table on the heap
 * Its properties:
 *   NAME, VERSION, SUFFIX   strings
 *   PLATFORMS, GPUS, CPUS   counts
 *   SLOTS                   the length of its table, which is followed by rubbish
 * Its faults, each a statement:
 *   ON_LOAD, ON_START, ON_DEVICES
 *
 * clGetContextInfo answers with the platform's name, to tell whose function was called.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
/* Windows has a macro of this name. */
#pragma push_macro("OPAQUE")
#undef OPAQUE
#include <CL/cl_icd.h>
#pragma pop_macro("OPAQUE")
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifdef HEAP_CLASSES
#define CLASSES
#endif
#ifndef VERSION
#define VERSION "3.0"
#endif
#ifndef SUFFIX
#define SUFFIX "MOCK"
#endif
#ifndef PLATFORMS
#define PLATFORMS 1
#endif
#ifndef GPUS
#define GPUS 0
#endif
#ifndef CPUS
#define CPUS 1
#endif
#ifndef SLOTS
#define SLOTS 149
#endif

#if defined(EXPORTS) || defined(OPAQUE) || defined(BOUND)
#define API(type, name) type CL_API_CALL name
#define ADDRESS(name) name
#else
#define API(type, name) static type CL_API_CALL mock_##name
#define ADDRESS(name) mock_##name
#endif

enum { PLATFORM, DEVICE, CONTEXT_OBJECT, CLASS_COUNT };

typedef struct {
    void *table, *data;
    int platform;
} object;

static union {
    cl_icd_dispatch named;
    void *slots[200];
} table, context_table;

static object objects[PLATFORMS + 1][CLASS_COUNT];

#ifdef OPAQUE
static void *handle(int platform, int class) {
    return (void *)(size_t)(16 + 8 * (platform * CLASS_COUNT + class));
}

static int platform_of(const void *handle) {
    return (int)((size_t)handle - 16) / 8 / CLASS_COUNT;
}
#else
static void *handle(int platform, int class) {
    return &objects[platform][class];
}

/* Another driver's object would be a routing fault. */
static int platform_of(const void *handle) {
    const object *it = handle;
    if (it < objects[0] || it >= objects[PLATFORMS])
        abort();
    return it->platform;
}
#endif

static cl_int answer(const char *text, size_t size, void *value, size_t *size_ret) {
    if (size_ret)
        *size_ret = strlen(text) + 1;
    if (value && size <= strlen(text))
        return CL_INVALID_VALUE;
    if (value)
        strcpy(value, text);
    return CL_SUCCESS;
}

static cl_int answer_name(int platform, size_t size, void *value, size_t *size_ret) {
    char name[64] = NAME;
    if (PLATFORMS > 1)
        snprintf(name, sizeof name, "%s%d", NAME, platform);
    return answer(name, size, value, size_ret);
}

API(cl_int, clGetPlatformInfo)
(cl_platform_id id, cl_platform_info name, size_t size, void *value, size_t *size_ret) {
    switch (name) {
    case CL_PLATFORM_VERSION:
        return answer("OpenCL " VERSION " mock", size, value, size_ret);
#ifndef OPAQUE
    case CL_PLATFORM_EXTENSIONS:
        return answer("cl_khr_icd", size, value, size_ret);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return answer(SUFFIX, size, value, size_ret);
#endif
    default:
        return answer_name(platform_of(id), size, value, size_ret);
    }
}

API(cl_int, clGetDeviceIDs)
(cl_platform_id id, cl_device_type type, cl_uint capacity, cl_device_id *ids, cl_uint *count_ret) {
#ifdef ON_DEVICES
    ON_DEVICES;
#endif
    cl_uint count = (type & CL_DEVICE_TYPE_GPU ? GPUS : 0) + (type & CL_DEVICE_TYPE_CPU ? CPUS : 0);
    for (cl_uint i = 0; ids && i < count && i < capacity; i++)
        ids[i] = handle(platform_of(id), DEVICE);
    if (count_ret)
        *count_ret = count;
    return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

API(cl_int, clGetDeviceInfo)
(cl_device_id id, cl_device_info name, size_t size, void *value, size_t *size_ret) {
    if (name != CL_DEVICE_NAME)
        return CL_INVALID_VALUE;
    return answer_name(platform_of(id), size, value, size_ret);
}

API(cl_context, clCreateContext)
(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
 void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data, cl_int *error) {
    if (error)
        *error = CL_SUCCESS;
    return handle(platform_of(devices[0]), CONTEXT_OBJECT);
}

API(cl_context, clCreateContextFromType)
(const cl_context_properties *properties, cl_device_type type,
 void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data, cl_int *error) {
    if (error)
        *error = CL_SUCCESS;
    int platform = properties && properties[0] ? platform_of((void *)properties[1]) : 0;
    return handle(platform, CONTEXT_OBJECT);
}

API(cl_int, clGetContextInfo)
(cl_context context, cl_context_info name, size_t size, void *value, size_t *size_ret) {
    return answer_name(platform_of(context), size, value, size_ret);
}

API(cl_int, clReleaseContext)(cl_context context) {
    return platform_of(context) < PLATFORMS ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

API(cl_int, clSetKernelArg)(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    return CL_SUCCESS;
}

API(cl_int, clEnqueueNDRangeKernel)
(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
 const size_t *global, const size_t *local, cl_uint waits, const cl_event *list, cl_event *event) {
    return CL_SUCCESS;
}

API(cl_int, clEnqueueReadBufferRect)
(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,
 const size_t *host_origin, const size_t *region, size_t buffer_row, size_t buffer_slice,
 size_t host_row, size_t host_slice, void *ptr, cl_uint waits, const cl_event *list,
 cl_event *event) {
    return CL_SUCCESS;
}

static cl_int CL_API_CALL list_platforms(cl_uint capacity, cl_platform_id *ids, cl_uint *count) {
#ifdef ON_START
    ON_START;
#endif
    for (int i = 0; ids && i < PLATFORMS && i < (int)capacity; i++)
        ids[i] = handle(i, PLATFORM);
    if (count)
        *count = PLATFORMS;
    return PLATFORMS ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

#if defined(EXPORTS) || defined(OPAQUE)
cl_int CL_API_CALL clGetPlatformIDs(cl_uint capacity, cl_platform_id *ids, cl_uint *count) {
    return list_platforms(capacity, ids, count);
}
#endif

#define FUNCTIONS(F)                                                                               \
    F(clGetPlatformInfo)                                                                           \
    F(clGetDeviceIDs)                                                                              \
    F(clGetDeviceInfo)                                                                             \
    F(clCreateContext)                                                                             \
    F(clCreateContextFromType)                                                                     \
    F(clGetContextInfo)                                                                            \
    F(clReleaseContext)                                                                            \
    F(clSetKernelArg)                                                                              \
    F(clEnqueueNDRangeKernel)                                                                      \
    F(clEnqueueReadBufferRect)

#if defined(ICD2) || defined(CLASSES)
static cl_int CL_API_CALL other_context_info(cl_context context, cl_context_info name, size_t size,
                                             void *value, size_t *size_ret) {
    return answer(NAME "-other", size, value, size_ret);
}
#endif

#ifdef ICD2
/* The second platform has a function of its own. */
static void *CL_API_CALL get_function(cl_platform_id id, const char *name) {
    if (platform_of(id) == 1 && !strcmp(name, "clGetContextInfo"))
        return other_context_info;
#define BY_NAME(function)                                                                          \
    if (!strcmp(name, #function))                                                                  \
        return ADDRESS(function);
    FUNCTIONS(BY_NAME)
    return NULL;
}

static cl_int CL_API_CALL set_data(cl_platform_id id, void *data) {
    for (int class = 0; class < CLASS_COUNT; class++)
        objects[platform_of(id)][class].data = data;
    return CL_SUCCESS;
}
#endif

static const char *CL_API_CALL vendor_function(void) {
    return NAME;
}

void *CL_API_CALL clGetExtensionFunctionAddress(const char *name) {
#if !defined(EXPORTS) && !defined(OPAQUE)
    if (!strcmp(name, "clIcdGetPlatformIDsKHR"))
        return list_platforms;
    if (!strcmp(name, "clGetPlatformInfo"))
        return ADDRESS(clGetPlatformInfo);
#endif
#ifdef ICD2
    if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR"))
        return get_function;
    if (!strcmp(name, "clIcdSetPlatformDispatchDataKHR"))
        return set_data;
#endif
    return strcmp(name, "clName" SUFFIX) ? NULL : vendor_function;
}

__attribute__((constructor)) static void on_load(void) {
#ifdef ICD2
    table.slots[0] = table.slots[31] = (void *)(size_t)0x4F50454E434C3331;
#else
#define IN_TABLE(function) table.named.function = ADDRESS(function);
    FUNCTIONS(IN_TABLE)
#endif
    for (size_t slot = SLOTS; slot < sizeof table / sizeof(void *); slot++)
        table.slots[slot] = abort;
    context_table = table;
    for (int platform = 0; platform < PLATFORMS; platform++)
        for (int class = 0; class < CLASS_COUNT; class++)
            objects[platform][class] = (object){&table, NULL, platform};
#ifdef CLASSES
    context_table.named.clGetContextInfo = other_context_info;
    objects[0][CONTEXT_OBJECT].table = &context_table;
#endif
#ifdef HEAP_CLASSES
    objects[0][CONTEXT_OBJECT].table = memcpy(malloc(sizeof table), &context_table, sizeof table);
#endif
#ifdef ON_LOAD
    ON_LOAD;
#endif
}
