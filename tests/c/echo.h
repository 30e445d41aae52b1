/* Shared by echo_driver.c and echo_caller.c. tests/forwarding.rs writes functions.inc from the
 * Khronos headers, with a row for each export:
 *
 *     ROW(result type, name, (parameters), (arguments), (a 0 for each), ARG(first) ARG(second) ...)
 *
 * where ROW is RETURNS_CODE, RETURNS_POINTER or RETURNS_NOTHING. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#include "echo_vendor.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#ifndef CL_VERSION_3_1
cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint,
                                                     const size_t *, const size_t *, size_t *);
#endif

/* A call: the function's name, and the bytes of its arguments. */
typedef struct {
    char name[64];
    size_t length;
    unsigned char bytes[256];
} record;

static inline void begin(record *call, const char *name) {
    memset(call, 0, sizeof *call);
    strcpy(call->name, name);
}

static inline void append(record *call, const void *argument, size_t size) {
    memcpy(call->bytes + call->length, argument, size);
    call->length += size;
}

#define ECHO_CODE (-0x12345678)
#define ECHO_POINTER ((void *)(size_t)0x8899aabbccddeeff)
