/* A layer that lies below the cache, and says on standard error what reaches the driver. It can
 * also act as drivers do that are not at hand:
 *
 *   SPY_REJECT    refuses binaries, as a driver does after an update
 *   SPY_PLATFORM  gives the platform this name
 *   SPY_THREAD    builds on another thread when it is given a callback, as the specification allows
 *   SPY_REWRITE   writes to this header during each build, as an editor might
 *   SPY_KILL      kills the process when a binary is asked for
 *
 * It offers clGetDeviceGlobalVariablePointerINTEL, which needs a built program as Intel's does. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch below, table;

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                              const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                              cl_int *code) {
    fputs("spy: binary given\n", stderr);
    if (!getenv("SPY_REJECT"))
        return below.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, code);
    if (code) *code = CL_INVALID_BINARY;
    return NULL;
}

static struct {
    cl_program program;
    char options[256];
    void (*notify)(cl_program, void *);
    void *data;
} job;

static void *build_job(void *unused) {
    below.clBuildProgram(job.program, 0, NULL, job.options, job.notify, job.data);
    return unused;
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data) {
    const char *header = getenv("SPY_REWRITE");
    FILE *file = header ? fopen(header, "w") : NULL;
    if (file) {
        fputs("#define VALUE 99\n", file);
        fclose(file);
    }
    if (!notify || !getenv("SPY_THREAD"))
        return below.clBuildProgram(program, count, devices, options, notify, data);
    pthread_t thread;
    job.program = program, job.notify = notify, job.data = data;
    snprintf(job.options, sizeof job.options, "%s", options);
    pthread_create(&thread, NULL, build_job, NULL);
    return pthread_detach(thread);
}

static cl_int program_info(cl_program program, cl_program_info name, size_t room, void *value,
                           size_t *size) {
    if (name == CL_PROGRAM_BINARIES) fputs("spy: binary taken\n", stderr);
    if (name == CL_PROGRAM_BINARIES && getenv("SPY_KILL")) raise(SIGKILL);
    return below.clGetProgramInfo(program, name, room, value, size);
}

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room,
                            void *value, size_t *size) {
    const char *text = getenv("SPY_PLATFORM");
    if (name != CL_PLATFORM_NAME || !text)
        return below.clGetPlatformInfo(platform, name, room, value, size);
    if (size) *size = strlen(text) + 1;
    if (value) snprintf(value, room, "%s", text);
    return CL_SUCCESS;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code) {
    fputs("spy: kernel made\n", stderr);
    return below.clCreateKernel(program, name, code);
}

static cl_int release(cl_program program) {
    fputs("spy: program released\n", stderr);
    return below.clReleaseProgram(program);
}

static cl_int find_variable(cl_device_id device, cl_program program, const char *name, size_t *size,
                            void **address) {
    static int variable = 42;
    cl_build_status status;
    below.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
    if (status != CL_BUILD_SUCCESS || !name) return CL_INVALID_PROGRAM_EXECUTABLE;
    *size = sizeof variable, *address = &variable;
    return CL_SUCCESS;
}

static void *look_up(cl_platform_id platform, const char *name) {
    if (strcmp(name, "clGetDeviceGlobalVariablePointerINTEL") == 0) return (void *)find_variable;
    return below.clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && room < sizeof version)) return CL_INVALID_VALUE;
    if (value) memcpy(value, &version, sizeof version);
    if (size) *size = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_ret,
                   const cl_icd_dispatch **table_ret) {
    const cl_uint known = sizeof table / sizeof(void *);
    *count_ret = count < known ? count : known;
    memcpy(&below, target, *count_ret * sizeof(void *));
    table.clCreateProgramWithBinary = from_binary;
    table.clBuildProgram = build;
    table.clGetProgramInfo = program_info;
    table.clGetPlatformInfo = platform_info;
    table.clCreateKernel = create_kernel;
    table.clReleaseProgram = release;
    table.clGetExtensionFunctionAddressForPlatform = look_up;
    *table_ret = &table;
    return CL_SUCCESS;
}
