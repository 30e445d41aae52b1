/* A layer. Options, given with -D:
 *   NAME             it prints this string when a context is made; without it, it only passes on
 *   WITH_PROPERTIES  it must be started through clInitLayerWithProperties
 *   SUMMARY          it has both start functions, and prints this string when it ends
 *   API_VERSION      what it claims */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifndef API_VERSION
#define API_VERSION 100
#endif

static const cl_icd_dispatch *below;
static cl_icd_dispatch table;

static cl_context CL_API_CALL
create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
               void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data,
               cl_int *error) {
#ifdef NAME
    puts(NAME);
#endif
    return below->clCreateContext(properties, count, devices, notify, data, error);
}

cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *size_ret) {
    *(cl_uint *)value = API_VERSION;
    return CL_SUCCESS;
}

static cl_int start(const cl_icd_dispatch *target, cl_uint *count, const cl_icd_dispatch **result) {
    cl_uint platforms = 0;
    below = target;
    table.clCreateContext = create_context;
    *count = 20;
    *result = &table;
    /* A layer may use the API while it starts. */
    return below->clGetPlatformIDs(0, NULL, &platforms);
}

#if defined(WITH_PROPERTIES) || defined(SUMMARY)
cl_int CL_API_CALL clInitLayerWithProperties(cl_uint slots, const cl_icd_dispatch *target,
                                             cl_uint *count, const cl_icd_dispatch **result,
                                             const cl_ulong *properties) {
    return start(target, count, result);
}
#endif

#ifdef WITH_PROPERTIES
#define start(...) CL_INVALID_OPERATION
#endif

#ifdef SUMMARY
void CL_API_CALL clDeinitLayer(void) {
    puts(SUMMARY);
}
#endif

cl_int CL_API_CALL clInitLayer(cl_uint slots, const cl_icd_dispatch *target, cl_uint *count,
                               const cl_icd_dispatch **result) {
#ifdef SUMMARY
    atexit(clDeinitLayer);
#endif
    return start(target, count, result);
}
