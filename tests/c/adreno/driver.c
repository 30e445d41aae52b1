/* Adreno's driver. It is libOpenCL_adreno.so, which only loader.c can call, unless it is built with
 * -DOLDER. Then it is libOpenCL.so: it exports the API, its handles are not addresses, and its
 * lookups know none of the vendor functions that it exports.
 *
 * A function that is given an object of the wrong class, or an unused slot, aborts. */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { PLATFORM, DEVICE, CONTEXT, QUEUE, RECORDING, CLASS_COUNT };

#ifdef OLDER
#define API
#define OBJECT(class) ((handle)(size_t)(0xde763ed3u + (class)))
#define PLATFORM_EXTENSIONS " "
#else
#define API static
#define OBJECT(class) ((handle)&objects[class])
#define PLATFORM_EXTENSIONS "cl_khr_icd"
static void *table[SLOT_COUNT], *objects[CLASS_COUNT];
#endif

static int expect(handle it, int class) {
    if (it != OBJECT(class))
        abort();
    return 0;
}

static handle make(int class, int *error) {
    if (error)
        *error = 0;
    return OBJECT(class);
}

static int list(int class, unsigned n, handle *ids, unsigned *count) {
    if (n)
        *ids = OBJECT(class);
    if (count)
        *count = 1;
    return 0;
}

static int say(const char *text, size_t size, void *value, size_t *size_ret) {
    if (value)
        snprintf(value, size, "%s", text);
    if (size_ret)
        *size_ret = strlen(text) + 1;
    return 0;
}

int clIcdGetPlatformIDsKHR(unsigned n, handle *ids, unsigned *count) {
    return list(PLATFORM, n, ids, count);
}

API int clGetPlatformInfo(handle it, INFO) {
    expect(it, PLATFORM);
    switch (name) {
    case 0x901:
        return say("OpenCL 3.0 QUALCOMM", size, value, size_ret);
    case 0x902:
        return say("adreno", size, value, size_ret);
    case 0x904:
        return say(PLATFORM_EXTENSIONS, size, value, size_ret);
#ifndef OLDER
    case 0x920:
        return say("QCOM", size, value, size_ret);
#endif
    default:
        return -30;
    }
}

API int clGetDeviceIDs(handle it, flags type, unsigned n, handle *ids, unsigned *count) {
    expect(it, PLATFORM);
    return type & 4 ? list(DEVICE, n, ids, count) : -1;
}

API int clGetDeviceInfo(handle it, INFO) {
    expect(it, DEVICE);
    return say(name == 0x1030 ? "cl_qcom_recordable_queues" : "QUALCOMM ", size, value, size_ret);
}

API handle clCreateContext(void *properties, unsigned n, handle *ids, void *notify, void *data,
                           int *error) {
    expect(*ids, DEVICE);
    return make(CONTEXT, error);
}

API int clReleaseContext(handle it) {
    return expect(it, CONTEXT);
}

API int clGetContextInfo(handle it, INFO) {
    expect(it, CONTEXT);
    return say("adreno", size, value, size_ret);
}

API handle clCreateCommandQueue(handle it, handle device, flags kind, int *error) {
    expect(it, CONTEXT);
    return make(QUEUE, error);
}

API int clRetainDevice(handle it) {
    return expect(it, DEVICE);
}

API int clSetPerfHintQCOM(handle it, unsigned hint) {
    return hint == 0x40C3 ? expect(it, CONTEXT) : -30;
}

API handle clNewRecordingQCOM(handle it, int *error) {
    expect(it, QUEUE);
    return make(RECORDING, error);
}

API int clEndRecordingQCOM(handle it) {
    return expect(it, RECORDING);
}

API int clEventWaitForSubmissionQCOM(handle it) {
    return 7;
}

int clQueryMLInterfaceVersionsQCOM(int *majors, int *minors, unsigned n, unsigned *count) {
    *count = 3;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
#ifndef OLDER
#define KNOW(function)                                                                             \
    if (!strcmp(name, #function))                                                                  \
        return function;
    KNOW(clIcdGetPlatformIDsKHR)
    KNOW(clSetPerfHintQCOM)
    KNOW(clNewRecordingQCOM)
    KNOW(clEndRecordingQCOM)
    KNOW(clQueryMLInterfaceVersionsQCOM)
#endif
    return NULL;
}

/* A call by the exported name could be bound to another library. */
static void *look_up(const char *name) __attribute__((alias("clGetExtensionFunctionAddress")));

API void *clGetExtensionFunctionAddressForPlatform(handle it, const char *name) {
    expect(it, PLATFORM);
    return look_up(name);
}

#ifdef OLDER
int clGetPlatformIDs(unsigned n, handle *ids, unsigned *count) {
    return list(PLATFORM, n, ids, count);
}
#else
__attribute__((constructor)) static void fill_table(void) {
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        table[slot] = abort;
#define FILL(slot, result, name, ...) table[SLOT(slot)] = name;
    FUNCTIONS(FILL)
    for (int class = 0; class < CLASS_COUNT; class++)
        objects[class] = table;
}
#endif
